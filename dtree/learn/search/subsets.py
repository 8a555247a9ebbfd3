"""Dividing a nominal feature's values into two groups. The first division tried wins a tie.

Each method sets the `branch` of every bin that has weight, and returns the division's merit, or
minus infinity if none leaves enough weight on both sides.
"""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.rules import ROUNDING, WEIGHT_TIE
from dtree.learn.search.bench import FIRST, SECOND, Table
from dtree.learn.search.criteria import AGREEMENT, merit, term
from dtree.tree.predict import ONE_VS_REST

MOST_EXHAUSTIVE = 12
MOST_REFINEMENTS = 8


@step
def move(goal: Record, table: Table, index: int, direction: float) -> None:
    """Move a value into the first group (direction 1) or back into the second (-1)."""
    for channel in range(goal.n_channels):
        amount = direction * table.amounts[index, channel]
        table.sums[FIRST, channel] += amount
        table.sums[SECOND, channel] -= amount
    table.sums[FIRST, -1] += direction * table.bins[index].weight
    table.sums[SECOND, -1] -= direction * table.bins[index].weight


@step
def start_over(goal: Record, table: Table, present: Array) -> None:
    """Put every value in the second group."""
    sums = table.sums
    sums[FIRST, -1] = sums[SECOND, -1] = 0.0
    for channel in range(goal.n_channels):
        sums[FIRST, channel] = sums[SECOND, channel] = 0.0
    for index in present:
        sums[SECOND, -1] += table.bins[index].weight
        for channel in range(goal.n_channels):
            sums[SECOND, channel] += table.amounts[index, channel]


@step
def score_groups(goal: Record, sums: Array) -> float:
    if min(sums[FIRST, -1], sums[SECOND, -1]) < goal.min_leaf:
        return -np.inf
    criterion = goal.criterion
    first = second = 0.0
    for channel in range(goal.n_channels):
        first += term(criterion, sums[FIRST, channel])
        second += term(criterion, sums[SECOND, channel])
    return merit(criterion, sums[FIRST, -1], first) + merit(criterion, sums[SECOND, -1], second)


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
        move(goal, table, index, 1.0)
        score = score_groups(goal, table.sums)
        move(goal, table, index, -1.0)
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
        move(goal, table, present[bit], 1.0 if members >> bit & 1 else -1.0)
        score = score_groups(goal, table.sums)
        if score > best + tie:
            best, chosen = score, members
    for bit in range(len(present)):
        table.bins[present[bit]].branch = 1 - (chosen >> bit & 1)
    return best


@step
def sort_by_mean(table: Table, present: Array, channel: int) -> None:
    """Shell's sort of the values by their mean in one channel, and then as declared."""
    bins, scale = table.bins, 0.0
    for index in present:
        bins[index].score = table.amounts[index, channel] / bins[index].weight
        scale = max(scale, abs(bins[index].score))
    gap = len(present)
    while gap > 1:
        gap = gap * 4 // 9 | 1
        for start in range(gap, len(present)):
            index, at = present[start], start
            while at >= gap:
                other = present[at - gap]
                excess = bins[other].score - bins[index].score
                if other < index if abs(excess) <= ROUNDING * scale else excess < 0:
                    break
                present[at] = other
                at -= gap
            present[at] = index


@step
def by_ordering(goal: Record, table: Table, present: Array, tie: float) -> float:
    """Try the cuts in the order of each class's share. One order is exact for two classes."""
    best = -np.inf
    for channel in range(goal.n_channels if goal.n_classes > 2 else 1):
        start_over(goal, table, present)
        if goal.n_classes > 2 and table.sums[SECOND, channel] <= WEIGHT_TIE:
            continue
        sort_by_mean(table, present, channel)
        n_chosen = 0
        for at in range(len(present) - 1):
            move(goal, table, present[at], 1.0)
            score = score_groups(goal, table.sums)
            if score > best + tie:
                best, n_chosen = score, at + 1
        for at in range(len(present) if n_chosen else 0):
            table.bins[present[at]].branch = at >= n_chosen
    return best


@step
def refine(goal: Record, table: Table, present: Array, tie: float, best: float) -> float:
    """Move single values across for as long as that helps."""
    start_over(goal, table, present)
    for index in present:
        if table.bins[index].branch == 0:
            move(goal, table, index, 1.0)
    for _ in range(MOST_REFINEMENTS):
        before = best
        for index in present:
            direction = 1.0 if table.bins[index].branch else -1.0
            move(goal, table, index, direction)
            score = score_groups(goal, table.sums)
            if score > best + tie:
                best = score
                table.bins[index].branch ^= 1
            else:
                move(goal, table, index, -direction)
        if best == before:
            break
    return best


@step
def list_present(goal: Record, table: Table) -> int:
    n_present = 0
    for index in range(goal.n_bins):
        table.listed[n_present] = index
        n_present += table.bins[index].weight > 0
    return n_present


@step
def group_values(goal: Record, table: Table, ask: Record) -> float:
    present = table.listed[: list_present(goal, table)]
    if len(present) < 2:
        return -np.inf
    if goal.criterion == AGREEMENT:
        return by_majority(table, present, ask)
    if goal.nominal_kind == ONE_VS_REST or len(present) == 2:
        start_over(goal, table, present)
        return one_against_the_rest(goal, table, present, ask.tie)
    if goal.n_classes > 2 and len(present) <= MOST_EXHAUSTIVE:
        start_over(goal, table, present)
        best = exhaustively(goal, table, present, ask.tie)
    else:
        best = by_ordering(goal, table, present, ask.tie)
        list_present(goal, table)
        if goal.n_classes > 2 and best > -np.inf:
            best = refine(goal, table, present, ask.tie, best)
    # The first group is the one with the first value.
    swap = table.bins[present[0]].branch
    for index in present:
        table.bins[index].branch ^= swap
    return best
