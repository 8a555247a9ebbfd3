"""Metrics from pooled predictions. A row of weight 2 counts as two rows.

A metric that the rows do not define, such as R² for a constant target, is left out.
"""

from dataclasses import dataclass

import numpy as np

from dtree.data.schema import Dataset, Floats
from dtree.evaluate.settings import MetricName

Metrics = dict[MetricName, float]


@dataclass(frozen=True)
class ClassScore:
    """Precision is None for a class that is never predicted, and recall for one without rows."""

    weight: float
    precision: float | None
    recall: float | None
    f1: float | None


def confusion_matrix(dataset: Dataset, predicted: Floats) -> Floats:
    """Weights by actual class (down) and predicted class (across), over all repeats."""
    size = len(dataset.schema.target.values)
    cells = (dataset.targets * size + predicted).astype(np.intp)
    weights = np.broadcast_to(dataset.weights, cells.shape)
    totals = np.bincount(cells.ravel(), weights.ravel(), size * size)
    return np.asarray(totals, np.float64).reshape(size, size)


def class_scores(confusion: Floats) -> list[ClassScore]:
    margins = (confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0))
    return [
        ClassScore(
            actual,
            right / predicted if predicted else None,
            right / actual if actual else None,
            2 * right / (actual + predicted) if actual + predicted else None,
        )
        for right, actual, predicted in np.transpose(margins).tolist()
    ]


def measure(dataset: Dataset, predicted: Floats) -> Metrics:
    """The task's metrics, but for AUC. `predicted` may hold a row for each of several repeats."""
    if not dataset.weights.any():
        return {}
    if dataset.schema.task == "regression":
        return _regression_metrics(dataset, predicted)
    confusion = confusion_matrix(dataset, predicted)
    classes = class_scores(confusion)
    total = confusion.sum()
    accuracy = float(confusion.trace() / total)
    chance = float((confusion.sum(axis=0) * confusion.sum(axis=1)).sum() / total**2)
    return {
        "accuracy": accuracy,
        "balanced_accuracy": float(np.mean([c.recall for c in classes if c.recall is not None])),
        "macro_f1": float(np.mean([c.f1 for c in classes if c.f1 is not None])),
        **({"kappa": (accuracy - chance) / (1 - chance)} if chance < 1 else {}),
    }


def _regression_metrics(dataset: Dataset, predicted: Floats) -> Metrics:
    def mean(values: Floats) -> float:
        return float(np.average(values, axis=-1, weights=dataset.weights).mean())

    errors = predicted - dataset.targets
    # Shifted, so that a constant target has a variance of exactly 0.
    targets = dataset.targets - dataset.targets[dataset.weights.argmax()]
    squared_error, variance = mean(errors**2), mean((targets - mean(targets)) ** 2)
    return {
        "rmse": squared_error**0.5,
        "mae": mean(abs(errors)),
        **({"r2": 1 - squared_error / variance} if variance else {}),
    }


def area_under_curve(dataset: Dataset, shares: Floats) -> float | None:
    """The mean AUC of each class that has rows against the rest, for one model's probabilities."""
    present = np.unique(dataset.targets[dataset.weights > 0]).astype(np.intp)
    if len(present) < 2 or np.isnan(shares).any():
        return None
    areas = []
    for position in present:
        # Rounded, so that shares which differ only by the order of summation are tied.
        levels = np.unique(shares[:, position].round(12), return_inverse=True)[1]
        positive = np.bincount(levels, dataset.weights * (dataset.targets == position))
        negative = np.bincount(levels, dataset.weights * (dataset.targets != position))
        beaten = negative.cumsum() - negative / 2
        areas.append((positive * beaten).sum() / (positive.sum() * negative.sum()))
    return float(np.mean(areas))


def baseline(dataset: Dataset) -> Metrics:
    """What always answering with the largest class, or the mean, scores on all the rows."""
    if dataset.schema.task == "regression":
        answer = float(np.average(dataset.targets, weights=dataset.weights))
    else:
        answer = float(np.bincount(dataset.targets.astype(np.intp), dataset.weights).argmax())
    return measure(dataset, np.full(len(dataset), answer))
