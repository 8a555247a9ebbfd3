"""Where a table starts among the first rows of a file, and whether it starts with names."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from statistics import mode
from typing import NamedTuple

import numpy as np

from dtree.data.infer.cells import (
    PADDING,
    TextRow,
    bare,
    column_of,
    filled,
    is_blank,
    is_data,
    is_number,
)
from dtree.data.infer.extra_rows import count_descriptions, has_repeats, joined_names
from dtree.data.limits import check_limit
from dtree.data.spec import Reading, Rereading
from dtree.errors import DtreeError

HEAD_ROWS = 500
HEAD_CELLS = 20_000


class TableLayout(NamedTuple):
    """Rows count from 0. `descriptions` lie between the names and `sample`, the first data rows."""

    start: int
    first_data: int
    width: int
    names: TextRow | None
    descriptions: list[TextRow]
    sample: list[TextRow]

    def name(self, place: int) -> str:
        return self.names[place] if self.names and self.names[place] else f"column{place + 1}"


def find_layout(
    rows: Iterable[TextRow], reading: Reading, headed: bool = True, quoted: bool = False
) -> TableLayout:
    """`headed` says that this format usually has a header, `quoted` that R may have written it."""
    head = _head(rows, max(reading.header or 0, reading.data_line or 0))
    start = _first_row(head, reading)
    known = reading.labels if isinstance(reading, Rereading) else frozenset()
    unnamed = isinstance(reading, Rereading) and reading.unnamed and reading.header is None
    if reading.header is False or (
        unnamed and any(c in known or is_number(c) for c in head[start])
    ):
        names, end = None, start
    else:
        start, names, end = (
            _short_header(head, start, reading, quoted)
            or _grouped_header(head, start, reading)
            or _plain_header(head, start, reading, headed)
        )
    first = end
    if reading.data_line:
        first = reading.data_line - 1
        if not (end <= first < len(head) and head[first]):
            raise DtreeError(f"data_line: line {first + 1} is no row below the names")
    elif names and not known.intersection(*head[end : end + 1]):
        first += count_descriptions(head[end:])
    if names is None:
        return TableLayout(first, first, len(head[first]), None, [], head[first:])
    return TableLayout(start, first, len(names), names, head[end:first], head[first:])


# The header's first row, the names, and the row after the header's last.
Header = tuple[int, TextRow | None, int]


def _plain_header(head: list[TextRow], start: int, reading: Reading, headed: bool) -> Header:
    top = head[start]
    # Files joined end to end repeat their header.
    header = reading.header or _is_header(top, [row for row in head[start:] if row != top], headed)
    if header is None or (headed and start and not header):
        raise DtreeError(
            f"line {start + 1} may hold data or the columns' names; "
            "set header to the line of the names, or to false"
        )
    return (start, top, start + 1) if header else (start, None, start)


def _short_header(head: list[TextRow], start: int, reading: Reading, quoted: bool) -> Header | None:
    """Names that are one too few: R leaves out the first, and textbooks the last."""
    for at in (start, start - 1) if start and not _names_a_line(reading) else (start,):
        names, rows = head[at], [row for row in head[at + 1 :] if filled(row)]
        if len(names) < 2 or not rows or any(len(row) != len(names) + 1 for row in rows):
            continue
        if not all(names) or any(map(is_number, names)) or not any(row[-1] for row in rows):
            continue
        if reading.row_names is None and not is_data(rows[0], rows[1:]):
            continue
        first, row_names = [row[0] for row in rows], reading.row_names
        if row_names is None:
            if len(set(first)) < len(first) or all(is_number(c) and "." in c for c in first):
                row_names = False
            elif quoted or first == [str(number + 1) for number in range(len(first))]:
                row_names = True
            else:
                raise DtreeError(
                    f"line {at + 1} has one name fewer than the rows have cells; set row_names: "
                    "true if the first column has no name, or false if the last has none"
                )
        return at, ["", *names] if row_names else [*names, f"column{len(names) + 1}"], at + 1
    return None


def _grouped_header(head: list[TextRow], start: int, reading: Reading) -> Header | None:
    """Two rows of names, where one alone leaves names repeated or columns without one."""
    top = head[start]
    holes = (place for place in range(filled(top)[0], len(top)) if not top[place])
    if not (has_repeats(top) or any(column_of(head[start:], place) for place in holes)):
        return None
    for at in (start, start - 1) if start and not _names_a_line(reading) else (start,):
        groups = len(head) > at + 2 and len(filled(head[at])) > 1
        if groups and (names := joined_names(head[at], head[at + 1], head[at + 2 :])):
            return at, names, at + 2
    return None


def _names_a_line(reading: Reading) -> bool:
    return type(reading.header) is int


def _head(rows: Iterable[TextRow], at_least: int) -> list[TextRow]:
    head: list[TextRow] = []
    for row in rows:
        check_limit("columns", len(row))
        head.append([cell.strip(PADDING) for cell in row])
        if len(head) >= at_least + min(HEAD_ROWS, 10 + HEAD_CELLS // (1 + len(row))):
            break
    return head


def _first_row(head: Sequence[TextRow], reading: Reading) -> int:
    """Titles and notes fill few cells, and stop short of the table's last column."""
    used = [filled(row) for row in head]
    if not any(used):
        raise DtreeError("there is no data")
    if reading.header and _names_a_line(reading):
        if reading.header > len(head) or not used[reading.header - 1]:
            raise DtreeError(f"header: line {reading.header} is empty")
        return reading.header - 1
    wide = [places for places in reversed(used) if len(places) > 1] or [[0]]
    left, last = min(places[0] for places in wide), mode(places[-1] for places in wide)
    for index, places in enumerate(used):
        share = len(places) / (last + 1 - left)
        if (share > 0.5 and places[-1] >= last) or (share > 0.6 and len(places) > 2):
            return index
    return next(index for index, places in enumerate(used) if places)


def _is_header(top: TextRow, others: list[TextRow], headed: bool) -> bool | None:
    """Whether the first row differs in kind from the others; None if there is no telling."""
    numbers, repeats, strangers = [], 0, 0
    for cell, *column in zip_longest(top, *others):
        below = [other for other in column if not is_blank(other)]
        if is_blank(cell):
            continue
        if is_number(cell):
            numbers.append(float(bare(cell)))
        elif below and all(map(is_number, below)):
            return True
        elif cell in below:
            repeats += 1
        elif headed and (len(below) < 5 or 2 * len(set(below)) <= len(below)):
            return True
        else:
            # As rare as an identifier would be.
            strangers += 1
    if not headed:
        return not (numbers or repeats)
    # Years, and pandas' own 0, 1, 2, are names.
    steps = set(np.diff(numbers))
    years = min(steps, default=0) == 1 and 1800 < numbers[0] < numbers[-1] < 2200
    counting = years or (len(steps) == 1 and min(steps) >= 1 and (strangers or steps == {1}))
    if repeats + (0 if counting else len(numbers)) <= strangers / 2:
        return True
    return None if strangers else False
