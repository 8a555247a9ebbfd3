"""A file's table before its columns are given a meaning."""

import difflib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dtree.data.labels import composed, spelled
from dtree.errors import DtreeError
from dtree.language import first_of

Mark = Literal[".", ","]


@dataclass(frozen=True)
class RawTable:
    """Columns hold trimmed text, numbers, dates, or an ordered dictionary of declared values.

    `rows` numbers the data rows from 1, and `lines` says where an editor shows them. `declared`
    formats state which columns are numeric. `decimal` is set where the format fixes the mark.
    Where a reader has made numbers of a column, `written` gives its text on some lines.
    `row_labels` says that the first column has no name, and `target` which one the file marks.
    `missing_marks` are words that the file has shown to mean a missing value. `unreadable` gives
    the error for each column that may be left out but not used.
    """

    names: list[str]
    columns: list[pa.Array]
    rows: NDArray[np.int64]
    lines: NDArray[np.int64] | None = None
    declared: bool = False
    decimal: Mark | None = None
    delimiter: str | None = None
    notes: tuple[str, ...] = ()
    written: Callable[[int, NDArray[np.int64] | None], pa.Array] | None = None
    row_labels: bool = False
    target: int | None = None
    missing_marks: tuple[str, ...] = ()
    unreadable: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self._places) < len(self.names):
            name = Counter(self.names).most_common(1)[0][0]
            first, second, *_ = (i for i, other in enumerate(self.names, 1) if other == name)
            raise DtreeError(f"columns {first} and {second} of the header are both named {name!r}")

    @classmethod
    def of(cls, names: Iterable[str], columns: list[pa.Array], **details: Any) -> Self:
        rows = np.arange(1, len(columns[0]) + 1 if columns else 1)
        return cls([composed(name.strip()) for name in names], columns, rows, **details)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @cached_property
    def _loose_places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(loose_name(name), []).append(place)
        return places

    def find(self, name: str, asker: str) -> int:
        """The place of a column, named exactly or else in any letter case."""
        if name in self._places:
            return self._places[name]
        places = self._loose_places.get(loose_name(name), [])
        if len(places) == 1:
            return places[0]
        near = difflib.get_close_matches(name, self.names, 1)
        hint = f"did you mean {near[0]!r}?" if near else f"the columns are {some(self.names)}"
        raise DtreeError(f"{asker}: there is no column {name!r}; {hint}")

    def has(self, name: str) -> bool:
        return loose_name(name) in self._loose_places

    def find_all(self, names: Sequence[str], asker: str) -> list[int]:
        absent = [name for name in names if not self.has(name)]
        if len(absent) > 1:
            raise DtreeError(
                f"{asker}: there are no columns {some(absent)}; the columns are {some(self.names)}"
            )
        return [self.find(name, asker) for name in names]

    def as_written(self, place: int) -> pa.Array:
        column = self.columns[place]
        return self.written(place, self.lines) if self.written and not is_text(column) else column

    def keep(self, rows: NDArray[np.bool_]) -> Self:
        if rows.all():
            return self
        columns = [column.filter(rows) for column in self.columns]
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, columns=columns, rows=self.rows[rows], lines=lines)

    def fault(self, place: int, row: int | np.integer, problem: str) -> DtreeError:
        """An error about one cell."""
        line = "" if self.lines is None else f" (line {self.lines[row]})"
        value = self.as_written(place)[row].as_py()
        cell = "" if value is None else spelled(value)
        where = f"column {self.names[place]!r}, row {self.rows[row]}{line}"
        return DtreeError(f"{where}: {cell[:60]!r} {problem}")


def is_declared(column: pa.Array) -> bool:
    return bool(pa.types.is_dictionary(column.type) and column.type.ordered)


def is_text(column: pa.Array) -> bool:
    """Text that repeats may be held as a dictionary."""
    repeats = pa.types.is_dictionary(column.type) and not column.type.ordered
    return bool(repeats or column.type == pa.string())


def loose_name(name: str) -> str:
    return " ".join(composed(name).casefold().split())


def some(words: Sequence[object], most: int = 8) -> str:
    """The start of a list, for a message."""
    return first_of([*map(repr, words[:most])], len(words))
