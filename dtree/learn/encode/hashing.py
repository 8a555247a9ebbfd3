"""What follows from a row's content, and not from its place: its order, duplicates and folds."""

import zlib

import numpy as np

from dtree._numba.arrays import Cells, IndexMatrix, Indices, UInt64s, read_only
from dtree._numba.jit import kernel, step
from dtree.data.schema import Column, Dataset, Floats

# Past this many columns, folds depend on a number's digits but not on its magnitude.
MOST_SCALED = 32
NO_EXPONENT = 2000


@step
def hashed(key: np.uint64, number: int) -> np.uint64:
    """A running 64-bit hash, with one more number in it."""
    key = (key ^ np.uint64(np.int64(number))) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(1)
    key = (key ^ (key >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(32))


@kernel
def add_to_hashes(hashes: UInt64s, cells: Cells) -> None:
    for feature in range(cells.shape[0]):
        for row in range(cells.shape[1]):
            cell = cells[feature, row]
            bits = -1 if np.isnan(cell) else int(np.float64(cell + 0.0).view(np.int64))
            hashes[row] = hashed(hashes[row], bits)


def hash_rows(cells: Floats, *columns: Floats, seed: int = 0) -> UInt64s:
    hashes = np.full(cells.shape[1], seed, np.uint64)
    for part in (cells, *(column[None] for column in columns)):
        add_to_hashes(hashes, read_only(part))
    return hashes


def find_duplicates(dataset: Dataset, groups: Indices | None) -> tuple[Indices, Indices, Indices]:
    """The order of the rows by content, and in it where each run of equal rows starts.

    Sums taken in this order round alike however the rows were given. Also returns each row's run.
    """
    apart = [] if groups is None else [groups.astype(float)]
    hashes = hash_rows(dataset.cells, dataset.targets, *apart)
    order = np.argsort(hashes)
    is_start = np.append(True, np.diff(hashes[order]) != 0)
    if not is_start.all() and np.ptp(dataset.weights):
        order = np.lexsort((dataset.weights, hashes))
    runs = np.empty(len(order), np.intp)
    runs[order] = is_start.cumsum() - 1
    return order, np.flatnonzero(is_start), runs


class Magnitudes:
    """The binary exponents of the first columns' numbers, and each column's median of them.

    A number is hashed relative to that median, so that scaling a column by a power of two moves no
    row to another fold. Unlike the greatest, the median seldom changes when a row is left out.
    """

    def __init__(self, dataset: Dataset) -> None:
        numeric = [column.kind != "nominal" for column in dataset.schema.features[:MOST_SCALED]]
        cells = dataset.cells[:MOST_SCALED]
        counted = (np.abs(cells) > 0) & np.array(numeric, bool)[:, None]
        self.exponents = np.where(counted, np.frexp(cells)[1], NO_EXPONENT).astype(np.int16)
        n_counted, ranked = counted.sum(axis=1), np.sort(self.exponents, kind="stable")
        # Without a row, the median is one of the three around the middle.
        self.middles = (n_counted[:, None] - 1) // 2, (n_counted[:, None] - 2) // 2
        self.ranked = np.pad(ranked, ((0, 0), (0, 1)), constant_values=NO_EXPONENT)

    def medians(self, without: Indices) -> IndexMatrix:
        """By column, without each of some rows. The row -1 is none."""
        own = np.where(without < 0, NO_EXPONENT, self.exponents[:, without])
        whole, lower, upper = (
            np.take_along_axis(self.ranked, at, 1) for at in (*self.middles, self.middles[1] + 1)
        )
        shifted = np.where(self.middles[1] < 0, NO_EXPONENT, np.where(own <= lower, upper, lower))
        return np.where(own == NO_EXPONENT, whole, shifted)


def by_name(column: Column, codes: Floats) -> Floats:
    """A nominal column as numbers that do not depend on which other values are declared."""
    names = [zlib.crc32(str(value).encode(errors="replace")) for value in column.values]
    return np.array([*names, np.nan])[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def as_draws(hashes: UInt64s) -> Floats:
    return np.asarray((hashes >> np.uint64(11)) * 2.0**-53)


def draw_by_content(dataset: Dataset, magnitudes: Magnitudes, without: int, seed: int) -> Floats:
    """A seeded number in [0, 1) for each row, as it would be if the row `without` were absent."""
    cells = np.frexp(dataset.cells)[0]
    relative = magnitudes.exponents - magnitudes.medians(np.array([without]))
    cells[:MOST_SCALED] = np.ldexp(cells[:MOST_SCALED], relative.clip(-1000, 1000))
    for index, column in enumerate(dataset.schema.features):
        if column.kind == "nominal":
            cells[index] = by_name(column, dataset.cells[index])
    target = dataset.schema.target
    targets = by_name(target, dataset.targets) if target.values else dataset.targets
    return as_draws(hash_rows(cells, targets, seed=seed))


def draw_by_group(groups: Indices, seed: int) -> Floats:
    """A number in (0, 1) for each row. The groups' numbers are evenly spaced, in a seeded order."""
    names, group_of = np.unique(groups, return_inverse=True)
    return np.asarray(
        (np.random.default_rng(seed).permutation(len(names))[group_of] + 0.5) / len(names)
    )
