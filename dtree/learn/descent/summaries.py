"""What a node's rows add up to, and what follows from that once a row is taken out.

A summary holds the weight of each class in training, then in validation. In regression it holds a
centre and, about it, the weight, sum and sum of squares in training, then in validation: small
differences on a large offset lose nothing that way.
"""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.descent.forest import NONE
from dtree.learn.search.criteria import class_impurity, term
from dtree.tree.model import CLASS_TIE

CENTRE, TRAINING, VALIDATION = 0, 1, 4
WEIGHT, SUM, SQUARES = range(3)
# A row that carries all but this share of a sum cannot be subtracted from it accurately.
LEAST_REMAINDER = 0.01


def summary_width(n_classes: int, validating: bool) -> int:
    return n_classes * (1 + validating) or VALIDATION + 3


@step
def summarise(n_classes: int, targets: Array, rows: Array, summary: Array) -> None:
    summary[:] = 0.0
    if n_classes:
        for row in rows:
            summary[np.uint32(targets[row.row])] += row.weight
            if row.check:
                summary[n_classes + int(targets[row.row])] += row.check
        return
    # A mean taken about one of the targets is exact where they are all equal.
    anchor = weight = excess = total = squares = 0.0
    for row in rows:
        anchor = anchor if weight else targets[row.row]
        weight += row.weight
        excess += row.weight * (targets[row.row] - anchor)
    summary[CENTRE] = centre = anchor + excess / weight if weight else anchor
    for row in rows:
        residual = targets[row.row] - centre
        total += row.weight * residual
        squares += row.weight * residual * residual
        if row.check:
            summary[VALIDATION + WEIGHT] += row.check
            summary[VALIDATION + SUM] += row.check * residual
            summary[VALIDATION + SQUARES] += row.check * residual * residual
    summary[TRAINING + WEIGHT], summary[TRAINING + SUM] = weight, total
    summary[TRAINING + SQUARES] = squares


@step
def own_target(node: Record, targets: Array) -> float:
    return 0.0 if node.row == NONE else float(targets[node.row])


@step
def class_weight(summary: Array, index: int, target: float, removed: float) -> float:
    return float(summary[index] - (removed if index == target else 0.0))


@step
def sums_without(summary: Array, part: int, target: float, removed: float) -> Array:
    """A regression summary's weight, sum and sum of squares, less one row."""
    residual = target - summary[CENTRE] if removed else 0.0
    return (
        summary[part + WEIGHT] - removed,
        summary[part + SUM] - removed * residual,
        summary[part + SQUARES] - removed * residual * residual,
    )


@step
def weight_and_risk(n_classes: int, summary: Array, target: float, removed: float) -> Array:
    if not n_classes:
        weight, total, squares = sums_without(summary, TRAINING, target, removed)
        return weight, max(squares - total * total / weight, 0.0) if weight > 0 else 0.0
    weight = greatest = 0.0
    for index in range(n_classes):
        amount = class_weight(summary, index, target, removed)
        weight += amount
        greatest = max(greatest, amount)
    return weight, weight - greatest


@step
def dominates(n_classes: int, summary: Array, whole: Array, query: Record, target: float) -> bool:
    """Whether a query's row is nearly all of a summary whose weight and risk are `whole`."""
    weight, risk = whole
    if weight - query.weight < LEAST_REMAINDER * weight:
        return True
    if n_classes:
        return False
    checks_left = sums_without(summary, VALIDATION, target, query.check)[SQUARES]
    risk_left = weight_and_risk(n_classes, summary, target, query.weight)[1]
    return bool(
        risk_left < LEAST_REMAINDER * risk
        or checks_left < LEAST_REMAINDER * summary[VALIDATION + SQUARES]
    )


@step
def impurity(rules: Record, summary: Array, node: Record, target: float) -> float:
    if node.risk <= 0:
        return 0.0
    if not rules.n_classes:
        return float(node.risk / node.weight)
    moment = 0.0
    for index in range(rules.n_classes):
        moment += term(rules.criterion, class_weight(summary, index, target, node.removed))
    return class_impurity(rules.criterion, node.weight, moment)


@step
def add_prediction(
    n_classes: int, summary: Array, node: Record, target: float, share: float, outputs: Array
) -> None:
    """Add a share of a node's class shares, or of its mean, to `outputs`."""
    if not n_classes:
        total = sums_without(summary, TRAINING, target, node.removed)[SUM]
        outputs[0] += share * (summary[CENTRE] + total / node.weight)
    for index in range(n_classes):
        outputs[index] += share * (class_weight(summary, index, target, node.removed) / node.weight)


@step
def validation_error(
    n_classes: int, summaries: Array, targets: Array, node: Record, judge: Record
) -> float:
    """The error on a node's validation rows of `judge`'s prediction: its own, or its parent's."""
    checks, target = summaries[node.summary], own_target(node, targets)
    summary, judges_target = summaries[judge.summary], own_target(judge, targets)
    if not n_classes:
        weight, total, squares = sums_without(checks, VALIDATION, target, node.removed_check)
        offset = sums_without(summary, TRAINING, judges_target, judge.removed)[SUM] / judge.weight
        offset += summary[CENTRE] - checks[CENTRE]
        return float(squares - 2 * offset * total + weight * offset * offset)
    enough, error = (judge.weight - judge.risk) - CLASS_TIE * judge.weight, 0.0
    for index in range(n_classes):
        if class_weight(summary, index, judges_target, judge.removed) >= enough:
            enough = np.inf
        else:
            error += class_weight(checks[n_classes:], index, target, node.removed_check)
    return error
