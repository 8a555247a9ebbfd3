"""Sending rows down a tree."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dtree._numba.arrays import Cells, CellsByRow, Indices, Matrix, Records, read_only, unsigned
from dtree._numba.jit import kernel, step
from dtree.data.schema import Floats
from dtree.threads import ThreadPool
from dtree.tree.model import NO_BRANCH, Hop, Kind, NodeRecord, Route, TestRecord, Tree

AT_MOST, ABOVE, MULTIWAY, SUBSET, ONE_VS_REST = (int(kind) for kind in Kind)
ROWS_PER_BLOCK = 64
ROWS_PER_JOB = 32_768


@step
def branch_of(test: TestRecord, routes: Records[Route], cell: float) -> int:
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


class HasTests(Protocol):
    """A fitted tree's node, or a split of a tree that is being grown."""

    first_test: int
    n_tests: int
    fallback: int


@step
def place(
    split: HasTests, tests: Records[TestRecord], routes: Records[Route], cells: Cells, row: int
) -> int:
    """The branch that a split, its surrogates or its fallback give a row, or NO_BRANCH."""
    for index in range(split.first_test, split.first_test + split.n_tests):
        test = tests[index]
        branch = branch_of(test, routes, cells[test.feature, row])
        if branch != NO_BRANCH:
            return branch
    return int(split.fallback)


@kernel
def walk(
    nodes: Records[NodeRecord],
    tests: Records[TestRecord],
    routes: Records[Route],
    hops: Records[Hop],
    cells: Cells | CellsByRow,
    first: int,
    ends: Indices,
) -> None:
    """Find where rows end. A block of them moves level by level, so that their loads overlap."""
    rows, places = np.empty(ROWS_PER_BLOCK, np.uintp), np.empty(ROWS_PER_BLOCK, np.uintp)
    for start in range(first, min(first + ROWS_PER_JOB, len(ends)), ROWS_PER_BLOCK):
        n_moving = unsigned(min(ROWS_PER_BLOCK, len(ends) - start))
        for index in range(n_moving):
            rows[index], places[index] = start + np.intp(index), 0
        while n_moving:
            n_before, n_moving = n_moving, unsigned(0)
            for index in range(n_before):
                row, at = rows[index], places[index]
                hop = hops[at]
                cell, branch = cells[hop.feature, row], 0
                if cell <= hop.threshold or cell > hop.threshold:
                    branch = int(cell > hop.threshold)
                else:
                    if hop.first_child:
                        branch = place(nodes[at], tests, routes, cells, row)
                    if not (hop.first_child and 0 <= branch < nodes[at].n_children):
                        ends[row] = at
                        continue
                rows[n_moving], places[n_moving] = row, hop.first_child + branch
                n_moving += unsigned(1)


@kernel
def mix(
    nodes: Records[NodeRecord],
    tests: Records[TestRecord],
    routes: Records[Route],
    means: Matrix,
    cells: Cells | CellsByRow,
    first: int,
    ends: Indices,
    mixed: Matrix,
) -> None:
    """Each row's prediction: its final node's, or a mixture of the leaves that share it."""
    for row in range(first, min(first + ROWS_PER_JOB, len(ends))):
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


def in_jobs(n_rows: int, threads: int, work: Callable[[int], None]) -> None:
    ThreadPool(threads if n_rows > ROWS_PER_JOB else 0).map(work, range(0, n_rows, ROWS_PER_JOB))


def final_nodes(tree: Tree, cells: Floats, threads: int = 1) -> NDArray[np.intp]:
    """The node where each row ends. A row that is shared out ends at the node that shares it."""
    ends = np.empty(cells.shape[1], np.intp)
    arrays = tree.nodes, tree.tests, tree.routes, tree.hops, read_only(cells, by_row_too=True)
    in_jobs(len(ends), threads, lambda first: walk(*arrays, first, ends))
    return ends


def predict(tree: Tree, cells: Floats, threads: int = 1) -> Floats:
    """Each row's class shares, in the schema's order, or its mean as one column."""
    cells = read_only(cells, by_row_too=True)
    ends = final_nodes(tree, cells, threads)
    mixed = np.empty((len(ends), tree.predictions.shape[1]))
    arrays = tree.nodes, tree.tests, tree.routes, tree.predictions, cells
    in_jobs(len(ends), threads, lambda first: mix(*arrays, first, ends, mixed))
    return mixed


def predict_classes(tree: Tree, cells: Floats, threads: int = 1) -> NDArray[np.intp]:
    """Each row's class. Most rows end in a leaf, and need no shares of their own."""
    classes = tree.leaf_classes.take(final_nodes(tree, cells, threads))
    if len(shared := np.flatnonzero(classes < 0)):
        classes[shared] = tree.decide(predict(tree, cells[:, shared], threads))
    return classes
