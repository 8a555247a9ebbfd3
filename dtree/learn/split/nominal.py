"""The best split of a nominal feature: a branch per value, or two groups of values."""

import numpy as np

from dtree._numba.jit import step
from dtree.learn.split.contingency import moment_of, removed_from_table, unsplit_proxy
from dtree.learn.split.criteria import proxy, shifted, x_log_x
from dtree.learn.split.cuts import split_information
from dtree.learn.split.subsets import group_values
from dtree.learn.split.workspace import NO_BIN, Candidate, Contingency, Removal, Search, Workspace
from dtree.tree.predict import MULTIWAY, ONE_VS_REST


@step
def sum_branches(search: Search, table: Contingency) -> None:
    """Add up what each value contributes to a multiway split."""
    known, total, logs, n_large = table.statistics[0], 0.0, 0.0, 0
    for index in range(known.n_bins):
        value, category = table.bins[index], table.categories[index]
        category.moment = moment_of(search, table.amounts, index)
        category.proxy = proxy(search.criterion, value.scaled, category.moment)
        total += category.proxy
        n_large += value.weight >= search.min_leaf
        if search.needs_information:
            logs += x_log_x(value.scaled)
    known.branches_proxy, known.branches_x_log_x, known.n_large_bins = total, logs, n_large


@step
def gain_of_branches(search: Search, table: Contingency) -> float:
    """No grouping of the values gains more than a branch for each."""
    return table.statistics[0].branches_proxy - unsplit_proxy(search, table, 0, 0.0, 0.0)


@step
def split_multiway(
    search: Search, table: Contingency, removal: Removal, own: int, candidate: Candidate
) -> None:
    known = table.statistics[0]
    total, logs, n_large = known.branches_proxy, known.branches_x_log_x, known.n_large_bins
    weight, scaled, amount = removed_from_table(removal, own)
    if own != NO_BIN:
        value, category = table.bins[own], table.categories[own]
        held, rest = table.amounts[own, removal.channel], value.scaled - scaled
        moment = shifted(search.criterion, category.moment, held, -amount)
        total += proxy(search.criterion, rest, moment) - category.proxy
        n_large -= value.weight - weight < search.min_leaf <= value.weight
        if search.needs_information:
            logs += x_log_x(rest) - x_log_x(value.scaled)
    if n_large >= 2:
        candidate.kind = MULTIWAY
        candidate.gain = total - unsplit_proxy(search, table, removal.channel, scaled, amount)
        if search.needs_information:
            missing = removal.rest - (known.scaled - scaled)
            candidate.information = x_log_x(removal.rest) - logs - x_log_x(missing)


@step
def split_in_groups(
    search: Search, work: Workspace, removal: Removal, own: int, candidate: Candidate
) -> None:
    """Two groups of values, found with the removed row taken out of the table for the while."""
    table = work.table
    weight, scaled, amount = removed_from_table(removal, own)
    unsplit = unsplit_proxy(search, table, removal.channel, scaled, amount)
    value, cell = table.bins[max(own, 0)], (max(own, 0), removal.channel)
    before = value.weight, value.scaled, table.amounts[cell]
    value.weight -= weight
    value.scaled -= scaled
    table.amounts[cell] -= amount
    score = group_values(search, table, removal, own)
    if score > -np.inf:
        candidate.kind, candidate.gain = search.nominal_kind, score - unsplit
        left = write_routes(work, candidate)
        if search.needs_information:
            known = table.statistics[0].scaled - scaled
            candidate.information = split_information(removal, left, known)
    value.weight, value.scaled, table.amounts[cell] = before


@step
def write_routes(work: Workspace, candidate: Candidate) -> float:
    """List the values present by branch, and return the first branch's scaled weight."""
    routes, usage, n_bins = work.routes, work.usage[0], work.table.statistics[0].n_bins
    first = usage.n_routes
    if first + n_bins > len(routes):
        usage.out_of_room, candidate.gain = True, -np.inf
        return 0.0
    left, end = 0.0, first
    for value in work.table.bins[:n_bins]:
        if value.weight > 0 and (value.branch == 0 or candidate.kind != ONE_VS_REST):
            routes[end].value, routes[end].branch = value.code, value.branch
            left += value.scaled if value.branch == 0 else 0.0
            end += 1
    # The candidate starts as a copy of the one with no row removed, whose routes it usually shares.
    same = candidate.n_routes == end - first
    if same:
        for index in range(candidate.n_routes):
            old, new = routes[candidate.first_route + index], routes[first + index]
            same &= old.value == new.value and old.branch == new.branch
    if not same:
        candidate.first_route, candidate.n_routes, usage.n_routes = first, end - first, end
    return left
