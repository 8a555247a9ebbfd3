"""Numbers as people write them."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtree.data.schema import Floats
from dtree.data.table import Array, Mark, Table, is_text

# Cells that are gaps among numbers, and values among words.
GAPS = ["na", "n/a", "#n/a", "nan", "-nan", "<na>", "nat", "null", "none", r"\n", "-", "--", "."]
GAPS += ["–", "—"]
SAMPLE = 20_000

_FLOAT = pa.float64()
_SIGNS = "[$€£¥￥]"
_EXPONENT = "([eE][-+]?[0-9]+)?"
# Western, Swiss, French and Indian grouping.
_GROUPED = "[1-9][0-9]{0,2}([%s' ’][0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"
_NUMBER = {
    mark: f"^[-+]?(([0-9]+|{_GROUPED % other})([{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}$"
    for mark, other in (".,", ",.")
}
# Rewritten in this order, each only in columns that hold its first pattern.
_ORNAMENTS = (
    ("−", "−", "-"),
    (_SIGNS, f"^([-+(]?){_SIGNS} ?| ?{_SIGNS}$", r"\1"),
    (r"\(", r"^\((.*)\)$", r"-\1"),
    ("-$", r"^([0-9.,]+)-$", r"-\1"),
    ("%", " ?%$", "e-2"),
)


def other_mark(mark: Mark) -> Mark:
    return "," if mark == "." else "."


def mask(booleans: Array) -> Array:
    return pc.fill_null(booleans, False).to_numpy(zero_copy_only=False)


def matches(text: Array, pattern: str) -> Array:
    return mask(pc.match_substring_regex(text, pattern))


def floats(array: Array) -> Floats:
    if not (array.type == _FLOAT or pa.types.is_integer(array.type)):
        array = array.cast(_FLOAT, safe=False)
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    parts = [chunk.to_numpy(zero_copy_only=False) for chunk in chunks] or [np.empty(0)]
    return np.asarray(parts[0], float) if len(parts) == 1 else np.concatenate(parts, dtype=float)


def without_gap_words(text: Array) -> Array:
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(GAPS)), None, text)


def parse_numbers(text: Array, mark: Mark) -> Floats:
    """Each cell's number, or NaN where it is not one under this decimal mark."""
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return floats(text)
    is_number = pc.match_substring_regex(text, _NUMBER[mark])
    if not pc.all(is_number, min_count=0).as_py():
        text = _plainly(text)
        is_number = pc.match_substring_regex(text, _NUMBER[mark] + "|^[-+]?(?i:inf|infinity)$")
    text = pc.if_else(is_number, text, None)
    if mark == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    with suppress(pa.ArrowInvalid):
        return floats(text)
    return floats(pc.replace_substring_regex(text, "[,' ’]", ""))


def _plainly(text: Array) -> Array:
    """Without full-width digits, currency signs, per cent signs and accountants' minus signs."""
    text = pc.utf8_normalize(text, "NFKC")
    # Amounts in two currencies do not compare.
    signs = pc.extract_regex(text, f"(?P<sign>{_SIGNS})").drop_null()
    mixed = pc.count_distinct(pc.struct_field(signs, "sign")).as_py() > 1
    for trigger, pattern, replacement in _ORNAMENTS:
        if not (mixed and trigger == _SIGNS) and matches(text, trigger).any():
            text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.replace_substring(text, "∞", "inf")


def _readings(sample: Array) -> tuple[Array, Array, Array]:
    """Which cells may hold a decimal mark, and whether a point or a comma makes them numbers."""
    marked = np.flatnonzero(matches(sample, "^[^a-df-zA-DF-Z]*[0-9][.,][0-9]"))
    by_point, by_comma = (~np.isnan(parse_numbers(sample.take(marked), m)) for m in (".", ","))
    return marked, by_point, by_comma


def evident_mark(sample: Array) -> Mark | None:
    """The mark that makes numbers of more of the cells, unless no cell tells them apart."""
    _, by_point, by_comma = _readings(sample)
    if (by_point == by_comma).all():
        return None
    return "," if by_comma.sum() > by_point.sum() else "."


def decimal_mark(table: Table, places: list[int], habit: Mark | None = None) -> Mark:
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
