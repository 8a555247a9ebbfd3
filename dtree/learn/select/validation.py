"""Each subtree's loss on its validation rows."""

import numpy as np

from dtree._numba.arrays import Indices, Int32, Matrices, Matrix, Record, Vector, unsigned
from dtree._numba.jit import by_reference, empty, inlined_step, kernel, step
from dtree.data.schema import Floats
from dtree.learn.grow.best_first import Frontier, split_best_first
from dtree.learn.grow.pool import NodePool, links_of
from dtree.learn.grow.summaries import CENTRE, write_mean
from dtree.learn.parameters import Parameters
from dtree.learn.select.losses import Loss, loss_as_leaf, write_losses
from dtree.learn.select.subtrees import Subtrees, frontier_for


class Summed(Record):
    """A node, as far as summing over its leaves needs it."""

    until: float  # the strength up to which its sum holds
    critical: float
    first_link: Int32
    end_link: Int32
    is_empty: bool


@kernel
def sum_shared(
    parameters: Parameters,
    loss: Loss,
    pool: NodePool,
    nodes: Indices,
    critical: Vector,
    roots: Indices,
    strengths: Vector,
    rising: Indices,
    totals: Matrix,
) -> None:
    """Sum the leaves' losses, by rising strength, again only where more has been pruned."""
    parameters, loss, pool = by_reference(parameters), by_reference(loss), by_reference(pool)
    n_sums, pending = unsigned(totals.shape[1]), np.empty(len(critical), np.uint32)
    sums, summed = np.empty((len(critical), totals.shape[1], 1)), empty(Summed, len(critical))
    estimate = np.empty((max(parameters.n_classes, 1), 1))
    for index in nodes:
        each, node = summed[index], pool.nodes[index]
        links = links_of(pool, node)
        each.until, each.critical = -np.inf, critical[index] if len(links) else -np.inf
        each.first_link, each.end_link, each.is_empty = links.start, links.stop, node.weight <= 0
    for turn in rising:
        strength, pending[0] = strengths[turn], roots[turn]
        n_pending = unsigned(summed[roots[turn]].until <= strength)
        while n_pending:
            index, n_before = pending[n_pending - unsigned(1)], n_pending
            each, until = summed[index], np.inf
            if each.critical <= strength:
                write_leaf_loss(parameters, loss, pool, index, index, estimate, sums)
            else:
                until = each.critical
                for item in range(n_sums):
                    sums[index, item, 0] = 0.0
                for link in range(unsigned(each.first_link), unsigned(each.end_link)):
                    child = np.uint32(pool.links[link])
                    if summed[child].is_empty:
                        write_leaf_loss(parameters, loss, pool, int(child), index, estimate, sums)
                    else:
                        pending[n_pending], until = child, min(until, summed[child].until)
                        n_pending += unsigned(summed[child].until <= strength)
                    for item in range(n_sums):
                        sums[index, item, 0] += sums[child, item, 0]
            if n_pending == n_before:
                each.until, n_pending = until, n_pending - unsigned(1)
        for item in range(n_sums):
            totals[turn, item] += sums[roots[turn], item, 0]


@step
def write_leaf_loss(
    parameters: Parameters,
    loss: Loss,
    pool: NodePool,
    index: int,
    predictor: int,
    estimate: Matrix,
    sums: Matrices,
) -> None:
    node = pool.nodes[index]
    loss_as_leaf(parameters, loss, pool, node, pool.nodes[predictor], estimate, sums[index])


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
    given = trees.parameters, loss, trees.pool
    chosen = subtrees.critical, subtrees.roots, subtrees.strengths
    totals = np.zeros((n_subtrees, len(sizes), loss.n_sums, len(shrinkages)))
    if sizes[0] == np.inf and not shrinkages.any():
        rising = np.argsort(subtrees.strengths)
        sum_shared(*given, trees.nodes, *chosen, rising, totals.reshape(n_subtrees, -1))
    else:
        frontier = frontier_for(trees, sizes[-1])
        by_size = totals.reshape(-1, *totals.shape[2:])
        sum_best_first(*given, *chosen, sizes, shrinkages, frontier, by_size)
    return totals
