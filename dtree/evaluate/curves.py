"""ROC curves and their area, and calibration.

A curve ranks only rows that one model predicted. Pooling would rank one model's probabilities
against another's, which under leave-one-out gives a constant feature an AUC of 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
        probabilities, is_positive = self.predictions[:, 1 + positive], self.targets == positive
        sides = self.weights * ~is_positive, self.weights * is_positive
        if not (sides[0].any() and sides[1].any()) or np.isnan(probabilities).any():
            return None
        ranks = np.unique(-probabilities.round(DIGITS), return_inverse=True)[1] + 1
        false, true = (np.bincount(ranks, side).cumsum() for side in sides)
        return false / false[-1], true / true[-1]


def mean_auc(folds: Sequence[Fold], positive: int | None) -> Metrics:
    """The mean over folds of the positive class's AUC, or of the mean AUC of all classes."""
    areas = []
    for fold in folds:
        classes = range(fold.predictions.shape[1] - 1) if positive is None else [positive]
        if own := [_areas(*curve)[-1] for curve in map(fold.roc, classes) if curve]:
            areas.append(sum(own) / len(own))
    return {"auc": min(float(sum(areas) / len(areas)), 1.0)} if areas else {}


def mean_roc(folds: Sequence[Fold], positive: int) -> list[Point]:
    """The folds' curves, averaged vertically.

    Each point has the mean height over its step, not the height at it, so the area stays exact.
    """
    edges, heights = np.linspace(0, 1, ROC_STEPS + 1), []
    for false, true in filter(None, (fold.roc(positive) for fold in folds)):
        last = false.searchsorted(edges, "right") - 1
        beyond = (edges - false[last]) * (true[last] + np.interp(edges, false, true)) / 2
        heights.append(np.diff(_areas(false, true)[last] + beyond) * ROC_STEPS)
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


def _areas(false: Floats, true: Floats) -> Floats:
    """The area under a curve up to each of its points."""
    return np.append(0, ((false[1:] - false[:-1]) * (true[1:] + true[:-1])).cumsum() / 2)
