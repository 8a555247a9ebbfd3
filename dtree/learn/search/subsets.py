"""Dividing a nominal feature's values into two groups. The first division tried wins a tie.

Each method sets the `branch` of every bin that has weight, and returns the division's merit, or
minus infinity if none leaves enough weight on both sides.
"""

import numpy as np

from dtree.jit import Array, Record, inlined_step, step
from dtree.learn.rules import WEIGHT_TIE
from dtree.learn.search.bench import BOTH, FIRST, Table
from dtree.learn.search.criteria import AGREEMENT, merit, term
from dtree.learn.search.orders import list_in_order
from dtree.learn.search.tables import sum_bins
from dtree.tree.predict import ONE_VS_REST, SUBSET

MOST_EXHAUSTIVE = 12
MOST_REFINEMENTS = 8


@inlined_step
def move(goal: Record, table: Table, index: int, direction: float) -> None:
    """Move a value into the first group (direction 1) or back into the second (-1)."""
    for channel in range(np.uintp(goal.n_channels)):
        table.sums[FIRST, channel] += direction * table.amounts[np.uintp(index), channel]
    table.sums[FIRST, -1] += direction * table.bins[np.uintp(index)].weight


@step
def start_over(goal: Record, table: Table) -> None:
    """Put every value in the second group."""
    table.sums[FIRST, -1] = 0.0
    for channel in range(goal.n_channels):
        table.sums[FIRST, channel] = 0.0


@inlined_step
def score_move(goal: Record, table: Table, index: int, direction: float) -> float:
    """The merit that the groups would have after a move."""
    criterion, sums, value = goal.criterion, table.sums, np.uintp(index)
    weight = sums[FIRST, -1] + direction * table.bins[value].weight
    rest = sums[BOTH, -1] - weight
    if min(weight, rest) < goal.min_leaf:
        return -np.inf
    first = second = 0.0
    for channel in range(np.uintp(goal.n_channels)):
        amount = sums[FIRST, channel] + direction * table.amounts[value, channel]
        first += term(criterion, amount)
        second += term(criterion, sums[BOTH, channel] - amount)
    return merit(criterion, weight, first) + merit(criterion, rest, second)


@step
def by_majority(table: Table, present: Array, ask: Record) -> float:
    """For a surrogate: each value goes where most of its rows should."""
    agreement = 0.0
    for index in present:
        value, lean = table.bins[index], table.amounts[index, 0]
        value.branch = ask.fallback if abs(lean) <= ask.tie else lean < 0
        agreement += merit(AGREEMENT, value.weight, abs(lean))
    return agreement


@step
def one_against_the_rest(goal: Record, table: Table, present: Array, tie: float) -> float:
    best, chosen = -np.inf, -1
    for index in present:
        score = score_move(goal, table, index, 1.0)
        if score > best + tie:
            best, chosen = score, index
    for index in present:
        table.bins[index].branch = index != chosen
    return best


@step
def exhaustively(goal: Record, table: Table, present: Array, tie: float) -> float:
    """Try every division, in Gray code order, so that each differs from the last by one value."""
    best, members, chosen = -np.inf, 0, 0
    for count in range(1, 1 << (len(present) - 1)):
        bit = 0
        while not count >> bit & 1:
            bit += 1
        members ^= 1 << bit
        direction = 1.0 if members >> bit & 1 else -1.0
        score = score_move(goal, table, present[bit], direction)
        move(goal, table, present[bit], direction)
        if score > best + tie:
            best, chosen = score, members
    for bit in range(len(present)):
        table.bins[present[bit]].branch = 1 - (chosen >> bit & 1)
    return best


@step
def by_ordering(goal: Record, table: Table, present: Array, own: int, tie: float) -> float:
    """Try the cuts in the order of each class's share. One order is exact for two classes."""
    best, several = -np.inf, goal.n_classes > 2
    for channel in range(goal.n_channels if several else 1):
        if several and table.sums[BOTH, channel] <= WEIGHT_TIE:
            continue
        list_in_order(goal, table, channel, own, present)
        start_over(goal, table)
        n_chosen = 0
        for at in range(len(present) - 1):
            score = score_move(goal, table, present[at], 1.0)
            move(goal, table, present[at], 1.0)
            if score > best + tie:
                best, n_chosen = score, at + 1
        for at in range(len(present) if n_chosen else 0):
            table.bins[present[at]].branch = at >= n_chosen
    return best


@step
def refine(goal: Record, table: Table, present: Array, tie: float, best: float) -> float:
    """Move single values across for as long as that helps."""
    start_over(goal, table)
    for index in present:
        if table.bins[index].branch == 0:
            move(goal, table, index, 1.0)
    for _ in range(MOST_REFINEMENTS):
        before = best
        for index in present:
            direction = 1.0 if table.bins[index].branch else -1.0
            score = score_move(goal, table, index, direction)
            if score > best + tie:
                best = score
                table.bins[index].branch ^= 1
                move(goal, table, index, direction)
        if best == before:
            break
    return best


@step
def list_present(goal: Record, table: Table) -> int:
    n_present = 0
    for index in range(np.uintp(goal.n_bins)):
        table.listed[np.uintp(n_present)] = index
        n_present += table.bins[index].weight > 0
    return n_present


@step
def needs_orders(goal: Record) -> bool:
    most_unordered = MOST_EXHAUSTIVE if goal.n_classes > 2 else 2
    is_searched = goal.nominal_kind == SUBSET and goal.criterion != AGREEMENT
    return bool(is_searched and goal.n_bins > most_unordered)


@step
def group_values(goal: Record, table: Table, ask: Record, own: int) -> float:
    """Divide the values of a table that lacks the asked row, which was in bin `own`, or -1."""
    present = table.listed[: list_present(goal, table)]
    if len(present) < 2:
        return -np.inf
    if goal.criterion == AGREEMENT:
        return by_majority(table, present, ask)
    # Summed afresh: subtracting a heavy row from the known totals would lose digits.
    table.sums[BOTH, -1] = sum_bins(goal, table, BOTH)
    start_over(goal, table)
    if goal.nominal_kind == ONE_VS_REST or len(present) == 2:
        return one_against_the_rest(goal, table, present, ask.tie)
    if goal.n_classes > 2 and len(present) <= MOST_EXHAUSTIVE:
        best = exhaustively(goal, table, present, ask.tie)
    else:
        best = by_ordering(goal, table, present, own, ask.tie)
        list_present(goal, table)
        if goal.n_classes > 2 and best > -np.inf:
            best = refine(goal, table, present, ask.tie, best)
    # The first group is the one with the first value.
    swap = table.bins[present[0]].branch
    for index in present:
        table.bins[index].branch ^= swap
    return best
