"""Surrogate splits: the same search again, with the side that each row takes as its target."""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.descent.forest import NONE, SPLITS, TESTS, Forest, claim, is_full
from dtree.learn.descent.grouping import apply_test
from dtree.learn.descent.splits import find_split, key_with, stirred, write_test
from dtree.learn.rules import ROUNDING, WEIGHT_TIE
from dtree.learn.search.bench import ALL, NO_OFFER, Bench
from dtree.learn.search.choice import best_pick
from dtree.learn.search.criteria import AGREEMENT
from dtree.learn.training import Training
from dtree.tree.model import NO_BRANCH
from dtree.tree.predict import SUBSET, branch_of

MOST_SURROGATES = 5
LEAST_SIDE = 2.0


@step
def label_by_side(data: Training, forest: Forest, test: Record, rows: Array, bench: Bench) -> bool:
    """Aim the search at mimicking a test. Returns whether the test can place every row."""
    weight = lean = 0.0
    places_all = apply_test(data, forest, test, rows, bench.sides, bench)
    for position in range(len(rows)):
        label, side = bench.labels[position], bench.sides[position]
        placed = rows[position].weight * (side != NO_BRANCH)
        label.channel, label.weight, label.amount = 0, placed, placed * (1 - 2 * side)
        weight += placed
        lean += placed * (1 - 2 * side)
    goal = bench.goal[0]
    goal.criterion, goal.nominal_kind, goal.n_classes, goal.n_channels = AGREEMENT, SUBSET, 0, 1
    goal.weight, goal.min_leaf, bench.table.sums[ALL, 0] = weight, LEAST_SIDE - WEIGHT_TIE, lean
    goal.mdl = goal.informative = goal.greatest_wins = False
    goal.bins_weighed &= places_all
    return places_all


@step
def bar_hopeless(data: Training, test: Record, bench: Bench) -> None:
    """Bar the test's own feature, and any cut if too few rows go one way to carry a side."""
    fewer = (bench.goal[0].weight - abs(bench.table.sums[ALL, 0])) / 2
    for feature in range(len(bench.barred)):
        bench.barred[feature] = fewer <= LEAST_SIDE / 2 and not data.features[feature].nominal
    bench.barred[test.feature] = True


@step
def ask_for_surrogates(bench: Bench, ask: Record, position: int, weight: float) -> None:
    """A surrogate must do better than sending every row to the larger side, the fallback."""
    ask.position, ask.channel, ask.weight = position, 0, weight
    ask.amount = weight * np.sign(bench.labels[position].amount)
    ask.rest = bench.goal[0].weight - weight
    ask.tie = ask.rounding = ROUNDING * ask.rest
    lean = bench.table.sums[ALL, 0] - ask.amount
    ask.fallback, ask.to_beat = lean < -ask.tie, (ask.rest + abs(lean)) / 2 + ask.tie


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
    """Make asks for the queries with this split that have a row which it cannot place."""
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
            bar_hopeless(data, test, bench)
            n_asks = 1
        query.ask = 0
        if node.removed and bench.labels[query.position].weight:
            ask_for_surrogates(bench, bench.asks[n_asks], query.position, node.removed)
            query.ask = n_asks
            n_asks += 1
    return n_asks


@step
def add_surrogates(
    data: Training,
    forest: Forest,
    bench: Bench,
    primary: int,
    first_rival: int,
    picks: Array,
    heard: Array,
    ask: Record,
) -> int:
    """A copy of a split, with an ask's best surrogates, unless one since `first_rival` is that."""
    chosen, n_chosen = bench.table.listed, 0
    key = stirred(np.uint64(primary), ask.fallback)
    while n_chosen < MOST_SURROGATES:
        pick = best_pick(bench.offers, picks, heard, False, ask.to_beat, ask.tie, False)
        if pick == NO_OFFER:
            break
        picks[bench.offers[pick].feature] = NO_OFFER
        key, chosen[n_chosen] = key_with(key, bench.offers[pick]), pick
        n_chosen += 1
    index = find_split(forest, first_rival, key)
    if index != NONE:
        return index
    index, first = claim(forest.space, SPLITS, 1), claim(forest.space, TESTS, 1 + n_chosen)
    if is_full(forest.space):
        return NONE
    forest.splits[index] = forest.splits[primary]
    split = forest.splits[index]
    forest.tests[first] = forest.tests[split.first_test]
    split.first_test, split.n_tests, split.fallback, split.key = (
        first,
        1 + n_chosen,
        ask.fallback,
        key,
    )
    for at in range(n_chosen):
        write_test(data, forest, bench.table.routes, bench.offers[chosen[at]], first + 1 + at)
    return NONE if is_full(forest.space) else index
