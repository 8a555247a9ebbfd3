"""ROC curves and their area, and calibration.

A curve ranks only rows that one model predicted. Pooling would rank one model's probabilities
against another's, which under leave-one-out gives a constant feature an AUC of 0.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Dataset, Floats
from dtree.evaluate.scores import CalibrationBin, Metrics, Point

ROC_STEPS = 200
CALIBRATION_BINS = 10
# Probabilities that differ only by the order of summation are tied.
DIGITS = 12


class Fold(NamedTuple):
    """The rows that one model predicted, and its predictions."""

    targets: Floats
    weights: Floats
    predictions: Floats

    @classmethod
    def of(cls, dataset: Dataset, predictions: Floats) -> "Fold":
        return cls(dataset.targets, dataset.weights, predictions)

    def roc(self, positive: int) -> tuple[Floats, Floats] | None:
        """False and true positive rates, or None without probabilities or without both sides."""
        negatives, positives = self._ranked(np.array([positive]))
        if not (negatives.any() and positives.any()):
            return None
        false, true = (np.append(0, side.cumsum()) for side in (negatives, positives))
        return false / false[-1], true / true[-1]

    def auc(self, positive: int | None) -> float | None:
        """The positive class's AUC, or the mean AUC of each class against the rest."""
        if self.predictions.shape[1] == 1:  # regression
            return None
        classes = np.unique(self.targets).astype(np.intp) if positive is None else [positive]
        negatives, positives = self._ranked(np.asarray(classes))
        if not (pairs := negatives.sum(axis=1) * positives.sum(axis=1)).any():
            return None
        wins = (negatives * (positives.cumsum(axis=1) - positives / 2)).sum(axis=1)
        return min(float((wins[pairs > 0] / pairs[pairs > 0]).mean()), 1.0)

    def _ranked(self, classes: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """For each class, by falling probability, the weight of other rows and of its own."""
        probabilities = self.predictions.T[1 + classes].round(DIGITS)
        order = (-probabilities).argsort(axis=1)
        ordered = np.take_along_axis(probabilities, order, axis=1)
        ranks = np.zeros(order.shape, np.intp)
        ranks[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]).cumsum(axis=1)
        shape = len(classes), ranks.max() + 1, 2
        is_own = self.targets[order] == classes[:, None]
        places = (np.arange(len(classes))[:, None] * shape[1] + ranks) * 2 + is_own
        weights = self.weights[order] * ~np.isnan(ordered)
        sums = np.bincount(places.ravel(), weights.ravel(), math.prod(shape)).reshape(shape)
        return sums[..., 0].astype(np.float64), sums[..., 1].astype(np.float64)


def mean_auc(folds: Sequence[Fold], positive: int | None) -> Metrics:
    areas = [area for fold in folds if (area := fold.auc(positive)) is not None]
    return {"auc": sum(areas) / len(areas)} if areas else {}


def mean_roc(folds: Sequence[Fold], positive: int) -> list[Point]:
    """The folds' curves, averaged vertically.

    Each point has the mean height over its step, not the height at it, so the area stays exact.
    """
    edges, heights = np.linspace(0, 1, ROC_STEPS + 1), []
    for false, true in filter(None, (fold.roc(positive) for fold in folds)):
        areas = np.append(0, (np.diff(false) * (true[1:] + true[:-1])).cumsum() / 2)
        last = false.searchsorted(edges, "right") - 1
        beyond = (edges - false[last]) * (true[last] + np.interp(edges, false, true)) / 2
        heights.append(np.diff(areas[last] + beyond) * ROC_STEPS)
    if not heights:
        return []
    mean = np.mean(heights, axis=0).round(DIGITS).clip(0, 1).tolist()
    middles = ((np.arange(ROC_STEPS) + 0.5) / ROC_STEPS).tolist()
    return [(0, 0), (0, mean[0]), *zip(middles, mean, strict=True), (1, mean[-1]), (1, 1)]


def calibration(folds: Sequence[Fold], positive: int, repeats: int = 1) -> list[CalibrationBin]:
    """Bins of equal width, without the empty ones."""
    targets, weights, predictions = map(np.concatenate, zip(*folds, strict=True))
    if np.isnan(probabilities := predictions[:, 1 + positive]).any():
        return []
    bins = (probabilities * CALIBRATION_BINS).round(DIGITS).astype(np.intp)
    sums = (
        np.bincount(bins.clip(0, CALIBRATION_BINS - 1), weights * values).tolist()
        for values in (probabilities, targets == positive, 1)
    )
    return [
        CalibrationBin(predicted / weight, observed / weight, weight / repeats)
        for predicted, observed, weight in zip(*sums, strict=True)
        if weight
    ]
