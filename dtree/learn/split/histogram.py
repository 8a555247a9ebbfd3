"""The histogram of all the counted features at a node. Classes are not yet scaled in it."""

from dtree._numba.arrays import Matrices, Matrix, Records, unsigned
from dtree._numba.jit import step
from dtree.learn.encode.codes import EncodedData, Row
from dtree.learn.split.criteria import AGREEMENT
from dtree.learn.split.workspace import ALL, Workspace


@step
def weigh_bins(work: Workspace) -> None:
    work.bin_weights[:] = 0.0
    for channel in range(work.search[0].n_channels):
        for index in range(len(work.bin_weights)):
            work.bin_weights[index] += work.histogram[channel, index]


@step
def fill_histogram(data: EncodedData, rows: Records[Row], work: Workspace) -> None:
    """Count the labels in one pass over the rows."""
    search, histogram, weights, labels = (
        work.search[0],
        work.histogram,
        work.bin_weights,
        work.labels,
    )
    codes, first_bins, n_slots = data.codes, data.first_bins, unsigned(len(data.first_bins))
    if not n_slots:
        return
    histogram[: search.n_channels] = 0.0
    if search.n_classes:
        for position in range(len(rows)):
            row, label = rows[position].row, labels[position]
            channel, weight = label.channel, label.weight
            for slot in range(n_slots):
                histogram[channel, first_bins[slot] + codes[row, slot]] += weight
        weigh_bins(work)
    elif search.criterion == AGREEMENT and search.bins_weighed:
        # Rows count +1 or -1 and the bins' weights are known, so the smaller side tells the rest.
        side = -1.0 if work.table.sums[ALL, 0] > 0 else 1.0
        for position in range(len(rows)):
            row, amount = rows[position].row, labels[position].amount
            if amount * side > 0:
                for slot in range(n_slots):
                    histogram[0, first_bins[slot] + codes[row, slot]] += amount
        for index in range(len(weights)):
            histogram[0, index] = 2 * histogram[0, index] - side * weights[index]
    else:
        weights[:] = 0.0
        for position in range(len(rows)):
            row, label = rows[position].row, labels[position]
            weight, amount = label.weight, label.amount
            for slot in range(n_slots):
                histogram[0, first_bins[slot] + codes[row, slot]] += amount
                weights[first_bins[slot] + codes[row, slot]] += weight


@step
def copy_class(counts: Matrix, target: int, work: Workspace) -> None:
    """Take one class's channel from the node's counts."""
    for index in range(unsigned(counts.shape[1])):
        work.histogram[work.channels[target], index] = counts[unsigned(target), index]


@step
def compare_sides(counts: Matrices, work: Workspace) -> None:
    """For surrogates, take each bin's lean from the counts of the two children."""
    leans, weights = work.histogram[0], work.bin_weights
    leans[:], weights[:] = 0.0, 0.0
    for target in range(unsigned(counts.shape[1])):
        for index in range(unsigned(len(weights))):
            leans[index] += counts[0, target, index] - counts[1, target, index]
            weights[index] += counts[0, target, index] + counts[1, target, index]
