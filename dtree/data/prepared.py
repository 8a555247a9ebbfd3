"""A dataset ready for learning, with what preparation decided, and its file."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from dtree.data.schema import ColumnKind, Dataset, Floats, Schema, Task
from dtree.language import Message, Translatable, first_of

Role = Literal["feature", "target", "weight", "group", "identifier", "ignored"]
MOST_NAMES = 8
SMALL_BYTES = 200_000
TASKS = {"classification": Message("classification"), "regression": Message("regression")}


@dataclass(frozen=True)
class ColumnSummary:
    """A column of the source. `distinct` and `n_missing` count over the rows that were kept."""

    name: str
    role: Role
    kind: ColumnKind
    distinct: int
    n_missing: int
    note: Translatable = ""


@dataclass(frozen=True)
class Decisions:
    """What preparation decided. Reasons and notes are plain text, not yet escaped."""

    source: Translatable
    credit: str | None
    task: Task
    task_reason: Translatable
    target_reason: Translatable
    columns: tuple[ColumnSummary, ...]
    rows_read: int
    rows_without_target: tuple[int, ...]
    notes: tuple[Translatable, ...]
    test_source: str | None = None

    @property
    def summary(self) -> list[str]:
        """What a user must not miss, as lines for the terminal."""
        target = next(column.name for column in self.columns if column.role == "target")
        lines: list[str] = [
            Message(
                "The target is {target}, because {reason}.",
                target=target,
                reason=self.target_reason,
            ),
            Message(
                "The task is {task}, because {reason}.",
                task=TASKS[self.task],
                reason=self.task_reason,
            ),
        ]
        left_out: dict[str, list[str]] = {}
        for column in self.columns:
            if column.role == "identifier":
                left_out.setdefault(column.note, []).append(column.name)
        for reason, names in left_out.items():
            shown = first_of(names[:MOST_NAMES], len(names))
            lines.append(Message("Left out {names}: {reason}.", names=shown, reason=reason))
        if dropped := len(self.rows_without_target):
            lines.append(unlabelled_note(dropped, self.rows_read))
        return [*lines, *self.notes]


def unlabelled_note(dropped: int, n_rows: int) -> str:
    return Message(
        "Left out {n:,} of {total:,} rows, for having no target.", n=dropped, total=n_rows
    )


_HEAD = TypeAdapter(tuple[Schema, Decisions, int | None])
_DATASET_ARRAYS = ("cells", "targets", "weights")
_OPTIONAL_ARRAYS = ("groups", "costs", "test_groups")


@dataclass(frozen=True)
class Prepared:
    """`rows` numbers each row among the source's data rows, from 1. `groups` codes its group.

    `positive` is the position of the class that the study names so. `costs` has a row for each
    actual class and a column for each predicted one. `test` has the dataset's schema, and
    `test_groups` codes its rows' groups if its file has that column.
    """

    dataset: Dataset
    rows: NDArray[np.int64]
    groups: NDArray[np.int64] | None
    decisions: Decisions
    positive: int | None = None
    costs: Floats | None = None
    test: Dataset | None = None
    test_groups: NDArray[np.int64] | None = None

    def save(self, file: BinaryIO) -> None:
        """Write NumPy's .npz format, with no pickle in it."""
        head = _HEAD.dump_json((self.dataset.schema, self.decisions, self.positive))
        arrays = {name: getattr(self, name) for name in ("rows", *_OPTIONAL_ARRAYS)}
        for name in _DATASET_ARRAYS:
            arrays[name] = getattr(self.dataset, name)
            arrays[f"test_{name}"] = getattr(self.test, name, None)
        present = {name: array for name, array in arrays.items() if array is not None}
        np.savez(file, allow_pickle=False, head=np.frombuffer(head, np.uint8), **present)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            schema, decisions, positive = _HEAD.validate_json(saved["head"].tobytes())

            def dataset(prefix: str) -> Dataset:
                return Dataset(schema, *(saved[prefix + name] for name in _DATASET_ARRAYS))

            groups, costs, test_groups = map(saved.get, _OPTIONAL_ARRAYS)
            test = dataset("test_") if "test_cells" in saved else None
            return cls(
                dataset(""), saved["rows"], groups, decisions, positive, costs, test, test_groups
            )


def load_prepared(path: Path) -> Prepared:
    """The small datasets and the last large one are kept, and with them their encodings."""
    status = path.stat()
    return (_large if status.st_size > SMALL_BYTES else _small)(path, status.st_mtime_ns)


def _load(path: Path, _date: int) -> Prepared:
    return Prepared.load(path)


_small, _large = lru_cache(maxsize=256)(_load), lru_cache(maxsize=1)(_load)
