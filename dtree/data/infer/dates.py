"""Dates as people write them."""

import re
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtree.data.frames import seconds
from dtree.data.schema import Floats

MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_TIME = r"([ T]+\d\d?:\d\d.*)?$"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_ISO = r"^\d{4}-\d\d?-\d\d?"
_NAMED = rf"^(\d\d?[- ]?{MONTH}[- ,]*(\d\d)?\d\d|{MONTH}\.?[- ](\d\d?,? )?\d{{4}})"
_NUMBERED_MONTH = "(0[1-9]|1[0-2])"
_SHORT_YEAR = rf"^(\d\d?/\d\d?/|\d\d\.\d\d\.|\d\d?[- ]?{MONTH}[- ,]*)"
_REWRITES = (
    (r"^(\d{4})年(\d\d?)月$", r"\1-\2-1"),
    (rf"^(\d{{4}})[-/]{_NUMBERED_MONTH}$", r"\1-\2-1"),
    (rf"^{_NUMBERED_MONTH}/(\d{{4}})$", r"\2-\1-1"),
    *((rf"^(\d{{4}})[- ]?Q{n + 1}$", rf"\1-{3 * n + 1}-1") for n in range(4)),
    (rf"^(\d{{4}})[- ]({MONTH})$", r"1 \2 \1"),
    # Excel saves a month as Jan-24.
    (rf"^({MONTH}-\d\d)$", r"1-\1"),
    (r"^(\d{4})[/.年](\d\d?)[/.月](\d\d?)日?", r"\1-\2-\3"),
    # Years of two digits run from 1969 to 2068, as in POSIX.
    (rf"{_SHORT_YEAR}(69|[7-9]\d)( |$)", r"\119\2\3"),
    (rf"{_SHORT_YEAR}(\d\d)( |$)", r"\120\2\3"),
    # pandas would take GMT+8 for eight hours behind.
    (r"(GMT|UTC) ?([-+])(\d)(:\d\d)?$", r"\20\3\4"),
    (r"(GMT|UTC) ?([-+])", r"\2"),
)
# A quick test that every date passes.
DATE_LIKE = re.compile(
    rf"\d+[-/.年]\d\d?([-/.]\d|月)|{_NAMED}|{MONTH}-\d\d$|{_NUMBERED_MONTH}/\d{{4}}$"
    rf"|\d{{4}}([-/]{_NUMBERED_MONTH}|[- ]{MONTH}|[- ]?Q[1-4])$",
    re.ASCII,
)


def parse_dates(text: pa.Array) -> tuple[Floats, Floats]:
    """Each cell's seconds since 1970, or NaN: with the day first, and with the month first."""
    with suppress(pa.ArrowInvalid):
        plain = seconds(text.cast(pa.timestamp("us")).to_pandas())
        return plain, plain
    for pattern, replacement in _REWRITES:
        text = pc.replace_substring_regex(text, pattern, replacement)
    by_day, by_month = (
        pc.replace_substring_regex(text, _YEAR_LAST, order) for order in (r"\3-\2-\1", r"\3-\1-\2")
    )
    first = _parse_year_first(by_day)
    return first, first if by_month.equals(by_day) else _parse_year_first(by_month)


def _parse_year_first(text: pa.Array) -> Floats:
    dates = pc.if_else(pc.match_substring_regex(text, f"({_ISO}|{_NAMED}){_TIME}"), text, None)
    # Left to itself, pandas would read the thirteenth month as the thirteenth day.
    dates = pc.if_else(pc.match_substring_regex(text, r"^\d{4}-(1[3-9]|[2-9]\d)"), None, dates)
    return seconds(pd.to_datetime(dates.to_pandas(), format="mixed", utc=True, errors="coerce"))
