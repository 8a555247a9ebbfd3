"""The best cut of a sorted numeric feature with no row left out, which needs no table."""

import numpy as np

from dtree.jit import Array, Record, inlined_step, step
from dtree.learn.search.bench import ALL, KNOWN, LEFT, LEFT_TERM, RIGHT_TERM, Table
from dtree.learn.search.criteria import AGREEMENT, VARIANCE, merit, term
from dtree.learn.search.tables import moment_of, unsplit_merit
from dtree.learn.search.thresholds import complete, kind_of_cut, least_side
from dtree.reference import prefetch

# The labels of a large node are not in the cache, and a sorted column reads them at random.
LOOK_AHEAD = np.uintp(16)


@inlined_step
def retermed(criterion: int, sums: Array, side: int, channel: np.uint32, amount: float) -> float:
    """The change in a channel's term. The last one is kept, since logarithms are slow."""
    before, sums[side, channel] = sums[side, channel], term(criterion, amount)
    return float(sums[side, channel] - before)


@inlined_step
def score_cuts(
    criterion: int, one_channel: bool, goal: Record, column: Array, labels: Array, table: Table
) -> tuple[float, int]:
    """Move the rows from right to left one by one, scoring the cut before each.

    Returns the best score, and how many cuts were allowed.
    """
    sums, known = table.sums, goal.known
    least, total, resum_below = least_side(goal, known), sums[KNOWN, 0], known / 64
    left, left_amount, left_moment, right_moment = 0.0, 0.0, 0.0, goal.moment
    best, n_allowed, previous = -np.inf, 0, column[0].code
    for channel in range(0 if one_channel else goal.n_channels):
        sums[LEFT_TERM, channel] = 0.0
        sums[RIGHT_TERM, channel] = term(criterion, sums[KNOWN, channel])
    last = np.uintp(len(column) - 1)
    for index in range(np.uintp(len(column))):
        prefetch(labels[column[min(index + LOOK_AHEAD, last)].position])
        code, label, cut = column[index].code, labels[column[index].position], table.cuts[index]
        weight, amount, right, score = label.weight, label.amount, known - left, -np.inf
        if one_channel:
            left_moment = term(criterion, left_amount)
            right_moment = term(criterion, total - left_amount)
        elif right < resum_below:
            # Subtraction leaves errors of the old moment's size in a much smaller one.
            right_moment, resum_below = 0.0, right / 64
            for channel in range(goal.n_channels):
                right_moment += sums[RIGHT_TERM, channel]
        if (code != previous) & (weight > 0) & (min(left, right) >= least):
            score = merit(criterion, left, left_moment) + merit(criterion, right, right_moment)
            best, n_allowed = max(best, score), n_allowed + 1
        cut.score, cut.left_weight, cut.left_amount = score, left, left_amount
        if one_channel:
            left_amount += amount
        else:
            held, all_held = sums[LEFT, label.channel], sums[KNOWN, label.channel]
            sums[LEFT, label.channel] = held + amount
            left_moment += retermed(criterion, sums, LEFT_TERM, label.channel, held + amount)
            right_moment += retermed(
                criterion, sums, RIGHT_TERM, label.channel, all_held - held - amount
            )
        left += weight
        previous = code if weight > 0 else previous
    return best, n_allowed


@step
def sweep(
    goal: Record, ask: Record, column: Array, gap: int, labels: Array, table: Table, offer: Record
) -> None:
    sums, cuts = table.sums, table.cuts
    for channel in range(goal.n_channels):
        sums[KNOWN, channel], sums[LEFT, channel] = sums[ALL, channel], 0.0
    goal.known, end = goal.weight, len(column)
    while column[end - 1].code == gap:
        end -= 1
        label = labels[column[end].position]
        goal.known -= label.weight
        sums[KNOWN, label.channel] -= label.amount
    goal.moment, column = moment_of(goal, sums, KNOWN), column[:end]

    # The hottest loop of a fit, so each case gets a copy without the tests for the others.
    if goal.criterion == AGREEMENT:
        best, n_allowed = score_cuts(AGREEMENT, True, goal, column, labels, table)
    elif goal.criterion != VARIANCE:
        best, n_allowed = score_cuts(goal.criterion, False, goal, column, labels, table)
    elif goal.n_classes:
        best, n_allowed = score_cuts(VARIANCE, False, goal, column, labels, table)
    else:
        best, n_allowed = score_cuts(VARIANCE, True, goal, column, labels, table)
    if not n_allowed:
        return
    high, good_enough = 0, best - ask.tie
    while cuts[high].score < good_enough:
        high += 1
    low, cut = high - 1, cuts[high]
    while labels[column[low].position].weight == 0:
        low -= 1
    offer.kind = kind_of_cut(goal, cut.left_amount)
    offer.low, offer.high = column[low].code, column[high].code
    offer.gain = cut.score - unsplit_merit(goal, sums, 0, 0.0, 0.0)
    complete(goal, ask, offer, cut.left_weight, goal.known, n_allowed)
