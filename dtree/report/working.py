"""A node's working: its rows, its answer, each feature's best split, and why the winner won."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dtree.data.prepared import Prepared
from dtree.data.schema import Column, Schema
from dtree.evaluate.bootstrap import ResampledSplit
from dtree.export.cards import (
    outcomes_at,
    split_label,
    threshold_range,
)
from dtree.export.phrases import as_observed, branch_labels, conditions, weight_label
from dtree.export.typeset import percent, rounded, shortened
from dtree.language import first_of, ngettext, pgettext, sentences, tr, translated
from dtree.learn.explanation import CandidateSplit, Stability
from dtree.learn.options import Options
from dtree.learn.split.criteria import CRITERIA
from dtree.report.blocks import (
    Block,
    Paragraph,
    Strong,
    Table,
    Text,
)
from dtree.report.inputs import Result
from dtree.report.shortening import Shortener
from dtree.report.wording import amount, note
from dtree.tree.model import Kind, Node, Test, Tree

# The features in the working of a node that is drawn, and in that of any other.
MOST_FEATURES, FEW_FEATURES = 12, 3
# The mixed nodes that are searched again, and the branches whose sum is written out.
MOST_SEARCHED, MOST_TERMS = 3_000, 8


class Workings:
    """Of the `explored` nodes, which include the `drawn`."""

    def __init__(
        self,
        tree: Tree,
        prepared: Prepared,
        options: Options,
        result: Result,
        drawn: Sequence[int],
        explored: Sequence[int],
    ) -> None:
        from dtree.learn.explain import explain

        dataset, self.rows, self.stability = prepared.dataset, prepared.rows, result.stability
        self.tree, self.short, self.schema = tree, Shortener(dataset), tree.schema
        self.resampled = self.short.resampled(tree, result.resampled)
        chosen = options.at(dict(tree.best_params)).for_task(tree.schema.task)
        self.criterion = CRITERIA[chosen.criterion]
        self.figure = amount if tree.schema.task == "regression" else "{:z.4f}".format
        self.header = [
            tr("feature"),
            tr("split"),
            *map(tr, self.criterion.columns.values()),
            tr("remark"),
        ]
        self.split_label = cache(self._split)
        self.branches = tree.nodes[["weight", "impurity"]]

        self.outcomes = outcomes_at(tree, explored)
        self.observed = {} if tree.observed is None else outcomes_at(as_observed(tree), explored)

        self.workings = explain(dataset, options, tree, drawn, MOST_FEATURES)
        by_size = np.argsort(-tree.nodes["weight"], kind="stable")
        unsearched = by_size[tree.nodes["impurity"][by_size] > 0][MOST_SEARCHED:].tolist()
        if others := sorted(set(explored).difference(drawn, unsearched)):
            self.workings |= explain(dataset, options, tree, others, FEW_FEATURES)

    def at(self, index: int, node: Node) -> Iterator[Block]:
        schema, criterion, outcome = self.schema, self.criterion, self.outcomes[index]
        size = f"{weight_label(node.weight)}{_classes(schema, node)}"
        impurity = self.figure(node.impurity)
        measure = tr(criterion.impurity)
        yield Paragraph(
            tr(
                "n = {size}; {measure} {impurity}; predicts {outcome}.",
                size=size,
                measure=measure,
                impurity=impurity,
                outcome=outcome,
            )
        )
        if node.weight:
            yield from self._decision(index, node)
        if (working := self.workings.get(index)) is None:
            yield note(
                tr(
                    "The features are compared at only the {most_searched:,} largest nodes.",
                    most_searched=MOST_SEARCHED,
                )
            )
            return
        yield Paragraph(working.verdict)
        candidates = working.candidates
        if any(candidate.best for candidate in candidates):
            sides = f"ll{'r' * len(criterion.columns)}l"
            yield Table(self.header, [*self._rows(node, candidates)], sides)
            if (n_shown := len(candidates)) < len(schema.features):
                yield note(
                    tr(
                        "These are the best {n_shown} of {n_features:,} features.",
                        n_shown=n_shown,
                        n_features=len(schema.features),
                    )
                )
            yield from self._sum(node, candidates)
        if node.tests[1:]:
            split, *others = (shortened(conditions(schema, test)[0], 30) for test in node.tests)
            tests = pgettext("between clauses", "; ").join(others)
            yield note(tr("Surrogates for {split}, in order: {tests}.", split=split, tests=tests))
        if resampled := self.resampled.get(index):
            yield note(_resampled(schema.features[node.tests[0].feature], resampled))
        if stability := self.stability.get(index):
            yield note(_stability(schema, self.short.stability(stability)))
            if stability.rows:
                yield note(_departures(stability, self.rows))

    def _decision(self, index: int, node: Node) -> Iterator[Block]:
        """What lies between a node's rows and its answer."""
        if self.observed and self.schema.task == "regression":
            mean = self.observed[index]
            yield Paragraph(tr("That is shrunk from its rows' mean, {mean}.", mean=mean))
        elif self.observed:
            estimates = by_class(self.schema, node.prediction)
            yield Paragraph(tr("Its estimated probabilities are {estimates}.", estimates=estimates))
        if self.tree.costs is not None:
            costs = by_class(self.schema, (node.prediction @ self.tree.costs).tolist(), -1)
            yield Paragraph(tr("The expected cost of each answer is {costs}.", costs=costs))

    def _rows(self, node: Node, candidates: Sequence[CandidateSplit]) -> Iterator[Sequence[Text]]:
        """Each feature's best split, or each of a few values against the rest."""
        figure, fields = self.figure, self.criterion.columns
        chosen, tied, comma = tr("chosen"), tr("tied for best"), pgettext("between remarks", ", ")
        tie = sum(candidate.tied_for_best for candidate in candidates) > 1
        for candidate in candidates:
            name = self.schema.features[candidate.feature].name
            if candidate.best is None:
                yield [name, "", *[""] * len(fields), candidate.remark]
                continue
            won = bool(node.tests) and node.tests[0].feature == candidate.feature
            words = [chosen * won, tied * (tie and candidate.tied_for_best), candidate.remark]
            remark = comma.join(filter(None, words))
            for each in candidate.each_value or [candidate.best]:
                is_best = each is candidate.best or each.test == candidate.best.test
                figures = [figure(getattr(each, field)) for field in fields]
                cells = [name, self.split_label(each.test), *figures, remark * is_best]
                yield [*map(Strong, cells)] if won and is_best else cells

    def _split(self, test: Test) -> str:
        if test.kind == Kind.MULTIWAY:
            return ngettext(
                "{n:,} branch", "{n:,} branches", len(self.schema.features[test.feature].values)
            )
        return shortened(branch_labels(self.schema, self.short.test(test))[0], 30)

    def _sum(self, node: Node, candidates: Sequence[CandidateSplit]) -> Iterator[Block]:
        """The chosen split's gain as a textbook adds it up, unless a charge changes it."""
        won = [test.feature for test in node.tests[:1]]
        gains = [
            candidate.best.gain
            for candidate in candidates
            if candidate.best and candidate.feature in won
        ]
        children = self.branches[node.children.start : node.children.stop].tolist()
        parts = [(weight, impurity) for weight, impurity in children if weight]
        left = sum(weight * impurity for weight, impurity in parts) / node.weight
        if gains and len(parts) <= MOST_TERMS and math.isclose(node.impurity - left, gains[0]):
            figure, total = self.figure, weight_label(node.weight)
            terms = " + ".join(f"{weight_label(n)}/{total} × {figure(each)}" for n, each in parts)
            yield Paragraph(
                tr(
                    "The branches leave {measure} {terms} = {left}, which is {gain} "
                    "less than {before}.",
                    measure=tr(self.criterion.impurity),
                    terms=terms,
                    left=figure(left),
                    gain=figure(gains[0]),
                    before=figure(node.impurity),
                )
            )


def _classes(schema: Schema, node: Node) -> str:
    if schema.task == "regression" or not node.weight:
        return ""
    parts = [part for part in zip(schema.target.values, node.observed, strict=True) if part[1]]
    parts.sort(key=lambda part: -round(part[1], 9))
    counts = [f"{value}: {weight_label(share * node.weight)}" for value, share in parts[:6]]
    return f" ({', '.join(counts)}{', …' if parts[6:] else ''})"


def by_class(schema: Schema, figures: Sequence[float], sign: int = 1) -> str:
    """The first few classes, from the greatest figure down, or with a `sign` of -1 the least up."""
    order = sorted(range(len(figures)), key=lambda at: -sign * round(figures[at], 9))
    parts = [f"{schema.target.values[at]}: {rounded(figures[at], 3)}" for at in order[:6]]
    return ", ".join(parts + ["…"] * bool(order[6:]))


def _resampled(column: Column, resampled: ResampledSplit) -> str:
    text = tr(
        "Of {resamples} bootstrap resamples, {share} choose the same features from "
        "the root through this node.",
        resamples=resampled.resamples,
        share=percent(resampled.share),
    )
    if (ends := threshold_range(column, resampled)) is None:
        return text
    low, high = ends
    spread = (
        tr("The middle 90% of their thresholds are all {low}.", low=low)
        if low == high
        else tr("The middle 90% of their thresholds lie from {low} to {high}.", low=low, high=high)
    )
    return sentences([text, spread])


def _stability(schema: Schema, stability: Stability) -> str:
    text = tr(
        "{share} of the leave-one-out trees make the same splits from the root through this node.",
        share=percent(stability.share),
    )
    if not stability.alternative_share:
        return text
    share = percent(stability.alternative_share)
    if stability.alternative is None:
        return sentences(
            [text, tr("The commonest alternative ({share}) is to stop here.", share=share)]
        )
    split = shortened(split_label(schema, stability.alternative), 40)
    return sentences(
        [
            text,
            tr(
                "The commonest alternative ({share}) is to split on {split}.",
                share=share,
                split=split,
            ),
        ]
    )


def _departures(stability: Stability, numbers: NDArray[np.int64]) -> str:
    """`numbers` has each row's number in the user's file."""
    n, shown = stability.n_departures, numbers[list(stability.rows)].tolist()
    rows = first_of([*map(str, shown)], n)
    if n == 1:
        return tr("Leaving out row {rows} alone changes this split.", rows=rows)
    return tr("Leaving out any one of the rows {rows} changes this split.", rows=translated(rows))
