"""The best cut of a tabulated numeric feature, for each removal. The lowest wins a tie.

Removing a row changes one side of each cut by one label. Few cuts can win for any removal, so each
gets an upper bound, and a removal scores only those whose bound reaches a gain that it already
has.
"""

import sys

import numpy as np

from dtree._numba.arrays import Records
from dtree._numba.jit import inlined_step, step
from dtree.learn.split.contingency import removed_from_table, unsplit_proxy
from dtree.learn.split.criteria import shifted, term
from dtree.learn.split.cuts import Side, cut_proxy, finish_cut, least_side
from dtree.learn.split.workspace import (
    KNOWN,
    NO_BIN,
    Candidate,
    Contingency,
    Cut,
    Removal,
    Search,
)

NO_CUT = -1
ANY_GAIN = -sys.float_info.max  # which the bound of a cut that is ruled out does not reach


@inlined_step
def write_moments(search: Search, table: Contingency, index: int) -> None:
    left = right = 0.0
    for channel in range(search.n_channels):
        held = table.amounts[index, channel]
        left += term(search.criterion, held)
        right += term(search.criterion, table.sums[KNOWN, channel] - held)
    table.cuts[index].left_moment, table.cuts[index].right_moment = left, right


@step
def accumulate(search: Search, table: Contingency, with_moments: bool) -> None:
    """Turn the table's amounts into running sums, describe each cut, and list them all."""
    amounts, n_cuts = table.amounts, table.statistics[0].n_bins - 1
    left = left_scaled = 0.0
    for index in range(n_cuts):
        for channel in range(search.n_channels):
            amounts[index + 1, channel] += amounts[index, channel]
        if with_moments:
            write_moments(search, table, index)
        left += table.bins[index].weight
        left_scaled += table.bins[index].scaled
        cut = table.cuts[index]
        cut.left_weight, cut.left_scaled = left, left_scaled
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
    floor = ANY_GAIN
    if shortlist.best_cut != NO_CUT:
        held_by_best = proxy_without(search, table, shortlist.best_cut, removal, own, least)
        floor = max(floor, held_by_best - unsplit - 2 * removal.tie)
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
