"""A large node's rows counted by class and bin. Its largest child's counts follow by subtraction.

That is exact only for whole weights, so counts end where rows are shared out.
"""

import numpy as np

from dtree._numba.arrays import Matrices, Matrix, Records, unsigned
from dtree._numba.jit import inlined_step, kernel, step
from dtree.learn.encode.codes import EncodedData, Row
from dtree.learn.grow.visits import Child
from dtree.learn.parameters import HEAVIEST

# Counts are kept while the children's have at most this many cells for each of the rows' values.
MOST_CELLS_PER_VALUE = 0.5
NO_COUNTS = np.empty((0, 0))


@inlined_step
def add_row(data: EncodedData, row: int, weight: float, counts: Matrix) -> None:
    target = np.uint32(data.targets[row])
    for slot in range(unsigned(len(data.first_bins))):
        counts[target, data.first_bins[slot] + data.codes[row, slot]] += weight


@step
def add_rows(data: EncodedData, rows: Records[Row], counts: Matrix) -> None:
    for row in rows:
        add_row(data, row.row, row.weight, counts)


@step
def are_worth_keeping(data: EncodedData, n_rows: int, n_cells: int) -> bool:
    return 0 < n_cells <= MOST_CELLS_PER_VALUE * n_rows * len(data.first_bins)


@kernel
def count_if_whole(data: EncodedData, rows: Records[Row], counts: Matrix) -> bool:
    total = 0.0
    for row in rows:
        total += row.weight if row.weight == np.floor(row.weight) else np.inf
    if total >= HEAVIEST:
        return False
    add_rows(data, rows, counts)
    return True


def root_counts(data: EncodedData, rows: Records[Row], n_classes: int) -> Matrix:
    if not are_worth_keeping(data, len(rows), 2 * n_classes * data.n_bins):
        return NO_COUNTS
    counts = np.zeros((n_classes, data.n_bins))
    return counts if count_if_whole(data, rows, counts) else NO_COUNTS


@step
def count_children(
    data: EncodedData,
    parent: Matrix,
    children: Records[Child],
    largest: int,
    rows: Records[Row],
    counts: Matrices,
) -> None:
    """Count the dealt rows of the wanted children. If all are wanted, subtract for the largest."""
    subtracts = True
    for child in children:
        subtracts &= child.wanted
    for branch in range(len(children)):
        child = children[branch]
        if child.wanted and not (subtracts and branch == largest):
            add_rows(data, rows[child.start : child.start + child.n_rows], counts[branch])
    if not subtracts:
        return
    rest = counts[largest]
    for target in range(unsigned(len(parent))):
        for index in range(unsigned(data.n_bins)):
            rest[target, index] = parent[target, index]
        for branch in range(len(children)):
            if branch != largest:
                for index in range(unsigned(data.n_bins)):
                    rest[target, index] -= counts[unsigned(branch), target, index]
