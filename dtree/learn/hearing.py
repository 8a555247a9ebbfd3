"""The search at one node, with every feature's offer kept."""

from typing import NamedTuple

import numpy as np

from dtree.data.schema import Floats
from dtree.jit import Array, kernel
from dtree.learn.descent.asking import SEARCHED
from dtree.learn.descent.forest import NEXT, NONE, SUMMARIES, Forest, make_forest
from dtree.learn.descent.splits import add_split
from dtree.learn.descent.summaries import summary_width
from dtree.learn.descent.walk import descend
from dtree.learn.explanation import ScoredSplit
from dtree.learn.grow import root_task
from dtree.learn.learner import NOTHING, Learner
from dtree.learn.search.bench import Bench, make_bench
from dtree.learn.search.choice import least_gain
from dtree.learn.training import Training
from dtree.reference import by_reference
from dtree.threads import ThreadPool
from dtree.tree.model import Test


@kernel
def write_offers(data: Training, rule: Array, forest: Forest, bench: Bench, tests: Array) -> float:
    """Note each offer's test in the forest. Returns the gain that gain ratio asked of them."""
    data, forest, bench = by_reference(data), by_reference(forest), by_reference(bench)
    n_heard = 0
    for feature in range(len(tests)):
        offer = bench.offers[feature]
        if offer.gain > -np.inf:
            split = add_split(data, rule[0], forest, bench.table.routes, offer, np.uint64(0))
            tests[feature], bench.heard[n_heard] = forest.splits[split].first_test, feature
            n_heard += 1
    return least_gain(
        data.features, bench.offers, bench.picks, bench.heard[:n_heard], bench.asks[0]
    )


class Reach(NamedTuple):
    """The rows that reach a node, what part of each does, and their sorted features' entries."""

    rows: Array
    parts: Floats
    order: Array

    def narrowed(self, parts: Floats) -> "Reach":
        kept = parts > 0
        order = self.order.compress(kept.take(self.order["position"]))
        order["position"] = (kept.cumsum() - 1).take(order["position"])
        return Reach(self.rows[kept], parts[kept], order)


class Hearing:
    """Searches one node at a time, and holds the last one's offers."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.rule = learner, learner.rule.copy()
        # With no children wanted, the descent ends at its first node.
        self.rule["explaining"], self.rule["surrogates"], self.rule["whole_trees"] = (
            True,
            False,
            False,
        )
        self.rows, self.queries = learner.weigh(NOTHING)
        self.rows["check"] = 0
        self.bench = make_bench(learner.data, learner.n_classes, 1, 1, ThreadPool().stop)
        n_values = int(learner.data.features["n_codes"][learner.data.features["nominal"]].sum())
        sizes = np.full(6, 2 * n_values + len(learner.data.features) + 4)
        sizes[SUMMARIES] = 1
        self.forest = make_forest(sizes, summary_width(learner.n_classes, False))

    def hear(self, reach: Reach, depth: int, barred: Array) -> None:
        data, forest = self.learner.data, self.forest
        forest.space[NEXT] = 0
        task = root_task(forest, self.rows.take(reach.rows), reach.order, barred, self.queries)
        task.rows["weight"] *= reach.parts
        descend(
            data, self.rule, forest, self.bench, task._replace(depth=depth), np.zeros(2, np.int64)
        )
        self.node = forest.nodes[0]
        if self.node["stopped"] == SEARCHED:
            self.tests = np.full(len(barred), NONE)
            self.least_gain = write_offers(data, self.rule, forest, self.bench, self.tests)
            self.offers = self.bench.offers[: len(barred)]

    def winner(self) -> Test | None:
        if self.node["split"] == NONE:
            return None
        return self.test(self.forest.splits[self.node["split"]]["first_test"])

    def test(self, index: int) -> Test:
        return Test.from_record(self.forest.tests[index], self.forest.routes)

    def candidate(self, feature: int, impurity: float) -> ScoredSplit:
        weight = float(self.node["weight"])
        gain, information = (max(total / weight, 0.0) for total in self.offers[feature].item()[-2:])
        ratio = gain / information if information else 0.0
        return ScoredSplit(
            self.test(self.tests[feature]), gain, max(impurity - gain, 0.0), information, ratio
        )
