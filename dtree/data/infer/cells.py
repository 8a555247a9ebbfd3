"""Quick judgements of single cells, for finding a table among a file's first and last rows."""

import re
import unicodedata
from collections.abc import Sequence

from dtree.data.infer.numerals import ALWAYS_MISSING, MISSING_WORDS
from dtree.data.labels import are_numbers

TextRow = Sequence[str]
PADDING = " \t\r\n\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
_ORNAMENT = re.compile("[,$€£¥%()' −]|-$")


def filled(row: TextRow) -> list[int]:
    return [place for place, cell in enumerate(row) if cell.strip(PADDING)]


def is_blank(cell: str | None) -> bool:
    return not cell or cell in ALWAYS_MISSING or cell.lower() in MISSING_WORDS


def bare(cell: str) -> str:
    """A cell without what may stand in and around a number."""
    return _ORNAMENT.sub("", unicodedata.normalize("NFKC", cell))


def is_number(cell: str) -> bool:
    return are_numbers([bare(cell)])


def column_of(rows: Sequence[TextRow], place: int) -> list[str]:
    """The cells of one column that hold a value."""
    return [row[place] for row in rows if place < len(row) and not is_blank(row[place])]


def is_data(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether a row shows itself to be data: it holds a number, or a value that comes again."""
    cells = ((place, cell) for place, cell in enumerate(row) if not is_blank(cell))
    return any(is_number(cell) or cell in column_of(below, place) for place, cell in cells)
