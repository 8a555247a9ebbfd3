"""What selected trees predict, read straight from the pool."""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import Cells, Indices, Matrices, Matrix, Record, Records, Vector, read_only
from dtree._numba.jit import allocating_step, by_reference, empty, kernel, step
from dtree.data.schema import Floats
from dtree.learn.encode.codes import EncodedData
from dtree.learn.grow.best_first import is_leaf
from dtree.learn.grow.pool import NEXT, NONE, NodePool, resized
from dtree.learn.grow.routing import predicted_branch
from dtree.learn.grow.summaries import write_mean
from dtree.learn.grow.visits import HeldOutTree
from dtree.learn.select.selection import Selection
from dtree.tree.model import NO_BRANCH
from dtree.tree.predict import place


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
            trees.held_out[subtrees.which],
            subtrees.roots,
            subtrees.strengths,
            selection.shrinkages,
        )

    def detached(self) -> "Predictors":
        """With a pool of its own, without spare room, that no later selection overwrites."""
        return self._replace(pool=resized(self.pool, self.pool.space[NEXT]))


@allocating_step
def add_estimate(
    trees: Predictors,
    turn: int,
    cells: Cells,
    row: int,
    pending: list[tuple[int, float, float]],
    mean: Vector,
    estimate: Vector,
) -> None:
    """Add what one subtree predicts for a row, from the nodes in `pending` down.

    Each has the share of the row that reaches it, and its parent's damping. A shrunk estimate is a
    mixture of the means along the path: each counts for its parent's damping less its own.
    """
    pool = trees.pool
    while pending:
        index, share, inherited = pending.pop()
        node, n_pending = pool.nodes[index], len(pending)
        damping = node.weight / (node.weight + trees.shrinkages[turn])
        if not is_leaf(pool, trees.critical, index, trees.strengths[turn]):
            split = pool.splits[node.split]
            branch = predicted_branch(trees.data, pool, split, trees.held_out[turn], cells, row)
            first, end = (0, split.n_branches + 0) if branch == NO_BRANCH else (branch, branch + 1)
            for link in range(
                node.first_link + first, node.first_link + min(end, split.n_branches)
            ):
                child = pool.links[link] + 0
                if child != NONE and pool.nodes[child].weight > 0:
                    part = pool.nodes[child].weight / node.weight if branch == NO_BRANCH else 1.0
                    pending.append((child, share * part, damping))
        counts_for = share * (inherited - damping * (len(pending) > n_pending))
        if counts_for:
            write_mean(trees.class_weights, pool.summaries[node.summary], node, 0.0, mean)
            for output in range(len(mean)):
                estimate[output] += counts_for * mean[output]


@kernel
def add_own_estimates(trees: Predictors, estimates: Matrix) -> None:
    trees, mean, pending = by_reference(trees), np.empty(estimates.shape[1]), [(0, 1.0, 1.0)][:0]
    for turn in range(len(trees.roots)):
        pending.append((trees.roots[turn], 1.0, 1.0))
        add_estimate(
            trees, turn, trees.data.cells, trees.held_out[turn].row, pending, mean, estimates[turn]
        )


def predict_own_rows(selection: Selection) -> Floats:
    """Each tree's estimate for the row that it lacks."""
    trees = Predictors.of(selection)
    estimates = np.zeros((len(trees.roots), len(trees.class_weights) or 1))
    add_own_estimates(trees, estimates)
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


@kernel
def add_new_estimates(
    trees: Predictors, cells: Cells, columns: Indices, estimates: Matrices
) -> None:
    trees, mean, pending = by_reference(trees), np.empty(estimates.shape[2]), [(0, 1.0, 1.0)][:0]
    shortcuts, path = empty(Shortcut, len(trees.critical)), np.empty(len(trees.critical), np.intp)
    for shortcut in shortcuts:
        shortcut.row = NONE
    for row in range(cells.shape[1]):
        for turn in range(len(trees.roots)):
            start = trees.roots[turn]
            if not trees.shrinkages[turn]:
                start = skip_ahead(trees, turn, cells, row, shortcuts, path)
            pending.append((start, 1.0, 1.0))
            add_estimate(trees, turn, cells, row, pending, mean, estimates[row, columns[turn]])


def predict_new_rows(
    trees: Predictors, cells: Floats, columns: Indices, estimates: Matrices
) -> None:
    """Add each tree's estimates to its column of `estimates`, which has a row for each new row."""
    add_new_estimates(trees, read_only(cells), columns, estimates)
