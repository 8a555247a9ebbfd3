"""What a node's rows add up to, and what follows from that once a row is taken out.

A summary holds the weight of each class in training, then in validation. In regression it holds a
centre and, about it, the weight, sum and sum of squares in training, then in validation: small
differences on a large offset lose nothing that way.
"""

import numpy as np

from dtree._numba.arrays import Records, Targets, Vector
from dtree._numba.jit import inlined_step, step
from dtree.learn.encode.codes import ColumnEntry, Row
from dtree.learn.grow.pool import NONE, VALIDATION_TARGETS, GrownNode, NodePool, claim
from dtree.learn.parameters import Parameters
from dtree.learn.split.criteria import class_impurity, term

# The parts of a regression summary, and the items of the two that are sums.
CENTRE, TRAINING, VALIDATION, FIRST_LISTED, END_LISTED = 0, 1, 4, 7, 8
WEIGHT, SUM, SQUARES = range(3)
# A row that carries all but this share of a sum cannot be subtracted from it accurately.
LEAST_REMAINDER = 0.01


def summary_width(n_classes: int, validation: bool) -> int:
    return n_classes * (1 + validation) or (END_LISTED + 1 if validation else FIRST_LISTED)


@step
def summarise(n_classes: int, targets: Targets, rows: Records[Row], summary: Vector) -> None:
    summary[:] = 0.0
    if n_classes:
        for row in rows:
            summary[np.uint32(targets[row.row])] += row.weight
            if row.validation_weight:
                summary[n_classes + int(targets[row.row])] += row.validation_weight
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
        if row.validation_weight:
            summary[VALIDATION + WEIGHT] += row.validation_weight
            summary[VALIDATION + SUM] += row.validation_weight * residual
            summary[VALIDATION + SQUARES] += row.validation_weight * residual * residual
    summary[TRAINING + WEIGHT], summary[TRAINING + SUM] = weight, total
    summary[TRAINING + SQUARES] = squares


@step
def list_validation_targets(
    pool: NodePool,
    targets: Targets,
    rows: Records[Row],
    by_target: Records[ColumnEntry],
    summary: Vector,
) -> None:
    """Absolute errors cannot be had from sums, so they need the rows, in order."""
    count = 0
    for row in rows:
        count += row.validation_weight > 0
    at, weight, total = claim(pool.space, VALIDATION_TARGETS, count), 0.0, 0.0
    if at == NONE:
        return
    summary[FIRST_LISTED], summary[END_LISTED] = at, at + count
    for entry in by_target:
        row = rows[entry.position]
        if row.validation_weight > 0:
            listed, residual = pool.validation_targets[at], targets[row.row] - summary[CENTRE]
            weight += row.validation_weight
            total += row.validation_weight * residual
            listed.residual, listed.weight, listed.weighted_sum = residual, weight, total
            at += 1


@inlined_step
def of_class(summary: Vector, index: int, target: float, removed: float) -> float:
    """A class's weight, less one row."""
    return float(summary[index] - (removed if index == target else 0.0))


@step
def sums_without(
    summary: Vector, part: int, target: float, removed: float
) -> tuple[float, float, float]:
    """A regression summary's weight, sum and sum of squares, less one row."""
    residual = target - summary[CENTRE] if removed else 0.0
    return (
        summary[part + WEIGHT] - removed,
        summary[part + SUM] - removed * residual,
        summary[part + SQUARES] - removed * residual * residual,
    )


@step
def weight_and_risk(
    parameters: Parameters, summary: Vector, target: float, removed: float
) -> tuple[float, float]:
    if not parameters.n_classes:
        weight, total, squares = sums_without(summary, TRAINING, target, removed)
        return weight, max(squares - total * total / weight, 0.0) if weight > 0 else 0.0
    weight = total = greatest = 0.0
    for index in range(parameters.n_classes):
        amount = of_class(summary, index, target, removed)
        weight += amount
        total += amount * parameters.class_weights[index]
        greatest = max(greatest, amount * parameters.class_weights[index])
    if not len(parameters.costs):
        return weight, total - greatest
    least = np.inf
    for predicted in range(parameters.n_classes):
        cost = 0.0
        for actual in range(parameters.n_classes):
            amount = of_class(summary, actual, target, removed) * parameters.class_weights[actual]
            cost += amount * parameters.costs[actual, predicted]
        least = min(least, cost)
    return weight, least


@step
def scaled_weight(parameters: Parameters, summary: Vector, node: GrownNode) -> float:
    """A node's weight, with each row's times its class factor."""
    if not parameters.scales_classes:
        return node.weight
    scaled = 0.0
    for index in range(parameters.n_classes):
        scaled += of_class(summary, index, node.target, node.removed) * parameters.factors[index]
    return scaled


@step
def impurity(parameters: Parameters, summary: Vector, node: GrownNode) -> float:
    if node.risk <= 0:
        return 0.0
    if not parameters.n_classes:
        return node.risk / node.weight
    moment = 0.0
    for index in range(parameters.n_classes):
        amount = of_class(summary, index, node.target, node.removed) * parameters.factors[index]
        moment += term(parameters.criterion, amount)
    return class_impurity(parameters.criterion, scaled_weight(parameters, summary, node), moment)


@step
def write_mean(
    class_weights: Vector, summary: Vector, node: GrownNode, origin: float, mean: Vector
) -> None:
    """A node's weighted class shares or, with no classes to weigh, its mean less `origin`."""
    if not len(class_weights):
        total = sums_without(summary, TRAINING, node.target, node.removed)[SUM]
        mean[0] = (summary[CENTRE] - origin) + total / node.weight
        return
    total = 0.0
    for index in range(len(class_weights)):
        mean[index] = of_class(summary, index, node.target, node.removed) * class_weights[index]
        total += mean[index]
    for index in range(len(class_weights)):
        mean[index] /= total
