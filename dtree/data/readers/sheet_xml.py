"""What Calamine does not tell about a workbook, read from the XML inside it."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from xml.etree import ElementTree

from dtree.data.limits import LIMITS, check_limit
from dtree.data.scan import Bytes

# A row and a column, from 0, and the first and last cell of a rectangle.
Address = tuple[int, int]
Range = tuple[Address, Address]

_DECLARED_END = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><[vfi]')
# A formula whose result is empty text has the type "str".
_UNCOMPUTED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>/]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def check_extents(data: Bytes) -> None:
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
    return _column_number(letters) * height, f"{letters.decode()}{height}"


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(letters[::-1]))


def inspect_sheet(data: Bytes, name: str) -> tuple[list[Range], list[Address]]:
    """An OpenDocument sheet's merged cells, and any sheet's formulas that have no saved value."""
    # The binary formats have no such XML, and always save a formula's value.
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return _inspect_open_document(archive.read("content.xml"), name)
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        relations = {sheet.get("name"): sheet.get(_RELATION) for sheet in sheets}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        part = {link.get("Id"): link.attrib["Target"] for link in links}[relations[name]]
        xml = archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
        cells = _UNCOMPUTED.findall(xml) if b"</f>" in xml else []
        return [], [(int(line) - 1, _column_number(letters) - 1) for letters, line in cells]
    return [], []


def _inspect_open_document(xml: bytes, name: str) -> tuple[list[Range], list[Address]]:
    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    merged: list[Range] = []
    uncomputed: list[Address] = []
    if b"-spanned" not in xml and b":formula" not in xml:
        return merged, uncomputed
    sheets = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    # pandas marks no cell as covered, and gives a merge's last row and column for its size.
    is_exact = b"covered-table-cell" in xml
    merging: dict[int, tuple[int, int]] = {}
    line = 0
    for row in {s.get(f"{_TABLE}name"): s for s in sheets}[name].iter(f"{_TABLE}table-row"):
        place = 0
        for cell in row:
            down, across = count(cell, "rows-spanned"), count(cell, "columns-spanned")
            if is_exact and down * across > 1:
                merged.append(((line, place), (line + down - 1, place + across - 1)))
            elif not is_exact and len(cell):
                merging[place] = line, line + down - 1
            if cell.get(f"{_TABLE}formula") and not (cell.get(_VALUE_TYPE) or len(cell)):
                uncomputed.append((line, place))
            place += count(cell, "columns-repeated")
        merged += [
            ((line - 1, at), (line, at)) for at, (top, end) in merging.items() if top < line <= end
        ]
        line += count(row, "rows-repeated")
    return merged, uncomputed
