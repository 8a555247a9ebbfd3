"""Upper bounds on what a numeric feature's cuts can gain, whichever row is removed.

docs/algorithm.md proves them.
"""

import math

import numpy as np

from dtree._numba.arrays import Records
from dtree._numba.jit import inlined_step, step
from dtree.learn.parameters import ROUNDING
from dtree.learn.split.contingency import unsplit_proxy
from dtree.learn.split.criteria import AGREEMENT, proxy, shifted
from dtree.learn.split.cuts import cut_proxy, least_side
from dtree.learn.split.runs import (
    SHORTEST_RUN,
    Amounts,
    greatest_proxy,
    greatest_rise,
    next_run,
    right_of,
)
from dtree.learn.split.thresholds import sides_of, write_moments
from dtree.learn.split.workspace import (
    KNOWN,
    Candidate,
    Contingency,
    Extreme,
    RemovalRange,
    Search,
)

# More classes first get one looser bound together.
MOST_CLASSES_APART = 8
# Fewer removals than this would score the cuts sooner than the classes' own bounds rule them out.
REMOVALS_PER_CLASS = 8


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
            held = extreme.heaviest if extreme.any_class else held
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
def set_slopes(
    search: Search, table: Contingency, extremes: Records[Extreme], span: RemovalRange
) -> int:
    """For many classes of equal rows, add one extreme that stands for all. Returns how many now."""
    count, unsplit = span.n_extremes, unsplit_proxy(search, table, 0, 0.0, 0.0)
    for extreme in extremes[:count]:
        light = extreme.lightest
        without = unsplit_proxy(search, table, extreme.channel, light, light * extreme.value)
        extreme.slope, extreme.any_class = (without - unsplit) / light, False
    if count <= MOST_CLASSES_APART or span.lightest_scaled < span.heaviest_scaled:
        return count
    extremes[count] = extremes[0]
    pooled = extremes[count]
    for extreme in extremes[:count]:
        pooled.slope = min(pooled.slope, extreme.slope)
        pooled.factor = max(pooled.factor, extreme.factor)
    pooled.any_class = True
    return count + 1


@step
def set_upper_bounds(
    search: Search, table: Contingency, extremes: Records[Extreme], span: RemovalRange, floor: float
) -> float:
    """Bound what each cut can gain after any removal. `extremes` has room for one more.

    A cut that cannot gain `floor` gets minus infinity. Returns the highest bound.
    """
    criterion, known, cuts = search.criterion, table.statistics[0], table.cuts
    unsplit, n_cuts = unsplit_proxy(search, table, 0, 0.0, 0.0), known.n_bins - 1
    pooled = extremes[span.n_extremes : set_slopes(search, table, extremes, span)]
    extremes, heaviest = extremes[: span.n_extremes], span.heaviest
    by_class = not len(pooled) or span.n_removals > REMOVALS_PER_CLASS * len(extremes)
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
                bound = np.inf
                if len(pooled):
                    bound = upper_bound(search, table, index, pooled, least) - unsplit
                if by_class and bound >= floor:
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
