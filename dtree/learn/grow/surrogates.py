"""Surrogate splits: the same search again, with the side that each row takes as its target."""

import numpy as np

from dtree._numba.arrays import Indices, Int32s, Matrices, Records
from dtree._numba.jit import step
from dtree.learn.encode.codes import EncodedData, Row
from dtree.learn.encode.hashing import hashed
from dtree.learn.grow.pool import NEXT, NONE, SPLITS, TESTS, claim, is_full
from dtree.learn.grow.routing import apply_test
from dtree.learn.grow.splits import find_split, key_with, midpoint, write_test
from dtree.learn.grow.visits import Descent, HeldOutTree, Visit
from dtree.learn.parameters import ROUNDING
from dtree.learn.split.choice import best_pick
from dtree.learn.split.criteria import AGREEMENT
from dtree.learn.split.histogram import compare_sides, fill_histogram
from dtree.learn.split.search import find_candidates
from dtree.learn.split.workspace import ALL, NO_CANDIDATE, Candidate, Removal, Workspace
from dtree.tree.model import NO_BRANCH, TestRecord
from dtree.tree.predict import SUBSET, branch_of

MOST_SURROGATES = 5
LEAST_SIDE = 2.0


@step
def aim_at_sides(descent: Descent, rows: Records[Row], sides: Int32s, places_all: bool) -> None:
    """Aim the search at mimicking the test that gave the rows these sides."""
    work, weight, lean = descent.work, 0.0, 0.0
    for position in range(len(rows)):
        label, side = work.labels[position], sides[position]
        placed = rows[position].weight * (side != NO_BRANCH)
        label.channel, label.weight, label.amount = 0, placed, placed * (1 - 2 * side)
        weight += placed
        lean += placed * (1 - 2 * side)
    n_unplaced = 0
    if not places_all:
        for position in range(len(rows)):
            descent.scratch.unplaced[n_unplaced] = position
            n_unplaced += sides[position] == NO_BRANCH and rows[position].weight > 0
    descent.scratch.unplaced[n_unplaced] = NONE
    search = work.search[0]
    search.criterion, search.nominal_kind, search.n_classes, search.n_channels = (
        AGREEMENT,
        SUBSET,
        0,
        1,
    )
    search.weight, search.scaled, work.table.sums[ALL, 0] = weight, weight, lean
    search.weight_tie = descent.parameters.weight_tie
    search.min_leaf = max(LEAST_SIDE - search.weight_tie, search.weight_tie)
    search.mdl = search.scales_classes = search.needs_information = search.greatest_wins = False
    search.bins_weighed &= places_all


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
    removal.fallback = lean < -removal.tie
    removal.to_beat = (removal.rest + abs(lean)) / 2 + removal.tie


@step
def list_surrogate_removals(descent: Descent, trees: Records[HeldOutTree]) -> int:
    """Make removals for the marked trees."""
    work, n_removals = descent.work, 1
    set_surrogate_removal(work, work.removals[0], 0, 0.0)
    for tree in trees:
        removed, tree.removal = descent.pool.nodes[tree.node].removed, 0 if tree.marked else NONE
        if tree.marked and removed and work.labels[tree.position].weight:
            set_surrogate_removal(work, work.removals[n_removals], tree.position, removed)
            tree.removal = n_removals
            n_removals += 1
    return n_removals


@step
def choose_surrogates(descent: Descent, picks: Int32s, active: Indices, removal: Removal) -> int:
    """List a removal's best candidates in the scratch, and count them."""
    candidates, n_chosen = descent.work.candidates, 0
    while n_chosen < MOST_SURROGATES:
        pick = best_pick(candidates, picks, active, False, removal.to_beat, removal.tie, False)
        if pick == NO_CANDIDATE:
            break
        picks[candidates[pick].feature], descent.scratch.surrogates[n_chosen] = NO_CANDIDATE, pick
        n_chosen += 1
    return n_chosen


@step
def threshold_below(data: EncodedData, candidate: Candidate, row: int) -> float:
    """Halfway from a numeric candidate's low value to a row's, or infinity if that is not above."""
    feature, cell = data.features[candidate.feature], data.cells[candidate.feature, row]
    if feature.nominal or not cell > data.levels[feature.first_level + candidate.low]:
        return np.inf
    return midpoint(data.levels[feature.first_level + candidate.low], cell)


@step
def add_surrogates(
    descent: Descent,
    rows: Records[Row],
    primary: int,
    first_rival: int,
    chosen: Indices,
    fallback: int,
    without: int,
) -> int:
    """A copy of a split with some surrogates, or an equal one that was made since `first_rival`.

    As in rpart, a threshold is halfway to the next value among all the rows, those that the split
    cannot place included, but for the one at position `without`.
    """
    pool, candidates = descent.pool, descent.work.candidates
    key = hashed(hashed(np.uint64(primary), fallback), without)
    for pick in chosen:
        key = key_with(key, candidates[pick])
    index = find_split(pool, first_rival, key)
    if index != NONE:
        return index
    index, first = claim(pool.space, SPLITS, 1), claim(pool.space, TESTS, 1 + len(chosen))
    if is_full(pool.space):
        return NONE
    pool.splits[index] = pool.splits[primary]
    split = pool.splits[index]
    pool.tests[first] = pool.tests[split.first_test]
    split.first_test, split.n_tests = first, 1 + len(chosen)
    split.fallback, split.key, split.has_surrogates = fallback, key, True
    for at in range(len(chosen)):
        candidate, test = candidates[chosen[at]], pool.tests[first + 1 + at]
        write_test(descent, candidate, first + 1 + at)
        for position in descent.scratch.unplaced:
            if position == NONE:
                break
            if position != without:
                lower = threshold_below(descent.data, candidate, rows[position].row)
                test.threshold = min(test.threshold, lower)
    return NONE if is_full(pool.space) else index


@step
def sets_a_threshold(descent: Descent, split: int, chosen: Indices, row: int) -> bool:
    """Whether a row's value is the next above the cut of any of a split's surrogates."""
    pool, candidates = descent.pool, descent.work.candidates
    for at in range(len(chosen)):
        threshold = pool.tests[pool.splits[split].first_test + 1 + at].threshold
        if threshold == threshold_below(descent.data, candidates[chosen[at]], row):
            return True
    return False


@step
def search_surrogates(
    descent: Descent, visit: Visit, trees: Records[HeldOutTree], split: int
) -> None:
    """Give each marked tree a copy of the split with its own. The histogram holds the sides."""
    pool, work, rows = descent.pool, descent.work, visit.rows
    bar_hopeless(descent, pool.tests[pool.splits[split].first_test])
    n_removals = list_surrogate_removals(descent, trees)
    active = work.active[: find_candidates(descent.data, work, rows, visit.order, n_removals)]
    first_rival, chosen = pool.space[NEXT, SPLITS], descent.scratch.surrogates
    # The first removal comes last, since the trees that share it may still need its choice.
    for index in range(n_removals - 1, -1, -1):
        removal, picks = work.removals[index], work.picks[index::n_removals]
        chosen = descent.scratch.surrogates[: choose_surrogates(descent, picks, active, removal)]
        removal.split = add_surrogates(
            descent, rows, split, first_rival, chosen, removal.fallback, NONE
        )
    for tree in trees:
        if tree.removal == NONE or is_full(pool.space):
            continue
        node, removal = pool.nodes[tree.node], work.removals[tree.removal]
        node.split = removal.split
        is_gone = (
            tree.removal == 0 and node.removed > 0 and node.removed == rows[tree.position].weight
        )
        if is_gone and sets_a_threshold(descent, node.split, chosen, tree.row):
            node.split = add_surrogates(
                descent, rows, split, first_rival, chosen, removal.fallback, tree.position
            )


@step
def are_all_in_training(rows: Records[Row]) -> bool:
    n_in_training = 0
    for row in rows:
        n_in_training += row.weight > 0
    return n_in_training == len(rows)


@step
def search_needed_surrogates(
    descent: Descent, visit: Visit, trees: Records[HeldOutTree], split: int
) -> None:
    """For the trees with this split that have a row which it cannot place."""
    data, pool, rows, sides = descent.data, descent.pool, visit.rows, descent.scratch.branches
    test, always = pool.tests[pool.splits[split].first_test], descent.needs.all_surrogates
    # A subset lists only the values of the training rows.
    may_be_unlisted = test.kind == SUBSET and (
        len(trees) > 1 or trees[0].row != NONE or not are_all_in_training(rows)
    )
    if not (always or may_be_unlisted or data.features[test.feature].has_missing):
        return
    places_all, n_marked = apply_test(descent, test, rows, sides), 0
    for tree in trees:
        tree.marked = pool.nodes[tree.node].split == split and (
            always
            or not places_all
            or (
                tree.row != NONE
                and branch_of(test, pool.routes, data.cells[test.feature, tree.row]) == NO_BRANCH
            )
        )
        n_marked += tree.marked
    if n_marked:
        aim_at_sides(descent, rows, sides, places_all)
        fill_histogram(data, rows, descent.work)
        search_surrogates(descent, visit, trees, split)


@step
def search_kept_surrogates(descent: Descent, visit: Visit, children_counts: Matrices) -> None:
    """For a fit's node that has just been partitioned, unless some row needed them before."""
    split = descent.pool.nodes[visit.trees[0].node].split
    if descent.pool.splits[split].has_surrogates:
        return
    aim_at_sides(descent, visit.rows, visit.branches, True)
    if children_counts.size:
        compare_sides(children_counts, descent.work)
    else:
        fill_histogram(descent.data, visit.rows, descent.work)
    visit.trees[0].marked = True
    search_surrogates(descent, visit, visit.trees, split)
