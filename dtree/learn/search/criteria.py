"""The split criteria, all in one form.

Rows add an amount to a channel: their weight to their class, or, in regression, their weighted
residual to the only channel. A set of rows has a *moment*, the sum of one `term` per channel, and
a `merit` that follows from its moment and weight. A split gains its branches' merits less their
parent's. So moving one row changes one term, and costs the same however many classes there are.
"""

import math

import numpy as np

from dtree.jit import step

# Gini impurity is the variance of class indicators, so it and squared error are one criterion.
VARIANCE = 0
ENTROPY = 1
# For surrogates: rows count +1 or -1 by the side they should go to, and merit is the majority.
AGREEMENT = 2

N_TABULATED = 32_768
X_LOG_X = np.arange(N_TABULATED) * np.log2(np.arange(N_TABULATED).clip(1))


@step
def x_log_x(x: float) -> float:
    whole = int(x)
    if whole == x and 0 <= whole < N_TABULATED:
        return float(X_LOG_X[np.uintp(whole)])
    return x * math.log2(x) if x > 0 else 0.0


@step
def term(criterion: int, amount: float) -> float:
    if criterion == VARIANCE:
        return amount * amount
    return x_log_x(amount) if criterion == ENTROPY else abs(amount)


@step
def merit(criterion: int, weight: float, moment: float) -> float:
    if criterion == VARIANCE:
        return moment / weight if weight > 0 else 0.0
    return moment - x_log_x(weight) if criterion == ENTROPY else (weight + moment) / 2


@step
def shifted(criterion: int, moment: float, amount: float, change: float) -> float:
    """A moment after `change` is added to a channel that held `amount`."""
    return moment - term(criterion, amount) + term(criterion, amount + change)


@step
def class_impurity(criterion: int, weight: float, moment: float) -> float:
    """Gini impurity or entropy."""
    of_a_pure_node = 1.0 if criterion == VARIANCE else 0.0
    return max(of_a_pure_node - merit(criterion, weight, moment) / weight, 0.0)


@step
def most_added_by_leaving(criterion: int, row_share: float, spread: float) -> float:
    """A bound on what any split's gain can rise by, per unit of weight, when one row leaves.

    `row_share` is the row's share of the node, and `spread` the greatest squared distance between
    two targets.
    """
    if criterion == VARIANCE:
        return spread
    return math.log2(math.e / row_share) if criterion == ENTROPY else 0.0
