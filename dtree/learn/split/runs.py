"""Upper bounds on a whole run of neighbouring cuts, for two classes.

Entropy takes several logarithms for each cut, and few cuts are near the best. docs/algorithm.md
proves the bounds.
"""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import Records
from dtree._numba.jit import inlined_step, step
from dtree.learn.split.criteria import proxy, term
from dtree.learn.split.workspace import KNOWN, Contingency, Extreme

# Fewer cuts are quicker to score than to bound.
SHORTEST_RUN = 3


class Amounts(NamedTuple):
    """Of some rows, in each of two classes."""

    first: float
    second: float


@inlined_step
def moment_of_two(criterion: int, amounts: Amounts) -> float:
    return term(criterion, amounts.first) + term(criterion, amounts.second)


@inlined_step
def side_proxy(criterion: int, amounts: Amounts) -> float:
    return proxy(criterion, amounts.first + amounts.second, moment_of_two(criterion, amounts))


@inlined_step
def right_of(table: Contingency, left: Amounts) -> Amounts:
    return Amounts(table.sums[KNOWN, 0] - left.first, table.sums[KNOWN, 1] - left.second)


@step
def proxy_with_left(criterion: int, table: Contingency, left: Amounts) -> float:
    return side_proxy(criterion, left) + side_proxy(criterion, right_of(table, left))


@step
def greatest_proxy(criterion: int, table: Contingency, low: Amounts, high: Amounts) -> float:
    """No cut between two does better than if one class's rows there all came before the other's."""
    first, second, greatest = table.sums[KNOWN, 0], table.sums[KNOWN, 1], -np.inf
    is_early = high.first * second >= low.second * first
    if is_early:
        greatest = proxy_with_left(criterion, table, Amounts(high.first, low.second))
    if not is_early or low.first * second < high.second * first:
        greatest = max(greatest, proxy_with_left(criterion, table, Amounts(low.first, high.second)))
    return greatest


@step
def greatest_rise(
    criterion: int, least: Amounts, most: Amounts, extremes: Records[Extreme]
) -> float:
    """The most that a removal adds to a gain, from a side whose amounts lie between two."""
    rise = 0.0
    for extreme in extremes:
        own, other = (least.second, most.first) if extreme.channel else (least.first, most.second)
        removed = extreme.heaviest
        if own < removed and extreme.lightest < removed:
            return np.inf
        own = max(own, removed)
        after = side_proxy(criterion, Amounts(own - removed, other))
        rise = max(
            rise, after - side_proxy(criterion, Amounts(own, other)) - removed * extreme.slope
        )
    return rise


@inlined_step
def next_run(start: int, end: int, n_cuts: int, is_ruled_out: bool) -> tuple[int, int]:
    """A run that is not ruled out is halved, unless it is so short that its cuts were scored."""
    length = end - start
    if is_ruled_out:
        start, length = end, length + length // 2
    elif length <= SHORTEST_RUN:
        start = end
    else:
        length //= 2
    return start, min(start + max(length, SHORTEST_RUN), n_cuts)
