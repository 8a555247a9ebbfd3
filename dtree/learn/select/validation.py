"""Each subtree's loss on its validation rows."""

import numpy as np

from dtree._numba.arrays import Indices, Matrices, Matrix, Vector, unsigned
from dtree._numba.jit import by_reference, inlined_step, kernel
from dtree.data.schema import Floats
from dtree.learn.grow.best_first import Frontier, is_leaf, split_best_first
from dtree.learn.grow.pool import NodePool, links_of
from dtree.learn.grow.summaries import CENTRE, write_mean
from dtree.learn.parameters import Parameters
from dtree.learn.select.losses import Loss, loss_as_leaf, write_losses
from dtree.learn.select.subtrees import Subtrees, frontier_for


@kernel
def sum_shared(
    parameters: Parameters,
    loss: Loss,
    pool: NodePool,
    critical: Vector,
    roots: Indices,
    strengths: Vector,
    rising: Indices,
    totals: Matrix,
) -> None:
    """Sum the leaves' losses, by rising strength. A node's sum holds `until` more is pruned."""
    parameters, loss, pool = by_reference(parameters), by_reference(loss), by_reference(pool)
    n_sums, pending = totals.shape[1], [0][:0]
    sums, until = np.empty((len(critical), n_sums, 1)), np.full(len(critical), -np.inf)
    estimate = np.empty((max(parameters.n_classes, 1), 1))
    for turn in rising:
        strength = strengths[turn]
        pending.append(roots[turn])
        while pending:
            index, n_pending = pending[-1], len(pending)
            node = pool.nodes[index]
            if until[index] > strength:
                pending.pop()
            elif is_leaf(pool, critical, index, strength):
                loss_as_leaf(parameters, loss, pool, node, node, estimate, sums[index])
                until[index] = np.inf
            else:
                least = critical[index]
                sums[index] = 0.0
                for link in links_of(pool, node):
                    child = pool.links[link]
                    if pool.nodes[child].weight <= 0:
                        loss_as_leaf(
                            parameters, loss, pool, pool.nodes[child], node, estimate, sums[child]
                        )
                    elif until[child] <= strength:
                        pending.append(child)
                        continue
                    else:
                        least = min(least, until[child])
                    for item in range(n_sums):
                        sums[index, item, 0] += sums[child, item, 0]
                if len(pending) == n_pending:
                    until[index] = least
        for item in range(n_sums):
            totals[turn, item] += sums[roots[turn], item, 0]


@inlined_step
def add_sums(total: Matrix, sums: Matrix, sign: float) -> None:
    for item in range(unsigned(sums.shape[0])):
        for column in range(unsigned(sums.shape[1])):
            total[item, column] += sign * sums[item, column]


@kernel
def sum_best_first(
    parameters: Parameters,
    loss: Loss,
    pool: NodePool,
    critical: Vector,
    roots: Indices,
    strengths: Vector,
    sizes: Vector,
    shrinkages: Vector,
    frontier: Frontier,
    totals: Matrices,
) -> None:
    """Sum the leaves' losses at each size and shrinkage, in one walk of each tree.

    A shrunk estimate depends on every ancestor, so no two trees share one.
    """
    parameters, loss, pool = by_reference(parameters), by_reference(loss), by_reference(pool)
    frontier, n_classes, n_columns = by_reference(frontier), parameters.n_classes, len(shrinkages)
    members, width, n_sums = frontier.members, max(n_classes, 1), totals.shape[1]
    means, estimates, sums = np.empty((0, width)), np.empty((0, 0, 0)), np.empty((0, 0, 0))
    total, damping = np.empty((n_sums, n_columns)), np.empty(n_columns)
    for turn in range(len(roots)):
        root = pool.nodes[roots[turn]]
        if root.weight <= 0:
            continue
        n_splits, n_members, _ = split_best_first(
            pool, n_classes, critical, strengths[turn], roots[turn], sizes[-1], frontier
        )
        if n_members > len(means):
            means = np.empty((2 * n_members, width))
            estimates = np.empty((2 * n_members, width, n_columns))
            sums = np.empty((2 * n_members, n_sums, n_columns))
        origin, size = pool.summaries[root.summary + CENTRE], 0
        write_mean(parameters.class_weights, pool.summaries[root.summary :], root, origin, means[0])
        for output in range(width):
            estimates[0, output] = means[0, output]
        write_losses(parameters, loss, pool, root, origin, estimates[0], sums[0])
        total[:] = 0.0
        add_sums(total, sums[0], 1.0)
        for queued in frontier.queue[:n_splits]:
            parent = unsigned(queued.member)
            while sizes[size] < members[parent].n_leaves:
                add_sums(totals[turn * len(sizes) + size], total, 1.0)
                size += 1
            node = pool.nodes[members[parent].node]
            for column in range(unsigned(n_columns)):
                damping[column] = node.weight / (node.weight + shrinkages[column])
            add_sums(total, sums[parent], -1.0)
            for branch in range(pool.splits[node.split].n_branches):
                at = unsigned(members[parent].first_child + branch)
                child = pool.nodes[members[at].node]
                source = child if child.weight > 0 else node
                write_mean(
                    parameters.class_weights,
                    pool.summaries[source.summary :],
                    source,
                    origin,
                    means[at],
                )
                for output in range(unsigned(width)):
                    change = means[at, output] - means[parent, output]
                    for column in range(unsigned(n_columns)):
                        estimates[at, output, column] = (
                            estimates[parent, output, column] + change * damping[column]
                        )
                write_losses(parameters, loss, pool, child, origin, estimates[at], sums[at])
                add_sums(total, sums[at], 1.0)
        for rest in range(size, len(sizes)):
            add_sums(totals[turn * len(sizes) + rest], total, 1.0)


def validation_losses(subtrees: Subtrees, loss: Loss, sizes: Vector, shrinkages: Vector) -> Floats:
    """By subtree, greatest number of leaves, sum of the loss, and shrinkage. `sizes` rise."""
    trees, n_subtrees = subtrees.trees, len(subtrees.roots)
    given = (
        trees.parameters,
        loss,
        trees.pool,
        subtrees.critical,
        subtrees.roots,
        subtrees.strengths,
    )
    totals = np.zeros((n_subtrees, len(sizes), loss.n_sums, len(shrinkages)))
    if sizes[0] == np.inf and not shrinkages.any():
        sum_shared(*given, np.argsort(subtrees.strengths), totals.reshape(n_subtrees, -1))
    else:
        frontier = frontier_for(trees, sizes[-1])
        sum_best_first(*given, sizes, shrinkages, frontier, totals.reshape(-1, *totals.shape[2:]))
    return totals
