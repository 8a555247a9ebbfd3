"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from dtree.data.infer.cells import filled, is_number
from dtree.data.infer.extra_rows import count_footnotes
from dtree.data.infer.header import HEAD_ROWS, find_layout
from dtree.data.infer.numerals import evident_mark
from dtree.data.labels import composed, spelled
from dtree.data.limits import check_shape
from dtree.data.readers.sheet_xml import Range, check_extents, inspect_sheet
from dtree.data.readers.tidying import footnote_note, tabulate, transposed, trimmed
from dtree.data.scan import Bytes
from dtree.data.spec import Reading
from dtree.data.table import RawTable, some
from dtree.errors import DtreeError
from dtree.language import Message


def read_workbook(data: Bytes, reading: Reading) -> RawTable:
    check_extents(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(book, reading.sheet)
    except CalamineError as error:
        raise DtreeError(f"this is not a workbook that can be read: {error}") from None
    check_shape(sheet.total_height, sheet.total_width)
    cells = sheet.to_python(skip_empty_area=False)
    mark = reading.decimal or evident_mark(_numbers_as_text(cells)) or "."
    rows = [
        [spelled(cell).replace(".", mark) if type(cell) is float else spelled(cell) for cell in row]
        for row in cells
    ]
    merged, uncomputed = inspect_sheet(data, sheet.name)
    with suppress(MergedCellsNotSupported):
        merged = sheet.merged_cell_ranges
    _fill_merged(rows, merged)
    notes: list[str] = (
        [Message("The table is on the sheet {sheet}.", sheet=sheet.name)]
        if len(book.sheet_names) > 1
        else []
    )
    if count := count_footnotes(reversed(rows)):
        notes.append(footnote_note("".join(rows[-count])))
        del rows[-count:]
    layout = find_layout(rows, reading)
    unreadable = {
        composed(layout.name(place)): (
            f"column {layout.name(place)!r}, line {line + 1}: the formula was saved without its "
            "value; open the workbook in a spreadsheet program, and save it again"
        )
        for line, place in reversed(uncomputed)
        if layout.first_data <= line < len(rows) and place < layout.width
    }
    columns = [trimmed(column) for column in transposed(rows[layout.first_data :], layout.width)]
    return tabulate(columns, layout, notes, decimal=mark, unreadable=unreadable)


def _fill_merged(rows: list[list[str]], ranges: Iterable[Range]) -> None:
    """A merged cell belongs to each of its rows and columns, unless it is a title or a note."""
    spans = [
        (top, left, bottom, right)
        for (top, left), (bottom, right) in ranges
        if top < len(rows) and left < len(rows[top])
        if left == right or len(filled(rows[top])) > 1
    ]
    for top, left, bottom, right in spans:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def _numbers_as_text(cells: Sequence[Sequence[object]]) -> pa.Array:
    """The first cells of the columns whose text is mostly numbers."""
    columns = zip(*cells[:HEAD_ROWS], strict=True)
    texts = ([cell for cell in column if isinstance(cell, str) and cell] for column in columns)
    numeric = (text for text in texts if 2 * sum(map(is_number, text)) > len(text))
    return pa.array(chain.from_iterable(numeric), pa.string())


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    names = book.sheet_names
    if wanted is None:
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [_sheet(book, name) for name in visible or names]
        tables = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1] or sheets[:1]
        if len(tables) > 1:
            raise DtreeError(f"the sheets {some([s.name for s in tables])} hold tables; set sheet")
        return tables[0]
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.strip().casefold(): name for name in names}
    if wanted.strip().casefold() not in known:
        raise DtreeError(f"sheet: there is no sheet {wanted!r}; the sheets are {some(names)}")
    return _sheet(book, known[wanted.strip().casefold()])
