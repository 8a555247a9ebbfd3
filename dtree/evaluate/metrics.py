"""Metrics from pooled predictions. A row of weight 2 counts as two rows.

A metric that the rows do not define, such as R² for a constant target, is left out.
"""

import numpy as np

from dtree.data.schema import Dataset, Floats
from dtree.evaluate.scores import ClassScore, Metrics
from dtree.evaluate.settings import MetricName
from dtree.tree.model import decide


def class_weights(dataset: Dataset) -> Floats:
    """The total weight of each class's rows."""
    size = len(dataset.schema.target.values)
    return np.bincount(dataset.targets.astype(np.intp), dataset.weights, size).astype(np.float64)


def positive_class(dataset: Dataset, named: int | None = None) -> int | None:
    """The class that was named, or else the rarer of two. The later one wins a tie."""
    if named is not None or dataset.schema.task == "regression":
        return named
    totals = class_weights(dataset)
    present = np.flatnonzero(totals)[::-1]
    return int(present[totals[present].argmin()]) if len(present) == 2 else None


def confusion_matrix(dataset: Dataset, predicted: Floats) -> Floats:
    """Weights by actual class (down) and predicted class (across): the mean over repeats."""
    size = len(dataset.schema.target.values)
    pairs = (dataset.targets * size + predicted).astype(np.intp)
    weights = np.broadcast_to(dataset.weights, pairs.shape)
    totals = np.bincount(pairs.ravel(), weights.ravel(), size * size)
    return np.asarray(totals, np.float64).reshape(size, size) / (pairs.size // len(dataset))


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


def proportions(confusion: Floats, positive: int | None) -> dict[MetricName, tuple[float, float]]:
    """The metrics that are a share of some rows: the weight predicted right, and the wrong."""
    parts: dict[MetricName, tuple[float, float]] = {
        "accuracy": (confusion.trace(), confusion[~np.eye(len(confusion), dtype=bool)].sum())
    }
    if positive is not None:
        rest = np.arange(len(confusion)) != positive
        hits, rejections = confusion[positive, positive], confusion[rest][:, rest].sum()
        misses, false_alarms = confusion[positive, rest].sum(), confusion[rest, positive].sum()
        parts["sensitivity"], parts["specificity"] = (hits, misses), (rejections, false_alarms)
        parts["ppv"], parts["npv"] = (hits, false_alarms), (rejections, misses)
    return {name: part for name, part in parts.items() if sum(part)}


def measure(
    dataset: Dataset, predictions: Floats, positive: int | None = None, costs: Floats | None = None
) -> Metrics:
    """The task's metrics, but for AUC. `predictions` may have a leading axis of repeats."""
    if not dataset.weights.any():
        return {}
    if dataset.schema.task == "regression":
        return _regression_metrics(dataset, predictions[..., 0])
    confusion = confusion_matrix(dataset, predictions[..., 0])
    classes, total = class_scores(confusion), confusion.sum()
    metrics: Metrics = {
        name: float(right / (right + wrong))
        for name, (right, wrong) in proportions(confusion, positive).items()
    }
    metrics["balanced_accuracy"] = _mean([each.recall for each in classes])
    metrics["macro_f1"] = _mean([each.f1 for each in classes])
    chance = float((confusion.sum(axis=0) * confusion.sum(axis=1)).sum() / total**2)
    if chance < 1:
        metrics["kappa"] = (metrics["accuracy"] - chance) / (1 - chance)
    if not np.isnan(probabilities := predictions[..., 1:]).any():
        errors = probabilities - (dataset.targets[:, None] == np.arange(len(classes)))
        metrics["brier"] = _row_mean(dataset, (errors**2).sum(axis=-1)) / 2
    if costs is not None:
        metrics["cost"] = float((confusion * costs).sum() / total)
    return metrics


def _mean(values: list[float | None]) -> float:
    defined = [value for value in values if value is not None]
    return sum(defined) / len(defined)


def _row_mean(dataset: Dataset, values: Floats) -> float:
    return float((values * dataset.weights).sum(axis=-1).mean() / dataset.weights.sum())


def _regression_metrics(dataset: Dataset, predicted: Floats) -> Metrics:
    errors = predicted - dataset.targets
    # Shifted, so that a constant target has a variance of exactly 0.
    targets = dataset.targets - dataset.targets[dataset.weights.argmax()]
    squared_error = _row_mean(dataset, errors**2)
    variance = _row_mean(dataset, (targets - _row_mean(dataset, targets)) ** 2)
    return {
        "rmse": squared_error**0.5,
        "mae": _row_mean(dataset, abs(errors)),
        **({"r2": 1 - squared_error / variance} if variance else {}),
    }


def as_predictions(dataset: Dataset, outputs: Floats, costs: Floats | None = None) -> Floats:
    """Put each row's class before its probabilities: the most probable, or the least costly."""
    if dataset.schema.task == "regression":
        return outputs
    return np.column_stack([decide(outputs, costs), outputs])


def baseline(dataset: Dataset, positive: int | None = None, costs: Floats | None = None) -> Metrics:
    """The scores of one answer for all rows: the mean, or the largest or least costly class."""
    if dataset.schema.task == "regression":
        mean = np.average(dataset.targets, weights=dataset.weights)
        return measure(dataset, np.full((len(dataset), 1), mean))
    totals = class_weights(dataset)
    answer = as_predictions(dataset, totals[None] / totals.sum(), costs).repeat(len(dataset), 0)
    metrics = measure(dataset, answer, positive_class(dataset, positive), costs)
    return metrics | {"auc": 0.5} if np.count_nonzero(totals) > 1 else metrics
