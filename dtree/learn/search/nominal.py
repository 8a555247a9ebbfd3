"""The best split of a nominal feature: a branch per value, or two groups of values."""

import numpy as np

from dtree.jit import Record, step
from dtree.learn.search.bench import Table
from dtree.learn.search.criteria import merit, shifted, x_log_x
from dtree.learn.search.subsets import group_values
from dtree.learn.search.tables import moment_of, unsplit_merit
from dtree.learn.search.thresholds import information
from dtree.tree.predict import MULTIWAY, ONE_VS_REST


@step
def sum_branches(goal: Record, table: Table) -> None:
    """Add up what each value contributes to a multiway split."""
    total = spread = 0.0
    n_large = 0
    for index in range(goal.n_bins):
        value = table.bins[index]
        value.left_moment = moment_of(goal, table.amounts, index)
        value.ceiling = merit(goal.criterion, value.weight, value.left_moment)
        total += value.ceiling
        n_large += value.weight >= goal.min_leaf
        if goal.informative:
            spread += x_log_x(value.weight)
    goal.multiway_merit, goal.multiway_information, goal.n_large_bins = total, spread, n_large


@step
def offer_multiway(goal: Record, table: Table, ask: Record, own: int, offer: Record) -> None:
    total, spread, n_large = goal.multiway_merit, goal.multiway_information, goal.n_large_bins
    weight, amount = (ask.weight, ask.amount) if own >= 0 else (0.0, 0.0)
    if own >= 0:
        value = table.bins[own]
        rest = value.weight - weight
        moment = shifted(
            goal.criterion, value.left_moment, table.amounts[own, ask.channel], -amount
        )
        total += merit(goal.criterion, rest, moment) - value.ceiling
        n_large -= rest < goal.min_leaf <= value.weight
        if goal.informative:
            spread += x_log_x(rest) - x_log_x(value.weight)
    if n_large >= 2:
        offer.kind = MULTIWAY
        offer.gain = total - unsplit_merit(goal, table.sums, ask.channel, weight, amount)
        if goal.informative:
            gaps = ask.rest - (goal.known - weight)
            offer.information = x_log_x(ask.rest) - spread - x_log_x(gaps)


@step
def offer_groups(goal: Record, table: Table, ask: Record, own: int, offer: Record) -> None:
    """Offer two groups of values, found with the asked row taken out of the table."""
    weight, amount = (ask.weight, ask.amount) if own >= 0 else (0.0, 0.0)
    unsplit = unsplit_merit(goal, table.sums, ask.channel, weight, amount)
    value, cell = table.bins[max(own, 0)], (max(own, 0), ask.channel)
    before = value.weight, table.amounts[cell]
    value.weight -= weight
    table.amounts[cell] -= amount
    score = group_values(goal, table, ask, own)
    if score > -np.inf:
        offer.kind, offer.gain = goal.nominal_kind, score - unsplit
        left = write_routes(goal, table, offer)
        if goal.informative:
            offer.information = information(ask, left, goal.known - weight)
    value.weight, table.amounts[cell] = before


@step
def write_routes(goal: Record, table: Table, offer: Record) -> float:
    """List the values present by branch, and return the first branch's weight."""
    routes, first = table.routes, goal.n_routes
    if first + goal.n_bins > len(routes):
        goal.out_of_room, offer.gain = True, -np.inf
        return 0.0
    left, end = 0.0, first
    for value in table.bins[: goal.n_bins]:
        if value.weight > 0 and (value.branch == 0 or offer.kind != ONE_VS_REST):
            routes[end].value, routes[end].branch = value.code, value.branch
            left += value.weight if value.branch == 0 else 0.0
            end += 1
    # The offer starts as a copy of the one with no row left out, whose routes it usually shares.
    same = offer.n_routes == end - first
    for index in range(offer.n_routes if same else 0):
        old, new = routes[offer.first_route + index], routes[first + index]
        same &= old.value == new.value and old.branch == new.branch
    if not same:
        offer.first_route, offer.n_routes, goal.n_routes = first, end - first, end
    return left
