"""The blocks that explain one tree: its explorer, its rules and its features' importances."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dtree.data.prepared import Prepared
from dtree.export.cards import (
    legend,
    make_cards,
    outcomes_at,
    readable_part,
)
from dtree.export.phrases import as_observed, conditions, weight_label
from dtree.export.rules import rules_of
from dtree.export.traversal import with_ancestors
from dtree.export.typeset import percent
from dtree.language import ngettext, pgettext, sentences, tr
from dtree.learn.options import Options
from dtree.report.blocks import (
    Block,
    Details,
    Drawing,
    ExploredNode,
    Explorer,
    NodeLink,
    Table,
    Text,
)
from dtree.report.inputs import Result
from dtree.report.wording import RESAMPLES, amount, note, reading_notes
from dtree.report.working import Workings, by_class
from dtree.tree.model import Tree

# The splits that can be unfolded.
MOST_UNFOLDED = 25_000
MOST_RULES, CONDITION_LENGTH = 32, 300


class TreeBlocks:
    def __init__(self, tree: Tree, prepared: Prepared, options: Options, result: Result) -> None:
        self.dataset, self.schema = prepared.dataset, tree.schema
        self.options = options.at(dict(tree.best_params))
        by_size = np.argsort(-tree.nodes["weight"], kind="stable")
        splits = tree.nodes["n_children"][by_size] > 0
        self.largest: list[int] = by_size[~splits][:MOST_RULES].tolist()
        self.drawn = readable_part(tree)
        opened = with_ancestors(tree, [*by_size[splits][:MOST_UNFOLDED].tolist(), *self.drawn])
        self.explored: list[int] = np.flatnonzero(np.isin(tree.parents, [-1, *opened])).tolist()

        self.workings = Workings(tree, prepared, options, result, self.drawn, self.explored)
        self.resampled = self.workings.resampled
        self.tree = self.workings.short.tree(tree, [*self.explored, *self.largest])
        rules = rules_of(self.tree, {*self.drawn, *self.largest})
        self.paths = {node: _path(rule) for node, rule in rules.items()}

    def explorer(self, drawing: Drawing) -> Explorer:
        steps, nodes = {0: ""}, {}
        for card in make_cards(self.tree, self.explored, self.resampled, numbered=False):
            index, node = card.node, self.tree.node(card.node)
            if node.tests:
                steps |= zip(node.children, conditions(self.schema, node.tests[0]), strict=True)
            working = list(self.workings.at(index, node))
            nodes[index] = ExploredNode(card, steps[index], working)
        sections: list[Block] = [
            Details(
                tr("Node {node}: {path}", node=index, path=self.paths[index]), nodes[index].working
            )
            for index in self.drawn
        ]
        if len(sections) < len(self.tree):
            cut = tr(
                "These are the {n_folds:,} nodes that are drawn, of {n_tree:,}. In "
                "report.html the others unfold too.",
                n_folds=len(sections),
                n_tree=len(self.tree),
            )
            sections.insert(0, note(cut))
        unfolded = sorted({nodes[index].card.parent for index in self.drawn[1:]})
        working_details = Details(tr("The working at each node"), sections)
        return Explorer([*nodes.values()], unfolded, legend(self.tree), drawing, working_details)

    def notes(self) -> Iterator[Block]:
        """How to read a node, and why a gain can be less than a reader would work out by hand."""
        said = [tr("A node shows its rows (n, by weight).")]
        if self.schema.task == "regression":
            said.append(tr("Its bar is its mean, between the least and the greatest."))
        else:
            said.append(tr("Its bar is its class shares."))
        said += reading_notes(self.tree)
        if self.tree.class_factors is not None:
            factors = by_class(self.schema, self.tree.class_factors.tolist())
            said.append(
                tr(
                    "In impurities and gains, a row counts by its class ({factors}).",
                    factors=factors,
                )
            )
        if self.resampled:
            said.append(tr(RESAMPLES))
        if np.isnan(self.dataset.cells).any():
            said.append(
                tr(
                    "A feature with missing values is scored on its known rows, and scaled by "
                    "their share."
                )
            )
        numeric = not all(each.values for each in self.schema.features)
        if numeric and self.options.thresholds == "mdl":
            said.append(
                tr("C4.5 takes log₂(cuts) / n off a numeric feature's gain, for choosing a cut.")
            )
        if len(self.explored) < len(self.tree):
            said.append(
                tr("Only the {most_unfolded:,} largest splits unfold.", most_unfolded=MOST_UNFOLDED)
            )
        yield note(sentences(said))

    def importances(self) -> Details:
        shares = self.tree.importances()
        used = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist()
        rows = [[self.schema.features[at].name, f"{shares[at]:.1%}"] for at in used[:MOST_RULES]]
        meaning = tr(
            "Each feature's share of the fall in impurity over all splits, on the "
            "training rows. It favours features with many values."
        )
        table = [Table([tr("feature"), tr("importance")], rows), note(meaning)]
        if len(rows) < len(used):
            table.append(
                note(
                    tr(
                        "These are the first {n_rows} of {n_used:,} features used.",
                        n_rows=len(rows),
                        n_used=len(used),
                    )
                )
            )
        return Details(
            tr("Feature importances"), table if rows else [note(tr("No split lowers impurity."))]
        )

    def rules(self) -> Details:
        tree, n_leaves = self.tree, self.tree.n_leaves
        classifies, estimates = self.schema.task == "classification", tree.observed is not None
        header = [tr("node"), tr("if"), tr("then"), "n", tr("correct") if classifies else tr("sd")]
        if estimates:
            header.append(tr("estimated probability") if classifies else tr("rows' mean"))
        rows: list[list[Text]] = []
        outcomes, observed = (outcomes_at(each, self.largest) for each in (tree, as_observed(tree)))
        decisions = tree.decide(tree.predictions[self.largest]).tolist()
        for leaf, decided in zip(self.largest, decisions, strict=True):
            node = tree.node(leaf)
            figures: list[Text] = [
                amount(math.sqrt(max(node.impurity, 0))),
                observed[leaf],
            ]
            if classifies:
                share = node.observed[decided]
                figures = [
                    f"{weight_label(share * node.weight)} ({percent(share)})",
                    percent(node.prediction[decided]),
                ]
            figures = [each if node.weight else "" for each in figures[: 1 + estimates]]
            rule = [self.paths[leaf], outcomes[leaf], weight_label(node.weight)]
            rows.append([NodeLink(str(leaf), leaf), *rule, *figures])
        blocks: list[Block] = [Table(header, rows, "rllr")]
        if len(rows) < n_leaves:
            cut = tr(
                "These are the {n_rows} largest. dtree export --to rules gives all.",
                n_rows=len(rows),
            )
            blocks.append(note(cut))
        return Details(
            tr("The tree as {rules}", rules=ngettext("{n:,} rule", "{n:,} rules", n_leaves)), blocks
        )


def _path(conditions: Sequence[str]) -> str:
    """Every condition. Only a list of very many values loses its end."""
    steps = (
        step if len(step) <= CONDITION_LENGTH else f"{step[:CONDITION_LENGTH]}…"
        for step in conditions
    )
    return pgettext("between conditions", " and ").join(steps) or tr("all rows")
