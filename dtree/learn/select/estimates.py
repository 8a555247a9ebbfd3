"""What selected trees predict, read straight from the pool."""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import (
    Cells,
    Indices,
    Matrix,
    Record,
    Records,
    Vector,
    taken,
)
from dtree._numba.jit import by_reference, empty, kernel, prefetch, step
from dtree.data.schema import Floats
from dtree.learn.encode.codes import EncodedData
from dtree.learn.grow.best_first import is_leaf
from dtree.learn.grow.pool import NEXT, NONE, NodePool, resized
from dtree.learn.grow.routing import predicted_branch
from dtree.learn.grow.summaries import write_mean
from dtree.learn.grow.visits import HeldOutTree
from dtree.learn.select.selection import Selection
from dtree.tree.model import NO_BRANCH

LEAST_THREADED_TREES = 4000


class Predictors(NamedTuple):
    """A selection, as kernels take it. The last four are by subtree."""

    data: EncodedData
    pool: NodePool
    class_weights: Vector
    critical: Vector
    held_out: Records[HeldOutTree]
    roots: Indices
    strengths: Vector
    shrinkages: Vector

    @classmethod
    def of(cls, selection: Selection) -> "Predictors":
        subtrees, trees = selection.subtrees, selection.subtrees.trees
        return cls(
            trees.grower.data,
            trees.pool,
            trees.parameters.class_weights,
            subtrees.critical,
            taken(trees.held_out, subtrees.which),
            subtrees.roots,
            subtrees.strengths,
            selection.shrinkages,
        )

    def detached(self) -> "Predictors":
        """With a pool of its own, without spare room, that no later selection overwrites."""
        return self._replace(pool=resized(self.pool, self.pool.space[NEXT]))


class Arrival(Record):
    """A share of a row at a node."""

    node: int
    share: float
    damping: float  # of the node's parent: its weight / (its weight + the shrinkage)


@step
def add_estimate(
    trees: Predictors,
    turn: int,
    start: int,
    cells: Cells,
    row: int,
    stack: Records[Arrival],
    mean: Vector,
    estimate: Vector,
) -> None:
    """Add what one subtree predicts for a row, from its node `start` down.

    A shrunk estimate is a mixture of the means along the path, in which each counts for its
    parent's damping less its own.
    """
    pool, size = trees.pool, 1
    stack[0].node, stack[0].share, stack[0].damping = start, 1.0, 1.0
    while size:
        size -= 1
        index, share, inherited = stack[size].node, stack[size].share, stack[size].damping
        node, n_others = pool.nodes[index], size
        # The next trees that come this way have the next nodes, which are not in the cache.
        prefetch(pool.nodes[min(index + 2, len(pool.nodes) - 1)])
        damping = node.weight / (node.weight + trees.shrinkages[turn])
        if not is_leaf(pool, trees.critical, index, trees.strengths[turn]):
            split = pool.splits[node.split]
            branch = predicted_branch(trees.data, pool, split, trees.held_out[turn], cells, row)
            end = split.n_branches if branch == NO_BRANCH else min(branch + 1, split.n_branches)
            for link in range(node.first_link + max(branch, 0), node.first_link + end):
                child = pool.links[link]
                if child != NONE and pool.nodes[child].weight > 0:
                    part = pool.nodes[child].weight / node.weight if branch == NO_BRANCH else 1.0
                    stack[size].node, stack[size].share, stack[size].damping = (
                        child,
                        share * part,
                        damping,
                    )
                    size += 1
        counts_for = share * (inherited - damping * (size > n_others))
        if counts_for:
            write_mean(trees.class_weights, pool.summaries[node.summary :], node, 0.0, mean)
            for output in range(len(mean)):
                estimate[output] += counts_for * mean[output]


@kernel
def add_own_estimates(trees: Predictors, turns: Indices, estimates: Matrix) -> None:
    trees, mean = by_reference(trees), np.empty(estimates.shape[1])
    stack, cells = empty(Arrival, len(trees.critical)), trees.data.cells
    for turn in turns:
        row = trees.held_out[turn].row
        add_estimate(trees, turn, trees.roots[turn], cells, row, stack, mean, estimates[turn])


def predict_own_rows(selection: Selection) -> Floats:
    """Each tree's estimate for the row that it lacks."""
    trees, threads = Predictors.of(selection), selection.subtrees.trees.grower.threads
    estimates = np.zeros((len(trees.roots), len(trees.class_weights) or 1))
    turns = np.arange(len(estimates))
    if len(turns) < LEAST_THREADED_TREES:
        threads = threads.alone()
    parts = np.array_split(turns, threads.threads) if threads.threads else [turns]
    threads.map(lambda part: add_own_estimates(trees, part, estimates), parts)
    return estimates
