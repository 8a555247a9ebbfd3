"""Counting a node's rows into one feature's contingency table."""

from dtree._numba.arrays import Matrix, Records, unsigned
from dtree._numba.jit import inlined_step, step
from dtree.learn.encode.codes import ColumnEntry, Feature
from dtree.learn.split.criteria import AGREEMENT, proxy, shifted, term
from dtree.learn.split.workspace import KNOWN, NO_BIN, Contingency, Removal, Search, Workspace

# Up to this many, a channel is summed in a register. More are summed side by side.
FEW_CHANNELS = 8


@inlined_step
def table_from_histogram(search: Search, feature: Feature, work: Workspace) -> None:
    bins, amounts = work.table.bins, work.table.amounts
    first, n_bins = unsigned(feature.first_bin), unsigned(0)
    for code in range(unsigned(feature.n_codes)):
        weight, each = work.bin_weights[first + code], bins[n_bins]
        each.code, each.weight, each.scaled = code, weight, weight
        n_bins += unsigned(weight > 0)
    work.table.statistics[0].n_bins = n_bins
    if n_bins < 2:
        return
    for channel in range(search.n_channels):
        for index in range(n_bins):
            amounts[index, channel] = work.histogram[channel, first + unsigned(bins[index].code)]
    if search.scales_classes:
        for index in range(n_bins):
            bins[index].scaled = 0.0
            for channel in range(search.n_channels):
                amounts[index, channel] *= work.factors[channel]
                bins[index].scaled += amounts[index, channel]


@step
def table_from_column(
    search: Search, feature: Feature, column: Records[ColumnEntry], work: Workspace
) -> None:
    table, last = work.table, -1
    for entry in column:
        label = work.labels[entry.position]
        if entry.code == feature.n_codes or label.weight == 0:
            table.bin_of_row[entry.position] = NO_BIN
            continue
        if last < 0 or table.bins[last].code != entry.code:
            last += 1
            fresh = table.bins[last]
            fresh.code, fresh.weight, fresh.scaled = entry.code, 0.0, 0.0
            for channel in range(search.n_channels):
                table.amounts[last, channel] = 0.0
        table.bins[last].weight += label.weight
        table.bins[last].scaled += label.amount if search.n_classes else label.weight
        table.amounts[last, label.channel] += label.amount
        table.bin_of_row[entry.position] = last
    table.statistics[0].n_bins = last + 1


@step
def sum_bins(search: Search, table: Contingency, into: int) -> tuple[float, float]:
    """Sum the bins' amounts into a row of the table's sums. Returns their weight, and it scaled."""
    weight, scaled, n_bins = 0.0, 0.0, unsigned(table.statistics[0].n_bins)
    for index in range(n_bins):
        weight += table.bins[index].weight
        scaled += table.bins[index].scaled
    if search.n_channels > FEW_CHANNELS:
        table.sums[into, : search.n_channels] = 0.0
        for index in range(n_bins):
            for channel in range(unsigned(search.n_channels)):
                table.sums[into, channel] += table.amounts[index, channel]
        return weight, scaled
    for channel in range(unsigned(search.n_channels)):
        amount = 0.0
        for index in range(n_bins):
            amount += table.amounts[index, channel]
        table.sums[into, channel] = amount
    return weight, scaled


@step
def total_up(search: Search, table: Contingency) -> None:
    known = table.statistics[0]
    known.weight, known.scaled = sum_bins(search, table, KNOWN)
    known.moment = moment_of(search, table.sums, KNOWN)


@step
def moment_of(search: Search, amounts: Matrix, index: int) -> float:
    moment = 0.0
    for channel in range(search.n_channels):
        moment += term(search.criterion, amounts[index, channel])
    return moment


@step
def unsplit_proxy(
    search: Search, table: Contingency, channel: int, scaled: float, amount: float
) -> float:
    """What a split's proxy is measured against: that of the known rows, less one label."""
    if search.criterion == AGREEMENT:
        return 0.0
    known = table.statistics[0]
    moment = shifted(search.criterion, known.moment, table.sums[KNOWN, channel], -amount)
    return proxy(search.criterion, known.scaled - scaled, moment)


@inlined_step
def removed_from_table(removal: Removal, own: int) -> tuple[float, float, float]:
    """The weight, scaled weight and amount that leave a table: none if the value is missing."""
    if own == NO_BIN:
        return 0.0, 0.0, 0.0
    return removal.weight, removal.scaled, removal.amount
