"""A dataset encoded for the split search.

Every cell becomes a code: a nominal value's position, or a number's rank among its column's
distinct values (its *levels*). A feature with few codes is *counted* into a histogram at each
node. One with many is sorted once, here, and each node inherits its part of that order.
"""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import (
    Cells,
    IndexMatrix,
    Indices,
    Int32s,
    Matrix,
    Record,
    Records,
    Targets,
    UInt8Matrix,
    UInt32,
    UInt32s,
    Vector,
    read_only,
    unsigned,
)
from dtree._numba.jit import empty, kernel, step
from dtree.data.schema import Dataset
from dtree.threads import ThreadPool

MOST_COUNTED = 96
CELLS_PER_JOB = 2**20


class Feature(Record):
    n_codes: int  # also the code of a missing value
    slot: int  # its place among the counted features, or among the sorted ones
    first_bin: int  # of a counted feature, in the histogram
    first_level: int  # of a numeric one, in `EncodedData.levels`
    nominal: bool
    counted: bool
    has_missing: bool


class Row(Record):
    """A row at a node."""

    row: UInt32
    weight: float
    validation_weight: float


class ColumnEntry(Record):
    """An item of a sorted column: a place among the node's rows, and its code."""

    position: UInt32
    code: UInt32


class EncodedData(NamedTuple):
    features: Records[Feature]
    cells: Cells  # by feature and row, as given
    targets: Targets
    codes: UInt8Matrix  # by row and counted feature
    first_bins: UInt32s  # by counted feature, the bin of its first code
    n_bins: int
    levels: Vector  # each numeric feature's distinct values, rising, so that a code is an index
    holders: Int32s  # by level, how many training rows have it; only C4.5's thresholds ask


@step
def find_few_levels(column: Targets, levels: Vector, seen: Vector) -> int:
    """Sort a column's distinct values into `levels`. Returns their count, or -1 if too many."""
    seen[:] = np.nan
    n_levels = 0
    for cell in column:
        slot = slot_of(cell, seen)
        if np.isnan(seen[slot]) and not np.isnan(cell):
            if n_levels == len(levels):
                return -1
            seen[slot] = cell
            rank = n_levels
            while rank and levels[rank - 1] > cell:
                levels[rank] = levels[rank - 1]
                rank -= 1
            levels[rank] = cell + 0.0
            n_levels += 1
    return n_levels


@step
def slot_of(cell: float, seen: Vector) -> int:
    """Where a hash table of 1,024 slots holds a value, or would."""
    bits = np.float64(cell + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
    slot = np.intp(
        (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(54)
    )
    while seen[slot] != cell and not np.isnan(seen[slot]):
        slot = (slot + 1) & 1023
    return int(slot)


@kernel
def choose_layouts(
    features: Records[Feature], cells: Cells, most_counted: int, few_levels: Matrix
) -> None:
    """Decide which features are counted, and give each its slot, bins and room for levels."""
    seen = np.empty(1024)
    n_counted = n_sorted = n_bins = n_levels = 0
    for index in range(len(features)):
        feature = features[index]
        if not feature.nominal:
            feature.n_codes = find_few_levels(cells[index], few_levels[index], seen)
        feature.counted = 0 <= feature.n_codes <= most_counted
        feature.first_level = n_levels
        if not feature.nominal:
            n_levels += feature.n_codes if feature.counted else cells.shape[1]
        if feature.counted:
            feature.slot, feature.first_bin = n_counted, n_bins
            n_counted += 1
            n_bins += feature.n_codes + 1
        else:
            feature.slot = n_sorted
            n_sorted += 1


@kernel
def code_counted(data: EncodedData, few_levels: Matrix) -> None:
    seen, ranks = np.empty(1024), np.empty(1024, np.int64)
    for index in range(len(data.features)):
        feature = data.features[index]
        if not feature.counted:
            continue
        cells, codes, missing = data.cells[index], data.codes[:, feature.slot], feature.n_codes
        has_missing = False
        for row in range(len(cells)):
            has_missing |= np.isnan(cells[row])
        feature.has_missing = has_missing
        if feature.nominal:
            for row in range(len(cells)):
                codes[row] = missing if np.isnan(cells[row]) else int(cells[row])
            continue
        seen[:] = np.nan
        for rank in range(feature.n_codes):
            level = data.levels[feature.first_level + rank] = few_levels[index, rank]
            slot = slot_of(level, seen)
            seen[slot], ranks[slot] = level, rank
        for row in range(len(cells)):
            codes[row] = missing if np.isnan(cells[row]) else ranks[slot_of(cells[row], seen)]


@step
def code_sorted(
    data: EncodedData, feature: Feature, column: Targets, rows: Indices, order: Records[ColumnEntry]
) -> None:
    """Write one column's entries, given its rows in order of value, with missing values last."""
    n_levels, previous = 0, np.nan
    for index in range(len(rows)):
        cell = column[rows[index]]
        if np.isnan(cell):
            feature.has_missing = True
            code = feature.n_codes if feature.nominal else n_levels
        elif feature.nominal:
            code = int(cell)
        else:
            n_levels += cell != previous
            code = n_levels - 1
            data.levels[feature.first_level + code] = cell + 0.0
        order[index].position, order[index].code = rows[index], code
        previous = cell
    if not feature.nominal:
        feature.n_codes = n_levels


@kernel
def code_all_sorted(
    data: EncodedData, indices: Indices, sorted_rows: IndexMatrix, order: Records[ColumnEntry]
) -> None:
    for at in range(len(indices)):
        feature = data.features[indices[at]]
        column = order[feature.slot * len(data.targets) :]
        code_sorted(data, feature, data.cells[indices[at]], sorted_rows[at], column)


def encode(dataset: Dataset, threads: ThreadPool) -> tuple[EncodedData, Records[ColumnEntry]]:
    """The codes, yet without holders, and the sorted features' entries, column after column."""
    cells = read_only(dataset.cells)
    n_features, n_rows = cells.shape
    features = Feature.zeros(n_features)
    features["nominal"] = [column.kind == "nominal" for column in dataset.schema.features]
    features["n_codes"] = [len(column.values) for column in dataset.schema.features]
    # A histogram pays only where a node has many more rows than the feature has codes.
    most_counted = min(MOST_COUNTED, max(8, n_rows // 32))
    few_levels = np.empty((n_features, most_counted))
    choose_layouts(features, cells, most_counted, few_levels)

    counted = features["counted"]
    to_sort = np.flatnonzero(~counted)
    n_levels = int(features["first_level"].max(initial=0)) + n_rows
    data = EncodedData(
        features,
        cells,
        read_only(dataset.targets),
        np.empty((n_rows, n_features - len(to_sort)), np.uint8),
        features["first_bin"][counted].astype(np.uint32),
        int((features["n_codes"][counted] + 1).sum()),
        np.empty(n_levels),
        np.empty(0, np.int32),
    )
    code_counted(data, few_levels)
    order = empty(ColumnEntry, len(to_sort) * n_rows)

    def sort(indices: Indices) -> None:
        # Missing values sort last as infinities too, and far faster.
        code_all_sorted(data, indices, np.fmin(cells[indices], np.inf).argsort(), order)

    size = min(CELLS_PER_JOB // n_rows, len(to_sort) // max(threads.threads, 1)) + 1
    threads.map(sort, (to_sort[first : first + size] for first in range(0, len(to_sort), size)))
    return data, order


@kernel
def renumber(order: Records[ColumnEntry], places: Indices, kept: Records[ColumnEntry]) -> None:
    end = unsigned(0)
    for entry in order:
        place = places[entry.position]
        kept[end].position, kept[end].code = place, entry.code
        end += unsigned(place >= 0)


def narrowed(order: Records[ColumnEntry], n_rows: int, positions: Indices) -> Records[ColumnEntry]:
    """The entries of the rows at some distinct positions, which are numbered anew as listed."""
    places = np.full(n_rows, -1)
    places[positions] = np.arange(len(positions))
    kept = empty(ColumnEntry, len(order) // n_rows * len(positions) + 1)
    renumber(order, places, kept)
    return kept[:-1]


@kernel
def count_holders(
    data: EncodedData, rows: Indices, n_training: int, order: Records[ColumnEntry]
) -> None:
    for feature in data.features:
        if feature.nominal:
            continue
        holders, n_codes = data.holders[feature.first_level :], feature.n_codes
        if feature.counted:
            for row in rows[:n_training]:
                code = data.codes[unsigned(row), feature.slot]
                if code < n_codes:
                    holders[unsigned(code)] += 1
        else:
            for entry in order[feature.slot * len(rows) : (feature.slot + 1) * len(rows)]:
                if entry.code < n_codes:
                    holders[entry.code] += entry.position < n_training


def with_holders(
    data: EncodedData, rows: Indices, n_training: int, order: Records[ColumnEntry]
) -> EncodedData:
    """With the first few of some rows counted by level. `order` has the entries of them all."""
    data = data._replace(holders=np.zeros(len(data.levels), np.int32))
    count_holders(data, rows, n_training, order)
    return data
