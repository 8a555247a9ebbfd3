"""Dates as people write them."""

import re

import pandas as pd
import pyarrow.compute as pc

from dtree.data.frames import seconds
from dtree.data.schema import Floats
from dtree.data.table import Array

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_TIME = r"([ T]+\d\d?:\d\d.*)?$"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_ISO = r"^\d{4}-\d\d?-\d\d?"
_NAMED = rf"^(\d\d?[- ]{_MONTH}[- ,]+(\d\d)?\d\d|{_MONTH}\.? \d\d?,? \d{{4}})"
_REWRITES = (
    (r"^(\d{4})年(\d\d?)月$", r"\1-\2-1"),
    (r"^(\d{4})[/.年](\d\d?)[/.月](\d\d?)日?", r"\1-\2-\3"),
    # Years of two digits run from 1969 to 2068, as in POSIX.
    (r"^(\d\d?/\d\d?/|\d\d\.\d\d\.)(69|[7-9]\d)( |$)", r"\119\2\3"),
    (r"^(\d\d?/\d\d?/|\d\d\.\d\d\.)(\d\d)( |$)", r"\120\2\3"),
)
# A quick test that every date passes.
DATE_LIKE = re.compile(rf"\d+[-/.年]\d\d?([-/.]\d|月)|{_NAMED}", re.ASCII)


def parse_dates(text: Array, day_first: bool) -> Floats:
    """Each cell's seconds since 1970, or NaN where it is not a date in this order."""
    order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    for pattern, replacement in (*_REWRITES, (_YEAR_LAST, order)):
        text = pc.replace_substring_regex(text, pattern, replacement)
    dates = pc.if_else(pc.match_substring_regex(text, f"({_ISO}|{_NAMED}){_TIME}"), text, None)
    # Left to itself, pandas would read the thirteenth month as the thirteenth day.
    dates = pc.if_else(pc.match_substring_regex(text, r"^\d{4}-(1[3-9]|[2-9]\d)"), None, dates)
    return seconds(pd.to_datetime(dates.to_pandas(), format="mixed", utc=True, errors="coerce"))
