"""What selected trees predict, read straight from the pool."""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import (
    Cells,
    Indices,
    Matrices,
    Matrix,
    Record,
    Records,
    Vector,
    read_only,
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
from dtree.learn.select.losses import decided_class
from dtree.learn.select.selection import Selection
from dtree.tree.model import NO_BRANCH
from dtree.tree.predict import place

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


class Shortcut(Record):
    """How far one new row goes from a node, in every tree that has that node."""

    row: int
    end: int
    until: float  # the strength that would cut its path short


@step
def skip_ahead(
    trees: Predictors,
    turn: int,
    cells: Cells,
    row: int,
    shortcuts: Records[Shortcut],
    path: Indices,
) -> int:
    """Follow a row while its way is plain, and note that way for the shared nodes on it."""
    pool, index, strength = trees.pool, trees.roots[turn], trees.strengths[turn]
    n_shared, until = 0, np.inf
    while not is_leaf(pool, trees.critical, index, strength):
        node = pool.nodes[index]
        if not node.removed and shortcuts[index].row == row and strength < shortcuts[index].until:
            index, until = shortcuts[index].end, shortcuts[index].until
            break
        split = pool.splits[node.split]
        test, branch = (
            pool.tests[split.first_test],
            place(split, pool.tests, pool.routes, cells, row),
        )
        if (
            not 0 <= branch < split.n_branches
            or split.level_below < cells[test.feature, row] <= test.threshold
        ):
            break
        child = pool.links[node.first_link + branch]
        if pool.nodes[child].weight <= 0:
            break
        path[n_shared], n_shared, index = index, n_shared + 1 if not node.removed else 0, child
    for index_above in path[:n_shared][::-1]:
        shortcut, until = shortcuts[index_above], min(until, trees.critical[index_above])
        shortcut.row, shortcut.end, shortcut.until = row, index, until
    return int(index)


@step
def add_row_estimates(
    trees: Predictors,
    cells: Cells,
    row: int,
    columns: Indices,
    shortcuts: Records[Shortcut],
    path: Indices,
    stack: Records[Arrival],
    mean: Vector,
    costs: Matrix,
    shares: Vector,
    estimates: Matrix,
) -> None:
    """Given room for `shares`, each estimate is just the class that they and the costs decide."""
    for turn in range(len(trees.roots)):
        start = trees.roots[turn]
        if not trees.shrinkages[turn]:
            start = skip_ahead(trees, turn, cells, row, shortcuts, path)
        estimate = shares if len(shares) else estimates[columns[turn]]
        add_estimate(trees, turn, start, cells, row, stack, mean, estimate)
        if len(shares):
            estimates[columns[turn], 0] = decided_class(costs, shares[:, None], 0)
            estimate[:] = 0.0


@kernel
def add_new_estimates(
    trees: Predictors,
    cells: Cells,
    columns: Indices,
    deciding: bool,
    costs: Matrix,
    estimates: Matrices,
) -> None:
    trees, n_nodes, n_classes = by_reference(trees), len(trees.critical), len(trees.class_weights)
    mean, shares = np.empty(max(n_classes, 1)), np.zeros(n_classes * deciding)
    shortcuts, path, stack = (
        empty(Shortcut, n_nodes),
        np.empty(n_nodes, np.intp),
        empty(Arrival, n_nodes),
    )
    for shortcut in shortcuts:
        shortcut.row = NONE
    for row in range(cells.shape[1]):
        add_row_estimates(
            trees, cells, row, columns, shortcuts, path, stack, mean, costs, shares, estimates[row]
        )


def predict_new_rows(
    trees: Predictors, cells: Floats, columns: Indices, estimates: Matrices
) -> None:
    """Add each tree's estimates to its column of `estimates`, which has a row for each new row."""
    add_new_estimates(trees, read_only(cells), columns, False, np.empty((0, 0)), estimates)


def decide_new_rows(
    trees: Predictors, cells: Floats, columns: Indices, costs: Floats | None, decided: Matrix
) -> None:
    """The same for each tree's number, or its class, which takes less room than all the shares."""
    scaled = np.empty((0, 0)) if costs is None else costs / (costs.max() or 1)
    add_new_estimates(trees, read_only(cells), columns, True, scaled, decided[..., None])
