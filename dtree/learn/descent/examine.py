"""Examining a node: whether each tree that reaches it stops there, and if not how it splits."""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.descent.forest import NEXT, NONE, SPLITS, SUMMARIES, Forest, claim, is_full
from dtree.learn.descent.splits import add_split, find_split, key_with
from dtree.learn.descent.summaries import (
    CENTRE,
    SUM,
    TRAINING,
    dominates,
    impurity,
    own_target,
    summarise,
    weight_and_risk,
)
from dtree.learn.descent.surrogates import add_surrogates, ask_for_surrogates, label_by_side
from dtree.learn.descent.tasks import GROW, Task, gather_marked
from dtree.learn.rules import RATIO_TIE, ROUNDING, WEIGHT_TIE
from dtree.learn.search.bench import ALL, NO_OFFER, Bench, must_give_up
from dtree.learn.search.choice import choose
from dtree.learn.search.offers import gather_offers
from dtree.learn.training import Training
from dtree.tree.model import NO_BRANCH
from dtree.tree.predict import SUBSET, branch_of

# Up to this many rows left out, a search for each is quicker than one for all.
MOST_SEPARATE = 2
# Why a node is not searched.
SEARCHED, PURE, TOO_DEEP, TOO_LIGHT, PURE_ENOUGH = range(5)


@step
def reason_to_stop(rules: Record, summary: Array, node: Record, target: float, depth: int) -> int:
    if node.risk <= max(WEIGHT_TIE if rules.n_classes else 0.0, rules.min_risk):
        return PURE
    if depth >= rules.max_depth:
        return TOO_DEEP
    if node.weight < max(rules.min_split, 2 * rules.min_leaf) - 2 * WEIGHT_TIE:
        return TOO_LIGHT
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
            label.channel, label.amount = bench.channels[int(targets[row.row])], row.weight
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
def open_surrogate_asks(
    data: Training,
    rules: Record,
    forest: Forest,
    bench: Bench,
    rows: Array,
    queries: Array,
    split: int,
) -> int:
    """Like `open_asks`, for the queries with this split that have a row which it cannot place."""
    test = forest.tests[forest.splits[split].first_test]
    always = rules.all_surrogates
    if not (always or test.kind == SUBSET or data.features[test.feature].has_gaps):
        return 0
    always |= not label_by_side(data, forest, test, rows, bench)
    n_asks = 0
    for query in queries:
        node, query.ask = forest.nodes[query.node], NONE
        if node.split != split:
            continue
        if not always and (
            query.row == NONE
            or branch_of(test, forest.routes, data.cells[test.feature, query.row]) != NO_BRANCH
        ):
            continue
        if not n_asks:
            ask_for_surrogates(bench, bench.asks[0], 0, 0.0)
            n_asks = 1
        query.ask = 0
        if node.removed and bench.labels[query.position].weight:
            ask_for_surrogates(bench, bench.asks[n_asks], query.position, node.removed)
            query.ask = n_asks
            n_asks += 1
    return n_asks


@step
def search(
    data: Training, rules: Record, forest: Forest, bench: Bench, task: Task, queries: Array
) -> None:
    """Give each query its split: first a test, then surrogates for each test that was chosen."""
    first_primary = forest.space[NEXT, SPLITS]
    primary, end_primary = first_primary - 1, first_primary
    n_asks = open_asks(data, rules, forest, bench, task, queries)
    while n_asks or primary >= first_primary:
        searching, first_rival = primary < first_primary, forest.space[NEXT, SPLITS]
        if n_asks:
            for feature in range(len(task.barred)):
                bench.barred[feature] = searching and task.barred[feature]
            if not searching:
                bench.barred[forest.tests[forest.splits[primary].first_test].feature] = True
            heard = bench.heard[: gather_offers(data, bench, task.rows, task.order, n_asks)]
            for index in range(n_asks):
                ask, picks = bench.asks[index], bench.picks[index::n_asks]
                if not searching:
                    ask.split = add_surrogates(
                        data, forest, bench, primary, first_rival, picks, heard, ask
                    )
                    continue
                pick, ask.split = (
                    choose(rules, data.features, bench.offers, picks, heard, ask),
                    NONE,
                )
                if pick != NO_OFFER:
                    key = key_with(np.uint64(0), bench.offers[pick])
                    ask.split = find_split(forest, first_rival, key)
                    if ask.split == NONE:
                        routes = bench.table.routes
                        ask.split = add_split(data, rules, forest, routes, bench.offers[pick], key)
            for query in queries:
                if query.ask != NONE:
                    forest.nodes[query.node].split = bench.asks[query.ask].split
        if searching:
            end_primary = forest.space[NEXT, SPLITS]
        primary += 1
        if (
            primary == end_primary
            or not rules.surrogates
            or is_full(forest.space)
            or must_give_up(bench)
        ):
            return
        n_asks = open_surrogate_asks(data, rules, forest, bench, task.rows, queries, primary)


@step
def record(
    data: Training, rules: Record, forest: Forest, queries: Array, summary: int, subtract: bool
) -> None:
    """Describe each query's node: as a leaf, or with its template's split."""
    for query in queries:
        node = forest.nodes[query.node]
        node.summary, node.row, node.cost = summary, query.row, np.inf
        node.removed = query.weight if subtract else 0.0
        node.removed_check = query.check if subtract else 0.0
        node.weight, node.risk = weight_and_risk(
            rules.n_classes, forest.summaries[summary], own_target(node, data.targets), node.removed
        )
        copied = query.template != NONE and node.weight > 0
        node.split = forest.nodes[query.template].split if copied else NONE


@step
def examine(
    data: Training, rules: Record, forest: Forest, bench: Bench, task: Task, spare: Array
) -> None:
    """Fill in each query's node. Most share one summary and one search, and subtract their row.

    The others get their own, with the row really taken out.
    """
    rows, queries = task.rows, task.queries
    n_shared = 0
    if len(queries) > MOST_SEPARATE or task.purpose != GROW:
        shared = claim(forest.space, SUMMARIES, 1)
        if shared == NONE:
            return
        summary = forest.summaries[shared]
        summarise(rules.n_classes, data.targets, rows, summary)
        whole = weight_and_risk(rules.n_classes, summary, 0.0, 0.0)
        for query in queries:
            query.marked = query.position == NONE or not dominates(
                rules.n_classes, summary, whole, query, data.targets[query.row]
            )
        n_shared = gather_marked(queries, spare)
        record(data, rules, forest, queries[:n_shared], shared, True)

    for end in range(max(n_shared, 1), len(queries) + 1):
        together = end == n_shared
        part, query = queries[0 if together else end - 1 : end], queries[end - 1]
        taken_out = not together and query.position != NONE
        before = (0.0, 0.0)
        if taken_out:
            row = rows[query.position]
            before = (row.weight, row.check)
            row.weight -= query.weight
            row.check -= query.check
        if not together:
            own = claim(forest.space, SUMMARIES, 1)
            if own == NONE:
                return
            summarise(rules.n_classes, data.targets, rows, forest.summaries[own])
            record(data, rules, forest, part, own, False)
        if task.purpose == GROW:
            search(data, rules, forest, bench, task, part)
        if taken_out:
            rows[query.position].weight, rows[query.position].check = before
