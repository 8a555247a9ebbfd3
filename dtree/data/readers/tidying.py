"""A grid of cells as a table: without padding, blank rows, blank columns or totals."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import TextIOWrapper
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtree.data.infer.cells import PADDING, TextRow, filled, is_blank
from dtree.data.infer.header import TableLayout
from dtree.data.infer.numerals import mask
from dtree.data.limits import LIMITS, check_limit, check_shape
from dtree.data.scan import Bytes
from dtree.data.table import RawTable, is_text
from dtree.errors import DtreeError
from dtree.language import Message

CELLS_PER_BATCH = 500_000
# Markdown and database shells draw a line under the header.
_RULE = re.compile(r"[-:=]{3,}")
TOTALS = ("total", "totals", "grand total", "sum", "合计", "总计", "合計", "總計")


def text_lines(utf8: Bytes) -> Iterator[str]:
    file, unit = TextIOWrapper(pa.BufferReader(utf8), "utf-8-sig"), "characters in a line"
    while line := file.readline(LIMITS[unit] + 1):
        check_limit(unit, len(line))
        yield line


def transposed(rows: Iterable[TextRow], width: int) -> list[pa.Array]:
    """Rows of one length as columns, holding few Python strings at a time."""
    remaining: Iterator[TextRow] = iter(rows)
    batches, count = [], 0
    while batch := list(islice(remaining, 1 + CELLS_PER_BATCH // width)):
        check_shape(count := count + len(batch), width)
        batches.append(pa.array(chain.from_iterable(batch), pa.string(), size=len(batch) * width))
    cells = pa.concat_arrays(batches or [pa.array([], pa.string())])
    return [cells.take(np.arange(place, len(cells), width)) for place in range(width)]


def trimmed(text: pa.Array) -> pa.Array:
    """Text without its padding, and null where that leaves nothing."""
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    if pa.types.is_dictionary(text.type):
        values = trimmed(text.dictionary)
        clean = values.equals(text.dictionary)
        return text if clean else values.dictionary_encode().take(text.indices)
    text = pc.utf8_trim(text, PADDING)
    empty = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(empty, None, text) if empty.true_count else text


def simplified(chunks: pa.Array) -> pa.Array:
    """An Arrow column in one of the types that a Table holds, if there is one for it."""
    column, types = chunks.combine_chunks(), pa.types
    if types.is_floating(column.type) or types.is_decimal(column.type):
        # Through text, a decimal becomes the float nearest to it.
        exact = pc.cast(column, pa.string()) if types.is_decimal(column.type) else column
        return pc.cast(exact, pa.float64())
    if types.is_date(column.type):
        return pc.cast(column, pa.timestamp("us"))
    if types.is_duration(column.type):
        return pa.array(column.to_pandas().dt.total_seconds())
    if not (types.is_integer(column.type) or types.is_timestamp(column.type)):
        with suppress(pa.ArrowException):
            return trimmed(pc.cast(column, pa.string()))
    return column


def tabulate(
    grid: list[pa.Array],
    layout: TableLayout,
    notes: Iterable[str],
    text: Callable[[], list[pa.Array]] | None = None,
    **details: Any,
) -> RawTable:
    """A table from the trimmed columns of its data rows. `text` gives them all as written."""
    lines = np.arange(len(grid[0])) + layout.first_data + 1
    notes = list(notes)
    if layout.start:
        notes.append(Message("The table starts on line {line}.", line=layout.start + 1))
    kept = ~blank_rows(grid)
    header = layout.names or [""] * len(grid)
    places = [p for p, column in enumerate(grid) if header[p] or column.null_count < len(column)]
    if layout.names:
        _refuse_unnamed(grid, layout, places)
        if count := len(layout.descriptions):
            notes.append(
                Message(
                    "The data starts on line {line}, below rows that describe the columns. "
                    "data_line: {earlier} would keep them.",
                    line=layout.first_data + 1,
                    earlier=layout.first_data + 1 - count,
                )
            )
        # Orange marks the target so.
        marked = [row.index("class") for row in layout.descriptions if "class" in row]
        details["target"] = next((places.index(p) for p in marked if p in places), None)
        if layout.sample and _RULE.fullmatch("".join(layout.sample[0])):
            kept[0] = False
            notes.append(Message("Line {line} holds only dashes, and is no row.", line=lines[0]))
        if (repeats := _repeated_headers(grid, header)).any():
            kept &= ~repeats
            notes.append(
                Message(
                    "The header comes again on line {line}, and is no row.",
                    line=lines[repeats][0],
                )
            )
    else:
        notes.append(
            Message("There is no header, so the columns are named column1, column2 and so on.")
        )
    if kept.any() and _is_total(grid, last := len(kept) - 1 - kept[::-1].argmax()):
        kept[last] = False
        notes.append(Message("Line {line} holds totals, and was left out.", line=lines[last]))
    # Slicing off the last rows copies nothing.
    count = kept.sum()
    columns = [grid[place] for place in places]
    if count < len(kept):
        columns = [c[:count] if kept[:count].all() else c.filter(kept) for c in columns]
    details["row_labels"] = bool(layout.names and places and not header[places[0]])
    if text:
        details["written"] = lambda p, lines: text()[places[p]].take(lines - layout.first_data - 1)
    return RawTable.of(
        map(layout.name, places), columns, lines=lines[kept], notes=tuple(notes), **details
    )


def footnote_note(first: str) -> str:
    return Message("The text below the table, from {first!r}, is no row.", first=first.strip()[:40])


def blank_rows(columns: list[pa.Array]) -> NDArray[np.bool_]:
    if not all(column.null_count for column in columns):
        return np.zeros(len(columns[0]), bool)
    return _rows_equal_to([""] * len(columns), columns)


def _rows_equal_to(row: TextRow, columns: list[pa.Array]) -> NDArray[np.bool_]:
    """Few rows are, so this seldom looks at many columns."""
    pairs = list(zip(row, columns, strict=True))
    equal = np.full(len(columns[0]), all(is_text(column) for cell, column in pairs if cell))
    for cell, column in pairs:
        if not equal.any():
            break
        equal &= mask(pc.is_in(column, pa.array([cell])) if cell else column.is_null())
    return equal


def _repeated_headers(grid: list[pa.Array], header: TextRow) -> NDArray[np.bool_]:
    """Files joined end to end repeat their header. If its names are values too, it is a row."""
    rows = _rows_equal_to(header, grid)
    if rows.any():
        pairs = zip(header, grid, strict=True)
        rows &= any(name and not _rows_equal_to([name], [c])[~rows].any() for name, c in pairs)
    return rows


def _refuse_unnamed(grid: list[pa.Array], layout: TableLayout, places: list[int]) -> None:
    """Only the first columns may lack a name: that is how pandas and R write row labels."""
    names = layout.names or ()
    first = filled(names)[0]
    for place in places:
        if place > first and not names[place]:
            line = layout.first_data + 1 + mask(grid[place].is_valid()).argmax()
            raise DtreeError(
                f"line {line} has a cell in column {place + 1}, which has no name on line "
                f"{layout.start + 1}; name the column, or set header to the line of the names"
            )


def _is_total(columns: list[pa.Array], row: np.intp) -> bool:
    place = next(place for place, column in enumerate(columns) if column[row].is_valid)
    label = str(columns[place][row].as_py())
    if label.lower().rstrip(":：") not in TOTALS:
        return False
    others = [str(column[row].as_py()) for column in columns[place + 1 :]]
    figures = all(is_blank(cell) or any(map(str.isdigit, cell)) for cell in others)
    return figures and _rows_equal_to([label], [columns[place]]).sum() == 1
