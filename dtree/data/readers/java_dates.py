"""Dates in a pattern of Java's SimpleDateFormat, which is how ARFF declares them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dtree.errors import DtreeError

# Java's hundred years move with today's date. These stay, so that a study can be repeated.
FIRST_SHORT_YEAR = 1947
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONES = {"Z": 0, "GMT": 0, "UTC": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2}
_ZONES |= {"EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "JST": 9, "KST": 9, "NZST": 12, "NZDT": 13}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE = r"(?:GMT|UTC)?[-+]\d\d?(?::?\d\d)?|[A-Z]+"
_WORDS = {"E": "[A-Za-z]+", "a": "[AaPp][Mm]", "z": _ZONE, "Z": _ZONE, "X": _ZONE}
_NUMBERS = "yMdDHkKhmsS"


def parse_java_dates(cells: Sequence[str], pattern: str, name: str) -> NDArray[np.datetime64]:
    """Each cell's moment in UTC, or NaT where it does not fit the pattern."""
    match = _compile(pattern, name).fullmatch

    def moment(cell: str) -> datetime | None:
        with suppress(ValueError, KeyError, OverflowError):
            return (
                _moment(found.groupdict(), "yyy" not in pattern) if (found := match(cell)) else None
            )
        return None

    return np.array([moment(cell) for cell in cells], "M8[us]")


def _compile(pattern: str, name: str) -> re.Pattern[str]:
    tokens = [found[0] for found in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", pattern)]
    parts, seen = [], set()
    for token, following in pairwise([*tokens, " "]):
        letter = token[0]
        if token != "'" and not (letter.isascii() and letter.isalpha()):
            parts.append(re.escape(token.strip("'") or "'"))
            continue
        if letter in seen or letter not in (*_WORDS, *_NUMBERS):
            raise DtreeError(
                f"column {name!r}: {token!r} in the date pattern {pattern!r} cannot be read"
            )
        seen.add(letter)
        # A number has as many digits as it likes, unless another follows at once.
        digits = rf"\d{{{len(token)}}}" if following[0] in _NUMBERS else r"\d+"
        form = "[A-Za-z]+" if token.startswith("MMM") else _WORDS.get(letter, digits)
        parts.append(f"(?P<{letter}>{form})")
    return re.compile("".join(parts), re.ASCII)


def _moment(fields: dict[str, str], short_years: bool) -> datetime:
    number = {letter: int(text) for letter, text in fields.items() if text.isdigit()}.get
    year = number("y", 1970)
    if short_years and len(fields.get("y", "")) == 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    month = fields.get("M", "1")
    afternoon = fields.get("a", "").upper() == "PM"
    hour = number("H", number("k", 0) % 24 + number("h", number("K", 0)) % 12 + 12 * afternoon)
    moment = datetime(
        year,
        int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1,
        number("d", 1),
        hour,
        number("m", 0),
        number("s", 0),
        1000 * number("S", 0),
    )
    zone = fields.get("z") or fields.get("Z") or fields.get("X") or "Z"
    return moment + timedelta(days=number("D", 1) - 1, hours=-_hours_ahead(zone))


def _hours_ahead(zone: str) -> float:
    if found := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        return int(f"{found[1]}1") * (int(found[2]) + int(found[3] or 0) / 60)
    return _ZONES[zone]
