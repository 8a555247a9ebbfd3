"""A nominal feature's values in order of their mean in one channel, and then as declared.

They are sorted once per node. Leaving a row out then moves only that row's value.
"""

import numpy as np

from dtree.jit import Array, Record, inlined_step, step
from dtree.learn.rules import ROUNDING
from dtree.learn.search.bench import Table


@inlined_step
def mean_of(table: Table, index: int, channel: int) -> float:
    return float(table.amounts[index, channel] / table.bins[index].weight)


@inlined_step
def precedes(index: int, other: int, excess: float, scale: float) -> bool:
    """Whether a value comes before another, whose mean it exceeds by `excess`."""
    return index < other if abs(excess) <= ROUNDING * scale else excess < 0


@step
def sort_values(goal: Record, table: Table) -> None:
    """Shell's sort, for each channel whose order is tried."""
    bins = table.bins
    for channel in range(goal.n_channels if goal.n_classes > 2 else 1):
        order, scale = table.orders[channel, : goal.n_bins], 0.0
        for index in range(len(order)):
            order[index], bins[index].score = index, mean_of(table, index, channel)
            scale = max(scale, abs(bins[index].score))
        gap = len(order)
        while gap > 1:
            gap = gap * 4 // 9 | 1
            for start in range(gap, len(order)):
                index, at = order[start], start
                while at >= gap:
                    other = order[at - gap]
                    if precedes(other, index, bins[other].score - bins[index].score, scale):
                        break
                    order[at] = other
                    at -= gap
                order[at] = index


@step
def list_in_order(goal: Record, table: Table, channel: int, own: int, present: Array) -> None:
    """List the values that have weight. The value `own`, unless -1, has changed since the sort."""
    n_others = np.uintp(0)
    for index in table.orders[channel, : goal.n_bins]:
        if index != own:
            present[n_others] = index
            n_others += np.uintp(1)
    if n_others == len(present):
        return
    low, high = 0, len(present) - 1
    mean, lowest = mean_of(table, own, channel), mean_of(table, present[0], channel)
    scale = max(abs(mean), abs(lowest), abs(mean_of(table, present[high - 1], channel)))
    while low < high:
        middle = (low + high) // 2
        if precedes(own, present[middle], mean - mean_of(table, present[middle], channel), scale):
            high = middle
        else:
            low = middle + 1
    for at in range(len(present) - 1, low, -1):
        present[np.uintp(at)] = present[np.uintp(at - 1)]
    present[low] = own
