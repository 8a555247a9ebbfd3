"""Numbers as people write them."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtree.data.schema import Floats, Mask
from dtree.data.table import Mark, RawTable, is_text

# A question mark, and the errors of spreadsheets' formulas.
ALWAYS_MISSING = ["?", "？", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
ALWAYS_MISSING += ["#SPILL!", "#CALC!", "#NV", "#WERT!", "#ZAHL!", "#BEZUG!"]
# What programs write for a missing value. Among words, each may be a value too.
MISSING_MARKS = ("NA", "N/A", "n/a", "NaN", "nan", "<NA>", "NaT", "NULL", "null", r"\N")
# In any letter case, these are missing values among numbers and dates.
MISSING_WORDS = [*dict.fromkeys(map(str.lower, MISSING_MARKS)), "#n/a", "-nan", "none"]
MISSING_WORDS += ["-", "--", "–", "—", "——", "－", ".", "/", "／"]
SAMPLE = 20_000

_FLOAT = pa.float64()
SIGNS = "$€£¥"
# A unit after a number. Python and Arrow must both understand the pattern.
SUFFIX = r"[%‰°]|[°/]?[A-Za-zμΩ一-鿿][A-Za-zμΩ一-鿿/ .]{0,9}[23]?"
_EXPONENT = "([eE][-+]?[0-9]+)?"
# Western, Swiss, French and Indian grouping.
_GROUPED = "[1-9][0-9]{0,2}([%s' ’][0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"
_NUMBER = {
    mark: f"^[-+]?(([0-9]+|{_GROUPED % other})([{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}$"
    "|^[-+]?(?i:inf|infinity)$"
    for mark, other in (".,", ",.")
}
# Rewritten in this order, each only in columns that hold one of its triggers.
_ORNAMENTS = (
    ("−", "−", "-"),
    (SIGNS, f"^([-+(]?)[{SIGNS}] ?| ?[{SIGNS}]$", r"\1"),
    ("(", r"^\((.*)\)$", r"-\1"),
    (["-\n"], r"^([0-9.,]+)-$", r"-\1"),
    ("%", " ?%$", "e-2"),
    ("∞", "∞", "inf"),
)


def other_mark(mark: Mark) -> Mark:
    return "," if mark == "." else "."


def mask(booleans: pa.Array) -> Mask:
    known = pc.fill_null(booleans, False) if booleans.null_count else booleans
    return np.asarray(known.to_numpy(zero_copy_only=False))


def matches(text: pa.Array, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(text, pattern))


def floats(array: pa.Array) -> Floats:
    if not (array.type == _FLOAT or pa.types.is_integer(array.type)):
        array = array.cast(_FLOAT, safe=False)
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    parts = [chunk.to_numpy(zero_copy_only=False) for chunk in chunks] or [np.empty(0)]
    return np.asarray(parts[0], float) if len(parts) == 1 else np.concatenate(parts, dtype=float)


def without_missing_words(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(MISSING_WORDS)), None, text)


def parse_numbers(text: pa.Array, mark: Mark) -> Floats:
    """Each cell's number, or NaN where it is not one under this decimal mark."""
    text = _plainly(text)
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return floats(text)
    text = pc.if_else(pc.match_substring_regex(text, _NUMBER[mark]), text, None)
    if mark == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    with suppress(pa.ArrowInvalid):
        return floats(text)
    return floats(pc.replace_substring_regex(text, "[,' ’]", ""))


def _plainly(text: pa.Array) -> pa.Array:
    """Without full-width digits, currency signs, per cent signs and accountants' minus signs."""
    if not (spelling := _joined(text)).isascii():
        spelling = _joined(text := pc.utf8_normalize(text, "NFKC"))
    for triggers, pattern, replacement in _ORNAMENTS:
        # Amounts in two currencies do not compare.
        if sum(trigger.encode() in spelling for trigger in triggers) == 1:
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _joined(text: pa.Array) -> bytes:
    """The cells as lines. A search of that is far cheaper than compiling a pattern."""
    cells = pa.ListArray.from_arrays([0, len(text) - text.null_count], text.drop_null())
    return bytes(pc.binary_join(cells, "\n")[0].as_buffer()) + b"\n"


def _readings(sample: pa.Array) -> tuple[NDArray[np.intp], Mask, Mask]:
    """Which cells may hold a decimal mark, and whether a point or a comma makes them numbers."""
    marked = np.flatnonzero(matches(sample, "^[^a-df-zA-DF-Z]*[0-9][.,][0-9]"))
    amounts = pc.replace_substring_regex(sample.take(marked), f" ?({SUFFIX})$", "")
    by_point, by_comma = (~np.isnan(parse_numbers(amounts, mark)) for mark in (".", ","))
    return marked, by_point, by_comma


def evident_mark(sample: pa.Array) -> Mark | None:
    """The mark that makes numbers of more of the cells, unless no cell tells them apart."""
    _, by_point, by_comma = _readings(sample)
    if (by_point == by_comma).all():
        return None
    return "," if by_comma.sum() > by_point.sum() else "."


def decimal_mark(table: RawTable, places: list[int], habit: Mark | None = None) -> Mark:
    """The mark that these columns show, else the habitual one, else an error if it matters."""
    places = [place for place in places if is_text(table.columns[place])]
    if not places or not len(table):
        return habit or "."
    places = places[:: 1 + len(places) // 500]
    rows = np.arange(0, len(table), 1 + len(table) * len(places) // SAMPLE)
    sample = pa.concat_arrays([table.columns[p].take(rows).cast(pa.string()) for p in places])
    if mark := evident_mark(sample):
        return mark
    marked, by_point, by_comma = _readings(sample)
    doubtful = marked[by_point & by_comma]
    commas = doubtful[matches(sample.take(doubtful), ",")]
    if table.delimiter == ",":
        return habit if habit and len(commas) else "."
    # Spreadsheets write semicolons where the comma is the mark, so there a point is in doubt too.
    semicolons = table.delimiter == ";"
    unsettled = doubtful if semicolons and not habit else commas
    if len(unsettled) and (not habit or (semicolons and habit == ".")):
        column, row = divmod(unsettled[0], len(rows))
        problem = 'may hold a decimal mark or a thousands separator; set decimal: "." or ","'
        raise table.fault(places[column], rows[row], problem)
    return habit or "."
