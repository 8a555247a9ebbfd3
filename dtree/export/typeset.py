"""Text made fit to show: every character visible, and its width known without a font."""

import textwrap
import unicodedata
from functools import cache, lru_cache

# Control characters are not allowed in XML, and a line break would end a row of a table.
_VISIBLE = (
    {code: 0x2400 + code for code in range(0x20)}
    | dict.fromkeys([*range(0x7F, 0xA0), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD)
    | dict.fromkeys([0x2028, 0x2029], 0x240A)
)
_EMS = (
    dict.fromkeys("ijl.,:;'|! fIt/\\[]()r-·", 0.33)
    | dict.fromkeys("ABCDEGHKNOPQRSUVXYZw&", 0.74)
    | dict.fromkeys("mMW%@…", 0.95)
)


def visible(text: str) -> str:
    return text if text.isprintable() else text.translate(_VISIBLE)


@lru_cache(maxsize=4096)
def width(text: str) -> float:
    """A little over the text's width in a sans-serif font, in ems."""
    return sum(map(_character_width, text))


def shortened(text: str, ems: float) -> str:
    """The text, with its middle cut out if it is wider than this. Names often differ at the end."""
    if len(text) <= ems or width(text) <= ems:
        return text
    kept = int(len(text) * (ems - 1) / width(text) / 2) or 1
    return f"{text[:kept]}…{text[-kept:]}"


def wrapped(text: str, ems: float, most: int = 3) -> list[str]:
    """The text in a few lines of about this width, cut short if they cannot hold it."""
    if width(text) <= ems:
        return [text]
    length = int(len(text) * ems / width(text))
    # A line may also end after an underscore, which a tab marks: `visible` leaves no others.
    marked = visible(text).replace("_", "_\t")
    parts = textwrap.wrap(marked, length, expand_tabs=False, replace_whitespace=False)
    lines = [part.replace("\t", "") for part in parts] or [""]
    return lines if len(lines) <= most else [*lines[: most - 1], lines[most - 1] + "…"]


def rounded(value: float, digits: int) -> str:
    """To at least this many digits: 38,060 and not 3.806e+04."""
    return f"{value:,.0f}" if 10**digits - 1 < abs(value) < 1e12 else f"{value:.{digits}g}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    text = f"{share:.0%}"
    if text == "100%" and share < 1 - 1e-9:
        return ">99%"
    return "<1%" if text == "0%" and share > 1e-9 else text


@cache
def _character_width(character: str) -> float:
    if character.isascii() or character in _EMS:
        return _EMS.get(character, 0.58)
    return 1.0 if unicodedata.east_asian_width(character) in ("W", "F") else 0.7
