"""The split criteria, all in one form. A new one needs no other file.

Rows add an amount to a channel: their scaled weight to their class or, in regression, a weighted
residual to the only channel. A set of rows has a *moment*, the sum of one `term` per channel, and
a `proxy` that follows from its moment and weight. A split gains its branches' proxies less their
parent's. So moving one row changes one term, and costs the same however many classes there are.

A new formula is a number, and a case in both `term` and `proxy`, whose last case is entropy's.
The proxy must be convex in the amounts, and double when they all do: the upper bounds need that.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import unsigned
from dtree._numba.jit import step
from dtree.data.schema import Task
from dtree.language import N_

# The formulas. Gini impurity is the variance of class indicators, so it shares squared error's.
VARIANCE = 0
ENTROPY = 1
# For surrogates: rows count +1 or -1 by the side they should go to, and proxy is the majority.
AGREEMENT = 2


class Criterion(NamedTuple):
    """A formula, and the report's words: for its impurity, for what the winning split has, and
    for each field of a `ScoredSplit` that the working shows."""

    formula: int
    impurity: str
    winner_has: str
    columns: Mapping[str, str]
    task: Task = "classification"
    by_ratio: bool = False


_BITS = {
    "gain": N_("gain"),
    "split_information": N_("split information"),
    "gain_ratio": N_("gain ratio"),
}
CRITERIA = {
    "gain": Criterion(ENTROPY, N_("entropy"), N_("the greatest gain"), _BITS),
    "gain_ratio": Criterion(
        ENTROPY,
        N_("entropy"),
        N_("the greatest gain ratio among the features of at least average gain"),
        _BITS,
        by_ratio=True,
    ),
    "gini": Criterion(
        VARIANCE,
        N_("Gini impurity"),
        N_("the greatest fall in Gini index"),
        {"impurity": N_("Gini index"), "gain": N_("fall")},
    ),
    "squared_error": Criterion(
        VARIANCE,
        N_("variance"),
        N_("the greatest fall in squared error"),
        {"impurity": N_("variance left"), "gain": N_("fall")},
        task="regression",
    ),
}

N_TABULATED = 32_768
X_LOG_X = np.arange(N_TABULATED) * np.log2(np.arange(N_TABULATED).clip(1))


@step
def x_log_x(x: float) -> float:
    whole = int(x)
    if whole == x and 0 <= whole < N_TABULATED:
        return float(X_LOG_X[unsigned(whole)])
    return x * math.log2(x) if x > 0 else 0.0


@step
def term(criterion: int, amount: float) -> float:
    if criterion == VARIANCE:
        return amount * amount
    return abs(amount) if criterion == AGREEMENT else x_log_x(amount)


@step
def proxy(criterion: int, weight: float, moment: float) -> float:
    if criterion == VARIANCE:
        return moment / weight if weight > 0 else 0.0
    return (weight + moment) / 2 if criterion == AGREEMENT else moment - x_log_x(weight)


@step
def shifted(criterion: int, moment: float, amount: float, change: float) -> float:
    """A moment after `change` is added to a channel that held `amount`."""
    return moment - term(criterion, amount) + term(criterion, amount + change)


@step
def class_impurity(criterion: int, weight: float, moment: float) -> float:
    """How far the proxy per unit of weight falls short of a pure node's."""
    return max(
        proxy(criterion, 1.0, term(criterion, 1.0)) - proxy(criterion, weight, moment) / weight, 0.0
    )


@step
def most_added_by_removal(criterion: int, row_share: float, spread: float) -> float:
    """A bound on what any split's gain can rise by, per unit of weight, when one row is removed.

    `row_share` is the row's share of the node, and `spread` the greatest squared distance between
    two targets. Infinity is always right, and only slower.
    """
    if criterion == VARIANCE:
        return spread
    if criterion == ENTROPY:
        return math.log2(math.e / row_share)
    return 0.0 if criterion == AGREEMENT else math.inf


@step
def most_per_gini(criterion: int, share: float) -> float:
    """A bound on a split's gain over its fall in Gini impurity, where the lesser of two classes has
    this share. Infinity is always right, and only slower."""
    if criterion == ENTROPY and share > 0:
        return -math.log1p(-share) / (2 * math.log(2) * share * share)
    return math.inf
