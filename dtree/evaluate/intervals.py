"""95% intervals for scores and their differences.

Held-out predictions are not independent, since their models share most of their rows. So the rows
are divided at random into disjoint blocks, the evaluation is repeated inside each, and the spread
of the blocks' scores gives the variance.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Dataset, Floats
from dtree.evaluate.folds import Groups
from dtree.evaluate.metrics import proportions
from dtree.evaluate.scores import Interval, Metrics, Scores
from dtree.evaluate.settings import METRICS, MetricName

LEVEL = 0.95
DEGREES_OF_FREEDOM = 12
# Small blocks overstate the variance, and large ones need more divisions. So blocks are as large
# as they can be with this many rows over all divisions.
MOST_ROWS = 9000
LEAST_BLOCK_POSITIVES = 10
LEAST_UNITS = 8
# Blocks make more mistakes than all rows do, and so vary more. Up to this factor the excess is
# kept, since a tree that still improves with more rows depends more on the luck of its sample.
MOST_UNSETTLED = 1.4
# AUC's models lack a fold. With it they would gain about this share of their lead over the blocks'.
LAST_FOLDS_GAIN = 0.05
# Each fitted tree has luck of its own, which blocks do not show. See benchmarks/coverage.py.
CORRELATION_KEPT = 0.8
# A tuned tree's blocks keep the values that all rows chose, so they lack the luck of that choice.
TUNING_VARIANCE = 1.4
# Under leave-one-out a block's AUC ranks the predictions of many trees, which adds to its variance.
POOLING_VARIANCE = 1.5

Blocks = Sequence[Sequence[Metrics]]


class Spread(NamedTuple):
    """Of some metrics over blocks: their means, and the covariance of the means."""

    means: Floats
    covariance: Floats
    degrees: int


def draw_blocks(
    dataset: Dataset,
    groups: Groups | None,
    positive: int | None,
    seed: int,
    degrees: int = DEGREES_OF_FREEDOM,
) -> list[list[NDArray[np.intp]]]:
    """For each division, each block's rows; or nothing, for too few rows or groups.

    Blocks are not stratified, since a new sample would not have the same class shares either.
    """
    rows = np.flatnonzero(dataset.weights)
    units = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
    if (n_units := units.max(initial=0) + 1) < LEAST_UNITS:
        return []
    most = n_units // LEAST_UNITS
    if positive is not None:
        is_positive = dataset.targets[rows] == positive
        rarer = min(len(np.unique(units[side])) for side in (is_positive, ~is_positive))
        most = min(most, rarer // LEAST_BLOCK_POSITIVES)
    for n_blocks in (n for n in range(2, max(most, 2) + 1) if degrees % (n - 1) == 0):
        if degrees // (n_blocks - 1) * len(rows) <= MOST_ROWS:
            break
    random = np.random.default_rng([seed, n_units])
    divisions = [random.permutation(n_units) % n_blocks for _ in range(degrees // (n_blocks - 1))]
    return [[rows[each[units] == block] for block in range(n_blocks)] for each in divisions]


def intervals(
    scores: Scores, costs: Floats | None = None, is_tuned: bool = False
) -> dict[MetricName, Interval]:
    """Each metric's interval, from `scores.blocks`."""
    found: dict[MetricName, Interval] = {}
    sizes: dict[MetricName, float] = {}
    for name, estimate in scores.metrics.items():
        spread = _spread([scores.blocks], name)
        mean, variance = float(spread.means[0]), float(spread.covariance[0, 0])
        variance *= TUNING_VARIANCE if is_tuned else 1
        t = _quantile(spread.degrees)
        if METRICS[name].task == "classification":
            least = -1.0 if name == "kappa" else 0.0
            span = float(costs.max() or 1) if name == "cost" and costs is not None else 1 - least
            share, block_share = (estimate - least) / span, (mean - least) / span
            of_blocks, of_all = (each * (1 - each) for each in (block_share, share))
            per_row = min(of_blocks, max(of_all, of_blocks / MOST_UNSETTLED))
            size = per_row * span**2 / variance if variance else math.inf
            sizes[name] = size = _cap(scores, name, size)
            if name == "auc" and scores.auc_folds and not scores.interval_refits:
                size = max(size, sizes["balanced_accuracy"])
                # With pure leaves AUC is balanced accuracy, and pooling does no harm.
                of_classes = _spread([scores.blocks], "balanced_accuracy").means[0]
                if not (is_tuned or math.isclose(mean, of_classes, abs_tol=1e-3)):
                    size *= POOLING_VARIANCE
            ends = [least + span * end for end in _wilson(share, size, t)]
            if name == "auc":
                ends[1] = min(ends[1] + LAST_FOLDS_GAIN * max(estimate - mean, 0), 1)
        elif spread.degrees:
            # An error's spread is in proportion to its size, and 1 - R² is an error.
            best = 1.0 if name == "r2" else 0.0
            factor = math.exp(t * variance**0.5 / abs(mean - best)) if variance else 1.0
            if name == "r2" and scores.metrics["rmse"]:
                # Dividing by the targets' variance cancels some noise, but none of the tree's luck.
                factor = max(factor, (found["rmse"].high / scores.metrics["rmse"]) ** 2)
            ends = [best + (estimate - best) * each for each in (1 / factor, factor)]
        else:
            continue
        low, high = min(*ends, estimate), max(*ends, estimate)
        found[name] = Interval(low, high, (high - low) / (2 * t))
    return found


def difference(first: Scores, second: Scores, metric: MetricName) -> Interval | None:
    """The interval for the first's score less the second's, on one dataset and seed.

    It joins their two intervals by their correlation over the blocks (Zou and Donner's MOVER).
    """
    if metric not in first.intervals or metric not in second.intervals:
        return None
    spread = _spread([first.blocks, second.blocks], metric)
    scale = math.sqrt(spread.covariance.diagonal().prod())
    correlation = float(spread.covariance[0, 1] / scale) if scale and spread.degrees > 1 else 0.0
    correlation = min(correlation, CORRELATION_KEPT * correlation)

    def joined(one: float, other: float) -> float:
        return math.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))

    a, b = first.metrics[metric], second.metrics[metric]
    of_a, of_b = first.intervals[metric], second.intervals[metric]
    return Interval(
        a - b - joined(a - of_a.low, of_b.high - b),
        a - b + joined(of_a.high - a, b - of_b.low),
        joined(of_a.standard_error, of_b.standard_error),
    )


def _spread(algorithms: Sequence[Blocks], metric: MetricName) -> Spread:
    """Pooled over the divisions, from the blocks in which the metric is defined for all."""
    table = [[[each.get(metric, np.nan) for each in row] for row in own] for own in algorithms]
    values = np.array(table)  # by algorithm, division and block
    kept = ~np.isnan(values).any(axis=0)
    kept &= kept.sum(axis=1, keepdims=True) > 1
    if not kept.any():
        return Spread(np.zeros(len(values)), np.zeros((len(values),) * 2), 0)
    n_blocks = kept.sum(axis=1, keepdims=True).clip(1)
    # Shifted first, so that equal scores have a variance of exactly 0.
    shifted = np.where(kept, values - np.where(kept, values, np.inf).min(2, keepdims=True), 0)
    deviations = (shifted - shifted.sum(axis=2, keepdims=True) / n_blocks) * kept
    products = (deviations[:, None] * deviations / n_blocks).sum(axis=(2, 3))
    degrees = int((n_blocks - 1).sum())
    return Spread(values[:, kept].mean(axis=1), products / degrees, degrees)


def _cap(scores: Scores, metric: MetricName, size: float) -> float:
    """An effective sample size, held to what independent predictions would give."""
    confusion, estimate = np.array(scores.confusion), scores.metrics[metric]
    confusion *= scores.rows / confusion.sum()
    present = confusion.any(axis=1)
    sizes, right = confusion.sum(axis=1)[present], confusion.diagonal()[present]
    if part := proportions(confusion, scores.positive).get(metric):
        count = float(sum(part))
    elif metric in ("brier", "cost"):
        count = scores.rows
    else:
        count = float(len(sizes) / (1 / sizes).mean())
    if not 0 < size < math.inf or estimate in (0, 1):
        # With no spread to go by, the rows of a group may be all alike.
        return min(size or math.inf, count * (scores.groups or scores.rows) / scores.rows)
    if metric in ("balanced_accuracy", "macro_f1"):
        # A class of a few rows weighs as much as any, though most blocks lack it.
        recalls = (right + 0.5) / (sizes + 1)
        variance = float((recalls * (1 - recalls) / sizes).mean() / len(sizes))
        return min(size, estimate * (1 - estimate) / variance)
    return min(size, count) if part else size


def _wilson(share: float, size: float, t: float) -> tuple[float, float]:
    pull = t**2 / size
    middle, reach = share + pull / 2, math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4)
    return max((middle - reach) / (1 + pull), 0), min((middle + reach) / (1 + pull), 1)


def _quantile(degrees: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(max(degrees, 1), (1 + LEVEL) / 2))
