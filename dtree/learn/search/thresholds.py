"""The best cut of a numeric feature. The lowest wins a tie.

Leaving a row out changes one side of each cut by one label. Few cuts can win for any ask, so each
gets a ceiling, and an ask scores only those whose ceiling reaches a gain that it already has.
"""

import math

import numpy as np

from dtree.jit import Array, Record, inlined_step, step
from dtree.learn.rules import RATIO_TIE, ROUNDING, WEIGHT_TIE
from dtree.learn.search.bench import KNOWN, Table
from dtree.learn.search.criteria import AGREEMENT, merit, shifted, term, x_log_x
from dtree.learn.search.tables import unsplit_merit
from dtree.tree.predict import ABOVE, AT_MOST


@step
def least_side(goal: Record, known: float) -> float:
    """The weight that each side of a cut must hold."""
    if goal.mdl:
        return float(max(goal.min_leaf, min(25.0, 0.1 * known / goal.n_classes) - WEIGHT_TIE))
    return float(goal.min_leaf)


@step
def information(ask: Record, left: float, known: float) -> float:
    """The split information of two branches, with the gaps as a third."""
    return x_log_x(ask.rest) - x_log_x(left) - x_log_x(known - left) - x_log_x(ask.rest - known)


@step
def complete(
    goal: Record, ask: Record, offer: Record, left: float, known: float, n_allowed: int
) -> None:
    """Charge a cut's gain for the choice among the allowed cuts, and add its information."""
    if goal.mdl:
        offer.n_cuts = n_allowed
        offer.gain -= math.log2(n_allowed)
        if offer.gain <= RATIO_TIE * ask.rest:
            offer.gain = -np.inf
    if goal.informative:
        offer.information = information(ask, left, known)


@step
def kind_of_cut(goal: Record, left_amount: float) -> int:
    return ABOVE if goal.criterion == AGREEMENT and left_amount < 0 else AT_MOST


@step
def accumulate(goal: Record, table: Table) -> None:
    """Turn the table's amounts into running sums, describe each cut, and list them all."""
    criterion, amounts = goal.criterion, table.amounts
    left = 0.0
    for index in range(goal.n_bins - 1):
        left_moment = right_moment = 0.0
        for channel in range(goal.n_channels):
            held = amounts[index, channel]
            amounts[index + 1, channel] += held
            left_moment += term(criterion, held)
            right_moment += term(criterion, table.sums[KNOWN, channel] - held)
        cut = table.bins[index]
        left += cut.weight
        cut.left_weight, cut.left_moment, cut.right_moment = left, left_moment, right_moment
        cut.ceiling, table.listed[index] = np.inf, index
    goal.n_listed, goal.listed_from, goal.n_passed_over = goal.n_bins - 1, -np.inf, 0
    goal.best_cut, goal.first_allowed, goal.end_allowed = -1, 0, goal.n_bins - 1


@step
def set_ceilings(goal: Record, table: Table, probes: Array) -> float:
    """Bound what each cut can gain once any asked row has left. Returns the highest bound, or
    minus infinity if no cut can pay for its choice.

    A leaving row changes the gain by its effect on its side less its effect on the whole. Both are
    convex in its weight, so the first lies under its chord and the second over its slope.
    """
    criterion, sums = goal.criterion, table.sums
    unsplit = unsplit_merit(goal, sums, 0, 0.0, 0.0)
    for probe in probes:
        light = probe.lightest
        without = unsplit_merit(goal, sums, probe.channel, light, light * probe.value)
        probe.slope = (without - unsplit) / light
    least, highest = least_side(goal, goal.known - goal.heaviest), -np.inf
    surely_enough, n_surely_allowed = least_side(goal, goal.known) + goal.heaviest, -1
    for index in range(goal.n_bins - 1):
        cut = table.bins[index]
        cut.ceiling = -np.inf
        lighter = min(cut.left_weight, goal.known - cut.left_weight)
        n_surely_allowed += lighter > surely_enough
        if lighter < least:
            continue
        if criterion == AGREEMENT:
            # A surrogate is of no use while both its sides lean the same way.
            left, right = table.amounts[index, 0], sums[KNOWN, 0] - table.amounts[index, 0]
            if left * right > 0 and min(abs(left), abs(right)) >= goal.heaviest:
                continue
        gain, rise = -unsplit, 0.0
        for on_left in (True, False):
            side = cut.left_weight if on_left else goal.known - cut.left_weight
            moment = cut.left_moment if on_left else cut.right_moment
            side_merit = merit(criterion, side, moment)
            gain += side_merit
            for probe in probes:
                held = table.amounts[index, probe.channel]
                held = held if on_left else sums[KNOWN, probe.channel] - held
                weight = min(probe.heaviest, side - least, held if goal.n_classes else np.inf)
                if weight >= probe.lightest * (1 - ROUNDING):
                    after = shifted(criterion, moment, held, -weight * probe.value)
                    change = merit(criterion, side - weight, after) - side_merit
                    rise = max(rise, change - weight * probe.slope)
        cut.ceiling = gain + rise
        highest = max(highest, cut.ceiling)
    # The count starts at -1, since two cuts become one where the row between them leaves.
    return -np.inf if goal.mdl and highest < math.log2(max(n_surely_allowed, 1)) else highest


@inlined_step
def score_cut(goal: Record, table: Table, index: int, ask: Record, own: int, least: float) -> float:
    """The merit of a cut without the asked row, which is in bin `own`, or -1 if in none."""
    cut, criterion = table.bins[index], goal.criterion
    left, right = cut.left_weight, goal.known - cut.left_weight
    left_moment, right_moment = cut.left_moment, cut.right_moment
    if own > index:
        held = table.sums[KNOWN, ask.channel] - table.amounts[index, ask.channel]
        right, right_moment = (
            right - ask.weight,
            shifted(criterion, right_moment, held, -ask.amount),
        )
    elif own >= 0:
        held = table.amounts[index, ask.channel]
        left, left_moment = left - ask.weight, shifted(criterion, left_moment, held, -ask.amount)
    if min(left, right) < least:
        return -np.inf
    return merit(criterion, left, left_moment) + merit(criterion, right, right_moment)


@step
def list_cuts(goal: Record, table: Table, floor: float) -> None:
    """List at least the cuts whose ceiling reaches `floor`. Relisting must pay for itself."""
    if floor < goal.listed_from or goal.n_passed_over > 4 * goal.n_bins:
        n_listed = 0
        for index in range(goal.n_bins - 1):
            table.listed[n_listed] = index
            n_listed += table.bins[index].ceiling >= floor
        goal.n_listed, goal.listed_from, goal.n_passed_over = n_listed, floor, 0


@step
def left_without(bins: Array, index: int, own: int, weight: float) -> float:
    return float(bins[index].left_weight - (weight if 0 <= own <= index else 0.0))


@step
def count_allowed(goal: Record, bins: Array, own: int, weight: float, least: float) -> int:
    """How many cuts leave enough on both sides. The ends move little from one ask to the next."""
    first, end, n_cuts = goal.first_allowed, goal.end_allowed, goal.n_bins - 1
    known = goal.known - weight
    while first > 0 and left_without(bins, first - 1, own, weight) >= least:
        first -= 1
    while first < n_cuts and left_without(bins, first, own, weight) < least:
        first += 1
    while end < n_cuts and known - left_without(bins, end, own, weight) >= least:
        end += 1
    while end > 0 and known - left_without(bins, end - 1, own, weight) < least:
        end -= 1
    goal.first_allowed, goal.end_allowed = first, end
    two_are_one = first < own < end and bins[own].weight <= weight
    return int(end - first - two_are_one)


@step
def best_cut(goal: Record, table: Table, ask: Record, own: int, offer: Record) -> None:
    """Offer the best cut of an accumulated table, without the asked row."""
    bins = table.bins
    weight, amount = (ask.weight, ask.amount) if own >= 0 else (0.0, 0.0)
    least = least_side(goal, goal.known - weight)
    unsplit = unsplit_merit(goal, table.sums, ask.channel, weight, amount)
    floor = -np.inf
    if goal.best_cut >= 0:
        floor = score_cut(goal, table, goal.best_cut, ask, own, least) - unsplit - 2 * ask.tie
    list_cuts(goal, table, floor)
    best, n_passed_over = -np.inf, 0
    for index in table.listed[: goal.n_listed]:
        if bins[index].ceiling >= floor:
            bins[index].score = score_cut(goal, table, index, ask, own, least)
            best = max(best, bins[index].score)
        else:
            bins[index].score = -np.inf
            n_passed_over += 1
    goal.n_passed_over += n_passed_over
    if best == -np.inf:
        return
    at = 0
    while at < goal.n_listed - 1 and bins[table.listed[at]].score < best - ask.tie:
        at += 1
    index = table.listed[at]
    if goal.best_cut < 0:
        goal.best_cut = index

    vanished = own if own >= 0 and bins[own].weight <= weight else -1
    offer.low = bins[index - (index == vanished)].code
    offer.high = bins[index + 1 + (index + 1 == vanished)].code
    offer.kind = kind_of_cut(goal, table.amounts[index, 0] - (amount if own <= index else 0.0))
    offer.gain = bins[index].score - unsplit
    n_allowed = count_allowed(goal, bins, own, weight, least) if goal.mdl else 0
    left = left_without(bins, index, own, weight)
    complete(goal, ask, offer, left, goal.known - weight, n_allowed)
