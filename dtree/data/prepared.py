"""A dataset ready for learning, with what preparation decided, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from dtree.data.schema import Dataset, Kind, Schema, Task

Role = Literal["feature", "target", "weight", "group", "identifier", "ignored"]


@dataclass(frozen=True)
class ColumnSummary:
    """A column of the source. `distinct` and `gaps` count over the rows that were kept."""

    name: str
    role: Role
    kind: Kind
    distinct: int
    gaps: int
    note: str = ""


@dataclass(frozen=True)
class Decisions:
    """What preparation decided. Reasons and notes are plain text, not yet escaped."""

    source: str
    credit: str | None
    task: Task
    task_reason: str
    target_reason: str
    columns: tuple[ColumnSummary, ...]
    rows_read: int
    rows_without_target: tuple[int, ...]
    notes: tuple[str, ...]


_HEAD = TypeAdapter(tuple[Schema, Decisions])


@dataclass(frozen=True)
class Prepared:
    """`rows` numbers each row among the source's data rows, from 1. `groups` codes its group."""

    dataset: Dataset
    rows: NDArray[np.int64]
    groups: NDArray[np.int64] | None
    decisions: Decisions

    def save(self, file: BinaryIO) -> None:
        """Write NumPy's .npz format, with no pickle in it."""
        np.savez(
            file,
            allow_pickle=False,
            head=np.frombuffer(_HEAD.dump_json((self.dataset.schema, self.decisions)), np.uint8),
            cells=self.dataset.cells,
            targets=self.dataset.targets,
            weights=self.dataset.weights,
            rows=self.rows,
            groups=self.rows[:0] if self.groups is None else self.groups,
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            schema, decisions = _HEAD.validate_json(saved["head"].tobytes())
            dataset = Dataset(schema, saved["cells"], saved["targets"], saved["weights"])
            groups = saved["groups"]
            return cls(dataset, saved["rows"], groups if len(groups) else None, decisions)
