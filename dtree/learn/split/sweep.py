"""The best cut of a sorted numeric feature with no row removed, which needs no table."""

import numpy as np

from dtree._numba.arrays import Matrix, Records, UInt32, unsigned
from dtree._numba.jit import inlined_step, prefetch, step
from dtree.learn.encode.codes import ColumnEntry, Feature
from dtree.learn.split.contingency import moment_of, unsplit_proxy
from dtree.learn.split.criteria import AGREEMENT, VARIANCE, most_per_gini, term
from dtree.learn.split.cuts import Side, charge_for_choice, cut_proxy, finish_cut, least_side
from dtree.learn.split.runs import (
    SHORTEST_RUN,
    Amounts,
    greatest_proxy,
    moment_of_two,
    next_run,
    proxy_with_left,
    right_of,
    side_proxy,
)
from dtree.learn.split.workspace import (
    ALL,
    KNOWN,
    LEFT,
    LEFT_TERM,
    RIGHT_TERM,
    Candidate,
    Contingency,
    RowCut,
    Search,
    Workspace,
)

# The labels of a large node are not in the cache, and a sorted column reads them at random.
LOOK_AHEAD = unsigned(16)
MANY = 3  # channels


@inlined_step
def change_term(criterion: int, sums: Matrix, side: int, channel: UInt32, amount: float) -> float:
    """The change in a channel's term. The last one is kept, since logarithms are slow."""
    before, sums[side, channel] = sums[side, channel], term(criterion, amount)
    return float(sums[side, channel] - before)


@inlined_step
def move_rows_left(
    criterion: int, n_channels: int, search: Search, column: Records[ColumnEntry], work: Workspace
) -> tuple[float, int]:
    """Move the rows from right to left one by one, scoring the cut before each.

    One or two channels are summed in registers. Returns the best proxy, and how many cuts were
    allowed.
    """
    sums, labels, known = work.table.sums, work.labels, work.table.statistics[0]
    weight, scaled, total, of_second = known.weight, known.scaled, sums[KNOWN, 0], sums[KNOWN, 1]
    least, resum_below = least_side(search, weight), scaled / 64
    left, left_scaled, left_amount, left_moment, right_moment = 0.0, 0.0, 0.0, 0.0, known.moment
    best, n_allowed, previous = -np.inf, 0, column[0].code
    if n_channels == MANY:
        for channel in range(search.n_channels):
            sums[LEFT, channel] = sums[LEFT_TERM, channel] = 0.0
            sums[RIGHT_TERM, channel] = term(criterion, sums[KNOWN, channel])
    last = unsigned(len(column) - 1)
    for index in range(unsigned(len(column))):
        prefetch(labels[column[min(index + LOOK_AHEAD, last)].position])
        code, label = column[index].code, labels[column[index].position]
        row_weight, amount, score = label.weight, label.amount, -np.inf
        if n_channels == 1:
            left_moment = term(criterion, left_amount)
            right_moment = term(criterion, total - left_amount)
        elif n_channels == 2:
            second = left_scaled - left_amount
            left_moment = moment_of_two(criterion, Amounts(left_amount, second))
            right_moment = moment_of_two(
                criterion, Amounts(total - left_amount, of_second - second)
            )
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
        if n_channels == MANY:
            held, all_held = sums[LEFT, label.channel], sums[KNOWN, label.channel]
            sums[LEFT, label.channel] = held + amount
            left_moment += change_term(criterion, sums, LEFT_TERM, label.channel, held + amount)
            right_moment += change_term(
                criterion, sums, RIGHT_TERM, label.channel, all_held - held - amount
            )
        left += row_weight
        left_scaled = left if n_channels == 1 else left_scaled + amount
        left_amount += amount if n_channels == 1 else amount * (label.channel == 0)
        previous = code if row_weight > 0 else previous
    return best, n_allowed


@inlined_step
def left_of(cut: RowCut) -> Amounts:
    return Amounts(cut.left_amount, cut.left_scaled - cut.left_amount)


@inlined_step
def least_by_gini(known: Amounts, gain: float, ratio: float, tie: float) -> float:
    """Gini's proxy below which a cut cannot tie with a gain by the other criterion."""
    return side_proxy(VARIANCE, known) - tie + max(gain - 2 * tie, 0.0) / ratio


@step
def rescore(
    criterion: int,
    table: Contingency,
    n_cuts: int,
    best_by_gini: float,
    unsplit: float,
    needed: float,
    tie: float,
) -> float:
    """Score the allowed cuts by a slower criterion than Gini's, but for those that cannot win.

    Returns the best proxy, or minus infinity if that is short of what is `needed`.
    """
    cuts, known = table.row_cuts, right_of(table, Amounts(0.0, 0.0))
    ratio = most_per_gini(criterion, min(known.first, known.second) / (known.first + known.second))
    if best_by_gini < least_by_gini(known, needed - unsplit, ratio, tie):
        return -np.inf
    at = unsigned(0)
    while cuts[at].proxy < best_by_gini:
        at += unsigned(1)
    best = proxy_with_left(criterion, table, left_of(cuts[at]))
    least, start, stop = least_by_gini(known, max(best, needed) - unsplit, ratio, tie), n_cuts, 0
    for index in range(n_cuts):
        cut = cuts[unsigned(index)]
        if cut.proxy >= least:
            start, stop = min(start, index), index + 1
        else:
            cut.proxy = -np.inf
    end = min(start + max((stop - start) // 8, SHORTEST_RUN), stop)
    while start < stop:
        is_short = end - start <= SHORTEST_RUN
        greatest = np.inf
        if stop - start > SHORTEST_RUN:
            greatest = greatest_proxy(
                criterion, table, left_of(cuts[start]), left_of(cuts[end - 1])
            )
        is_ruled_out = greatest < max(best, needed) - 2 * tie
        if is_ruled_out or is_short:
            for cut in cuts[start:end]:
                if is_ruled_out:
                    cut.proxy = -np.inf
                elif cut.proxy > -np.inf:
                    cut.proxy = proxy_with_left(criterion, table, left_of(cut))
                    best = max(best, cut.proxy)
        start, end = next_run(start, end, stop, is_ruled_out)
    return best if best >= needed and stop else -np.inf


@step
def sweep(
    search: Search,
    feature: Feature,
    column: Records[ColumnEntry],
    work: Workspace,
    candidate: Candidate,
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
        best, n_allowed = move_rows_left(AGREEMENT, 1, search, column, work)
    elif search.n_classes and search.n_channels == 2:
        best, n_allowed = move_rows_left(VARIANCE, 2, search, column, work)
    elif search.criterion != VARIANCE:
        best, n_allowed = move_rows_left(search.criterion, MANY, search, column, work)
    elif search.n_classes:
        best, n_allowed = move_rows_left(VARIANCE, MANY, search, column, work)
    else:
        best, n_allowed = move_rows_left(VARIANCE, 1, search, column, work)
    unsplit = unsplit_proxy(search, table, 0, 0.0, 0.0)
    if n_allowed and search.n_channels == 2 and search.criterion != VARIANCE:
        needed = unsplit + whole.to_beat - 2 * whole.tie
        if search.mdl:
            needed = max(needed, unsplit) + charge_for_choice(search, whole, n_allowed)
        best = rescore(search.criterion, table, len(column), best, unsplit, needed, whole.tie)
    if best == -np.inf:
        return
    high, good_enough = 0, best - whole.tie
    while table.row_cuts[high].proxy < good_enough:
        high += 1
    low, cut = high - 1, table.row_cuts[high]
    while labels[column[low].position].weight == 0:
        low -= 1
    candidate.low, candidate.high = column[low].code, column[high].code
    gain = cut.proxy - unsplit
    finish_cut(
        search, whole, candidate, gain, cut.left_amount, cut.left_scaled, known.scaled, n_allowed
    )
