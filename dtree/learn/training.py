"""A dataset laid out for the split search.

Every cell becomes a code: a nominal value's position, or a number's rank among its column's
distinct values (its *levels*). A feature with few codes is *counted* into a histogram at each
node. One with many is sorted once, here, and each node inherits its part of that order.
"""

from typing import NamedTuple

import numpy as np

from dtree.data.schema import Dataset
from dtree.jit import Array, Record, kernel, step
from dtree.threads import ThreadPool
from dtree.tree.predict import as_cells

MOST_COUNTED = 96
CELLS_PER_JOB = 2**20

FEATURE = np.dtype(
    [
        ("n_codes", "i8"),  # also the code of a gap
        ("slot", "i8"),  # its place among the counted features, or among the sorted ones
        ("first_bin", "i8"),
        ("first_level", "i8"),
        ("nominal", "?"),
        ("counted", "?"),
        ("has_gaps", "?"),
        ("averaged", "?"),  # whether its gain enters gain ratio's average
    ],
    align=True,
)
# A row at a node: what it weighs in training, and in validation.
ROW = np.dtype([("row", "u4"), ("weight", "f8"), ("check", "f8")], align=True)
# An item of a sorted column: a place among the node's rows, and its code.
ENTRY = np.dtype([("position", "u4"), ("code", "u4")], align=True)


class Training(NamedTuple):
    features: Array
    cells: Array
    targets: Array
    bins: Array  # per row, the histogram bin of each counted feature
    levels: Array
    lone: Array  # per level, whether just one row has it


@step
def find_few_levels(column: Array, levels: Array, seen: Array) -> int:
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
def slot_of(cell: float, seen: Array) -> int:
    """Where a hash table of 1,024 slots holds a value, or would."""
    bits = np.float64(cell + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
    slot = np.intp(
        (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(54)
    )
    while seen[slot] != cell and not np.isnan(seen[slot]):
        slot = (slot + 1) & 1023
    return int(slot)


@kernel
def choose_layouts(features: Array, cells: Array, most_counted: int, few_levels: Array) -> None:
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
def code_counted(data: Training, few_levels: Array) -> None:
    seen, ranks = np.empty(1024), np.empty(1024, np.int64)
    holders = np.empty(MOST_COUNTED + 1, np.int64)
    for index in range(len(data.features)):
        feature = data.features[index]
        if not feature.counted:
            continue
        cells, bins, first, gap = (
            data.cells[index],
            data.bins[:, feature.slot],
            feature.first_bin,
            feature.n_codes,
        )
        has_gaps = False
        for row in range(len(cells)):
            has_gaps |= np.isnan(cells[row])
        feature.has_gaps = has_gaps
        if feature.nominal:
            for row in range(len(cells)):
                bins[row] = first + (gap if np.isnan(cells[row]) else int(cells[row]))
            continue
        seen[:] = np.nan
        for rank in range(gap):
            level = data.levels[feature.first_level + rank] = few_levels[index, rank]
            slot = slot_of(level, seen)
            seen[slot], ranks[slot] = level, rank
        holders[:] = 0
        for row in range(len(cells)):
            code = gap if np.isnan(cells[row]) else ranks[slot_of(cells[row], seen)]
            holders[code] += 1
            bins[row] = first + code
        for rank in range(gap):
            data.lone[feature.first_level + rank] = holders[rank] == 1


@step
def code_sorted(data: Training, feature: Record, column: Array, rows: Array, order: Array) -> None:
    """Write one column's entries, given its rows in order of value, with gaps last."""
    n_levels, previous = 0, np.nan
    for index in range(len(rows)):
        cell = column[rows[index]]
        if np.isnan(cell):
            feature.has_gaps = True
            code = feature.n_codes if feature.nominal else n_levels
        elif feature.nominal:
            code = int(cell)
        else:
            n_levels += cell != previous
            code = n_levels - 1
            data.levels[feature.first_level + code] = cell + 0.0
            data.lone[feature.first_level + code] = cell != previous
        order[index].position, order[index].code = rows[index], code
        previous = cell
    if not feature.nominal:
        feature.n_codes = n_levels


@kernel
def code_all_sorted(data: Training, indices: Array, sorted_rows: Array, order: Array) -> None:
    for at in range(len(indices)):
        feature = data.features[indices[at]]
        code_sorted(data, feature, data.cells[indices[at]], sorted_rows[at], order[feature.slot])


def lay_out(dataset: Dataset, pool: ThreadPool) -> tuple[Training, Array]:
    """The training layout, and the entries of its sorted features, one column after another."""
    cells = as_cells(dataset.cells)
    n_features, n_rows = cells.shape
    features = np.zeros(n_features, FEATURE)
    features["nominal"] = [column.kind == "nominal" for column in dataset.schema.features]
    features["n_codes"] = [len(column.values) for column in dataset.schema.features]
    features["averaged"] = True
    # A histogram pays only where a node has many more rows than the feature has codes.
    most_counted = min(MOST_COUNTED, max(8, n_rows // 32))
    few_levels = np.empty((n_features, most_counted))
    choose_layouts(features, cells, most_counted, few_levels)

    to_sort = np.flatnonzero(~features["counted"])
    n_levels = int(features["first_level"].max(initial=0)) + n_rows
    data = Training(
        features,
        cells,
        as_cells(dataset.targets),
        np.empty((n_rows, n_features - len(to_sort)), np.uint32),
        np.empty(n_levels),
        np.empty(n_levels, np.bool_),
    )
    code_counted(data, few_levels)
    order = np.empty((len(to_sort), n_rows), ENTRY)

    def sort(indices: Array) -> None:
        # Gaps sort last as infinities too, and far faster.
        code_all_sorted(data, indices, np.fmin(cells[indices], np.inf).argsort(), order)

    size = min(CELLS_PER_JOB // n_rows, len(to_sort) // max(pool.threads, 1)) + 1
    pool.map(sort, (to_sort[first : first + size] for first in range(0, len(to_sort), size)))
    return data, order.ravel()
