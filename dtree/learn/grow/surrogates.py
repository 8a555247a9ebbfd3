"""Surrogate splits: the same search again, with the side that each row takes as its target."""

import numpy as np

from dtree._numba.arrays import Indices, Int32s, Records
from dtree._numba.jit import step
from dtree.learn.encode.codes import Row
from dtree.learn.encode.hashing import hashed
from dtree.learn.grow.pool import NONE, SPLITS, TESTS, claim, is_full
from dtree.learn.grow.routing import apply_test
from dtree.learn.grow.splits import find_split, key_with, write_test
from dtree.learn.grow.visits import Descent, HeldOutTree
from dtree.learn.parameters import ROUNDING
from dtree.learn.split.choice import best_pick
from dtree.learn.split.criteria import AGREEMENT
from dtree.learn.split.workspace import ALL, NO_CANDIDATE, Removal, Workspace
from dtree.tree.model import NO_BRANCH, TestRecord
from dtree.tree.predict import SUBSET, branch_of

MOST_SURROGATES = 5
LEAST_SIDE = 2.0


@step
def aim_at_sides(descent: Descent, test: TestRecord, rows: Records[Row]) -> bool:
    """Aim the search at mimicking a test. Returns whether the test can place every row."""
    work, sides, weight, lean = descent.work, descent.scratch.sides, 0.0, 0.0
    places_all = apply_test(descent, test, rows, sides)
    for position in range(len(rows)):
        label, side = work.labels[position], sides[position]
        placed = rows[position].weight * (side != NO_BRANCH)
        label.channel, label.weight, label.amount = 0, placed, placed * (1 - 2 * side)
        weight += placed
        lean += placed * (1 - 2 * side)
    search = work.search[0]
    search.criterion, search.nominal_kind, search.n_classes, search.n_channels = (
        AGREEMENT,
        SUBSET,
        0,
        1,
    )
    search.weight, search.scaled, work.table.sums[ALL, 0] = weight, weight, lean
    search.min_leaf = max(LEAST_SIDE - search.weight_tie, search.weight_tie)
    search.mdl = search.scales_classes = search.needs_information = search.greatest_wins = False
    search.bins_weighed &= places_all
    return places_all


@step
def bar_hopeless(descent: Descent, test: TestRecord) -> None:
    """Bar the test's own feature, and any cut if too few rows go one way to carry a side."""
    data, work = descent.data, descent.work
    fewer = (work.search[0].weight - abs(work.table.sums[ALL, 0])) / 2
    for feature in range(len(work.barred)):
        work.barred[feature] = fewer <= LEAST_SIDE / 2 and not data.features[feature].nominal
    work.barred[test.feature] = True


@step
def set_surrogate_removal(work: Workspace, removal: Removal, position: int, weight: float) -> None:
    """A surrogate must do better than sending every row to the larger side, the fallback."""
    removal.position, removal.channel, removal.weight, removal.scaled = position, 0, weight, weight
    removal.amount = weight * np.sign(work.labels[position].amount)
    removal.rest = work.search[0].weight - weight
    removal.tie = removal.rounding = ROUNDING * removal.rest
    lean = work.table.sums[ALL, 0] - removal.amount
    removal.fallback, removal.to_beat = (
        lean < -removal.tie,
        (removal.rest + abs(lean)) / 2 + removal.tie,
    )


@step
def list_surrogate_removals(
    descent: Descent,
    rows: Records[Row],
    trees: Records[HeldOutTree],
    split: int,
) -> int:
    """Make removals for the trees with this split that have a row which it cannot place."""
    data, pool, work = descent.data, descent.pool, descent.work
    test = pool.tests[pool.splits[split].first_test]
    always = descent.needs.all_surrogates
    if not (always or test.kind == SUBSET or data.features[test.feature].has_missing):
        return 0
    always |= not aim_at_sides(descent, test, rows)
    n_removals = 0
    for tree in trees:
        node, tree.removal = pool.nodes[tree.node], NONE
        if node.split != split:
            continue
        if not always and (
            tree.row == NONE
            or branch_of(test, pool.routes, data.cells[test.feature, tree.row]) != NO_BRANCH
        ):
            continue
        if not n_removals:
            set_surrogate_removal(work, work.removals[0], 0, 0.0)
            bar_hopeless(descent, test)
            n_removals = 1
        tree.removal = 0
        if node.removed and work.labels[tree.position].weight:
            set_surrogate_removal(work, work.removals[n_removals], tree.position, node.removed)
            tree.removal = n_removals
            n_removals += 1
    return n_removals


@step
def add_surrogates(
    descent: Descent,
    primary: int,
    first_rival: int,
    picks: Int32s,
    active: Indices,
    removal: Removal,
) -> int:
    """A copy of a split, with a removal's best surrogates, or an equal one since `first_rival`."""
    pool, work, chosen, n_chosen = descent.pool, descent.work, descent.scratch.surrogates, 0
    key = hashed(np.uint64(primary), removal.fallback)
    while n_chosen < MOST_SURROGATES:
        pick = best_pick(work.candidates, picks, active, False, removal.to_beat, removal.tie, False)
        if pick == NO_CANDIDATE:
            break
        picks[work.candidates[pick].feature] = NO_CANDIDATE
        key, chosen[n_chosen] = key_with(key, work.candidates[pick]), pick
        n_chosen += 1
    index = find_split(pool, first_rival, key)
    if index != NONE:
        return index
    index, first = claim(pool.space, SPLITS, 1), claim(pool.space, TESTS, 1 + n_chosen)
    if is_full(pool.space):
        return NONE
    pool.splits[index] = pool.splits[primary]
    split = pool.splits[index]
    pool.tests[first] = pool.tests[split.first_test]
    split.first_test, split.n_tests = first, 1 + n_chosen
    split.fallback, split.key = removal.fallback, key
    for at in range(n_chosen):
        write_test(descent, work.candidates[chosen[at]], first + 1 + at)
    return NONE if is_full(pool.space) else index
