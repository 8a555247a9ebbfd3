"""A nominal feature's values in order of their mean in one channel, and then as declared.

They are sorted once per node. Removing a row then moves only that row's value.
"""

from dtree._numba.arrays import Indices, unsigned
from dtree._numba.jit import inlined_step, step
from dtree.learn.parameters import ROUNDING
from dtree.learn.split.workspace import Contingency, Search


@inlined_step
def mean_of(table: Contingency, index: int, channel: int) -> float:
    return float(table.amounts[index, channel] / table.bins[index].scaled)


@inlined_step
def precedes(index: int, other: int, excess: float, scale: float) -> bool:
    """Whether a value comes before another, whose mean it exceeds by `excess`."""
    return index < other if abs(excess) <= ROUNDING * scale else excess < 0


@step
def n_orders(search: Search) -> int:
    """The first channel's order holds the best division, unless there are more than two classes."""
    return search.n_channels if search.n_classes > 2 else 1


@step
def sort_values(search: Search, table: Contingency) -> None:
    """Shell's sort, for each channel whose order is tried."""
    values = table.categories
    for channel in range(n_orders(search)):
        order, scale = table.orders[channel, : table.statistics[0].n_bins], 0.0
        for index in range(len(order)):
            values[index].mean_amount = mean_of(table, index, channel)
            scale = max(scale, abs(values[index].mean_amount))
        # With many classes most values lack this one, and those are in order already.
        n_lacking, end = 0, len(order)
        for index in range(len(order)):
            lacks = search.n_classes > 0 and values[index].mean_amount <= ROUNDING * scale
            order[unsigned(n_lacking if lacks else end - 1)] = index
            n_lacking, end = n_lacking + lacks, end - (not lacks)
        order = order[n_lacking:]
        stride = len(order)
        while stride > 1:
            stride = stride * 4 // 9 | 1
            for start in range(stride, len(order)):
                index, at = order[start], start
                while at >= stride:
                    other = order[at - stride]
                    if precedes(
                        other, index, values[other].mean_amount - values[index].mean_amount, scale
                    ):
                        break
                    order[at] = other
                    at -= stride
                order[at] = index


@step
def list_in_order(
    search: Search, table: Contingency, channel: int, own: int, present: Indices
) -> None:
    """List the values that have weight. The value `own`, if any, has changed since the sort."""
    n_others = unsigned(0)
    for index in table.orders[channel, : table.statistics[0].n_bins]:
        if index != own:
            present[n_others] = index
            n_others += unsigned(1)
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
        present[unsigned(at)] = present[unsigned(at - 1)]
    present[low] = own
