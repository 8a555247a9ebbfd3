"""Sending rows down a tree."""

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Floats
from dtree.jit import Array, Record, kernel, step
from dtree.threads import Crew
from dtree.tree.model import NO_BRANCH, Kind, Tree

AT_MOST, ABOVE, MULTIWAY, SUBSET, ONE_VS_REST = (int(kind) for kind in Kind)
ROWS_PER_BLOCK = 256
ROWS_PER_JOB = 32_768


@step
def branch_of(test: Record, routes: Array, cell: float) -> int:
    """The branch that one test gives a cell, or NO_BRANCH."""
    if np.isnan(cell):
        return NO_BRANCH
    if test.kind == AT_MOST:
        return int(cell > test.threshold)
    if test.kind == ABOVE:
        return int(cell <= test.threshold)
    if test.kind == MULTIWAY:
        return int(cell)
    if test.kind == ONE_VS_REST:
        return int(cell != routes[test.first_route].value)
    route, span = test.first_route, test.n_routes
    while span > 1:
        half = span >> 1
        route += half * (routes[route + half].value <= cell)
        span -= half
    return int(routes[route].branch if routes[route].value == cell else NO_BRANCH)


@step
def place(split: Record, tests: Array, routes: Array, cells: Array, row: int) -> int:
    """The branch that a split, its surrogates or its fallback give a row, or NO_BRANCH."""
    for index in range(split.first_test, split.first_test + split.n_tests):
        test = tests[index]
        branch = branch_of(test, routes, cells[test.feature, row])
        if branch != NO_BRANCH:
            return branch
    return int(split.fallback)


@kernel
def walk(nodes: Array, tests: Array, routes: Array, cells: Array, ends: Array) -> None:
    """Find where rows end. A block of them moves level by level, so that their loads overlap."""
    moving = np.empty(ROWS_PER_BLOCK, np.intp)
    for start in range(0, len(ends), ROWS_PER_BLOCK):
        n_moving = min(ROWS_PER_BLOCK, len(ends) - start)
        for index in range(n_moving):
            moving[index] = start + index
        while n_moving and nodes[0].n_children:
            n_before, n_moving = n_moving, 0
            for index in range(n_before):
                row = moving[index]
                node = nodes[ends[row]]
                branch = place(node, tests, routes, cells, row)
                if 0 <= branch < node.n_children:
                    ends[row] = node.first_child + branch
                    moving[n_moving] = row
                    n_moving += nodes[ends[row]].n_children > 0


@kernel
def mix(
    nodes: Array, tests: Array, routes: Array, cells: Array, means: Array, ends: Array, mixed: Array
) -> None:
    """Each row's prediction: its final node's, or a mixture of the leaves that share it."""
    for row in range(len(ends)):
        if not nodes[ends[row]].n_children:
            for output in range(mixed.shape[1]):
                mixed[row, output] = means[ends[row], output]
            continue
        mixed[row] = 0.0
        pending = [(int(ends[row]), 1.0)]
        while pending:
            at, share = pending.pop()
            node = nodes[at]
            branch = place(node, tests, routes, cells, row)
            if not node.n_children or branch >= node.n_children:
                for output in range(mixed.shape[1]):
                    mixed[row, output] += share * means[at, output]
            elif branch != NO_BRANCH:
                pending.append((node.first_child + branch, share))
            else:
                for child in range(node.first_child, node.first_child + node.n_children):
                    if nodes[child].weight > 0:
                        pending.append((child, share * nodes[child].weight / node.weight))


def as_cells(cells: Floats) -> Floats:
    """Cells as the one type that kernels are compiled for. Usually this copies nothing."""
    view = np.ascontiguousarray(cells, np.float64).view()
    view.flags.writeable = False
    return view


def final_nodes(tree: Tree, cells: Floats) -> NDArray[np.intp]:
    """The node where each row ends. A row that is shared out ends at the node that shares it."""
    ends = np.zeros(cells.shape[1], np.intp)
    walk(tree.nodes, tree.tests, tree.routes, as_cells(cells), ends)
    return ends


def predict(tree: Tree, cells: Floats, threads: int = 1) -> Floats:
    """Each row's class shares, in the schema's order, or its mean as one column."""
    n_rows = cells.shape[1]
    mixed = np.empty((n_rows, tree.predictions.shape[1]))

    def predict_part(first: int) -> None:
        rows = slice(first, first + ROWS_PER_JOB)
        part = as_cells(cells[:, rows])
        ends = final_nodes(tree, part)
        mix(tree.nodes, tree.tests, tree.routes, part, tree.predictions, ends, mixed[rows])

    Crew(threads if n_rows > ROWS_PER_JOB else 0).map(predict_part, range(0, n_rows, ROWS_PER_JOB))
    return mixed
