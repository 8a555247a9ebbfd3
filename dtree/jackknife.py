"""`dtree.leave_one_out_trees`: the n trees that each lack one training row."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree.assessment import labelled_rows
from dtree.data.frames import class_labels, encode
from dtree.data.schema import Floats
from dtree.errors import DtreeError
from dtree.estimators import TreeClassifier, TreeRegressor
from dtree.learn.held_out_trees import HeldOutTrees


def leave_one_out_trees(
    model: TreeClassifier | TreeRegressor, X: Any, y: Any, sample_weight: Any = None
) -> "LeaveOneOutTrees":
    """Grow a tree without each row. The model gives its options only, and is left as it is."""
    if not isinstance(model, TreeClassifier | TreeRegressor):
        raise DtreeError(
            f"expected a TreeClassifier or TreeRegressor, found {type(model).__name__}"
        )
    dataset = model._dataset(X, y, sample_weight)
    trees = HeldOutTrees(dataset, model._options(dataset), model._threads())
    return LeaveOneOutTrees(trees, class_labels(dataset.schema.target, y))


class LeaveOneOutTrees:
    """Tree i is what `fit` gives without training row i."""

    def __init__(self, trees: HeldOutTrees, labels: NDArray[np.generic]) -> None:
        self._trees, self._labels, self._schema = trees, labels, trees.dataset.schema

    def __len__(self) -> int:
        return len(self._trees.dataset)

    def predict(self, X: Any) -> NDArray[np.generic]:
        """Classes or numbers, by new row and by tree."""
        cells, classifies = self._cells(X), self._schema.task == "classification"
        predicted = np.empty(
            (cells.shape[1], len(self)), self._labels.dtype if classifies else float
        )

        def write(rows: slice, own: Floats) -> None:
            predicted[rows] = self._labels.take(own.astype(np.intp)) if classifies else own

        self._trees.map(write, cells)
        return predicted

    def interval(self, X: Any, level: float = 0.9) -> Floats:
        """Each new row's jackknife+ prediction interval (Barber and others, 2021).

        With too few training rows for the level, its ends are infinite.
        """
        dataset, n_rows = self._trees.dataset, len(self)
        if self._schema.task != "regression":
            raise DtreeError("an interval needs a numeric target")
        if not 0 < level < 1:
            raise DtreeError(f"level: expected a share between 0 and 1, found {level!r}")
        if np.ptp(dataset.weights):
            raise DtreeError("jackknife+ needs training rows that all have the same weight")
        cells, residuals = self._cells(X), np.abs(dataset.targets - self._trees.own_estimates[:, 0])
        # 0.1 times 20 must be 2, whatever the rounding of 1 - 0.9.
        rank = math.floor((1 - level) * (n_rows + 1) + 1e-9)
        ends = np.full((cells.shape[1], 2), [-np.inf, np.inf])

        def write(rows: slice, predicted: Floats) -> None:
            for end, sign, at in ((0, -1, rank - 1), (1, 1, n_rows - rank)):
                shifted = predicted + sign * residuals
                shifted.partition(at)
                ends[rows, end] = shifted[:, at]

        if rank:
            self._trees.map(write, cells)
        return ends

    def influence(self, X: Any, y: Any) -> Floats:
        """For each training row, the mean loss on some new rows without it, less that with it.

        The loss is the squared error, or the cost of a mistake: 1, unless the model has `costs`.
        """
        new, full = labelled_rows(self._trees.dataset, self._cells(X), y), self._trees.full
        if not len(new):
            raise DtreeError("influence needs at least one new row")

        def losses(targets: Floats, own: Floats) -> Floats:
            if self._schema.task == "regression":
                return np.asarray((own - targets[:, None]) ** 2)
            actual, predicted = targets.astype(np.intp)[:, None], own.astype(np.intp)
            return np.asarray(
                1.0 * (actual != predicted) if full.costs is None else full.costs[actual, predicted]
            )

        with_all, total = (
            losses(new.targets, self._trees.with_all_rows(new.cells)[:, None]),
            np.zeros(len(self)),
        )
        # The parts' sums are kept only a few at a time, and added in order.
        step = 64 * self._trees.rows_per_part
        for first in range(0, len(new), step):
            own = slice(first, first + step)

            def change(rows: slice, predicted: Floats, own: slice = own) -> Floats:
                return np.asarray(
                    (losses(new.targets[own][rows], predicted) - with_all[own][rows]).sum(axis=0)
                )

            total += sum(self._trees.map(change, new.cells[:, own]))
        return total / len(new)

    def _cells(self, X: Any) -> Floats:
        return encode(
            X, self._schema.features, type(self).__name__, positional=self._schema.positional
        )
