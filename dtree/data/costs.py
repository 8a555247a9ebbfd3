"""What each kind of mistake costs."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from dtree.data.labels import position_of
from dtree.data.schema import Floats, Value
from dtree.errors import DtreeError

ClassLabel = TypeVar("ClassLabel", bound=Value)


def cost_matrix(
    costs: Mapping[ClassLabel, float | Mapping[ClassLabel, float]], classes: Sequence[Value]
) -> Floats:
    """Costs by actual class (down) and predicted class (across).

    One number is the cost of missing a class in any way. A mistake that is not listed costs 1.
    """
    matrix = 1 - np.eye(len(classes))
    for name, cost in costs.items():
        actual = position_of(name, classes, "costs")
        if isinstance(cost, Mapping):
            for predicted, amount in cost.items():
                matrix[actual, position_of(predicted, classes, "costs")] = amount
        else:
            matrix[actual, np.arange(len(classes)) != actual] = cost
        if matrix[actual, actual]:
            raise DtreeError(f"costs: predicting {name!r} for {name!r} is right, so it costs 0")
        if len(classes) > 1 and not matrix[actual].any():
            raise DtreeError(f"costs: some mistake about {name!r} must cost more than 0")
    if not (np.isfinite(matrix) & (matrix >= 0)).all():
        raise DtreeError("costs: each must be a finite number, 0 or more")
    return matrix
