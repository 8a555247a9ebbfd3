"""Why this tree: each node's working, the features' importances, and the tree as rules."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from dtree.data.schema import Dataset, Schema
from dtree.export.cards import outcomes_at, readable_part, split_label
from dtree.export.phrases import branch_labels, conditions, weight_label
from dtree.export.rules import rules_of
from dtree.export.typeset import counted, percent, shortened
from dtree.learn.explanation import CandidateSplit, Stability, Working
from dtree.learn.options import Options
from dtree.learn.search.criteria import CRITERIA
from dtree.report.blocks import Block, Fold, Paragraph, Strong, Table, Text
from dtree.report.thresholds import Shortener
from dtree.report.wording import amount, cut_note, note
from dtree.tree.model import Kind, Node, Test, Tree

MOST_FEATURES, MOST_RULES, MOST_CONDITIONS, MOST_TERMS = 12, 32, 12, 8


class Explainer:
    """The blocks that explain one tree."""

    def __init__(self, tree: Tree, dataset: Dataset, options: Options) -> None:
        from dtree.learn.explain import explain

        self.short, self.schema = Shortener(dataset), tree.schema
        self.criterion = CRITERIA[options.for_task(tree.schema.task).criterion]
        self.figure = amount if tree.schema.task == "regression" else "{:z.4f}".format
        self.charges = _charges(dataset, options)
        self.workings = explain(dataset, options, tree, readable_part(tree), most=MOST_FEATURES)
        leaves = np.flatnonzero(tree.nodes["n_children"] == 0)
        by_size = leaves[np.argsort(-tree.nodes["weight"][leaves], kind="stable")]
        self.largest: list[int] = by_size[:MOST_RULES].tolist()
        nodes = {*self.workings, *self.largest}
        self.tree, self.outcomes = self.short.tree(tree, nodes), outcomes_at(tree, nodes)
        self.branches = tree.nodes[["weight", "impurity"]]
        self.paths = {node: _path(rule) for node, rule in rules_of(self.tree, nodes).items()}

    def working(self, stability: Mapping[int, Stability], anchor: str) -> Fold:
        folds = [
            Fold(
                f"Node {index}: {self.paths[index]}",
                list(self._node(index, working, stability.get(index))),
                f"{anchor}{index}",
            )
            for index, working in self.workings.items()
        ]
        cut = cut_note(len(folds), len(self.tree), "the nodes that are drawn")
        return Fold("The working at each node", [*cut, *self.charges, *folds])

    def importances(self) -> Fold:
        shares = self.tree.importances()
        used = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist()
        rows = [[self.schema.features[at].name, f"{shares[at]:.1%}"] for at in used[:MOST_RULES]]
        meaning = (
            "Each feature's share of the fall in impurity over all splits, on the training rows. "
            "It favours features with many values."
        )
        cut = cut_note(len(rows), len(used), "the most important of the features used")
        table = [Table(["feature", "importance"], rows), note(meaning), *cut]
        return Fold("Feature importances", table if rows else [note("No split lowers impurity.")])

    def rules(self) -> Fold:
        weights, n_leaves = self.tree.nodes["weight"], self.tree.n_leaves
        classifies = self.schema.task == "classification"
        rows = []
        for leaf in self.largest:
            spread = math.sqrt(max(self.tree.nodes["impurity"][leaf], 0))
            fit = percent(self.tree.predictions[leaf].max()) if classifies else amount(spread)
            size = weight_label(float(weights[leaf]))
            fit = fit if weights[leaf] else ""
            rows.append([str(leaf), self.paths[leaf], self.outcomes[leaf], size, fit])
        table = Table(["node", "if", "then", "n", "correct" if classifies else "sd"], rows, "rllr")
        cut = cut_note(len(rows), n_leaves, "the largest; dtree export --to rules gives all")
        return Fold(f"The tree as {counted(n_leaves, 'rule')}", [table, *cut])

    def _node(self, index: int, working: Working, stability: Stability | None) -> Iterator[Block]:
        node, schema, criterion = self.tree.node(index), self.schema, self.criterion
        size = f"n = {weight_label(working.weight)}{_classes(schema, node)}"
        facts = f"{size}; {criterion.impurity} {self.figure(working.impurity)}; predicts "
        yield Paragraph((facts, Strong(self.outcomes[index]), "."))
        yield Paragraph(working.verdict)
        if any(offer.best for offer in working.candidates):
            rows = list(self._rows(node, working.candidates))
            header = ["feature", "split", *criterion.columns.values(), "remark"]
            yield Table(header, rows, f"ll{'r' * len(criterion.columns)}l")
            if len(working.candidates) >= MOST_FEATURES:
                yield from cut_note(
                    len(working.candidates), len(schema.features), "the best features"
                )
            yield from self._sum(node, working.candidates)
        if node.tests[1:]:
            split, *others = (shortened(conditions(schema, test)[0], 30) for test in node.tests)
            yield note(f"Surrogates for {split}, in order: {'; '.join(others)}.")
        if stability:
            yield note(_stability(schema, self.short.stability(stability)))

    def _rows(self, node: Node, offers: Sequence[CandidateSplit]) -> Iterator[Sequence[Text]]:
        """Each feature's best split, or each of a few values against the rest."""
        figure, fields = self.figure, self.criterion.columns
        tie = sum(offer.tied_for_best for offer in offers) > 1
        for offer in offers:
            name = self.schema.features[offer.feature].name
            if offer.best is None:
                yield [name, "", *[""] * len(fields), offer.remark]
                continue
            won = bool(node.tests) and node.tests[0].feature == offer.feature
            words = ["chosen" * won, "tied for best" * (tie and offer.tied_for_best), offer.remark]
            remark = ", ".join(filter(None, words))
            for each in offer.each_value or [offer.best]:
                is_best = each is offer.best or each.test == offer.best.test
                figures = [figure(getattr(each, field)) for field in fields]
                cells = [name, self._split(each.test), *figures, remark * is_best]
                yield [*map(Strong, cells)] if won and is_best else cells

    def _split(self, test: Test) -> str:
        if test.kind == Kind.MULTIWAY:
            return counted(len(self.schema.features[test.feature].values), "branch", "branches")
        return shortened(branch_labels(self.schema, self.short.test(test))[0], 30)

    def _sum(self, node: Node, offers: Sequence[CandidateSplit]) -> Iterator[Block]:
        """The chosen split's gain as a textbook adds it up, where no gap or charge changes it."""
        won = [test.feature for test in node.tests[:1]]
        gains = [offer.best.gain for offer in offers if offer.best and offer.feature in won]
        children = self.branches[node.children.start : node.children.stop].tolist()
        parts = [(weight, impurity) for weight, impurity in children if weight]
        left = sum(weight * impurity for weight, impurity in parts) / node.weight
        if gains and len(parts) <= MOST_TERMS and math.isclose(node.impurity - left, gains[0]):
            figure, total = self.figure, weight_label(node.weight)
            terms = " + ".join(f"{weight_label(n)}/{total} × {figure(each)}" for n, each in parts)
            yield Paragraph(
                f"The branches leave {self.criterion.impurity} {terms} = {figure(left)}, which is "
                f"{figure(gains[0])} less than {figure(node.impurity)}."
            )


def _charges(dataset: Dataset, options: Options) -> list[Block]:
    """Why a gain can be less than a reader would work out by hand."""
    notes = []
    if np.isnan(dataset.cells).any():
        notes.append("A feature with gaps is scored on its known rows, and scaled by their share.")
    if options.thresholds == "mdl" and not all(each.values for each in dataset.schema.features):
        notes.append("C4.5 takes log₂(cuts) / n off a numeric feature's gain, for choosing a cut.")
    return [note(" ".join(notes))] if notes else []


def _classes(schema: Schema, node: Node) -> str:
    if schema.task == "regression" or not node.weight:
        return ""
    parts = [part for part in zip(schema.target.values, node.prediction, strict=True) if part[1]]
    parts.sort(key=lambda part: -round(part[1], 9))
    counts = [f"{value}: {weight_label(share * node.weight)}" for value, share in parts[:6]]
    return f" ({', '.join(counts)}{', …' if parts[6:] else ''})"


def _path(conditions: Sequence[str]) -> str:
    steps = [shortened(step, 60) for step in conditions]
    if len(steps) > MOST_CONDITIONS:
        steps[MOST_CONDITIONS - 2 : -1] = [f"({len(steps) - MOST_CONDITIONS + 1:,} more)"]
    return " and ".join(steps) or "all rows"


def _stability(schema: Schema, stability: Stability) -> str:
    text = (
        f"{percent(stability.share)} of the leave-one-out trees make the same splits from the "
        "root through this node."
    )
    if not stability.alternative_share:
        return text
    other = stability.alternative
    instead = f"split on {shortened(split_label(schema, other), 40)}" if other else "stop here"
    share = percent(stability.alternative_share)
    return f"{text} The commonest alternative ({share}) is to {instead}."
