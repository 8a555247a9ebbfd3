"""The best cut of a tabulated numeric feature, for each removal. The lowest wins a tie.

Removing a row changes one side of each cut by one label. Few cuts can win for any removal, so each
gets an upper bound, and a removal scores only those whose bound reaches a gain that it already
has. docs/algorithm.md proves the bound.
"""

import math

import numpy as np

from dtree._numba.arrays import Records
from dtree._numba.jit import inlined_step, step
from dtree.learn.parameters import ROUNDING
from dtree.learn.split.contingency import removed_from_table, unsplit_proxy
from dtree.learn.split.criteria import AGREEMENT, proxy, shifted, term
from dtree.learn.split.cuts import Side, cut_proxy, finish_cut, least_side
from dtree.learn.split.workspace import (
    KNOWN,
    NO_BIN,
    Candidate,
    Contingency,
    Cut,
    Extreme,
    Removal,
    Search,
)

NO_CUT = -1


@step
def accumulate(search: Search, table: Contingency) -> None:
    """Turn the table's amounts into running sums, describe each cut, and list them all."""
    criterion, amounts, n_cuts = search.criterion, table.amounts, table.statistics[0].n_bins - 1
    left = left_scaled = 0.0
    for index in range(n_cuts):
        left_moment = right_moment = 0.0
        for channel in range(search.n_channels):
            held = amounts[index, channel]
            amounts[index + 1, channel] += held
            left_moment += term(criterion, held)
            right_moment += term(criterion, table.sums[KNOWN, channel] - held)
        left += table.bins[index].weight
        left_scaled += table.bins[index].scaled
        cut = table.cuts[index]
        cut.left_weight, cut.left_scaled = left, left_scaled
        cut.left_moment, cut.right_moment = left_moment, right_moment
        cut.upper_bound, table.listed_cuts[index] = np.inf, index
    shortlist = table.shortlist[0]
    shortlist.n_listed, shortlist.floor, shortlist.n_passed_over = n_cuts, -np.inf, 0
    shortlist.best_cut, shortlist.first_allowed, shortlist.end_allowed = NO_CUT, 0, n_cuts


@inlined_step
def sides_of(table: Contingency, cut: Cut) -> tuple[Side, Side]:
    known = table.statistics[0]
    return (
        Side(cut.left_weight, cut.left_scaled, cut.left_moment),
        Side(known.weight - cut.left_weight, known.scaled - cut.left_scaled, cut.right_moment),
    )


@step
def set_upper_bounds(
    search: Search, table: Contingency, extremes: Records[Extreme], heaviest: float
) -> float:
    """Bound what each cut can gain after any removal, of at most the weight `heaviest`.

    A removal changes the gain by its effect on its side less its effect on the whole. Both are
    convex in its weight, so the first lies under its chord and the second over its slope.
    Returns the highest bound, or minus infinity if no cut can pay for its choice.
    """
    criterion, sums, known = search.criterion, table.sums, table.statistics[0]
    unsplit = unsplit_proxy(search, table, 0, 0.0, 0.0)
    for extreme in extremes:
        light = extreme.lightest
        without = unsplit_proxy(search, table, extreme.channel, light, light * extreme.value)
        extreme.slope = (without - unsplit) / light
    least, highest = least_side(search, known.weight - heaviest), -np.inf
    # The count starts at -1, since two cuts become one where the row between them is removed.
    surely_enough, n_surely_allowed = least_side(search, known.weight) + heaviest, -1
    for index in range(known.n_bins - 1):
        cut = table.cuts[index]
        cut.upper_bound = -np.inf
        left, right = sides_of(table, cut)
        n_surely_allowed += min(left.weight, right.weight) > surely_enough
        if min(left.weight, right.weight) < least:
            continue
        if criterion == AGREEMENT:
            # A surrogate is of no use while both its sides lean the same way.
            lean, other = table.amounts[index, 0], sums[KNOWN, 0] - table.amounts[index, 0]
            if lean * other > 0 and min(abs(lean), abs(other)) >= heaviest:
                continue
        gain, rise = -unsplit, 0.0
        for on_left in (True, False):
            side = left if on_left else right
            side_proxy = proxy(criterion, side.scaled, side.moment)
            gain += side_proxy
            for extreme in extremes:
                held = table.amounts[index, extreme.channel]
                held = held if on_left else sums[KNOWN, extreme.channel] - held
                spare = (side.weight - least) * extreme.factor
                most = min(extreme.heaviest, spare, held if search.n_classes else np.inf)
                if most >= extreme.lightest * (1 - ROUNDING):
                    after = shifted(criterion, side.moment, held, -most * extreme.value)
                    change = proxy(criterion, side.scaled - most, after) - side_proxy
                    rise = max(rise, change - most * extreme.slope)
        cut.upper_bound = gain + rise
        highest = max(highest, cut.upper_bound)
    return -np.inf if search.mdl and highest < math.log2(max(n_surely_allowed, 1)) else highest


@inlined_step
def side_without(criterion: int, side: Side, held: float, removal: Removal) -> Side:
    moment = shifted(criterion, side.moment, held, -removal.amount)
    return Side(side.weight - removal.weight, side.scaled - removal.scaled, moment)


@inlined_step
def proxy_without(
    search: Search, table: Contingency, index: int, removal: Removal, own: int, least: float
) -> float:
    """The proxy of a cut without the removed row, which is in bin `own`."""
    left, right = sides_of(table, table.cuts[index])
    held = table.amounts[index, removal.channel]
    if own > index:
        right = side_without(
            search.criterion, right, table.sums[KNOWN, removal.channel] - held, removal
        )
    elif own != NO_BIN:
        left = side_without(search.criterion, left, held, removal)
    return cut_proxy(search.criterion, left, right, least)


@step
def list_cuts(table: Contingency, floor: float) -> None:
    """List at least the cuts whose upper bound reaches `floor`. Relisting must pay for itself."""
    shortlist, n_bins = table.shortlist[0], table.statistics[0].n_bins
    if floor < shortlist.floor or shortlist.n_passed_over > 4 * n_bins:
        size = 0
        for index in range(n_bins - 1):
            table.listed_cuts[size] = index
            size += table.cuts[index].upper_bound >= floor
        shortlist.n_listed, shortlist.floor, shortlist.n_passed_over = size, floor, 0


@step
def left_without(cuts: Records[Cut], index: int, own: int, weight: float) -> float:
    return cuts[index].left_weight - (weight if own <= index else 0.0)


@step
def count_allowed(table: Contingency, own: int, weight: float, least: float) -> int:
    """How many cuts leave enough on both sides. The ends move little between removals."""
    shortlist, cuts, n_cuts = table.shortlist[0], table.cuts, table.statistics[0].n_bins - 1
    first, end = shortlist.first_allowed, shortlist.end_allowed
    known = table.statistics[0].weight - weight
    while first > 0 and left_without(cuts, first - 1, own, weight) >= least:
        first -= 1
    while first < n_cuts and left_without(cuts, first, own, weight) < least:
        first += 1
    while end < n_cuts and known - left_without(cuts, end, own, weight) >= least:
        end += 1
    while end > 0 and known - left_without(cuts, end - 1, own, weight) < least:
        end -= 1
    shortlist.first_allowed, shortlist.end_allowed = first, end
    two_are_one = first < own < end and table.bins[own].weight <= weight
    return int(end - first - two_are_one)


@step
def best_cut(
    search: Search, table: Contingency, removal: Removal, own: int, candidate: Candidate
) -> None:
    """The best cut of an accumulated table, without the removed row, which is in bin `own`."""
    bins, cuts, known, shortlist = table.bins, table.cuts, table.statistics[0], table.shortlist[0]
    weight, scaled, amount = removed_from_table(removal, own)
    least = least_side(search, known.weight - weight)
    unsplit = unsplit_proxy(search, table, removal.channel, scaled, amount)
    floor = -np.inf
    if shortlist.best_cut != NO_CUT:
        held_by_best = proxy_without(search, table, shortlist.best_cut, removal, own, least)
        floor = held_by_best - unsplit - 2 * removal.tie
    list_cuts(table, floor)
    listed, best, n_passed_over = table.listed_cuts[: shortlist.n_listed], -np.inf, 0
    for index in listed:
        if cuts[index].upper_bound >= floor:
            cuts[index].proxy = proxy_without(search, table, index, removal, own, least)
            best = max(best, cuts[index].proxy)
        else:
            cuts[index].proxy = -np.inf
            n_passed_over += 1
    shortlist.n_passed_over += n_passed_over
    if best == -np.inf:
        return
    at = 0
    while at < len(listed) - 1 and cuts[listed[at]].proxy < best - removal.tie:
        at += 1
    index = listed[at]
    if shortlist.best_cut == NO_CUT:
        shortlist.best_cut = index

    vanished = own if own != NO_BIN and bins[own].weight <= weight else NO_BIN
    candidate.low = bins[index - (index == vanished)].code
    candidate.high = bins[index + 1 + (index + 1 == vanished)].code
    on_left = own <= index
    finish_cut(
        search,
        removal,
        candidate,
        cuts[index].proxy - unsplit,
        table.amounts[index, 0] - amount * on_left,
        cuts[index].left_scaled - scaled * on_left,
        known.scaled - scaled,
        count_allowed(table, own, weight, least) if search.mdl else 0,
    )
