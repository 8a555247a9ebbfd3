"""Where a table starts among the first rows of a file, and whether it starts with names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from statistics import mode
from typing import NamedTuple

import numpy as np

from dtree.data.infer.numerals import MISSING_WORDS
from dtree.data.labels import are_numbers
from dtree.data.limits import check_limit
from dtree.data.spec import Reading
from dtree.errors import DtreeError

Row = Sequence[str]
PADDING = " \t\r\n\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
_ORNAMENT = re.compile("[,$€£¥%()' −]|-$")
HEAD_ROWS = 500
HEAD_CELLS = 20_000


class Layout(NamedTuple):
    """`start` is the table's first row, from 0, and `sample` holds its first data rows."""

    start: int
    width: int
    names: Row | None
    sample: list[Row]

    @property
    def first_data(self) -> int:
        return self.start + (self.names is not None)

    def name(self, place: int) -> str:
        return self.names[place] if self.names and self.names[place] else f"column{place + 1}"


def filled(row: Row) -> list[int]:
    return [place for place, cell in enumerate(row) if cell.strip(PADDING)]


def is_blank(cell: str | None) -> bool:
    return not cell or cell == "?" or cell.lower() in MISSING_WORDS


def find_layout(rows: Iterable[Row], reading: Reading, headed: bool = True) -> Layout:
    """`headed` says whether files of this format usually have a header."""
    head = _head(rows, reading.header or 0)
    start = _first_row(head, reading)
    top, header = head[start], reading.header
    if header is None:
        # Files joined end to end repeat their header.
        header = _is_header(top, [row for row in head[start:] if row != top], headed)
        if header is None or (headed and start and not header):
            raise DtreeError(
                f"line {start + 1} may hold data or the columns' names; "
                "set header to the line of the names, or to false"
            )
    return Layout(start, len(top), top if header else None, head[start + bool(header) :])


def _head(rows: Iterable[Row], at_least: int) -> list[Row]:
    head: list[Row] = []
    for row in rows:
        check_limit("columns", len(row))
        head.append([cell.strip(PADDING) for cell in row])
        if len(head) >= at_least + min(HEAD_ROWS, 10 + HEAD_CELLS // (1 + len(row))):
            break
    return head


def _first_row(head: Sequence[Row], reading: Reading) -> int:
    """Titles and notes fill few cells, and stop short of the table's last column."""
    used = [filled(row) for row in head]
    if not any(used):
        raise DtreeError("there is no data")
    if reading.header and reading.header is not True:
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


def _bare(cell: str) -> str:
    return _ORNAMENT.sub("", unicodedata.normalize("NFKC", cell))


def is_number(cell: str) -> bool:
    return are_numbers([_bare(cell)])


def _is_header(top: Row, others: list[Row], headed: bool) -> bool | None:
    """Whether the first row differs in kind from the others; None if there is no telling."""
    numbers, repeats, strangers = [], 0, 0
    for cell, *column in zip_longest(top, *others):
        below = [other for other in column if not is_blank(other)]
        if is_blank(cell):
            continue
        if is_number(cell):
            numbers.append(float(_bare(cell)))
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
    counting = len(steps) == 1 and min(steps) >= 1 and (strangers or steps == {1})
    if repeats + (0 if counting else len(numbers)) <= strangers / 2:
        return True
    return None if strangers else False
