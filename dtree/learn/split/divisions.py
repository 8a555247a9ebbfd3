"""Lists of ways to divide a nominal feature's values in two, each one move from the last.

Listing a division takes time for every class, but scoring a listed one without a row does not.
"""

import numpy as np

from dtree._numba.arrays import Indices, Records, unsigned
from dtree._numba.jit import inlined_step, step
from dtree.learn.split.criteria import proxy, shifted, term
from dtree.learn.split.cuts import Side, cut_proxy
from dtree.learn.split.thresholds import side_without
from dtree.learn.split.workspace import (
    BOTH,
    FIRST,
    NO_BIN,
    SCALED,
    WEIGHT,
    Contingency,
    Division,
    Removal,
    Search,
)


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
def moments_after_move(
    search: Search, table: Contingency, totals: int, index: int, direction: float
) -> tuple[float, float]:
    first = second = 0.0
    for channel in range(unsigned(search.n_channels)):
        amount = table.sums[FIRST, channel] + direction * table.amounts[unsigned(index), channel]
        first += term(search.criterion, amount)
        second += term(search.criterion, table.sums[totals, channel] - amount)
    return first, second


@inlined_step
def shift_moments(
    search: Search, table: Contingency, index: int, direction: float, first: float, second: float
) -> tuple[float, float]:
    """The same for the groups of BOTH, from their present moments and the value's own channels."""
    value = unsigned(index)
    for at in range(unsigned(table.categories[value].n_channels)):
        channel = table.channels[value, at]
        held, amount = table.sums[FIRST, channel], direction * table.amounts[value, channel]
        first = shifted(search.criterion, first, held, amount)
        second = shifted(search.criterion, second, table.sums[BOTH, channel] - held, -amount)
    return first, second


@step
def list_every_division(
    search: Search, table: Contingency, present: Indices, totals: int, divisions: Records[Division]
) -> None:
    """In Gray code order, with the last value always in the second group."""
    start_over(search, table)
    members = 0
    for count in range(1, len(divisions) + 1):
        bit = 0
        while not count >> bit & 1:
            bit += 1
        members ^= 1 << bit
        each = divisions[count - 1]
        each.value, each.direction = present[bit], 1 if members >> bit & 1 else -1
        each.first_moment, each.second_moment = moments_after_move(
            search, table, totals, each.value, each.direction
        )
        move(search, table, each.value, each.direction)
        each.first_weight, each.first_scaled = table.sums[FIRST, WEIGHT], table.sums[FIRST, SCALED]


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
def list_cuts_of_order(
    search: Search, table: Contingency, order: Indices, divisions: Records[Division]
) -> None:
    """Each group's moment is built up from nothing, since subtraction would lose digits."""
    start_over(search, table)
    moment = 0.0
    for at in range(len(order) - 1, 0, -1):
        moment = divisions[unsigned(at - 1)].second_moment = add(
            search, table, order[unsigned(at)], moment
        )
    start_over(search, table)
    weight = scaled = moment = 0.0
    for at in range(unsigned(len(order) - 1)):
        each, index = divisions[at], unsigned(order[at])
        weight, scaled = weight + table.bins[index].weight, scaled + table.bins[index].scaled
        each.value, each.direction, each.first_weight, each.first_scaled = index, 1, weight, scaled
        moment = each.first_moment = add(search, table, index, moment)


@inlined_step
def most_without(criterion: int, scaled: float, moment: float, removed: float) -> float:
    """A group's proxy is greatest without a row that is alone in its class."""
    return proxy(criterion, scaled - removed, moment - term(criterion, removed))


@step
def bound_order(search: Search, table: Contingency, channel: int, removed: float) -> float:
    """The most that a class's listed cuts can score without a row of a value that lacks it."""
    criterion, known = search.criterion, table.statistics[0]
    n_cuts, bound, may_be_second = known.n_bins - 1, -np.inf, False
    for at in range(n_cuts - 1, -1, -1):
        each = table.ordered_divisions[channel * n_cuts + at]
        first = each.first_scaled, each.first_moment
        second = known.scaled - each.first_scaled, each.second_moment
        bound = max(bound, most_without(criterion, *first, removed) + proxy(criterion, *second))
        may_be_second |= not table.amounts[table.orders[channel, at + 1], channel]
        if may_be_second:
            bound = max(bound, proxy(criterion, *first) + most_without(criterion, *second, removed))
    return bound


@step
def take_best(
    search: Search,
    table: Contingency,
    divisions: Records[Division],
    totals: int,
    removal: Removal,
    own: int,
    best: float,
) -> float:
    """Set the values' branches by the first best division, if it beats `best`. Returns the best.

    The divisions were listed when the table's sums were its row `totals`. Since then, the removed
    row has left the bin `own`, if any.
    """
    criterion, channel, n_moves = search.criterion, removal.channel, 0
    weight, scaled = table.sums[totals, WEIGHT], table.sums[totals, SCALED]
    held, is_first = 0.0, False  # the first group's amount in that channel; whether it has `own`
    for at in range(len(divisions)):
        each = divisions[at]
        first = Side(each.first_weight, each.first_scaled, each.first_moment)
        second = Side(weight - first.weight, scaled - first.scaled, each.second_moment)
        if own != NO_BIN:
            held += each.direction * table.amounts[each.value, channel]
            is_first ^= each.value == own
            if is_first:
                first = side_without(criterion, first, held + removal.amount, removal)
            else:
                second = side_without(
                    criterion, second, table.sums[totals, channel] - held, removal
                )
        score = cut_proxy(criterion, first, second, search.min_leaf)
        if score > best + removal.tie:
            best, n_moves = score, at + 1
    if n_moves:
        for value in table.bins[: table.statistics[0].n_bins]:
            value.branch = 1
        for each in divisions[:n_moves]:
            table.bins[each.value].branch ^= 1
    return best
