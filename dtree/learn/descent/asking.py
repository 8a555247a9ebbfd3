"""The stopping rules, and putting to the search the trees that go on."""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.descent.forest import NEXT, NONE, SPLITS, Forest, is_full
from dtree.learn.descent.splits import add_split, find_split, key_with
from dtree.learn.descent.summaries import (
    CENTRE,
    SUM,
    TRAINING,
    impurity,
    own_target,
    weight_and_risk,
)
from dtree.learn.descent.surrogates import (
    add_surrogates,
    open_surrogate_asks,
)
from dtree.learn.descent.tasks import Task
from dtree.learn.rules import RATIO_TIE, ROUNDING, WEIGHT_TIE
from dtree.learn.search.bench import ALL, NO_OFFER, Bench, must_give_up
from dtree.learn.search.choice import choose
from dtree.learn.search.offers import gather_offers
from dtree.learn.training import Training

# Why a node is not searched.
SEARCHED, PURE, TOO_DEEP, TOO_LIGHT, TOO_LIGHT_FOR_LEAVES, PURE_ENOUGH = range(6)


@step
def reason_to_stop(rules: Record, summary: Array, node: Record, target: float, depth: int) -> int:
    if node.risk <= max(WEIGHT_TIE if rules.n_classes else 0.0, rules.min_risk):
        return PURE
    if depth >= rules.max_depth:
        return TOO_DEEP
    if node.weight < rules.min_split - 2 * WEIGHT_TIE:
        return TOO_LIGHT
    if node.weight < 2 * rules.min_leaf - 2 * WEIGHT_TIE:
        return TOO_LIGHT_FOR_LEAVES
    limit = rules.min_impurity * (1 + ROUNDING)
    return PURE_ENOUGH if limit and impurity(rules, summary, node, target) <= limit else SEARCHED


@step
def label_by_target(
    rules: Record, targets: Array, rows: Array, summary: Array, bench: Bench
) -> None:
    """Aim the search at the target, with a channel for each class that is present."""
    goal, sums = bench.goal[0], bench.table.sums
    goal.criterion, goal.nominal_kind = rules.criterion, rules.nominal_kind
    goal.n_classes, goal.mdl = rules.n_classes, rules.mdl
    goal.min_leaf = max(rules.min_leaf - WEIGHT_TIE, WEIGHT_TIE)
    goal.informative, goal.greatest_wins = rules.by_ratio or rules.explaining, not rules.by_ratio
    goal.weight = weight_and_risk(rules.n_classes, summary, 0.0, 0.0)[0]
    goal.bins_weighed = True
    goal.n_channels = 0 if rules.n_classes else 1
    for index in range(rules.n_classes):
        bench.channels[index] = goal.n_channels if summary[index] > 0 else 0
        sums[ALL, goal.n_channels] = summary[index]
        goal.n_channels += summary[index] > 0
    lowest = highest = 0.0
    for position in range(len(rows)):
        row, label = rows[position], bench.labels[position]
        label.weight = row.weight
        if rules.n_classes:
            label.channel, label.amount = bench.channels[np.uint32(targets[row.row])], row.weight
        else:
            residual = targets[row.row] - summary[CENTRE]
            label.channel, label.amount = 0, row.weight * residual
            lowest, highest = min(lowest, residual), max(highest, residual)
    goal.spread = 2.0 if rules.n_classes else (highest - lowest) ** 2
    if not rules.n_classes:
        sums[ALL, 0] = summary[TRAINING + SUM]


@step
def ask_for_split(rules: Record, ask: Record, rest: float, risk: float) -> None:
    ask.rest, ask.to_beat = rest, -np.inf
    ask.rounding = ROUNDING * (rest if rules.n_classes else risk)
    ask.tie = RATIO_TIE * rest if rules.by_ratio else ask.rounding


@step
def open_asks(
    data: Training, rules: Record, forest: Forest, bench: Bench, task: Task, queries: Array
) -> int:
    """Make an ask for each query that needs a search. Returns the number of asks, 0 if none."""
    n_asks, summary = 0, forest.summaries[forest.nodes[queries[0].node].summary]
    for query in queries:
        node, query.ask = forest.nodes[query.node], NONE
        target = own_target(node, data.targets)
        node.stopped = reason_to_stop(rules, summary, node, target, task.depth)
        if node.stopped != SEARCHED:
            continue
        if not n_asks:
            label_by_target(rules, data.targets, task.rows, summary, bench)
            whole, n_asks = bench.asks[0], 1
            whole.channel, whole.weight, whole.amount = 0, 0.0, 0.0
            weight, risk = weight_and_risk(rules.n_classes, summary, 0.0, 0.0)
            ask_for_split(rules, whole, weight, risk)
        query.ask = n_asks if node.removed else 0
        if node.removed:
            ask, label = bench.asks[n_asks], bench.labels[query.position]
            ask.position, ask.channel, ask.weight = query.position, label.channel, node.removed
            ask.amount = node.removed * (1.0 if rules.n_classes else target - summary[CENTRE])
            ask_for_split(rules, ask, node.weight, node.risk)
            n_asks += 1
    return n_asks


@step
def choose_splits(
    data: Training, rules: Record, forest: Forest, bench: Bench, heard: Array, n_asks: int
) -> None:
    """Answer each ask with its winning split. Asks with equal winners get the same one."""
    first = forest.space[NEXT, SPLITS]
    for index in range(n_asks):
        ask = bench.asks[index]
        pick = choose(rules, data.features, bench.offers, bench.picks[index::n_asks], heard, ask)
        ask.split = NONE
        if pick != NO_OFFER:
            offer = bench.offers[pick]
            key = key_with(np.uint64(0), offer)
            ask.split = find_split(forest, first, key)
            if ask.split == NONE:
                ask.split = add_split(data, rules, forest, bench.table.routes, offer, key)


@step
def take_answers(forest: Forest, asks: Array, queries: Array) -> None:
    for query in queries:
        if query.ask != NONE:
            forest.nodes[query.node].split = asks[query.ask].split


@step
def search(
    data: Training, rules: Record, forest: Forest, bench: Bench, task: Task, queries: Array
) -> None:
    """Give each query its split: first a test, then surrogates for each test that was chosen."""
    rows, first = task.rows, forest.space[NEXT, SPLITS]
    n_asks = open_asks(data, rules, forest, bench, task, queries)
    if not n_asks:
        return
    for feature in range(len(task.barred)):
        bench.barred[feature] = task.barred[feature]
    heard = bench.heard[: gather_offers(data, bench, rows, task.order, n_asks)]
    choose_splits(data, rules, forest, bench, heard, n_asks)
    take_answers(forest, bench.asks, queries)
    for split in range(first, forest.space[NEXT, SPLITS] if rules.surrogates else first):
        if is_full(forest.space) or must_give_up(bench):
            return
        n_asks = open_surrogate_asks(data, rules, forest, bench, rows, queries, split)
        if n_asks:
            heard = bench.heard[: gather_offers(data, bench, rows, task.order, n_asks)]
            first_rival = forest.space[NEXT, SPLITS]
            for index in range(n_asks):
                ask, picks = bench.asks[index], bench.picks[index::n_asks]
                ask.split = add_surrogates(
                    data, forest, bench, split, first_rival, picks, heard, ask
                )
            take_answers(forest, bench.asks, queries)
