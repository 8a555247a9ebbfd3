"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from dtree.data.infer.header import HEAD_ROWS, find_layout, is_number
from dtree.data.infer.numerals import evident_mark
from dtree.data.labels import spelled
from dtree.data.limits import LIMITS, check_limit, check_shape
from dtree.data.readers.grid import tabulate, transposed, trimmed
from dtree.data.scan import Bytes
from dtree.data.spec import Reading
from dtree.data.table import Array, Table, some
from dtree.errors import DtreeError

_DECLARED_END = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><[vfi]')


def read_workbook(data: Bytes, reading: Reading) -> Table:
    _check_extents(data)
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
    # A cell merged down over several rows belongs to each of them.
    with suppress(MergedCellsNotSupported):
        for (top, place), (bottom, right) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1] if right == place else ():
                row[place : place + 1] = rows[top][place : place + 1]
    layout = find_layout(rows, reading)
    columns = [trimmed(column) for column in transposed(rows[layout.first_data :], layout.width)]
    notes = [f"The table is on the sheet {sheet.name}."] if len(book.sheet_names) > 1 else []
    return tabulate(columns, layout, notes, decimal=mark)


def _numbers_as_text(cells: list[list[Any]]) -> Array:
    """The first cells of the columns whose text is mostly numbers."""
    columns = zip(*cells[:HEAD_ROWS], strict=True)
    texts = ([cell for cell in column if isinstance(cell, str) and cell] for column in columns)
    numeric = (text for text in texts if 2 * sum(map(is_number, text)) > len(text))
    return pa.array(chain.from_iterable(numeric), pa.string())


def _check_extents(data: Bytes) -> None:
    """Calamine lays out every cell of a sheet's rectangle, and aborts if memory runs out."""
    with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            check_limit("bytes", member.file_size)
            with archive.open(member) as part:
                start = part.read(4096)
                if _extent(_DECLARED_END.finditer(start))[0] > LIMITS["cells"]:
                    # Formatting alone stretches the declared extent, and costs nothing.
                    cells, corner = _extent(_FILLED_CELL.finditer(start + part.read()))
                    check_limit("cells", cells, f": a sheet reaches to cell {corner}")


def _extent(addresses: Iterable[re.Match[bytes]]) -> tuple[int, str]:
    """The number of cells in the rectangle from A1 that holds these, and its far corner."""
    letters, height = b"", 0
    for found in addresses:
        letters = max(letters, found[1], key=lambda column: (len(column), column))
        height = max(height, int(found[2]))
    width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(letters[::-1]))
    return width * height, f"{letters.decode()}{height}"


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
