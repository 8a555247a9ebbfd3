"""The table in a grid of text: under any title, without blank rows, blank columns or totals."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtree.data.labels import are_numbers
from dtree.data.limits import check_shape
from dtree.data.numerals import GAPS, mask
from dtree.data.spec import Reading
from dtree.data.table import Array, Table
from dtree.errors import DtreeError

Row = Sequence[str]
HEAD_ROWS = 100
CELLS_PER_BATCH = 500_000
PADDING = " \t\r\n\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
TOTALS = ("total", "totals", "grand total", "sum", "合计", "总计", "合計", "總計")


def filled(row: Row) -> list[int]:
    return [place for place, cell in enumerate(row) if cell.strip(PADDING)]


def first_row(head: Sequence[Row], reading: Reading) -> int:
    """Where the table starts: titles and notes fill few cells, and stop short of its last."""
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
        if places and not head[index][places[0]].startswith("# "):
            spans = places[-1] >= last and 2 * len(places) > last + 1 - left
            if spans or len(places) > max(2, (last + 1 - left) * 0.6):
                return index
    return next(index for index, places in enumerate(used) if places)


def transposed(rows: Iterable[Row], width: int) -> list[Array]:
    """Rows of one length as columns, holding few Python strings at a time."""
    remaining: Iterator[Row] = iter(rows)
    batches, count = [], 0
    while batch := list(islice(remaining, 1 + CELLS_PER_BATCH // width)):
        check_shape(count := count + len(batch), width)
        batches.append(pa.array(chain.from_iterable(batch), pa.string(), size=len(batch) * width))
    cells = pa.concat_arrays(batches or [pa.array([], pa.string())])
    return [cells.take(np.arange(place, len(cells), width)) for place in range(width)]


def trimmed(text: Array) -> Array:
    text = pc.utf8_trim(text, PADDING)
    empty = pc.equal(text, "")
    text = pc.if_else(empty, None, text) if pc.any(empty).as_py() else text
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def tabulate(
    columns: list[Array], start: int, reading: Reading, headed: bool = True, **details: Any
) -> Table:
    """A table from trimmed columns that begin at row `start`. `headed` is the format's habit."""
    columns = [column for column in columns if column.null_count < len(column)]
    top = [column[0].as_py() or "" for column in columns]
    lines = np.arange(len(columns[0])) + start + 1
    notes = [*details.pop("notes", ())]
    if start:
        notes.append(f"The table starts on line {start + 1}.")
    kept = ~_in_every(columns, lambda place: columns[place].is_null())
    if reading.header or (reading.header is None and _has_header(top, columns, headed)):
        if not top[-1]:
            line = lines[mask(columns[-1].is_valid()).argmax()]
            raise DtreeError(f"line {line} has a cell beyond the last column that the header names")
        # Files joined end to end repeat their header.
        kept &= ~_in_every(columns, lambda p: pc.equal(pc.fill_null(columns[p], ""), top[p]))
    else:
        top = [""] * len(top)
        notes.append("There is no header, so the columns are named column1, column2 and so on.")
    last = len(kept) - 1 - kept[::-1].argmax()
    if kept.any() and _is_total(columns, last):
        kept[last] = False
        notes.append(f"Line {lines[last]} holds totals, and was left out.")
    if kept[1:].all():
        columns = [column[int(not kept[0]) :] for column in columns]
    else:
        columns = [column.filter(kept) for column in columns]
    names = [name or f"column{number}" for number, name in enumerate(top, 1)]
    return Table.of(names, columns, lines=lines[kept], notes=tuple(notes), **details)


def _in_every(columns: list[Array], test: Any) -> Array:
    """The rows that pass a test in every column. Few do, so it seldom looks at many."""
    rows = mask(test(0))
    for place in range(1, len(columns)):
        if not rows[1:].any():
            break
        rows &= mask(test(place))
    return rows


def _is_number(cell: str) -> bool:
    return are_numbers([cell.replace(",", "")])


def _has_header(top: list[str], columns: list[Array], headed: bool) -> bool:
    """Whether the first row differs in kind from the rows below it."""
    numbers, repeats, strangers = [], 0, 0
    for cell, column in list(zip(top, columns, strict=True))[-200:]:
        below = [c for c in column[1:HEAD_ROWS].to_pylist() if c and c.lower() not in ("?", *GAPS)]
        numeric = bool(below) and all(map(_is_number, below))
        if not cell or cell.lower() in ("?", *GAPS):
            continue
        if _is_number(cell):
            numbers.append(float(cell.replace(",", "")))
        elif numeric:
            return True
        elif pc.index(column[1:], cell).as_py() >= 0:
            repeats += 1
        else:
            strangers += 1
    if not headed:
        return not (numbers or repeats)
    if not strangers and repeats:
        return False
    # Years, wavelengths and pandas' own 0, 1, 2 are names that rise.
    rising = all(low < high for low, high in pairwise(numbers))
    if repeats + (0 if rising else len(numbers)) <= strangers:
        return True
    if strangers:
        raise DtreeError("the first row may be data or names; set header: true or false")
    return False


def _is_total(columns: list[Array], row: int) -> bool:
    place = next(place for place, column in enumerate(columns) if column[row].is_valid)
    label = columns[place][row].as_py()
    if label.lower().rstrip(":：") not in TOTALS or pc.index(columns[place], label).as_py() < row:
        return False
    others = [column[row].as_py() for column in columns[place + 1 :] if column[row].is_valid]
    return not any(character.isalpha() for cell in others for character in cell.replace("e", ""))
