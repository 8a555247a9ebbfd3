"""Numbers as people write them."""

from contextlib import suppress
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtree.data.schema import Floats
from dtree.data.table import Array, Mark, Table

# Cells that are gaps among numbers, and values among words.
GAPS = ["na", "n/a", "#n/a", "nan", "-nan", "<na>", "nat", "null", "none", r"\n", "-", "--", "."]
GAPS += ["–", "—"]
SAMPLE = 50_000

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
    return cast(Floats, pc.cast(array, pa.float64(), safe=False).to_numpy(zero_copy_only=False))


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


def decimal_mark(table: Table, places: list[int], habit: Mark | None = None) -> Mark:
    """The mark that these columns show, else the habitual one, else an error if it matters."""
    places = [place for place in places if table.columns[place].type == pa.string()]
    if not places or not len(table):
        return habit or "."
    places = places[:: 1 + len(places) // 500]
    rows = np.arange(0, len(table), 1 + len(table) * len(places) // SAMPLE)
    sample = pa.concat_arrays([table.columns[place].take(rows) for place in places])
    marked = np.flatnonzero(matches(sample, "^[^a-df-zA-DF-Z]*[0-9][.,][0-9]"))
    if not len(marked):
        return habit or "."
    by_point, by_comma = (parse_numbers(sample.take(marked), mark) for mark in (".", ","))
    lead = np.isnan(by_comma).sum() - np.isnan(by_point).sum()
    doubtful = marked[~np.isnan(by_point + by_comma)]
    if lead:
        return "." if lead > 0 else ","
    if habit is None and table.delimiter != ",":
        # Spreadsheets write semicolons where the comma is taken, so there a point is in doubt too.
        unexpected = "[.,]" if table.delimiter == ";" else ","
        for cell in doubtful[matches(sample.take(doubtful), unexpected)][:1]:
            raise table.fault(
                places[cell // len(rows)],
                rows[cell % len(rows)],
                'may hold a decimal mark or a thousands separator; set decimal: "." or ","',
            )
    return habit or "."
