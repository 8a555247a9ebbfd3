"""Text for a CSV file that someone may open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]([$€£¥￥]?\d[\d.,]*([eE][+-]?\d+)?([ \xa0]?[$€£¥￥%])?)?")


def as_text(cell: str) -> str:
    """The cell, after an apostrophe if it would be run as a formula. `-1,50 €` and `+` are not."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()
