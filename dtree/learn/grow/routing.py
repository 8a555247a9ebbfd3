"""Which branch of a split each row takes."""

import numpy as np

from dtree._numba.arrays import Cells, Int32s, Records, unsigned
from dtree._numba.jit import step
from dtree.learn.encode.codes import EncodedData, Row
from dtree.learn.grow.pool import NodePool, Split
from dtree.learn.grow.visits import Descent, HeldOutTree
from dtree.tree.model import NO_BRANCH, TestRecord
from dtree.tree.predict import AT_MOST, SUBSET, branch_of, place


@step
def apply_test(descent: Descent, test: TestRecord, rows: Records[Row], branches: Int32s) -> bool:
    """Note the branch that one test gives each row. Returns whether it can place them all."""
    data, pool, by_code = descent.data, descent.pool, descent.scratch.branch_of_code
    feature, cells, lowest = data.features[test.feature], data.cells[test.feature], 0
    if feature.counted and feature.n_codes < len(rows):
        # The rows' codes are still in the cache, and one look-up per row needs no guessing.
        codes, slot = data.codes, unsigned(feature.slot)
        for code in range(feature.n_codes):
            cell = code if feature.nominal else data.levels[feature.first_level + code]
            by_code[code] = branch_of(test, pool.routes, cell)
        by_code[feature.n_codes] = NO_BRANCH
        for position in range(len(rows)):
            branches[position] = branch = by_code[codes[rows[position].row, slot]]
            lowest = min(lowest, branch)
    elif test.kind == SUBSET and feature.n_codes < 16 * len(rows):
        for code in range(unsigned(feature.n_codes + 1)):
            by_code[code] = NO_BRANCH
        for each in pool.routes[test.first_route : test.first_route + test.n_routes]:
            by_code[np.uint32(each.value)] = each.branch
        for position in range(len(rows)):
            cell = cells[rows[position].row]
            code = feature.n_codes if np.isnan(cell) else int(cell)
            branches[position] = branch = by_code[unsigned(code)]
            lowest = min(lowest, branch)
    else:
        for position in range(len(rows)):
            branches[position] = branch = branch_of(test, pool.routes, cells[rows[position].row])
            lowest = min(lowest, branch)
    return lowest != NO_BRANCH


@step
def route(descent: Descent, split: Split, rows: Records[Row], branches: Int32s) -> bool:
    """Note each row's branch. Returns whether any row has none, and so must be shared out."""
    data, pool = descent.data, descent.pool
    if apply_test(descent, pool.tests[split.first_test], rows, branches):
        return False
    for position in range(len(rows)):
        if branches[position] == NO_BRANCH:
            branches[position] = place(
                split, pool.tests, pool.routes, data.cells, rows[position].row
            )
    return bool(split.fallback == NO_BRANCH)


@step
def predicted_branch(
    data: EncodedData, pool: NodePool, split: Split, tree: HeldOutTree, cells: Cells, row: int
) -> int:
    """Where a tree that was trained without its own row sends a row of `cells`."""
    test = pool.tests[split.first_test]
    # Had the tree's row not been there to supply it, the threshold would be the next value down.
    if (
        cells[test.feature, row] > split.level_below
        and tree.no_duplicate
        and data.cells[test.feature, tree.row] == test.threshold
    ):
        return 1
    return place(split, pool.tests, pool.routes, cells, row)


@step
def lies_between(data: EncodedData, pool: NodePool, split: Split, row: int) -> bool:
    """Whether a split that dealt out the other rows alike could send this row either way."""
    test = pool.tests[split.first_test]
    cell = data.cells[test.feature, row]
    if test.kind == AT_MOST:
        return bool(split.low < cell < split.high)
    return branch_of(test, pool.routes, cell) == NO_BRANCH
