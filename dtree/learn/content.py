"""What follows from a row's content, and not from its place: its order, its twins and its folds."""

import zlib

import numpy as np

from dtree.data.schema import Column, Dataset, Floats
from dtree.jit import Array, kernel
from dtree.learn.descent.splits import stirred
from dtree.tree.predict import as_cells

# Past this many columns, folds depend on a number's digits but not on its magnitude.
MOST_SCALED = 32


@kernel
def add_to_hashes(hashes: Array, cells: Array) -> None:
    for feature in range(cells.shape[0]):
        for row in range(cells.shape[1]):
            cell = cells[feature, row]
            bits = -1 if np.isnan(cell) else int(np.float64(cell + 0.0).view(np.int64))
            hashes[row] = stirred(hashes[row], bits)


def hash_rows(cells: Floats, targets: Floats, seed: int = 0) -> Array:
    hashes = np.full(len(targets), seed, np.uint64)
    add_to_hashes(hashes, as_cells(cells))
    add_to_hashes(hashes, as_cells(targets[None]))
    return hashes


def merge_twins(dataset: Dataset) -> tuple[Array, Array, Array]:
    """The order of the rows by content, and in it where each run of equal rows starts.

    Sums taken in this order round alike however the rows were given. Also returns each row's run.
    """
    hashes = hash_rows(dataset.cells, dataset.targets)
    order = np.argsort(hashes)
    is_start = np.append(True, np.diff(hashes[order]) != 0)
    if not is_start.all() and np.ptp(dataset.weights):
        order = np.lexsort((dataset.weights, hashes))
    runs = np.empty(len(order), np.intp)
    runs[order] = is_start.cumsum() - 1
    return order, np.flatnonzero(is_start), runs


def magnitudes(dataset: Dataset) -> Array:
    """The binary exponent of each cell in the first columns; far below any for zeros and gaps."""
    numeric = [column.kind != "nominal" for column in dataset.schema.features[:MOST_SCALED]]
    cells = dataset.cells[:MOST_SCALED]
    return np.where(
        (np.abs(cells) > 0) & np.array(numeric, bool)[:, None], np.frexp(cells)[1], -2000
    )


def by_name(column: Column, codes: Floats) -> Floats:
    """A nominal column as numbers that do not depend on which other values are declared."""
    names = [zlib.crc32(str(value).encode(errors="replace")) for value in column.values]
    return np.array([*names, np.nan])[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def lots(dataset: Dataset, exponents: Array, seed: int) -> Floats:
    """A seeded number in [0, 1) per row, which scaling a column by a power of two leaves alone."""
    cells = np.frexp(dataset.cells)[0]
    relative = (magnitudes(dataset) - exponents[:, None]).clip(max=0)
    cells[:MOST_SCALED] = np.ldexp(cells[:MOST_SCALED], relative)
    for index, column in enumerate(dataset.schema.features):
        if column.kind == "nominal":
            cells[index] = by_name(column, dataset.cells[index])
    target = dataset.schema.target
    targets = by_name(target, dataset.targets) if target.values else dataset.targets
    return np.asarray((hash_rows(cells, targets, seed) >> np.uint64(11)) * 2.0**-53)


def set_aside(weights: Floats, lot: Floats, share: float) -> tuple[Floats, Floats]:
    """Each row's weight for training and for validation.

    A row of weight 3 counts as three copies. Every 1/share-th copy is set aside, from a start that
    the row's lot decides, so twins spread evenly, and losing one moves no other.
    """
    whole = np.floor(weights + 1e-9)
    part = np.where(weights - whole > 1e-9 * whole, weights - whole, 0.0)
    n_aside = np.floor(lot + whole * share)
    part_aside = np.floor(lot + (whole + 1) * share) - n_aside
    return whole - n_aside + part * (1 - part_aside), n_aside + part * part_aside
