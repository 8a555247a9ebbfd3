"""Dividing a nominal feature's values into two groups. The first division tried wins a tie.

Each method sets the `branch` of every bin that has weight, and returns the division's proxy, or
minus infinity if none leaves enough weight on both sides.
"""

import numpy as np

from dtree._numba.arrays import Indices, unsigned
from dtree._numba.jit import inlined_step, step
from dtree.learn.split.contingency import sum_bins
from dtree.learn.split.criteria import AGREEMENT, proxy, shifted, term
from dtree.learn.split.cuts import Side, cut_proxy
from dtree.learn.split.orders import list_in_order, n_orders
from dtree.learn.split.workspace import BOTH, FIRST, SCALED, WEIGHT, Contingency, Removal, Search
from dtree.tree.predict import ONE_VS_REST, SUBSET

MOST_EXHAUSTIVE = 12
MOST_REFINEMENTS = 8


@inlined_step
def move(search: Search, table: Contingency, index: int, direction: float) -> None:
    """Move a value into the first group (direction 1) or back into the second (-1)."""
    for channel in range(unsigned(search.n_channels)):
        table.sums[FIRST, channel] += direction * table.amounts[unsigned(index), channel]
    table.sums[FIRST, WEIGHT] += direction * table.bins[unsigned(index)].weight
    table.sums[FIRST, SCALED] += direction * table.bins[unsigned(index)].scaled


@step
def start_over(search: Search, table: Contingency) -> None:
    """Put every value in the second group."""
    table.sums[FIRST, WEIGHT] = table.sums[FIRST, SCALED] = 0.0
    for channel in range(search.n_channels):
        table.sums[FIRST, channel] = 0.0


@inlined_step
def score_move(search: Search, table: Contingency, index: int, direction: float) -> float:
    """The proxy that the groups would have after a move."""
    criterion, sums, value = search.criterion, table.sums, unsigned(index)
    weight = sums[FIRST, WEIGHT] + direction * table.bins[value].weight
    if min(weight, sums[BOTH, WEIGHT] - weight) < search.min_leaf:
        return -np.inf
    first = second = 0.0
    for channel in range(unsigned(search.n_channels)):
        amount = sums[FIRST, channel] + direction * table.amounts[value, channel]
        first += term(criterion, amount)
        second += term(criterion, sums[BOTH, channel] - amount)
    scaled = sums[FIRST, SCALED] + direction * table.bins[value].scaled
    return proxy(criterion, scaled, first) + proxy(criterion, sums[BOTH, SCALED] - scaled, second)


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
        score = score_move(search, table, index, 1.0)
        if score > best + tie:
            best, chosen = score, index
    for index in present:
        table.bins[index].branch = index != chosen
    return best


@step
def exhaustively(search: Search, table: Contingency, present: Indices, tie: float) -> float:
    """Try every division, in Gray code order, so that each differs from the last by one value."""
    best, members, chosen = -np.inf, 0, 0
    for count in range(1, 1 << (len(present) - 1)):
        bit = 0
        while not count >> bit & 1:
            bit += 1
        members ^= 1 << bit
        direction = 1.0 if members >> bit & 1 else -1.0
        score = score_move(search, table, present[bit], direction)
        move(search, table, present[bit], direction)
        if score > best + tie:
            best, chosen = score, members
    for bit in range(len(present)):
        table.bins[present[bit]].branch = 1 - (chosen >> bit & 1)
    return best


@step
def list_channels(search: Search, table: Contingency) -> None:
    """With many classes, a value has few of them."""
    for index in range(table.statistics[0].n_bins):
        count = unsigned(0)
        for channel in range(search.n_channels):
            table.channels[index, count] = channel
            # Residuals that add up to nothing do not once a row is removed.
            count += unsigned(table.amounts[index, channel] != 0 or not search.n_classes)
        table.categories[index].n_channels = count


@inlined_step
def add(search: Search, table: Contingency, index: int, moment: float) -> float:
    """Add a value's amounts to the first group's, whose moment is given. Returns its new one."""
    value = unsigned(index)
    for at in range(unsigned(table.categories[value].n_channels)):
        channel = table.channels[value, at]
        held, amount = table.sums[FIRST, channel], table.amounts[value, channel]
        moment = shifted(search.criterion, moment, held, amount)
        table.sums[FIRST, channel] = held + amount
    return moment


@step
def by_ordering(
    search: Search, table: Contingency, present: Indices, own: int, tie: float
) -> float:
    """Try the cuts in the order of each class's share. One order is exact for two classes."""
    best, several, cuts = -np.inf, search.n_classes > 2, table.cuts
    both = Side(table.sums[BOTH, WEIGHT], table.sums[BOTH, SCALED], 0.0)
    for channel in range(n_orders(search)):
        if several and table.sums[BOTH, channel] <= search.weight_tie:
            continue
        list_in_order(search, table, channel, own, present)
        # Each side's moment is built up from nothing, since subtraction would lose digits.
        start_over(search, table)
        moment = 0.0
        for at in range(len(present) - 1, 0, -1):
            moment = cuts[unsigned(at - 1)].right_moment = add(search, table, present[at], moment)
        start_over(search, table)
        n_chosen, weight, scaled, moment = 0, 0.0, 0.0, 0.0
        for at in range(len(present) - 1):
            value, moment = (
                table.bins[unsigned(present[at])],
                add(search, table, present[at], moment),
            )
            weight, scaled = weight + value.weight, scaled + value.scaled
            right = Side(both.weight - weight, both.scaled - scaled, cuts[at].right_moment)
            score = cut_proxy(
                search.criterion, Side(weight, scaled, moment), right, search.min_leaf
            )
            if score > best + tie:
                best, n_chosen = score, at + 1
        if n_chosen:
            for at in range(len(present)):
                table.bins[present[at]].branch = at >= n_chosen
    return best


@step
def refine(search: Search, table: Contingency, present: Indices, tie: float, best: float) -> float:
    """Move single values across for as long as that helps."""
    start_over(search, table)
    for index in present:
        if table.bins[index].branch == 0:
            move(search, table, index, 1.0)
    for _ in range(MOST_REFINEMENTS):
        before = best
        for index in present:
            direction = 1.0 if table.bins[index].branch else -1.0
            score = score_move(search, table, index, direction)
            if score > best + tie:
                best = score
                table.bins[index].branch ^= 1
                move(search, table, index, direction)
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
def needs_orders(search: Search, table: Contingency) -> bool:
    most_unordered = MOST_EXHAUSTIVE if search.n_classes > 2 else 2
    is_searched = search.nominal_kind == SUBSET and search.criterion != AGREEMENT
    return bool(is_searched and table.statistics[0].n_bins > most_unordered)


@step
def group_values(search: Search, table: Contingency, removal: Removal, own: int) -> float:
    """Divide the values of a table that lacks the removed row, which was in bin `own`."""
    present = table.present[: list_present(table)]
    if len(present) < 2:
        return -np.inf
    if search.criterion == AGREEMENT:
        return by_majority(table, present, removal)
    # Summed afresh: subtracting a heavy row from the known totals would lose digits.
    table.sums[BOTH, WEIGHT], table.sums[BOTH, SCALED] = sum_bins(search, table, BOTH)
    start_over(search, table)
    if search.nominal_kind == ONE_VS_REST or len(present) == 2:
        return one_against_the_rest(search, table, present, removal.tie)
    if search.n_classes > 2 and len(present) <= MOST_EXHAUSTIVE:
        best = exhaustively(search, table, present, removal.tie)
    else:
        best = by_ordering(search, table, present, own, removal.tie)
        list_present(table)
        if search.n_classes > 2 and best > -np.inf:
            best = refine(search, table, present, removal.tie, best)
    # The first group is the one with the first value.
    swap = table.bins[present[0]].branch
    for index in present:
        table.bins[index].branch ^= swap
    return best
