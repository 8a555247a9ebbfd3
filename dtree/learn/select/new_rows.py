"""What selected trees predict for rows that none of them learned from."""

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
)
from dtree._numba.jit import by_reference, empty, kernel, step
from dtree.data.schema import Floats
from dtree.learn.grow.best_first import is_leaf
from dtree.learn.grow.pool import NONE
from dtree.learn.select.estimates import Arrival, Predictors, add_estimate
from dtree.learn.select.losses import decided_class
from dtree.tree.model import relative_costs
from dtree.tree.predict import place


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
    scaled = np.empty((0, 0)) if costs is None else relative_costs(costs)
    add_new_estimates(trees, read_only(cells), columns, True, scaled, decided[..., None])
