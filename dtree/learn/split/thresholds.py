"""The best cut of a tabulated numeric feature, for each removal. The lowest wins a tie.

Removing a row changes one side of each cut by one label. Few cuts can win for any removal, so each
gets an upper bound, and a removal scores only those whose bound reaches a gain that it already
has. docs/algorithm.md proves the bound.
"""

import math
import sys

import numpy as np

from dtree._numba.arrays import Records
from dtree._numba.jit import inlined_step, step
from dtree.learn.parameters import ROUNDING
from dtree.learn.split.contingency import removed_from_table, unsplit_proxy
from dtree.learn.split.criteria import AGREEMENT, proxy, shifted, term
from dtree.learn.split.cuts import Side, cut_proxy, finish_cut, least_side
from dtree.learn.split.runs import (
    SHORTEST_RUN,
    Amounts,
    greatest_proxy,
    greatest_rise,
    next_run,
    right_of,
)
from dtree.learn.split.workspace import (
    KNOWN,
    NO_BIN,
    Candidate,
    Contingency,
    Cut,
    Extreme,
    Removal,
    RemovalRange,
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
def upper_bound(
    search: Search, table: Contingency, index: int, extremes: Records[Extreme], least: float
) -> float:
    """A cut's proxy, and the most that a removal adds to its gain.

    A removal changes the gain by its effect on its side less its effect on the whole. Both are
    convex in its weight, so the first lies under its chord and the second over its slope.
    """
    criterion, total, rise = search.criterion, 0.0, 0.0
    left, right = sides_of(table, table.cuts[index])
    for on_left in (True, False):
        side = left if on_left else right
        side_proxy = proxy(criterion, side.scaled, side.moment)
        total += side_proxy
        for extreme in extremes:
            held = table.amounts[index, extreme.channel]
            held = held if on_left else table.sums[KNOWN, extreme.channel] - held
            spare = (side.weight - least) * extreme.factor
            most = min(extreme.heaviest, spare, held if search.n_classes else np.inf)
            if most >= extreme.lightest * (1 - ROUNDING):
                after = shifted(criterion, side.moment, held, -most * extreme.value)
                change = proxy(criterion, side.scaled - most, after) - side_proxy
                rise = max(rise, change - most * extreme.slope)
    return total + rise


@step
def rules_out(
    criterion: int,
    table: Contingency,
    start: int,
    end: int,
    extremes: Records[Extreme],
    floor: float,
) -> bool:
    """Whether a run of cuts of two classes has no upper bound that reaches `floor`."""
    low = Amounts(table.amounts[start, 0], table.amounts[start, 1])
    high = Amounts(table.amounts[end - 1, 0], table.amounts[end - 1, 1])
    room = floor - greatest_proxy(criterion, table, low, high)
    return (
        room > 0
        and greatest_rise(criterion, low, high, extremes) < room
        and greatest_rise(criterion, right_of(table, high), right_of(table, low), extremes) < room
    )


@step
def least_useful(
    search: Search, table: Contingency, span: RemovalRange, whole: Candidate, to_beat: float
) -> float:
    """A gain, before any charge, below which a cut serves no removal."""
    known, least = table.statistics[0], -np.inf
    # The count starts at -1, since two cuts become one where the row between them is removed.
    enough, n_surely_allowed = least_side(search, known.weight) + span.heaviest, -1
    for index in range(known.n_bins - 1):
        left = table.cuts[index].left_weight
        if min(left, known.weight - left) > enough:
            n_surely_allowed += 1
            if table.bins[index].code == whole.low and search.criterion != AGREEMENT:
                write_moments(search, table, index)
                left_side, right_side = sides_of(table, table.cuts[index])
                least = cut_proxy(search.criterion, left_side, right_side, 0.0)
    # A cut's gain falls by no more than the impurity of the whole does.
    least -= unsplit_proxy(search, table, 0, 0.0, 0.0) + span.most_change
    charge = math.log2(max(n_surely_allowed, 1))
    return max(least, max(to_beat, 0.0) + charge if search.mdl else to_beat)


@step
def set_upper_bounds(
    search: Search, table: Contingency, extremes: Records[Extreme], heaviest: float, floor: float
) -> float:
    """Bound what each cut can gain after any removal, of at most the weight `heaviest`.

    A cut that cannot gain `floor` gets minus infinity. Returns the highest bound.
    """
    criterion, known, cuts = search.criterion, table.statistics[0], table.cuts
    unsplit, n_cuts = unsplit_proxy(search, table, 0, 0.0, 0.0), known.n_bins - 1
    for extreme in extremes:
        light = extreme.lightest
        without = unsplit_proxy(search, table, extreme.channel, light, light * extreme.value)
        extreme.slope = (without - unsplit) / light
    least, highest = least_side(search, known.weight - heaviest), -np.inf
    by_runs = search.n_channels == 2 and floor > 0 and n_cuts > 4 * SHORTEST_RUN
    start, end = 0, n_cuts // 8 + 1 if by_runs else n_cuts
    while start < n_cuts:
        is_ruled_out = by_runs and rules_out(
            criterion, table, start, end, extremes, floor + unsplit
        )
        if is_ruled_out or not by_runs or end - start <= SHORTEST_RUN:
            for index in range(start, end):
                cut = cuts[index]
                cut.upper_bound = -np.inf
                if is_ruled_out or min(cut.left_weight, known.weight - cut.left_weight) < least:
                    continue
                if criterion == AGREEMENT and leans_one_way(table, index, heaviest):
                    continue
                write_moments(search, table, index)
                bound = upper_bound(search, table, index, extremes, least) - unsplit
                if bound >= floor:
                    cut.upper_bound, highest = bound, max(highest, bound)
        start, end = next_run(start, end, n_cuts, is_ruled_out) if by_runs else (n_cuts, n_cuts)
    return highest


@inlined_step
def leans_one_way(table: Contingency, index: int, heaviest: float) -> bool:
    """A surrogate is of no use while both its sides lean the same way."""
    lean, other = table.amounts[index, 0], table.sums[KNOWN, 0] - table.amounts[index, 0]
    return bool(lean * other > 0 and min(abs(lean), abs(other)) >= heaviest)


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
