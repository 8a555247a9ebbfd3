"""The values of nominal columns: how they are spelled, ordered and matched."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Column, Floats, Value
from dtree.errors import DtreeError

ZERO_LED = "^0[0-9]+$"
_PLAIN_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_POINTLESS_POINT = re.compile(r"^(-?[0-9]+)[.,]0+$")


def composed(text: str) -> str:
    """Text with each accent joined to its letter: macOS stores them apart."""
    return unicodedata.normalize("NFC", text)


def spelled(value: object) -> str:
    """A typed cell as the text that a CSV file would hold."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def are_numbers(values: Iterable[Value]) -> bool:
    return all(_PLAIN_NUMBER.fullmatch(str(value)) for value in values)


def is_zero_led(value: Value) -> bool:
    return isinstance(value, str) and len(value) < 32 and bool(re.fullmatch(ZERO_LED, value))


def lookalikes(values: Sequence[Value]) -> list[Value]:
    """The first values that differ only in letter case, width or a last full stop, if any do."""
    groups: dict[str, list[Value]] = {}
    for value in values:
        key = unicodedata.normalize("NFKC", str(value)).casefold().rstrip(".。")
        groups.setdefault(key, []).append(value)
    return next((group for group in groups.values() if len(group) > 1), [])


def in_order(values: Sequence[Value]) -> tuple[Value, ...]:
    """Undeclared values, sorted: by size if all are numbers, else by code point."""
    if are_numbers(values):
        return tuple(sorted(values, key=lambda value: (float(value), str(value))))
    return tuple(sorted(values, key=str))


def _loosely(value: Value) -> str:
    text = _POINTLESS_POINT.sub(r"\1", composed(spelled(value)).replace("\xa0", " ").strip())
    return text.lower() if text.lower() in ("true", "false") else text


def positions(found: Sequence[Value], known: Sequence[Value]) -> list[int]:
    """Each value's position among the known ones, or their count if it is not one of them.

    Tools retype values on the way, so 1, "1" and "1.0" match, as do True and "TRUE", unless the
    known values tell them apart. "01" never matches "1", but a number cannot hold its zeros, so
    it matches 1.
    """
    exact = {value: position for position, value in enumerate(known)}
    if all(value in exact for value in found):
        return [exact[value] for value in found]
    loose = {_loosely(value): position for value, position in reversed(exact.items())}
    numbers: dict[Value, int] = {
        int(value): at for value, at in reversed(exact.items()) if is_zero_led(value)
    }
    return [
        exact.get(value, loose.get(_loosely(value), numbers.get(value, len(known))))
        for value in found
    ]


def position_of(value: Value, classes: Sequence[Value], key: str) -> int:
    """The position of a class that a setting names."""
    [position] = positions([value], classes)
    if position == len(classes):
        known = ", ".join(map(repr, classes[:20]))
        raise DtreeError(f"{key}: there is no class {value!r}; the classes are {known}")
    return position


def positive_position(name: str | None, target: Column) -> int | None:
    if name is None:
        return None
    if len(target.values) != 2:
        found = f"{len(target.values)}" if target.values else "numbers"
        raise DtreeError(f"positive needs two classes, and {target.name!r} holds {found}")
    return position_of(name, target.values, "positive")


def recode(codes: NDArray[np.integer], positions: Sequence[float]) -> Floats:
    """Cells from codes, where the code -1 is a missing value."""
    cells: Floats = np.array([*positions, np.nan]).take(codes)
    return cells


def codes(cells: Floats) -> NDArray[np.int32]:
    """The reverse of `recode`."""
    return np.fmax(cells, -1).astype(np.int32)


def binned(numbers: Floats, edges: Sequence[float]) -> Floats:
    return np.where(np.isnan(numbers), np.nan, np.searchsorted(edges, numbers))


def intervals(edges: Sequence[float]) -> tuple[str, ...]:
    """The names of the bins that the edges make."""
    ends = [spelled(edge) for edge in edges]
    inner = (f"({low}, {high}]" for low, high in pairwise(ends))
    return (f"≤ {ends[0]}", *inner, f"> {ends[-1]}")
