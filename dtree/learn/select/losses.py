"""What one node's validation rows lose by some estimates, as sums that add up over leaves."""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import Matrix, Vector, unsigned
from dtree._numba.jit import inlined_step, step
from dtree.learn.grow.pool import GrownNode, NodePool
from dtree.learn.grow.summaries import (
    CENTRE,
    END_LISTED,
    FIRST_LISTED,
    IN_TRAINING,
    IN_VALIDATION,
    SUM,
    VALIDATION,
    WEIGHT,
    class_without,
    count_classes,
    sums_without,
    write_mean,
)
from dtree.learn.parameters import Parameters
from dtree.tree.model import CLASS_TIE

# The kinds of loss. Each is one sum, but for the last: by class, the weight that is predicted
# right, then the weight that is predicted to be of it, then the weight that is of it.
SQUARED, ABSOLUTE, MISTAKES, CONFUSION = range(4)


class Loss(NamedTuple):
    kind: int
    class_weights: Vector  # of the validation rows
    costs: Matrix  # of MISTAKES; empty if all cost 1

    @property
    def n_sums(self) -> int:
        return 3 * len(self.class_weights) if self.kind == CONFUSION else 1


def risk_loss(parameters: Parameters) -> Loss:
    """The loss whose value on the training rows is a node's risk."""
    kind = MISTAKES if parameters.n_classes else SQUARED
    return Loss(kind, parameters.class_weights, parameters.costs)


@step
def expected_gain(costs: Matrix, estimates: Matrix, column: int, predicted: int) -> float:
    if not len(costs):
        return float(estimates[predicted, column])
    cost = 0.0
    for actual in range(len(costs)):
        cost += estimates[actual, column] * costs[actual, predicted]
    return -cost


@step
def decided_class(costs: Matrix, estimates: Matrix, column: int) -> int:
    """As `tree.model.decide`, for one column of probabilities."""
    best, predicted = -np.inf, 0
    for index in range(len(estimates)):
        best = max(best, expected_gain(costs, estimates, column, index))
    while expected_gain(costs, estimates, column, predicted) < best - CLASS_TIE:
        predicted += 1
    return predicted


@step
def majority_class(class_weights: Vector, summary: Vector, node: GrownNode) -> int:
    """The same for a node's own mean and no costs, where only the classes present can win."""
    total = greatest = 0.0
    for place in range(count_classes(summary)):
        index, amount = class_without(summary, place, IN_TRAINING, node.target, node.removed)
        total += amount * class_weights[index]
        greatest = max(greatest, amount * class_weights[index])
    for place in range(count_classes(summary)):
        index, amount = class_without(summary, place, IN_TRAINING, node.target, node.removed)
        if amount * class_weights[index] >= greatest - CLASS_TIE * total:
            break
    return int(np.intp(index))


@step
def absolute_error(pool: NodePool, node: GrownNode, offset: float) -> float:
    """That of an estimate `offset` above the centre of the node's summary."""
    summary = pool.summaries[node.summary :]
    listed = pool.validation_targets[int(summary[FIRST_LISTED]) : int(summary[END_LISTED])]
    low, high = 0, len(listed)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if listed[middle].residual <= offset else (low, middle)
    excess = summary[VALIDATION + SUM] - offset * summary[VALIDATION + WEIGHT]
    shortfall = offset * listed[low - 1].weight - listed[low - 1].weighted_sum if low else 0.0
    own = node.removed_validation * abs(node.target - summary[CENTRE] - offset)
    return float(excess + 2 * shortfall - own)


@inlined_step
def validation_amount(
    loss: Loss, summary: Vector, node: GrownNode, place: int
) -> tuple[int, float]:
    """One of a node's classes, and what its validation rows count for."""
    index, held = class_without(summary, place, IN_VALIDATION, node.target, node.removed_validation)
    return int(np.intp(index)), held * loss.class_weights[index]


@inlined_step
def add_mistakes(
    loss: Loss, summary: Vector, node: GrownNode, predicted: int, sums: Vector
) -> None:
    """Fill `sums`, which is zero, for MISTAKES or CONFUSION."""
    n_classes = len(loss.class_weights)
    for place in range(count_classes(summary)):
        actual, amount = validation_amount(loss, summary, node, place)
        if loss.kind == CONFUSION:
            sums[actual] = amount * (actual == predicted)
            sums[n_classes + predicted] += amount
            sums[2 * n_classes + actual] = amount
        elif actual != predicted:
            sums[0] += amount * (loss.costs[actual, predicted] if len(loss.costs) else 1.0)


@inlined_step
def write_losses(
    parameters: Parameters,
    loss: Loss,
    pool: NodePool,
    node: GrownNode,
    origin: float,
    estimates: Matrix,
    sums: Matrix,
) -> None:
    """Fill `sums` for each column of `estimates`: probabilities, or a number less `origin`."""
    summary, n_classes = pool.summaries[node.summary :], parameters.n_classes
    n_columns = unsigned(sums.shape[1])
    if not n_classes:
        weight, total, squares = sums_without(
            summary, VALIDATION, node.target, node.removed_validation
        )
        shift = origin - summary[CENTRE]
        if loss.kind == ABSOLUTE:
            for column in range(n_columns):
                sums[0, column] = absolute_error(pool, node, estimates[0, column] + shift)
            return
        for column in range(n_columns):
            offset = estimates[0, column] + shift
            sums[0, column] = squares - 2 * offset * total + weight * offset * offset
        return
    if loss.kind == SQUARED:
        weight = 0.0
        for place in range(count_classes(summary)):
            weight += validation_amount(loss, summary, node, place)[1]
        for column in range(n_columns):
            sums[0, column] = 1.0
        for index in range(unsigned(n_classes)):
            for column in range(n_columns):
                sums[0, column] += estimates[index, column] * estimates[index, column]
        for column in range(n_columns):
            sums[0, column] *= weight
        for place in range(count_classes(summary)):
            actual, amount = validation_amount(loss, summary, node, place)
            for column in range(n_columns):
                sums[0, column] -= 2 * amount * estimates[actual, column]
        return
    sums[:] = 0.0
    for column in range(n_columns):
        predicted = decided_class(parameters.costs, estimates, column)
        add_mistakes(loss, summary, node, predicted, sums[:, column])


@step
def loss_as_leaf(
    parameters: Parameters,
    loss: Loss,
    pool: NodePool,
    node: GrownNode,
    predictor: GrownNode,
    estimate: Matrix,
    sums: Matrix,
) -> None:
    """A node's loss by the mean of `predictor`: itself, or its parent. `estimate` is scratch."""
    if predictor.weight <= 0:
        sums[:] = 0.0
        return
    summary = pool.summaries[predictor.summary :]
    if loss.kind in (MISTAKES, CONFUSION) and not len(parameters.costs):
        sums[:] = 0.0
        predicted = majority_class(parameters.class_weights, summary, predictor)
        add_mistakes(loss, pool.summaries[node.summary :], node, predicted, sums[:, 0])
        return
    write_mean(parameters.class_weights, summary, predictor, summary[CENTRE], estimate[:, 0])
    write_losses(parameters, loss, pool, node, summary[CENTRE], estimate, sums)
