"""The best cut of a sorted numeric feature with no row removed, which needs no table."""

import numpy as np

from dtree._numba.arrays import Matrix, Records, UInt32, unsigned
from dtree._numba.jit import inlined_step, prefetch, step
from dtree.learn.encode.codes import Entry, Feature
from dtree.learn.split.contingency import moment_of, unsplit_proxy
from dtree.learn.split.criteria import AGREEMENT, VARIANCE, term
from dtree.learn.split.cuts import Side, cut_proxy, finish_cut, least_side
from dtree.learn.split.workspace import (
    ALL,
    KNOWN,
    LEFT,
    LEFT_TERM,
    RIGHT_TERM,
    Candidate,
    Search,
    Workspace,
)

# The labels of a large node are not in the cache, and a sorted column reads them at random.
LOOK_AHEAD = unsigned(16)


@inlined_step
def change_term(criterion: int, sums: Matrix, side: int, channel: UInt32, amount: float) -> float:
    """The change in a channel's term. The last one is kept, since logarithms are slow."""
    before, sums[side, channel] = sums[side, channel], term(criterion, amount)
    return float(sums[side, channel] - before)


@inlined_step
def move_rows_left(
    criterion: int, one_channel: bool, search: Search, column: Records[Entry], work: Workspace
) -> tuple[float, int]:
    """Move the rows from right to left one by one, scoring the cut before each.

    Returns the best proxy, and how many cuts were allowed.
    """
    sums, labels, known = work.table.sums, work.labels, work.table.statistics[0]
    weight, scaled, total = known.weight, known.scaled, sums[KNOWN, 0]
    least, resum_below = least_side(search, weight), scaled / 64
    left, left_amount, left_moment, right_moment = 0.0, 0.0, 0.0, known.moment
    best, n_allowed, previous = -np.inf, 0, column[0].code
    if not one_channel:
        for channel in range(search.n_channels):
            sums[LEFT, channel] = sums[LEFT_TERM, channel] = 0.0
            sums[RIGHT_TERM, channel] = term(criterion, sums[KNOWN, channel])
    last = unsigned(len(column) - 1)
    for index in range(unsigned(len(column))):
        prefetch(labels[column[min(index + LOOK_AHEAD, last)].position])
        code, label = column[index].code, labels[column[index].position]
        row_weight, amount, score = label.weight, label.amount, -np.inf
        left_scaled = left if one_channel else left_amount
        if one_channel:
            left_moment = term(criterion, left_amount)
            right_moment = term(criterion, total - left_amount)
        elif scaled - left_scaled < resum_below:
            # Subtraction leaves errors of the old moment's size in a much smaller one.
            right_moment, resum_below = 0.0, (scaled - left_scaled) / 64
            for channel in range(search.n_channels):
                right_moment += sums[RIGHT_TERM, channel]
        if (code != previous) & (row_weight > 0):
            right = Side(weight - left, scaled - left_scaled, right_moment)
            score = cut_proxy(criterion, Side(left, left_scaled, left_moment), right, least)
            best, n_allowed = max(best, score), n_allowed + (score > -np.inf)
        cut = work.table.row_cuts[index]
        cut.proxy, cut.left_scaled, cut.left_amount = score, left_scaled, left_amount
        if not one_channel:
            held, all_held = sums[LEFT, label.channel], sums[KNOWN, label.channel]
            sums[LEFT, label.channel] = held + amount
            left_moment += change_term(criterion, sums, LEFT_TERM, label.channel, held + amount)
            right_moment += change_term(
                criterion, sums, RIGHT_TERM, label.channel, all_held - held - amount
            )
        left += row_weight
        left_amount += amount
        previous = code if row_weight > 0 else previous
    return best, n_allowed


@step
def sweep(
    search: Search, feature: Feature, column: Records[Entry], work: Workspace, candidate: Candidate
) -> None:
    table, labels, whole = work.table, work.labels, work.removals[0]
    sums, known, end = table.sums, table.statistics[0], len(column)
    for channel in range(search.n_channels):
        sums[KNOWN, channel] = sums[ALL, channel]
    known.weight, known.scaled = search.weight, search.scaled
    while column[end - 1].code == feature.n_codes:
        end -= 1
        label = labels[column[end].position]
        known.weight -= label.weight
        known.scaled -= label.amount if search.n_classes else label.weight
        sums[KNOWN, label.channel] -= label.amount
    known.moment, column = moment_of(search, sums, KNOWN), column[:end]

    # The hottest loop of a fit, so each case gets a copy without the tests for the others.
    if search.criterion == AGREEMENT:
        best, n_allowed = move_rows_left(AGREEMENT, True, search, column, work)
    elif search.criterion != VARIANCE:
        best, n_allowed = move_rows_left(search.criterion, False, search, column, work)
    elif search.n_classes:
        best, n_allowed = move_rows_left(VARIANCE, False, search, column, work)
    else:
        best, n_allowed = move_rows_left(VARIANCE, True, search, column, work)
    if not n_allowed:
        return
    high, good_enough = 0, best - whole.tie
    while table.row_cuts[high].proxy < good_enough:
        high += 1
    low, cut = high - 1, table.row_cuts[high]
    while labels[column[low].position].weight == 0:
        low -= 1
    candidate.low, candidate.high = column[low].code, column[high].code
    gain = cut.proxy - unsplit_proxy(search, table, 0, 0.0, 0.0)
    finish_cut(
        search, whole, candidate, gain, cut.left_amount, cut.left_scaled, known.scaled, n_allowed
    )
