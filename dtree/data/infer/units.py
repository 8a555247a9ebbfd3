"""What stands beside a column's numbers: a unit, a currency, or the colons of a clock."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtree.data.infer.dates import MONTH
from dtree.data.infer.numerals import SIGNS, SUFFIX, floats, mask, parse_numbers
from dtree.data.schema import CLOCK, Floats, Mask
from dtree.data.table import Mark

SAMPLE = 200
_CURRENCY = rf"[A-Z]{{0,2}}[{SIGNS}₹₩₽]|USD|EUR|GBP|CHF|CNY|RMB|JPY"
# Codes such as 007A, 4th and 12号 are no amounts, and nor are 2024 Jan and 2024 Q2.
_AMOUNT = re.compile(
    rf"[-+(−]?({_CURRENCY})? ?[-+−]?(?!0\d)[\d.,][\d.,' ’]*?(?:[eE][-+]?\d+)?"
    rf" ?(?!(?:th|[号號]|Q\d|{MONTH})$)({_CURRENCY}|{SUFFIX})?[-)]?"
)
_CLOCK = (
    r"^(?:(?P<days>-?\d+) days?,? )?(?P<minus>-?)(?P<hours>\d+):(?P<minutes>[0-5]\d(?:\.\d+)?)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[AaPp][Mm])?$"
)


def unit_of(text: pa.Array) -> str:
    """The commonest unit among the first cells, or % if any cell has that."""
    if pc.ends_with(text, "%").true_count or pc.ends_with(text, "％").true_count:
        return "%"
    units: Counter[str] = Counter()
    for cell in text.drop_null().unique()[:SAMPLE].to_pylist():
        if found := _AMOUNT.fullmatch(cell := unicodedata.normalize("NFKC", cell)):
            unit = "".join(found.groups(""))
            units[unit.removesuffix("s") if len(unit) > 2 and unit.isalpha() else unit] += (
                cell != "0"
            )
        elif re.match(_CLOCK, cell):
            units[CLOCK] += 1
    return max(units, key=units.__getitem__, default="")


def is_ornament(unit: str | None) -> bool:
    """Whether cells with this unit are always numbers. `1 cup` could be a label too."""
    return not unit or unit in ("%", *SIGNS)


def parse_amounts(text: pa.Array, mark: Mark, unit: str) -> Floats:
    """Each cell's number, or NaN where it is not one in this unit. Zero needs no unit."""
    if is_ornament(unit):
        return parse_numbers(text, mark)
    text = pc.utf8_normalize(text, "NFKC")
    if unit == CLOCK:
        return _hours(text)
    name = re.escape(unit)
    bare = pc.replace_substring_regex(text, f"^([-+−]?){name} ?| ?{name}s?$", r"\1")
    numbers = parse_numbers(bare, mark)
    return np.where(mask(pc.equal(bare, text)) & (numbers != 0), np.nan, numbers)


def _hours(text: pa.Array) -> Floats:
    parts = pc.extract_regex(text, _CLOCK)

    def number(name: str) -> Floats:
        digits = pc.struct_field(parts, name)
        return floats(pc.if_else(pc.equal(digits, ""), pa.scalar("0"), digits))

    def holds(name: str, pattern: str) -> Mask:
        return mask(pc.match_substring_regex(pc.struct_field(parts, name), pattern))

    hours = number("hours")
    hours = np.where(holds("half", "."), hours % 12 + 12 * holds("half", "^[Pp]"), hours)
    seconds = 3600 * hours + 60 * number("minutes") + number("seconds")
    seconds = 86400 * number("days") + np.where(holds("minus", "-"), -seconds, seconds)
    # Beside 1:02:10, a time of 59:30 may lack its hours or its seconds.
    whole = holds("seconds", ".")
    return np.where(whole == whole.any(), seconds / 3600, np.nan)


def is_comparable(unit: str | None, trained: str | None) -> bool:
    """Whether numbers in a new file are on the scale of those in training."""
    if trained is None or unit == trained:
        return True
    return not (unit and trained) and not {unit, trained} & {"%", CLOCK}
