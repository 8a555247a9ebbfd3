"""Dividing a nominal feature's values into two groups. The first division tried wins a tie.

Each method sets the `branch` of every bin that has weight, and returns the division's proxy, or
minus infinity if none leaves enough weight on both sides.
"""

import numpy as np

from dtree._numba.arrays import Indices, unsigned
from dtree._numba.jit import inlined_step, step
from dtree.learn.split.contingency import removed_from_table, sum_bins
from dtree.learn.split.criteria import AGREEMENT, proxy
from dtree.learn.split.cuts import Side, cut_proxy
from dtree.learn.split.divisions import (
    add,
    bound_order,
    list_channels,
    list_cuts_of_order,
    list_every_division,
    moments_after_move,
    move,
    shift_moments,
    start_over,
    take_best,
)
from dtree.learn.split.orders import list_in_order, n_orders, sort_values
from dtree.learn.split.workspace import (
    BOTH,
    FIRST,
    KNOWN,
    MOST_EXHAUSTIVE,
    NO_BIN,
    SCALED,
    WEIGHT,
    Contingency,
    Removal,
    Search,
)
from dtree.tree.predict import ONE_VS_REST, SUBSET

MOST_REFINEMENTS = 8
# To subtract a row this many times heavier than what it leaves would lose too many digits.
MOST_SUBTRACTED = 100


@inlined_step
def score_move(
    search: Search, table: Contingency, index: int, direction: float, moments: tuple[float, float]
) -> float:
    """The proxy that the groups would have after a move, which gives them these moments."""
    criterion, sums, value = search.criterion, table.sums, table.bins[unsigned(index)]
    weight = sums[FIRST, WEIGHT] + direction * value.weight
    scaled = sums[FIRST, SCALED] + direction * value.scaled
    second = Side(sums[BOTH, WEIGHT] - weight, sums[BOTH, SCALED] - scaled, moments[1])
    return cut_proxy(criterion, Side(weight, scaled, moments[0]), second, search.min_leaf)


@step
def by_majority(table: Contingency, present: Indices, removal: Removal) -> float:
    """For a surrogate: each value goes where most of its rows should, or else most of all do."""
    agreement = overall = 0.0
    for index in present:
        overall += table.amounts[index, 0]
    larger = removal.fallback if abs(overall) <= removal.tie else overall < 0
    for index in present:
        value, lean = table.bins[index], table.amounts[index, 0]
        value.branch = larger if abs(lean) <= removal.tie else lean < 0
        agreement += proxy(AGREEMENT, value.weight, abs(lean))
    return agreement


@step
def one_against_the_rest(search: Search, table: Contingency, present: Indices, tie: float) -> float:
    best, chosen = -np.inf, -1
    for index in present:
        moments = moments_after_move(search, table, BOTH, index, 1.0)
        score = score_move(search, table, index, 1.0, moments)
        if score > best + tie:
            best, chosen = score, index
    for index in present:
        table.bins[index].branch = index != chosen
    return best


@step
def sum_groups(search: Search, table: Contingency) -> None:
    """Summed afresh: subtracting a heavy row from the known totals would lose digits."""
    table.sums[BOTH, WEIGHT], table.sums[BOTH, SCALED] = sum_bins(search, table, BOTH)


@step
def subtract_from_known(search: Search, table: Contingency, removal: Removal, own: int) -> None:
    sums, (weight, scaled, amount) = table.sums, removed_from_table(removal, own)
    for channel in range(unsigned(search.n_channels)):
        sums[BOTH, channel] = sums[KNOWN, channel]
    sums[BOTH, removal.channel] -= amount
    sums[BOTH, WEIGHT], sums[BOTH, SCALED] = (
        sums[KNOWN, WEIGHT] - weight,
        sums[KNOWN, SCALED] - scaled,
    )


@step
def is_exhaustive(search: Search, n_values: int) -> bool:
    return search.n_classes > 2 and n_values <= MOST_EXHAUSTIVE


@step
def list_divisions(search: Search, table: Contingency, feature: int) -> None:
    """Those of the whole table, which most removals only need to score again."""
    is_searched = search.nominal_kind == SUBSET and search.criterion != AGREEMENT
    if not is_searched or table.statistics[0].n_bins <= 2:
        return
    present = table.present[: list_present(table)]
    known = table.statistics[0]
    table.sums[KNOWN, WEIGHT], table.sums[KNOWN, SCALED] = known.weight, known.scaled
    if is_exhaustive(search, len(present)):
        list_every_division(
            search, table, present, KNOWN, table.all_divisions[: 2 ** (len(present) - 1) - 1]
        )
        return
    if table.listing[0].feature == feature:
        return
    table.listing[0].feature, table.listing[0].bounded_for = feature, 0.0
    sort_values(search, table)
    list_channels(search, table)
    for channel in range(n_orders(search)):
        list_in_order(search, table, channel, NO_BIN, present)
        list_cuts_of_order(
            search, table, present, table.ordered_divisions[channel * (len(present) - 1) :]
        )


@step
def can_subtract(search: Search, table: Contingency, removal: Removal, own: int) -> bool:
    return removal.scaled <= MOST_SUBTRACTED * max(search.min_leaf, table.bins[own].scaled)


@step
def exhaustively(
    search: Search, table: Contingency, present: Indices, removal: Removal, own: int
) -> float:
    count, has_all = 2 ** (len(present) - 1) - 1, len(present) == table.statistics[0].n_bins
    if own == NO_BIN or (has_all and can_subtract(search, table, removal, own)):
        return take_best(search, table, table.all_divisions[:count], KNOWN, removal, own, -np.inf)
    sum_groups(search, table)
    list_every_division(search, table, present, BOTH, table.own_divisions[:count])
    return take_best(search, table, table.own_divisions[:count], BOTH, removal, NO_BIN, -np.inf)


@step
def cannot_beat(
    search: Search, table: Contingency, channel: int, removal: Removal, best: float
) -> bool:
    """Whether an order in which the removed row's value stays has no cut better than `best`."""
    listing = table.listing[0]
    if not listing.bounded_for:
        listing.bounded_for = removal.scaled
        for each in range(n_orders(search)):
            table.order_bounds[each] = bound_order(search, table, each, removal.scaled)
    return listing.bounded_for == removal.scaled and table.order_bounds[channel] <= best


@step
def by_ordering(
    search: Search, table: Contingency, present: Indices, removal: Removal, own: int
) -> float:
    """Try the cuts in the order of each class's share. One order is exact for two classes."""
    best, n_cuts = -np.inf, table.statistics[0].n_bins - 1
    may_stay = own != NO_BIN and search.n_classes > 0 and can_subtract(search, table, removal, own)
    if own == NO_BIN or may_stay:
        subtract_from_known(search, table, removal, own)
    else:
        sum_groups(search, table)
    for channel in range(n_orders(search)):
        if search.n_classes > 2 and table.sums[BOTH, channel] <= search.weight_tie:
            continue
        # A value stays where it is in the order of a class that it never had.
        stays = may_stay and channel != removal.channel and not table.amounts[own, channel]
        if stays and best > -np.inf and cannot_beat(search, table, channel, removal, best):
            continue
        if own == NO_BIN or stays:
            listed = table.ordered_divisions[channel * n_cuts : (channel + 1) * n_cuts]
            best = take_best(search, table, listed, KNOWN, removal, own, best)
        else:
            listed = table.own_divisions[: len(present) - 1]
            list_in_order(search, table, channel, own, present)
            list_cuts_of_order(search, table, present, listed)
            best = take_best(search, table, listed, BOTH, removal, NO_BIN, best)
    return best


@step
def refine(search: Search, table: Contingency, present: Indices, tie: float, best: float) -> float:
    """Move single values across for as long as that helps."""
    start_over(search, table)
    for index in present:
        if table.bins[index].branch == 0:
            add(search, table, index, 0.0)
            table.sums[FIRST, WEIGHT] += table.bins[index].weight
            table.sums[FIRST, SCALED] += table.bins[index].scaled
    first, second = moments_after_move(search, table, BOTH, 0, 0.0)
    for _ in range(MOST_REFINEMENTS):
        before = best
        for index in present:
            direction = 1.0 if table.bins[index].branch else -1.0
            is_light = table.bins[index].scaled <= MOST_SUBTRACTED * search.min_leaf
            if is_light and 2 * table.categories[index].n_channels < search.n_channels:
                moments = shift_moments(search, table, index, direction, first, second)
            else:
                moments = moments_after_move(search, table, BOTH, index, direction)
            score = score_move(search, table, index, direction, moments)
            if score > best + tie:
                best = score
                table.bins[index].branch ^= 1
                move(search, table, index, direction)
                first, second = moments_after_move(search, table, BOTH, 0, 0.0)
        if best == before:
            break
    return best


@step
def list_present(table: Contingency) -> int:
    n_present = 0
    for index in range(unsigned(table.statistics[0].n_bins)):
        table.present[unsigned(n_present)] = index
        n_present += table.bins[index].weight > 0
    return n_present


@step
def group_values(search: Search, table: Contingency, removal: Removal, own: int) -> float:
    """Divide the values of a table that lacks the removed row, which was in bin `own`."""
    present = table.present[: list_present(table)]
    if len(present) < 2:
        return -np.inf
    if search.criterion == AGREEMENT:
        return by_majority(table, present, removal)
    if search.nominal_kind == ONE_VS_REST or len(present) == 2:
        sum_groups(search, table)
        start_over(search, table)
        return one_against_the_rest(search, table, present, removal.tie)
    if is_exhaustive(search, len(present)):
        best = exhaustively(search, table, present, removal, own)
    else:
        best = by_ordering(search, table, present, removal, own)
        list_present(table)
        if search.n_classes > 2 and best > -np.inf:
            best = refine(search, table, present, removal.tie, best)
    # The first group is the one with the first value.
    swap = table.bins[present[0]].branch
    for index in present:
        table.bins[index].branch ^= swap
    return best
