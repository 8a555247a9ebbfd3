"""Rows that are neither the names nor data: groups of names, descriptions and footnotes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, zip_longest

from dtree.data.infer.cells import PADDING, TextRow, column_of, filled, is_blank, is_data, is_number

MOST_DESCRIPTIONS = 3
_DESCRIPTION = re.compile(
    r"(\S+ ){3}|.+[?？]$|\{.*\}$|[\u4e00-\u9fff]{7}|(discrete|continuous|string|class|meta)$"
)
_FOOTNOTE = re.compile(
    r"(?i:sources?|notes?|(数据|资料)?来源|备?注|说明) ?\d?[:：]|[*#†]+ ?[^\W\d]|\(\d+ rows"
)


def joined_names(upper: TextRow, lower: TextRow, below: Sequence[TextRow]) -> list[str] | None:
    """The names, if the upper row groups those in the lower: joined, unless the lower will do."""
    if any(map(is_number, upper)) or is_data(lower, below):
        return None
    if all(lower) and not _count_witnesses(lower, below):
        return None
    pairs = zip_longest(upper, lower, fillvalue="")
    if not has_repeats(lower) and all(name not in ("", group) for group, name in pairs if group):
        return list(lower)
    # A merged cell fills its group. Saved as text, it leaves all but the first cell empty.
    merged = any(left and left == right for left, right in pairwise(upper))
    groups = list(upper)
    for place in range(1, 0 if merged else len(groups)):
        groups[place] = groups[place] or groups[place - 1]
    names = [
        f"{group} {name}".strip() if name and name != group else own
        for own, group, name in zip_longest(upper, groups, lower, fillvalue="")
    ]
    return None if has_repeats(names) else names


def has_repeats(names: TextRow) -> bool:
    return len(set(filter(None, names))) < len(filled(names))


def count_descriptions(rows: Sequence[TextRow]) -> int:
    """How many of the rows under the names hold questions, units or types."""
    for count in range(min(MOST_DESCRIPTIONS, len(rows) - 2), 0, -1):
        block, below = [row for row in rows[:count] if filled(row)], rows[count:]
        if filled(rows[count - 1]) and not any(is_data(row, below) for row in block):
            witnesses = [_count_witnesses(row, below) for row in block]
            if all(witnesses) and sum(witnesses) > 1:
                return count
    return 0


def _count_witnesses(row: TextRow, below: Sequence[TextRow]) -> int:
    """In how many columns the row's cell is unlike all that is below it."""

    def is_unlike(cell: str, column: list[str]) -> bool:
        if all(map(is_number, column)):
            return True
        if _DESCRIPTION.match(cell) and not any(map(_DESCRIPTION.match, column)):
            return len(set(column)) < len(column)
        return len(column) >= 20 and min(Counter(column).values()) > 1

    pairs = ((cell, column_of(below, at)) for at, cell in enumerate(row) if not is_blank(cell))
    return sum(is_unlike(cell, column) for cell, column in pairs if column)


def count_footnotes(rows_from_last: Iterable[TextRow]) -> int:
    """How many last rows are notes: lone text after a blank row, or text that starts like one."""
    tail: list[list[str]] = []
    for row in rows_from_last:
        cells = [row[place].strip(PADDING) for place in filled(row)]
        if len(cells) > 1 and not _FOOTNOTE.match(cells[0]):
            break
        if len(cells) == 1 and is_number(cells[0]):
            return 0
        tail.insert(0, cells)
    else:
        return 0
    for index, cells in enumerate(tail):
        after_blank = index > 0 and not tail[index - 1]
        if cells and (after_blank or (len(cells) == 1 and _FOOTNOTE.match(cells[0]))):
            return len(tail) - index
    return 0
