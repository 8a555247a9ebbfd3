"""Every feature's offer to every ask.

Each feature first makes its offer for the whole node. It then answers the other asks only if one
row's leaving could make it the best, and asks that leave out like rows share an answer.
"""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.search.bench import NO_OFFER, Bench, Table, must_give_up
from dtree.learn.search.criteria import AGREEMENT, most_added_by_leaving
from dtree.learn.search.nominal import offer_groups, offer_multiway, sum_branches
from dtree.learn.search.orders import sort_values
from dtree.learn.search.subsets import needs_orders
from dtree.learn.search.sweep import sweep
from dtree.learn.search.tables import (
    fill_histogram,
    table_from_column,
    table_from_histogram,
    total_up,
    unsplit_merit,
)
from dtree.learn.search.thresholds import accumulate, best_cut, set_ceilings
from dtree.learn.training import Training
from dtree.tree.predict import MULTIWAY


@step
def tabulate(goal: Record, feature: Record, column: Array, bench: Bench, asked: bool) -> bool:
    """Fill the table with one feature. Returns whether it has anything to split."""
    table = bench.table
    if feature.counted:
        table_from_histogram(goal, feature, bench)
    else:
        table_from_column(goal, feature, column, bench.labels, table, bench.bin_at)
    if goal.n_bins < 2:
        return False
    total_up(goal, table)
    if not feature.nominal:
        accumulate(goal, table)
    elif asked or goal.nominal_kind == MULTIWAY:
        sum_branches(goal, table)
    if feature.nominal and needs_orders(goal):
        sort_values(goal, table)
    return True


@step
def answer(
    goal: Record, feature: Record, table: Table, ask: Record, own: int, offer: Record
) -> None:
    """Make the tabulated feature's offer to an ask whose row is in bin `own`, or -1 if in none."""
    offer.gain = -np.inf
    if not feature.nominal:
        best_cut(goal, table, ask, own, offer)
    elif goal.nominal_kind == MULTIWAY:
        offer_multiway(goal, table, ask, own, offer)
    else:
        offer_groups(goal, table, ask, own, offer)


@step
def set_probes(goal: Record, asks: Array, probes: Array) -> None:
    """Find the extremes of the labels that the asks leave out."""
    n_probes = goal.n_channels if goal.n_classes else 2
    for index in range(n_probes):
        probe = probes[index]
        probe.channel = index if goal.n_classes else 0
        probe.value = 1.0 if goal.n_classes else asks[0].amount / asks[0].weight
        probe.lightest, probe.heaviest = np.inf, 0.0
    goal.lightest, goal.heaviest = np.inf, 0.0
    for ask in asks:
        probe = probes[ask.channel]
        probe.lightest = min(probe.lightest, ask.weight)
        probe.heaviest = max(probe.heaviest, ask.weight)
        goal.lightest = min(goal.lightest, ask.weight)
        goal.heaviest = max(goal.heaviest, ask.weight)
        if not goal.n_classes:
            probes[0].value = min(probes[0].value, ask.amount / ask.weight)
            probes[1].value = max(probes[1].value, ask.amount / ask.weight)
    if not goal.n_classes:
        probes[1].lightest, probes[1].heaviest = goal.lightest, goal.heaviest
    goal.n_probes = 0
    for index in range(n_probes):
        # Agreement can only fall when a row leaves.
        if probes[index].heaviest > 0 and goal.criterion != AGREEMENT:
            probes[goal.n_probes] = probes[index]
            goal.n_probes += 1


@step
def answer_all(
    goal: Record, bins: Array, feature: Record, rows: Array, bench: Bench, asks: Array, picks: Array
) -> bool:
    """Let the tabulated feature answer the asks that it could be of use to, if there are any."""
    table, offers, answered, bin_at = bench.table, bench.offers, bench.answered, bench.bin_at
    whole, ceiling = picks[0], np.inf
    if not feature.nominal:
        ceiling = set_ceilings(goal, table, bench.probes[: goal.n_probes])
    if ceiling == -np.inf:
        return False
    if feature.counted:
        bin_at[feature.n_codes] = -1
        for index in range(goal.n_bins):
            bin_at[table.bins[index].code] = index
    for cell in range((goal.n_bins + 1) * goal.n_channels):
        answered[cell] = 0
    for index in range(1, len(asks)):
        ask = asks[index]
        picks[index] = NO_OFFER
        if ceiling < ask.to_beat - 2 * ask.tie or must_give_up(bench):
            continue
        if feature.counted:
            own = bin_at[bins[rows[ask.position].row, feature.slot] - feature.first_bin]
        else:
            own = bin_at[ask.position]
        cell = (own + 1) * goal.n_channels + ask.channel
        earlier = answered[cell]
        if earlier and asks[earlier].weight == ask.weight and asks[earlier].amount == ask.amount:
            pick = picks[earlier]
        else:
            pick, answered[cell] = goal.n_offers, index
            goal.n_offers += 1
            offers[pick] = offers[whole]
            answer(goal, feature, table, ask, own, offers[pick])
        picks[index] = pick
        if goal.greatest_wins:
            ask.to_beat = max(ask.to_beat, offers[pick].gain)
    return True


@step
def offer_to_whole(data: Training, bench: Bench, order: Array, n_rows: int, n_asks: int) -> int:
    """Make each feature's offer to the first ask, and set its reach. Returns the best feature."""
    goal, table, offers, reach = bench.goal[0], bench.table, bench.offers, bench.reach
    whole, asked, leader = bench.asks[0], n_asks > 1, 0
    for index in range(len(data.features)):
        feature, offer = data.features[index], offers[index]
        offer.feature, offer.low, offer.high, offer.first_route, offer.n_routes = index, 0, 0, 0, 0
        offer.n_cuts = 1
        offer.gain = reach[index] = -np.inf
        bench.picks[index * n_asks] = index
        column = order[feature.slot * n_rows : (feature.slot + 1) * n_rows]
        if bench.barred[index] or (not feature.counted and column[0].code == column[-1].code):
            continue
        if not feature.counted and not feature.nominal:
            sweep(goal, whole, column, feature.n_codes, bench.labels, table, offer)
        elif tabulate(goal, feature, column, bench, asked):
            answer(goal, feature, table, whole, -1, offer)
        else:
            continue
        reach[index] = offer.gain
        if asked and feature.nominal:
            reach[index] = goal.multiway_merit - unsplit_merit(goal, table.sums, 0, 0.0, 0.0)
        elif asked and goal.mdl:
            reach[index] = np.inf  # with a row fewer, more cuts may be allowed
        if offer.gain > offers[leader].gain:
            leader = index
    return leader


@step
def offer_to_others(
    data: Training, bench: Bench, rows: Array, order: Array, asks: Array, leader: int
) -> None:
    """The leader answers first, to set the gains that the other features must be able to reach."""
    goal, reach, floor = bench.goal[0], bench.reach, -np.inf
    set_probes(goal, asks[1:], bench.probes)
    row_share = goal.lightest / goal.weight
    slack = goal.heaviest * most_added_by_leaving(goal.criterion, row_share, goal.spread)
    if goal.greatest_wins:
        asks[0].to_beat = bench.offers[leader].gain
    for turn in range(len(data.features)):
        index = leader if turn == 0 else turn - (turn <= leader)
        feature = data.features[index]
        column = order[feature.slot * len(rows) : (feature.slot + 1) * len(rows)]
        picks = bench.picks[index * len(asks) : (index + 1) * len(asks)]
        if not (
            reach[index] + slack > floor
            and tabulate(goal, feature, column, bench, True)
            and answer_all(goal, data.bins, feature, rows, bench, asks, picks)
        ):
            reach[index] = -np.inf
            continue
        floor = np.inf
        for ask in asks:
            floor = min(floor, ask.to_beat - 2 * ask.tie)


@step
def gather_offers(data: Training, bench: Bench, rows: Array, order: Array, n_asks: int) -> int:
    """Fill `bench.picks` for the features in `bench.heard`, and return how many those are."""
    goal = bench.goal[0]
    goal.n_offers, goal.n_routes = len(data.features), 0
    fill_histogram(goal, data.bins, rows, bench)
    leader = offer_to_whole(data, bench, order, len(rows), n_asks)
    if n_asks > 1:
        offer_to_others(data, bench, rows, order, bench.asks[:n_asks], leader)
    n_heard = 0
    for index in range(len(data.features)):
        bench.heard[n_heard] = index
        n_heard += bench.reach[index] > -np.inf
    return n_heard
