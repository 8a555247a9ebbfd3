"""Counting a node's rows into one feature's contingency table."""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.search.bench import KNOWN, Table
from dtree.learn.search.criteria import AGREEMENT, merit, shifted, term


@step
def fill_histogram(goal: Record, bins: Array, rows: Array, labels: Array, histogram: Array) -> None:
    """Count all the counted features in one pass over the rows."""
    for channel in range(max(goal.n_channels, 2)):
        for index in range(histogram.shape[1]):
            histogram[channel, index] = 0.0
    for position in range(len(rows)):
        label, row = labels[position], rows[position].row
        weight, amount, channel = label.weight, label.amount, label.channel
        if goal.n_classes:
            for slot in range(bins.shape[1]):
                histogram[channel, bins[row, slot]] += weight
        else:
            for slot in range(bins.shape[1]):
                histogram[0, bins[row, slot]] += amount
                histogram[1, bins[row, slot]] += weight


@step
def table_from_histogram(goal: Record, feature: Record, histogram: Array, table: Table) -> None:
    n_bins, n_channels = np.uintp(0), goal.n_channels
    for code in range(feature.n_codes):
        index, weight = np.uintp(feature.first_bin + code), 0.0
        for channel in range(n_channels):
            weight += histogram[channel, index]
        if not goal.n_classes:
            weight = histogram[1, index]
        if weight > 0:
            table.bins[n_bins].code, table.bins[n_bins].weight = code, weight
            for channel in range(n_channels):
                table.amounts[n_bins, channel] = histogram[channel, index]
            n_bins += np.uintp(1)
    goal.n_bins = n_bins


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
def total_up(goal: Record, table: Table) -> None:
    """Sum the table's bins: the rows whose value is known."""
    known = 0.0
    for index in range(goal.n_bins):
        known += table.bins[index].weight
    for channel in range(goal.n_channels):
        amount = 0.0
        for index in range(goal.n_bins):
            amount += table.amounts[index, channel]
        table.sums[KNOWN, channel] = amount
    goal.known, goal.moment = known, moment_of(goal, table.sums, KNOWN)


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
