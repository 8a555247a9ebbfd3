"""A node's working: each feature's best split of its rows is, and why it came out as it did."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from dtree._numba.arrays import Indices, Mask
from dtree.data.schema import Column, Dataset, Floats
from dtree.language import first_of, pgettext, sentences, tr, translated
from dtree.learn.encode.codes import encode
from dtree.learn.encode.sample import take_sample
from dtree.learn.explanation import CandidateSplit, Working
from dtree.learn.grow.grower import Grower
from dtree.learn.grow.pool import NONE
from dtree.learn.grow.stopping import GOES_ON, PURE, REASONS
from dtree.learn.one_node import NodeRows, NodeSearch
from dtree.learn.options import Options
from dtree.learn.parameters import RATIO_TIE
from dtree.learn.select.pruners import PRUNERS
from dtree.learn.split.choice import AVERAGE_SLACK
from dtree.learn.split.criteria import CRITERIA
from dtree.learn.training import NO_ROW, TrainingSet
from dtree.threads import ThreadPool
from dtree.tree.model import Kind, Node, Test, Tree
from dtree.tree.predict import final_nodes

MOST_VALUES_LISTED = 12


class Explainer:
    def __init__(self, dataset: Dataset, options: Options, tree: Tree) -> None:
        threads, self.tree = ThreadPool(0), tree
        self.node = cache(tree.node)
        training = TrainingSet(take_sample(dataset, [options], threads), NO_ROW, threads)
        self.options = options = options.at(dict(tree.best_params)).for_task(dataset.schema.task)
        self.criterion, self.dataset = CRITERIA[options.criterion], training.sample.dataset
        parameters, limits, n_rows = (
            training.parameters(options),
            training.limits(options),
            len(self.dataset),
        )
        self.search = NodeSearch(training, options, training.grower, parameters, limits)
        self.reached = {0: NodeRows(np.arange(n_rows), np.ones(n_rows), training.sample.order)}
        self.ends: dict[int, Indices] = {}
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
            grower = Grower(
                *encode(replace(self.dataset, schema=schema, cells=marks), threads), threads
            )
            parameters = parameters._replace(averaged=np.ones(len(marks), np.bool_))
            self.value_search = NodeSearch(training, options, grower, parameters, limits)

    def deal(self, parent: int, child: int) -> NodeRows:
        node, reach = self.node(parent), self.reached[parent]
        if parent not in self.ends:
            stump = self.tree.nodes[np.array([parent, *node.children])]
            stump["first_child"], stump["n_children"][1:] = 1, 0
            cells = self.dataset.cells[:, reach.rows]
            self.ends[parent] = final_nodes(replace(self.tree, nodes=stump), cells)
        ends, share = self.ends[parent], self.tree.nodes["weight"][child] / node.weight
        takes = np.where(ends == 0, share, ends == child - node.children.start + 1)
        return reach.narrowed(reach.parts * takes)

    def working(self, index: int, most: int | None) -> Working:
        weight, path = self.tree.nodes["weight"].item(index), [index]
        if weight == 0:
            return Working(
                0.0, 0.0, (), tr("No training row came here, so it predicts as its parent does.")
            )
        if self.tree.nodes["impurity"][index] == 0:
            return Working(weight, 0.0, (), tr(REASONS[PURE]))
        node = self.node(index)
        while path[-1]:
            path.append(self.tree.parents.item(path[-1]))
        barred = np.zeros(len(self.dataset.cells), np.bool_)
        for child, parent in zip(path[-2::-1], path[::-1], strict=False):
            if child not in self.reached:
                self.reached[child] = self.deal(parent, child)
            if not self.options.reuse_features:
                barred[self.node(parent).tests[0].feature] = True
        reach = self.reached[index]
        if (stopped := self.search.search(reach, len(path) - 1, barred)) != GOES_ON:
            return Working(node.weight, node.impurity, (), tr(REASONS[stopped], o=self.options))
        if self.values:
            # The marks are all counted, so they have no entries.
            unsorted = reach._replace(order=reach.order[:0])
            self.value_search.search(unsorted, 0, barred[[feature for feature, _ in self.values]])

        ratings, tie = self.ratings()
        tied = (ratings >= ratings.max(initial=-np.inf) - tie) & (ratings > -np.inf)
        winner = self.search.winner()
        kept = [test.feature for test in (winner, *node.tests[:1]) if test]
        ranked = np.lexsort((-self.search.candidates["gain"], -ratings))[:most].tolist()
        candidates = [
            self.candidate(
                feature, node.impurity, bool(tied[feature]), reach.rows, bool(barred[feature])
            )
            for feature in sorted(list(dict.fromkeys([*kept, *ranked]))[:most])
        ]
        return Working(
            node.weight, node.impurity, tuple(candidates), self.verdict(node, winner, tied)
        )

    def ratings(self) -> tuple[Floats, float]:
        """What the features were compared by, and how close two of them must be to tie."""
        candidates = self.search.candidates
        if not self.criterion.by_ratio:
            return candidates["gain"], self.search.tie
        eligible, ratios = (
            candidates["gain"] >= self.search.least_gain,
            np.full(len(candidates), -np.inf),
        )
        return np.divide(
            candidates["gain"], candidates["information"], ratios, where=eligible
        ), RATIO_TIE

    def candidate(
        self, feature: int, impurity: float, tied: bool, rows: Indices, barred: bool
    ) -> CandidateSplit:
        search, options = self.search, self.options
        if search.tests.item(feature) == NONE:
            cells = self.dataset.cells[feature, rows]
            remark = tr("no split leaves min_samples_leaf in two branches")
            if barred:
                remark = tr("already used above")
            elif not np.fmin.reduce(cells) < np.fmax.reduce(cells):
                remark = tr("no two values here")
            elif options.thresholds == "mdl" and not self.dataset.schema.features[feature].values:
                remark = tr("no allowed cut gains more than choosing it costs")
            return CandidateSplit(feature, None, remark=remark)
        each_value = tuple(
            replace(
                self.value_search.scored(mark, impurity),
                test=Test(feature, Kind.ONE_VS_REST, groups=((value,), ())),
            )
            for mark, (owner, value) in enumerate(self.values)
            if owner == feature and self.value_search.tests[mark] != NONE
        )
        best = search.scored(feature, impurity)
        return CandidateSplit(feature, best, tied, self.remark(feature, best.gain), each_value)

    def remark(self, feature: int, gain: float) -> str:
        """What a reader needs to work out a gain by hand, and to see why it cannot win."""
        search, remarks = self.search, []
        if (n_cuts := search.candidates["n_cuts"].item(feature)) > 1:
            charge = math.log2(n_cuts) / search.pool.nodes["weight"].item(0)
            remarks.append(
                tr(
                    "{gain:.4f} less {charge:.4f} for {n_cuts:,} cuts",
                    gain=gain + charge,
                    charge=charge,
                    n_cuts=n_cuts,
                )
            )
        if self.criterion.by_ratio and search.candidates["gain"][feature] < search.least_gain:
            average = float(search.least_gain) / search.scaled_weight + AVERAGE_SLACK
            remarks.append(
                tr("gain below the average ({average:.4f})", average=average)
                if average < np.inf
                else tr("gain below the average")
            )
        return pgettext("between remarks", ", ").join(remarks) if remarks else ""

    def verdict(self, node: Node, winner: Test | None, tied: Mask) -> str:
        options, columns = self.options, self.dataset.schema.features
        if node.tests and node.tests[0] != winner:
            return tr("This split was chosen on fewer rows, before pruning raised its subtree.")
        if winner is None:
            return (
                tr("No split gains min_gain ({min_gain:g}).", min_gain=options.min_gain)
                if tied.any()
                else tr("No feature can split it.")
            )
        name = columns[winner.feature].name
        if not node.tests:
            most = self.tree.best_params.get("max_leaf_nodes", options.max_leaf_nodes)
            reasons = [tr("the tree may have at most {most} leaves", most=most)] if most else []
            if options.prune != "none":
                reason = tr(PRUNERS[options.prune].reason)
                reasons.append(tr("it was pruned: {reason}", reason=reason))
            reason = pgettext("between reasons", ", or ").join(reasons)
            return tr("{name} could split it, but {reason}.", name=name, reason=reason)
        reason = tr(self.criterion.winner_has)
        verdict = [tr("{name} has {merit}.", name=name, merit=reason)]
        if others := [columns[at].name for at in np.flatnonzero(tied) if at != winner.feature]:
            names = translated(first_of(others[:5], len(others)))
            if options.ties == "first":
                verdict.append(tr("It ties with {names}, and the first column wins.", names=names))
            else:
                verdict.append(tr("It ties with {names}, and the last column wins.", names=names))
        return sentences(verdict)


def explain(
    dataset: Dataset, options: Options, tree: Tree, nodes: Iterable[int], most: int | None = None
) -> dict[int, Working]:
    """The working at some nodes of the tree that `fit` gave, for its `most` best features."""
    explainer = Explainer(dataset, options, tree)
    return {node: explainer.working(node, most) for node in nodes}
