"""A node's working: the search run again on its rows, with every feature's offer kept."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dtree.data.schema import Column, Dataset, Floats
from dtree.jit import Array, kernel
from dtree.learn.descent.examine import PURE, PURE_ENOUGH, SEARCHED, TOO_DEEP, TOO_LIGHT
from dtree.learn.descent.forest import NEXT, NODES, NONE, Forest, make_forest
from dtree.learn.descent.splits import add_split
from dtree.learn.descent.summaries import summary_width
from dtree.learn.descent.tasks import EXAMINE, GROW, Task
from dtree.learn.descent.walk import descend
from dtree.learn.findings import Candidate, Offer, Working
from dtree.learn.learner import NOTHING, Learner
from dtree.learn.options import Options
from dtree.learn.rules import RATIO_TIE
from dtree.learn.sample import find_basis, take_sample
from dtree.learn.search.bench import Bench, make_bench
from dtree.learn.search.choice import least_gain
from dtree.learn.training import Training, lay_out
from dtree.reference import by_reference
from dtree.threads import Crew
from dtree.tree.model import Kind, Node, Test, Tree
from dtree.tree.predict import final_nodes

MOST_VALUES_LISTED = 12
BEST = {
    "gain": "the greatest gain",
    "gain_ratio": "the greatest gain ratio among the features of at least average gain",
    "gini": "the greatest fall in Gini index",
    "squared_error": "the greatest fall in squared error",
}
STOPS = {
    PURE: "Its rows all have the same target.",
    TOO_DEEP: "It is at max_depth ({o.max_depth}).",
    TOO_LIGHT: "It has too few rows for min_samples_split ({o.min_samples_split:g}), "
    "or for two branches of min_samples_leaf ({o.min_samples_leaf:g}).",
    PURE_ENOUGH: "Its impurity is at most min_impurity ({o.min_impurity:g}).",
}
PRUNED = {
    "collapse": "its subtree corrected no training row",
    "error_based": "its subtree was not expected to make fewer errors on new rows",
    "cost_complexity": "its subtree did not save more than cp for each leaf that it added",
    "reduced_error": "its subtree made more errors on the validation rows",
}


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
        data.features, bench.offers, bench.picks[::1], bench.heard[:n_heard], bench.asks[0]
    )


class Hearing:
    """Searches one node at a time, and holds the last one's offers."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.rule = learner, learner.rule.copy()
        self.rule["explaining"], self.rule["surrogates"] = True, False
        self.rows, self.queries = learner.weigh(NOTHING)
        self.rows["check"], self.queries["template"] = 0, NONE
        self.bench = make_bench(learner.data, learner.n_classes, 1, 1, Crew().stop)
        n_values = int(learner.data.features["n_codes"][learner.data.features["nominal"]].sum())
        sizes = np.full(6, 2 * n_values + len(learner.data.features) + 4)
        sizes[2] = 1
        self.forest = make_forest(sizes, summary_width(learner.n_classes, False))

    def hear(self, parts: Floats, depth: int, barred: Array) -> None:
        """Search the node that has this part of each row."""
        data, forest, rows = self.learner.data, self.forest, self.rows.copy()
        rows["weight"] *= parts
        forest.space[NEXT], forest.space[NEXT, NODES] = 0, 1
        task = Task(
            GROW,
            EXAMINE,
            depth,
            rows,
            self.learner.order,
            barred,
            self.queries,
            np.empty(0, np.int32),
        )
        # With no children wanted, the descent ends at this node.
        self.rule["whole_trees"] = False
        descend(data, self.rule, forest, self.bench, task, np.zeros(2, np.int64))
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

    def candidate(self, feature: int, impurity: float) -> Candidate:
        weight = float(self.node["weight"])
        gain, information = (max(total / weight, 0.0) for total in self.offers[feature].item()[-2:])
        ratio = gain / information if information else 0.0
        return Candidate(
            self.test(self.tests[feature]), gain, max(impurity - gain, 0.0), information, ratio
        )


class Explainer:
    def __init__(self, dataset: Dataset, options: Options, tree: Tree) -> None:
        self.options, self.tree = options.for_task(dataset.schema.task), tree
        sample, basis = take_sample(dataset, self.options), find_basis(dataset, self.options)
        self.dataset = sample.dataset
        self.hearing = Hearing(Learner(sample, lay_out(self.dataset, Crew(0)), basis, self.options))
        self.reached = {0: (np.arange(len(self.dataset)), np.ones(len(self.dataset)))}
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
            layout = lay_out(replace(self.dataset, schema=schema, cells=marks), Crew(0))
            basis = basis._replace(averaged=np.ones(len(marks), np.bool_))
            self.value_hearing = Hearing(Learner(sample, layout, basis, self.options))

    def deal(self, index: int) -> None:
        """Find which rows reach each of a node's children, and what part of each."""
        node, (rows, parts) = self.tree.node(index), self.reached[index]
        stump = [replace(node, children=range(1, 1 + len(node.children)))]
        stump += [Node(0, 0, node.prediction)] * len(node.children)
        ends = final_nodes(Tree.from_nodes(self.tree.schema, stump), self.dataset.cells[:, rows])
        for end, child in enumerate(node.children, 1):
            share = self.tree.nodes["weight"][child] / node.weight
            dealt = parts * np.where(ends == 0, share, ends == end)
            self.reached[child] = rows[dealt > 0], dealt[dealt > 0]

    def working(self, index: int, most: int | None) -> Working:
        node, path = self.tree.node(index), [index]
        if node.weight == 0:
            return Working(
                0.0, 0.0, (), "No training row came here, so it predicts as its parent does."
            )
        while path[-1]:
            path.append(int(self.tree.parents[path[-1]]))
        barred = np.zeros(len(self.dataset.cells), np.bool_)
        for child, parent in zip(path[-2::-1], path[::-1], strict=False):
            if child not in self.reached:
                self.deal(parent)
            if not self.options.reuse_features:
                barred[self.tree.node(parent).tests[0].feature] = True
        rows, parts = self.reached[index][0], np.zeros(len(self.dataset))
        parts[rows] = self.reached[index][1]
        self.hearing.hear(parts, len(path) - 1, barred)
        if (stopped := int(self.hearing.node["stopped"])) != SEARCHED:
            return Working(node.weight, node.impurity, (), STOPS[stopped].format(o=self.options))
        if self.values:
            self.value_hearing.hear(parts, 0, barred[[feature for feature, _ in self.values]])

        ratings, tie = self.ratings()
        tied = (ratings >= ratings.max(initial=-np.inf) - tie) & (ratings > -np.inf)
        winner = self.hearing.winner()
        kept = [test.feature for test in (winner, *node.tests[:1]) if test]
        ranked = np.lexsort((-self.hearing.offers["gain"], -ratings))[:most].tolist()
        offers = [
            self.offer(feature, node.impurity, bool(tied[feature]), rows, bool(barred[feature]))
            for feature in sorted(list(dict.fromkeys([*kept, *ranked]))[:most])
        ]
        return Working(node.weight, node.impurity, tuple(offers), self.verdict(node, winner, tied))

    def ratings(self) -> tuple[Floats, float]:
        """What the features were compared by, and how close two of them must be to tie."""
        offers = self.hearing.offers
        if self.options.criterion != "gain_ratio":
            return offers["gain"], float(self.hearing.bench.asks["tie"][0])
        eligible, ratios = offers["gain"] >= self.hearing.least_gain, np.full(len(offers), -np.inf)
        return np.divide(offers["gain"], offers["information"], ratios, where=eligible), RATIO_TIE

    def offer(self, feature: int, impurity: float, tied: bool, rows: Array, barred: bool) -> Offer:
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
            return Offer(feature, None, remark=remark)
        below = (
            options.criterion == "gain_ratio"
            and hearing.offers["gain"][feature] < hearing.least_gain
        )
        each_value = tuple(
            replace(
                self.value_hearing.candidate(mark, impurity),
                test=Test(feature, Kind.ONE_VS_REST, groups=((value,), ())),
            )
            for mark, (owner, value) in enumerate(self.values)
            if owner == feature and self.value_hearing.tests[mark] != NONE
        )
        remark = "gain below the average" if below else ""
        return Offer(feature, hearing.candidate(feature, impurity), tied, remark, each_value)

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
        verdict = f"{name} has {BEST[options.criterion]}."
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
