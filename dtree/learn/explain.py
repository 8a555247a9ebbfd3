"""A node's working: what each feature offered on its rows, and why it came out as it did."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dtree.data.schema import Column, Dataset, Floats
from dtree.jit import Array
from dtree.learn.descent.asking import (
    PURE,
    PURE_ENOUGH,
    SEARCHED,
    TOO_DEEP,
    TOO_LIGHT,
    TOO_LIGHT_FOR_LEAVES,
)
from dtree.learn.descent.forest import NONE
from dtree.learn.explanation import CandidateSplit, Working
from dtree.learn.hearing import Hearing, Reach
from dtree.learn.learner import Learner
from dtree.learn.options import Options
from dtree.learn.rules import RATIO_TIE
from dtree.learn.sample import find_basis, take_sample
from dtree.learn.search.choice import AVERAGE_SLACK
from dtree.learn.search.criteria import CRITERIA
from dtree.learn.training import lay_out
from dtree.threads import ThreadPool
from dtree.tree.model import Kind, Node, Test, Tree
from dtree.tree.predict import final_nodes

MOST_VALUES_LISTED = 12
STOPS = {
    PURE: "Its rows all have the same target.",
    TOO_DEEP: "It is at max_depth ({o.max_depth}).",
    TOO_LIGHT: "It has fewer rows than min_samples_split ({o.min_samples_split:g}).",
    TOO_LIGHT_FOR_LEAVES: "It has too few rows for two branches of min_samples_leaf "
    "({o.min_samples_leaf:g}).",
    PURE_ENOUGH: "Its impurity is at most min_impurity ({o.min_impurity:g}).",
}
PRUNED = {
    "collapse": "its subtree corrected no training row",
    "error_based": "its subtree was not expected to make fewer errors on new rows",
    "cost_complexity": "its subtree did not save more than cp for each leaf that it added",
    "reduced_error": "its subtree made more errors on the validation rows",
}


class Explainer:
    def __init__(self, dataset: Dataset, options: Options, tree: Tree) -> None:
        self.options, self.tree = options.for_task(dataset.schema.task), tree
        self.criterion = CRITERIA[self.options.criterion]
        sample, basis = take_sample(dataset, self.options), find_basis(dataset, self.options)
        self.dataset = sample.dataset
        learner = Learner(sample, lay_out(self.dataset, ThreadPool(0)), basis, self.options)
        self.hearing, n_rows = Hearing(learner), len(self.dataset)
        self.reached = {0: Reach(np.arange(n_rows), np.ones(n_rows), learner.order)}
        self.ends: dict[int, Array] = {}
        self.values = [
            (feature, value)
            for feature, column in enumerate(dataset.schema.features)
            if options.splits == "one_vs_rest" and len(column.values) <= MOST_VALUES_LISTED
            for value in range(len(column.values))
        ]
        if self.values:
            # Each value against the rest is the only split of a feature that marks that value.
            features, values = np.array(self.values).T
            marks = np.abs(np.sign(self.dataset.cells[features] - values[:, None]))
            schema = replace(dataset.schema, features=(Column("", "nominal", (0, 1)),) * len(marks))
            layout = lay_out(replace(self.dataset, schema=schema, cells=marks), ThreadPool(0))
            basis = basis._replace(averaged=np.ones(len(marks), np.bool_))
            self.value_hearing = Hearing(Learner(sample, layout, basis, self.options))

    def deal(self, parent: int, child: int) -> Reach:
        node, reach = self.tree.node(parent), self.reached[parent]
        if parent not in self.ends:
            stump = self.tree.nodes[[parent, *node.children]]
            stump["first_child"], stump["n_children"][1:] = 1, 0
            cells = self.dataset.cells[:, reach.rows]
            self.ends[parent] = final_nodes(replace(self.tree, nodes=stump), cells)
        ends, share = self.ends[parent], self.tree.nodes["weight"][child] / node.weight
        takes = np.where(ends == 0, share, ends == child - node.children.start + 1)
        return reach.narrowed(reach.parts * takes)

    def working(self, index: int, most: int | None) -> Working:
        node, path = self.tree.node(index), [index]
        if node.weight == 0:
            return Working(
                0.0, 0.0, (), "No training row came here, so it predicts as its parent does."
            )
        if node.impurity == 0:
            return Working(node.weight, 0.0, (), STOPS[PURE])
        while path[-1]:
            path.append(int(self.tree.parents[path[-1]]))
        barred = np.zeros(len(self.dataset.cells), np.bool_)
        for child, parent in zip(path[-2::-1], path[::-1], strict=False):
            if child not in self.reached:
                self.reached[child] = self.deal(parent, child)
            if not self.options.reuse_features:
                barred[self.tree.node(parent).tests[0].feature] = True
        reach = self.reached[index]
        self.hearing.hear(reach, len(path) - 1, barred)
        if (stopped := int(self.hearing.node["stopped"])) != SEARCHED:
            return Working(node.weight, node.impurity, (), STOPS[stopped].format(o=self.options))
        if self.values:
            # The marks are all counted, so they have no entries.
            unsorted = reach._replace(order=reach.order[:0])
            self.value_hearing.hear(unsorted, 0, barred[[feature for feature, _ in self.values]])

        ratings, tie = self.ratings()
        tied = (ratings >= ratings.max(initial=-np.inf) - tie) & (ratings > -np.inf)
        winner = self.hearing.winner()
        kept = [test.feature for test in (winner, *node.tests[:1]) if test]
        ranked = np.lexsort((-self.hearing.offers["gain"], -ratings))[:most].tolist()
        offers = [
            self.offer(
                feature, node.impurity, bool(tied[feature]), reach.rows, bool(barred[feature])
            )
            for feature in sorted(list(dict.fromkeys([*kept, *ranked]))[:most])
        ]
        return Working(node.weight, node.impurity, tuple(offers), self.verdict(node, winner, tied))

    def ratings(self) -> tuple[Floats, float]:
        """What the features were compared by, and how close two of them must be to tie."""
        offers = self.hearing.offers
        if not self.criterion.by_ratio:
            return offers["gain"], float(self.hearing.bench.asks["tie"][0])
        eligible, ratios = offers["gain"] >= self.hearing.least_gain, np.full(len(offers), -np.inf)
        return np.divide(offers["gain"], offers["information"], ratios, where=eligible), RATIO_TIE

    def offer(
        self, feature: int, impurity: float, tied: bool, rows: Array, barred: bool
    ) -> CandidateSplit:
        hearing, options = self.hearing, self.options
        if hearing.tests[feature] == NONE:
            cells = self.dataset.cells[feature, rows]
            remark = "no split leaves min_samples_leaf in two branches"
            if barred:
                remark = "already used above"
            elif not np.fmin.reduce(cells) < np.fmax.reduce(cells):
                remark = "no two values here"
            elif options.thresholds == "mdl" and not self.dataset.schema.features[feature].values:
                remark = "no allowed cut gains more than choosing it costs"
            return CandidateSplit(feature, None, remark=remark)
        each_value = tuple(
            replace(
                self.value_hearing.candidate(mark, impurity),
                test=Test(feature, Kind.ONE_VS_REST, groups=((value,), ())),
            )
            for mark, (owner, value) in enumerate(self.values)
            if owner == feature and self.value_hearing.tests[mark] != NONE
        )
        best = hearing.candidate(feature, impurity)
        return CandidateSplit(feature, best, tied, self.remark(feature, best.gain), each_value)

    def remark(self, feature: int, gain: float) -> str:
        """What a reader needs to work out a gain by hand, and to see why it cannot win."""
        hearing, remarks = self.hearing, []
        offer, weight = hearing.offers[feature], float(hearing.node["weight"])
        if (n_cuts := int(offer["n_cuts"])) > 1:
            charge = math.log2(n_cuts) / weight
            remarks.append(f"{gain + charge:.4f} less {charge:.4f} for {n_cuts:,} cuts")
        if self.criterion.by_ratio and offer["gain"] < hearing.least_gain:
            average = hearing.least_gain / weight + AVERAGE_SLACK
            remarks.append("gain below the average" + f" ({average:.4f})" * (average < np.inf))
        return ", ".join(remarks)

    def verdict(self, node: Node, winner: Test | None, tied: Array) -> str:
        options, columns = self.options, self.dataset.schema.features
        if node.tests and node.tests[0] != winner:
            return "This split was chosen on fewer rows, before pruning raised its subtree."
        if winner is None:
            return (
                f"No split gains min_gain ({options.min_gain:g})."
                if tied.any()
                else "No feature can split it."
            )
        name = columns[winner.feature].name
        if not node.tests:
            return f"{name} could split it, but it was pruned: {PRUNED[options.prune]}."
        verdict = f"{name} has {self.criterion.winner_has}."
        if others := [columns[at].name for at in np.flatnonzero(tied) if at != winner.feature]:
            names = ", ".join(others[:5]) + (f" and {len(others) - 5} more" if others[5:] else "")
            verdict += f" It ties with {names}, and the {options.ties} column wins."
        return verdict


def explain(
    dataset: Dataset, options: Options, tree: Tree, nodes: Iterable[int], most: int | None = None
) -> dict[int, Working]:
    """The working at some nodes of the tree that `fit` gave, for its `most` best features."""
    explainer = Explainer(dataset, options, tree)
    return {node: explainer.working(node, most) for node in nodes}
