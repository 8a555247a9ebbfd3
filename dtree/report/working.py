"""Why this tree: each node's working, the features' importances, and the tree as rules."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache

import numpy as np

from dtree.data.schema import Schema
from dtree.export.cards import split_label
from dtree.export.labels import branch_labels, conditions, outcome_labels, weight_label
from dtree.export.rules import rule_of
from dtree.export.typeset import counted, percent, shortened
from dtree.learn.findings import Candidate, Stability, Working
from dtree.report.blocks import Block, Fold, Paragraph, Strong, Table, Text
from dtree.report.wording import amount, cut_note, listed, note
from dtree.tree.model import Kind, Node, Test, Tree

MOST_FEATURES, MOST_VALUES, MOST_RULES, MOST_CONDITIONS = 12, 8, 32, 12

# Per criterion: what its impurity is called, and the columns of its working.
_ENTROPY = (
    "entropy",
    {"gain": "gain", "split information": "split_information", "gain ratio": "gain_ratio"},
)
_CRITERIA = {
    "gain": _ENTROPY,
    "gain_ratio": _ENTROPY,
    "gini": ("Gini impurity", {"Gini index": "impurity", "fall": "gain"}),
    "squared_error": ("variance", {"variance left": "impurity", "fall": "gain"}),
}


class Explainer:
    """The blocks that explain one tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.schema, self.outcomes = tree, tree.schema, outcome_labels(tree)
        self.path = cache(self._path)

    def working(
        self,
        criterion: str,
        workings: Mapping[int, Working],
        stability: Mapping[int, Stability],
        anchor: str,
    ) -> Fold:
        folds = [
            Fold(
                f"Node {index}: {self.path(index)}",
                list(self._node(index, criterion, working, stability.get(index))),
                f"{anchor}{index}",
            )
            for index, working in workings.items()
        ]
        cut = cut_note(len(folds), len(self.tree), "the nodes that are drawn")
        return Fold("The working at each node", [*cut, *folds])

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
        weights = self.tree.nodes["weight"]
        leaves = np.flatnonzero(self.tree.nodes["n_children"] == 0)
        largest = leaves[np.argsort(-weights[leaves], kind="stable")[:MOST_RULES]].tolist()
        classifies = self.schema.task == "classification"
        rows = []
        for leaf in largest:
            spread = math.sqrt(max(self.tree.nodes["impurity"][leaf], 0))
            fit = percent(self.tree.predictions[leaf].max()) if classifies else amount(spread)
            size = weight_label(float(weights[leaf]))
            rows.append([self.path(leaf), self.outcomes[leaf], size, fit if weights[leaf] else ""])
        table = Table(
            ["node", "if", "then", "n", "correct" if classifies else "sd"],
            [[str(leaf), *row] for leaf, row in zip(largest, rows, strict=True)],
            "rllr",
        )
        cut = cut_note(len(rows), len(leaves), "the largest; dtree export --to rules gives all")
        return Fold(f"The tree as {counted(len(leaves), 'rule')}", [table, *cut])

    def _path(self, index: int) -> str:
        steps = [shortened(step, 60) for step in rule_of(self.tree, index)]
        if len(steps) > MOST_CONDITIONS:
            steps[MOST_CONDITIONS - 2 : -1] = [f"({len(steps) - MOST_CONDITIONS + 1:,} more)"]
        return " and ".join(steps) or "all rows"

    def _node(
        self, index: int, criterion: str, working: Working, stability: Stability | None
    ) -> Iterator[Block]:
        node, (impurity, columns) = self.tree.node(index), _CRITERIA[criterion]
        figure = amount if criterion == "squared_error" else "{:z.4f}".format
        size = f"n = {weight_label(working.weight)}{self._classes(node)}"
        yield Paragraph(
            (
                f"{size}; {impurity} {figure(working.impurity)}; predicts ",
                Strong(self.outcomes[index]),
                f". {working.verdict}",
            )
        )
        if any(offer.best for offer in working.offers):
            rows = list(
                self._offers(
                    node,
                    working,
                    lambda candidate: [
                        figure(getattr(candidate, name)) for name in columns.values()
                    ],
                    len(columns),
                )
            )
            yield Table(["feature", "split", *columns, "remark"], rows, f"ll{'r' * len(columns)}l")
            if len(working.offers) >= MOST_FEATURES:
                yield from cut_note(
                    len(working.offers), len(self.schema.features), "the best features"
                )
        if node.tests[1:]:
            first, *others = (shortened(conditions(self.schema, t)[0], 30) for t in node.tests)
            yield note(f"Surrogates for {first}, in order: {'; '.join(others)}.")
        if stability:
            yield note(_stability(self.schema, stability))

    def _classes(self, node: Node) -> str:
        if self.schema.task == "regression" or not node.weight:
            return ""
        parts = [(at, share) for at, share in enumerate(node.prediction) if share]
        parts.sort(key=lambda part: -round(part[1], 9))
        values = self.schema.target.values
        counts = [f"{values[at]}: {weight_label(share * node.weight)}" for at, share in parts]
        return f" ({listed(counts, 6) if counts[6:] else ', '.join(counts)})"

    def _offers(
        self,
        node: Node,
        working: Working,
        figures: Callable[[Candidate], list[str]],
        n_figures: int,
    ) -> Iterator[list[Text]]:
        for offer in working.offers:
            name = self.schema.features[offer.feature].name
            if offer.best is None:
                yield [name, "", *[""] * n_figures, offer.remark]
                continue
            won = bool(node.tests) and node.tests[0].feature == offer.feature
            few = 0 < len(offer.each_value) <= MOST_VALUES
            for candidate in offer.each_value if few else [offer.best]:
                is_best = candidate.test == offer.best.test
                remarks = ["chosen" * won, "tied for best" * offer.tied_for_best, offer.remark]
                cells = [name, _split(self.schema, candidate.test), *figures(candidate)]
                cells.append(", ".join(filter(None, remarks)) if is_best else "")
                yield [*map(Strong, cells)] if won and is_best else [*cells]


def _split(schema: Schema, test: Test) -> str:
    if test.kind == Kind.MULTIWAY:
        return counted(len(schema.features[test.feature].values), "branch", "branches")
    return shortened(branch_labels(schema, test)[0], 30)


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
