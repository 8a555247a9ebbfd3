"""What a node's rows add up to, and what follows from that once a row is taken out.

A summary holds its length, and for each class that is present, its number and its weights in
training and in validation: most nodes have few of the classes. In regression it holds a centre and,
about it, the weight, sum and sum of squares in training, then in validation: small differences on a
large offset lose nothing that way.
"""

import numpy as np

from dtree._numba.arrays import Matrix, Records, Targets, Vector, unsigned
from dtree._numba.jit import inlined_step, step
from dtree.learn.encode.codes import ColumnEntry, Row
from dtree.learn.grow.pool import (
    NEXT,
    NONE,
    SUMMARIES,
    VALIDATION_TARGETS,
    GrownNode,
    NodePool,
    claim,
)
from dtree.learn.parameters import Parameters
from dtree.learn.split.criteria import class_impurity, term

# The parts of a regression summary, and the items of the two that are sums.
CENTRE, TRAINING, VALIDATION, FIRST_LISTED, END_LISTED = 0, 1, 4, 7, 8
WEIGHT, SUM, SQUARES = range(3)
# The items of one class in a summary.
CLASS, IN_TRAINING, IN_VALIDATION = range(3)
# Each sum waits for the last, so a large node's rows take turns among this many.
N_LANES = 4
# A row that carries all but this share of a sum cannot be subtracted from it accurately.
LEAST_REMAINDER = 0.01


@step
def summarise_classes(pool: NodePool, targets: Targets, rows: Records[Row], lanes: Matrix) -> int:
    """Returns where the summary is, or NONE. `lanes` has two columns by class, and is left zero."""
    n_classes, n_lanes = lanes.shape[1] // 2, N_LANES if len(rows) > 8 * lanes.shape[1] else 1
    first = claim(pool.space, SUMMARIES, 1 + 3 * min(n_classes, len(rows)))
    if first == NONE:
        return NONE
    for position in range(unsigned(len(rows))):
        row, lane = rows[position], position & unsigned(n_lanes - 1)
        column = np.uint32(2 * targets[row.row])
        lanes[lane, column] += row.weight
        lanes[lane, column + np.uint32(1)] += row.validation_weight
    for lane in range(1, n_lanes):
        for at in range(unsigned(2 * n_classes)):
            lanes[0, at], lanes[lane, at] = lanes[0, at] + lanes[lane, at], 0.0
    end = first + 1
    for index in range(unsigned(n_classes)):
        sums = lanes[0, unsigned(2 * index)], lanes[0, unsigned(2 * index + 1)]
        if sums[0] + sums[1]:
            pool.summaries[end + CLASS] = index
            pool.summaries[end + IN_TRAINING], pool.summaries[end + IN_VALIDATION] = sums
            lanes[0, 2 * index], lanes[0, 2 * index + 1], end = 0.0, 0.0, end + 3
    pool.summaries[first], pool.space[NEXT, SUMMARIES] = end - first, end
    return first


@step
def summarise_numbers(pool: NodePool, targets: Targets, rows: Records[Row], listed: bool) -> int:
    """Returns where the summary is, or NONE. It has room to say where its rows are `listed`."""
    size = END_LISTED + 1 if listed else FIRST_LISTED
    first = claim(pool.space, SUMMARIES, size)
    if first == NONE:
        return NONE
    summary = pool.summaries[first : first + size]
    summary[:] = 0.0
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
    return first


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
def count_classes(summary: Vector) -> int:
    return int(summary[0]) // 3


@inlined_step
def class_without(
    summary: Vector, place: int, part: int, target: float, removed: float
) -> tuple[int, float]:
    """One of the classes present, and its weight in training or validation, less one row."""
    index, weight = (
        summary[unsigned(1 + 3 * place + CLASS)],
        summary[unsigned(1 + 3 * place + part)],
    )
    return unsigned(index), weight - (removed if index == target else 0.0)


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
    for place in range(count_classes(summary)):
        index, amount = class_without(summary, place, IN_TRAINING, target, removed)
        weight += amount
        total += amount * parameters.class_weights[index]
        greatest = max(greatest, amount * parameters.class_weights[index])
    if not len(parameters.costs):
        return weight, total - greatest
    least = np.inf
    for predicted in range(parameters.n_classes):
        cost = 0.0
        for place in range(count_classes(summary)):
            actual, amount = class_without(summary, place, IN_TRAINING, target, removed)
            cost += amount * parameters.class_weights[actual] * parameters.costs[actual, predicted]
        least = min(least, cost)
    return weight, least


@step
def scaled_weight(parameters: Parameters, summary: Vector, node: GrownNode) -> float:
    """A node's weight, with each row's times its class factor."""
    if not parameters.scales_classes:
        return node.weight
    scaled = 0.0
    for place in range(count_classes(summary)):
        index, amount = class_without(summary, place, IN_TRAINING, node.target, node.removed)
        scaled += amount * parameters.factors[index]
    return scaled


@step
def impurity(parameters: Parameters, summary: Vector, node: GrownNode) -> float:
    if node.risk <= 0:
        return 0.0
    if not parameters.n_classes:
        return node.risk / node.weight
    moment = 0.0
    for place in range(count_classes(summary)):
        index, amount = class_without(summary, place, IN_TRAINING, node.target, node.removed)
        moment += term(parameters.criterion, amount * parameters.factors[index])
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
    total, mean[:] = 0.0, 0.0
    for place in range(count_classes(summary)):
        index, amount = class_without(summary, place, IN_TRAINING, node.target, node.removed)
        mean[index] = amount * class_weights[index]
        total += mean[index]
    for place in range(count_classes(summary)):
        mean[class_without(summary, place, IN_TRAINING, 0.0, 0.0)[0]] /= total
