"""What the columns of a table mean, and the table as the numbers that the learner reads."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

Task = Literal["classification", "regression"]
ColumnKind = Literal["nominal", "numeric", "date"]
Value = str | bool | int | float
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
# The unit of times and durations, which are read as hours.
CLOCK = "h:mm"


@dataclass(frozen=True)
class Notation:
    """How a column's cells were written in training, so that a later file is read the same way.

    `missing_values` are the column's own words for a missing value. `decimal` and `day_first`
    settle what a later file leaves in doubt. `unit` is what stood beside the numbers, such as %
    or kg. It is empty if nothing did, and None if that is unknown or the numbers may be shares.
    """

    missing_values: tuple[str, ...] = ()
    decimal: Literal[".", ","] = "."
    day_first: bool | None = None
    unit: str | None = None


@dataclass(frozen=True)
class Column:
    """A feature or a target. The order of a nominal column's values breaks ties.

    A nominal column with `edges` is cut from numbers: x has value i where
    edges[i - 1] < x <= edges[i].
    """

    name: str
    kind: ColumnKind
    values: tuple[Value, ...] = ()
    edges: tuple[float, ...] = ()
    notation: Notation = Notation()


@dataclass(frozen=True)
class Schema:
    """`positional` features came from an array, so their names are made up."""

    features: tuple[Column, ...]
    target: Column
    positional: bool = False

    @property
    def task(self) -> Task:
        return "classification" if self.target.kind == "nominal" else "regression"


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table encoded under its schema.

    A missing value is NaN, a date is seconds since 1970, and a nominal value is its position among
    the column's values, or their count if the schema has never seen it. `cells` has one row per
    feature and may have any strides. No target is missing, and nothing is infinite. Its arrays
    never change, so the learner may keep what it works out from them.
    """

    schema: Schema
    cells: Floats
    targets: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        """Some of the rows, under the same schema."""
        cells = self.cells.take(np.flatnonzero(rows) if rows.dtype == bool else rows, axis=1)
        return type(self)(self.schema, cells, self.targets[rows], self.weights[rows])
