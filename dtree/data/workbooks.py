"""Excel and OpenDocument workbooks."""

import io

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from dtree.data.grid import HEAD_ROWS, first_row, tabulate, transposed, trimmed
from dtree.data.labels import spelled
from dtree.data.limits import check_shape
from dtree.data.spec import Reading
from dtree.data.table import Table, some
from dtree.errors import DtreeError


def read_workbook(data: bytes, reading: Reading) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(book, reading.sheet)
    except CalamineError as error:
        raise DtreeError(f"this is not a workbook that can be read: {error}") from None
    check_shape(sheet.total_height, sheet.total_width)
    mark = reading.decimal or "."
    rows = [
        [spelled(cell).replace(".", mark) if type(cell) is float else spelled(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    start = first_row(rows[: HEAD_ROWS + (reading.header or 0)], reading)
    columns = [trimmed(column) for column in transposed(rows[start:], len(rows[start]))]
    notes = [f"The table is on the sheet {sheet.name}."] if len(book.sheet_names) > 1 else []
    return tabulate(columns, start, reading, decimal=mark, notes=notes)


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    names = book.sheet_names
    if wanted is None:
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name) for name in visible or names]
        tables = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1] or sheets[:1]
        if len(tables) > 1:
            raise DtreeError(f"the sheets {some([s.name for s in tables])} hold tables; set sheet")
        return tables[0]
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.strip().casefold(): name for name in names}
    if wanted.strip().casefold() not in known:
        raise DtreeError(f"sheet: there is no sheet {wanted!r}; the sheets are {some(names)}")
    return book.get_sheet_by_name(known[wanted.strip().casefold()])
