"""Counting a node's rows into one feature's contingency table."""

import numpy as np

from dtree.jit import Array, Record, inlined_step, step
from dtree.learn.search.bench import ALL, KNOWN, Bench, Table
from dtree.learn.search.criteria import AGREEMENT, merit, shifted, term


@step
def fill_histogram(goal: Record, bins: Array, rows: Array, bench: Bench) -> None:
    """Count all the counted features in one pass over the rows."""
    histogram, weights, labels = bench.histogram, bench.bin_weights, bench.labels
    # Where rows count +1 or -1 and the bins' weights are known, one side tells the rest.
    one_side = goal.criterion == AGREEMENT and goal.bins_weighed
    side = -1.0 if bench.table.sums[ALL, 0] > 0 else 1.0
    for channel in range(goal.n_channels):
        for index in range(len(weights)):
            histogram[channel, index] = 0.0
    for index in range(0 if one_side else len(weights)):
        weights[index] = 0.0
    for position in range(len(rows) if len(weights) else 0):
        label, row = labels[position], rows[position].row
        weight, amount, channel = label.weight, label.amount, label.channel
        if goal.n_classes or (one_side and amount * side > 0):
            for slot in range(bins.shape[1]):
                histogram[channel, bins[row, slot]] += amount
        elif not one_side:
            for slot in range(bins.shape[1]):
                histogram[0, bins[row, slot]] += amount
                weights[bins[row, slot]] += weight
    for channel in range(goal.n_channels if goal.n_classes else 0):
        for index in range(len(weights)):
            weights[index] += histogram[channel, index]
    for index in range(len(weights) if one_side else 0):
        histogram[0, index] = 2 * histogram[0, index] - side * weights[index]


@inlined_step
def table_from_histogram(goal: Record, feature: Record, bench: Bench) -> None:
    bins, amounts = bench.table.bins, bench.table.amounts
    first, n_bins = np.uintp(feature.first_bin), np.uintp(0)
    for code in range(np.uintp(feature.n_codes)):
        weight = bench.bin_weights[first + code]
        bins[n_bins].code, bins[n_bins].weight = code, weight
        n_bins += np.uintp(weight > 0)
    goal.n_bins = n_bins
    for channel in range(goal.n_channels if n_bins > 1 else 0):
        for index in range(n_bins):
            amounts[index, channel] = bench.histogram[channel, first + np.uintp(bins[index].code)]


@step
def table_from_column(
    goal: Record, feature: Record, column: Array, labels: Array, table: Table, bin_at: Array
) -> None:
    last = -1
    for entry in column:
        label = labels[entry.position]
        if entry.code == feature.n_codes or label.weight == 0:
            bin_at[entry.position] = -1
            continue
        if last < 0 or table.bins[last].code != entry.code:
            last += 1
            table.bins[last].code, table.bins[last].weight = entry.code, 0.0
            for channel in range(goal.n_channels):
                table.amounts[last, channel] = 0.0
        table.bins[last].weight += label.weight
        table.amounts[last, label.channel] += label.amount
        bin_at[entry.position] = last
    goal.n_bins = last + 1


@step
def sum_bins(goal: Record, table: Table, into: int) -> float:
    """Sum the bins' amounts into a row of the table's sums. Returns their weight."""
    weight = 0.0
    for index in range(np.uintp(goal.n_bins)):
        weight += table.bins[index].weight
    for channel in range(np.uintp(goal.n_channels)):
        amount = 0.0
        for index in range(np.uintp(goal.n_bins)):
            amount += table.amounts[index, channel]
        table.sums[into, channel] = amount
    return weight


@step
def total_up(goal: Record, table: Table) -> None:
    """Sum up the rows whose value is known."""
    goal.known = sum_bins(goal, table, KNOWN)
    goal.moment = moment_of(goal, table.sums, KNOWN)


@step
def moment_of(goal: Record, amounts: Array, index: int) -> float:
    moment = 0.0
    for channel in range(goal.n_channels):
        moment += term(goal.criterion, amounts[index, channel])
    return moment


@step
def unsplit_merit(goal: Record, sums: Array, channel: int, weight: float, amount: float) -> float:
    """What a split's merit is measured against: that of the known rows, less one label."""
    if goal.criterion == AGREEMENT:
        return 0.0
    moment = shifted(goal.criterion, goal.moment, sums[KNOWN, channel], -amount)
    return merit(goal.criterion, goal.known - weight, moment)
