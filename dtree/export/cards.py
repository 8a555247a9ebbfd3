"""What a drawing of a tree says, as a card for each node that it has room for."""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from dtree.data.schema import Column, Schema
from dtree.export.phrases import (
    as_observed,
    branch_labels,
    conditions,
    outcome_labels,
    threshold_label,
    weight_label,
)
from dtree.export.typeset import percent, rounded, shortened, wrapped
from dtree.language import ngettext, tr
from dtree.tree.model import Kind, Node, Test, Tree

if TYPE_CHECKING:
    from dtree.evaluate.bootstrap import ResampledSplit

# Okabe and Ito's colours and four of Paul Tol's, all made for colour-blind readers. Yellow is
# last, since a line in it is hard to see.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#000000"),
    *("#882255", "#999933", "#44aa99", "#f0e442"),
)
GREY, TRACK = "#bbbbbb", "#e4e8ec"

WHOLE_NODES, WHOLE_DEPTH = 63, 10
PART_NODES, PART_DEPTH, PART_BRANCHES = 45, 6, 12
TEXT_EMS, BRANCH_LINES = 13, 6
LEAST_THRESHOLDS = 5
# A share of resamples can only fall along a path, so below a split with less it tells nothing new.
STABLE_SHARE = 0.5


@dataclass(frozen=True)
class Card:
    """A node, or with the kind `rest` those children of `parent` that have no card.

    A `folded` node splits, but its children have no cards. `bar` holds colours and their shares.
    """

    kind: Literal["split", "leaf", "folded", "rest"]
    node: int
    parent: int
    branch: Sequence[str]
    title: Sequence[str]
    lines: Sequence[str]
    bar: Sequence[tuple[str, float]] = ()
    colour: str = GREY


def readable_part(tree: Tree, most: int = WHOLE_NODES) -> list[int]:
    """All the nodes of a small tree. Of a large one, the top of its largest, most mixed parts."""
    if len(tree) <= most and tree.depth <= WHOLE_DEPTH:
        return list(range(len(tree)))
    weights, impurities = tree.nodes["weight"], tree.nodes["impurity"]
    firsts, counts = tree.nodes["first_child"], tree.nodes["n_children"]
    shown, waiting = [0], [(0.0, 0, 0)]
    while waiting:
        _, index, depth = heapq.heappop(waiting)
        branches = range(firsts.item(index), firsts.item(index) + counts.item(index))
        children = heapq.nlargest(PART_BRANCHES, branches, weights.item)
        if depth < PART_DEPTH and len(shown) + len(children) <= min(most, PART_NODES):
            shown += children
            for child in children:
                cost = weights.item(child) * impurities.item(child)
                heapq.heappush(waiting, (-cost, child, depth + 1))
    return sorted(shown)


def class_colours(tree: Tree) -> dict[int, str]:
    """By class position. Past a dozen classes, the smaller ones have none and are drawn grey."""
    if tree.schema.task == "regression":
        return {}
    shares = tree.means[0]
    largest = np.argsort(-shares, kind="stable")[: min(len(COLOURS), np.count_nonzero(shares))]
    return dict(zip(sorted(largest.tolist()), COLOURS, strict=False))


def legend(tree: Tree) -> list[tuple[str, str]]:
    """A title, which has no colour, and then each class with its own."""
    target, colours = tree.schema.target, class_colours(tree)
    name = shortened(target.name, 13)
    keys = [(shortened(str(target.values[at]), 16), colour) for at, colour in colours.items()]
    if colours and (others := int((tree.means[0] > 0).sum()) - len(colours)):
        keys.append((tr("{others:,} more", others=others), GREY))
    return [(f"{name}:" if colours else tr("bars: mean {name}", name=name), ""), *keys]


def outcomes_at(tree: Tree, nodes: Iterable[int]) -> dict[int, str]:
    """What these nodes predict, without labelling the rest of a huge tree."""
    # The extremes decide how many digits a mean gets.
    means = tree.predictions[:, 0]
    wanted = [*nodes, int(means.argmin()), int(means.argmax())]
    labels = outcome_labels(replace(tree, predictions=tree.predictions[wanted]))
    return dict(zip(wanted, labels, strict=True))


def make_cards(
    tree: Tree,
    shown: Sequence[int],
    resampled: Mapping[int, "ResampledSplit"],
    *,
    numbered: bool = True,
) -> list[Card]:
    """Cards for these nodes, which are in order and include their ancestors."""
    outcomes, colours, has_card = outcomes_at(tree, shown), class_colours(tree), set(shown)
    plain = tree.observed is None and tree.costs is None
    observed = outcomes if plain else outcomes_at(as_observed(tree), shown)
    means = tree.means[list(shown), 0]
    low, span = means.min(), np.ptp(means) or 1
    branches, cards, rests = {0: ""}, [], []
    for index, decided in zip(
        shown, tree.decide(tree.predictions[list(shown)]).tolist(), strict=True
    ):
        node = tree.node(index)
        title, facts = outcomes[index], [f"n = {weight_label(node.weight)}"]
        if colours:
            bar = _class_bar(node, colours) if node.weight else []
            detail = percent(max(node.observed) if node.children else node.observed[decided])
        else:
            filled = (node.observed[0] - low) / span
            bar = [(COLOURS[0], filled), (TRACK, 1 - filled)]
            detail = tr("sd {sd}", sd=rounded(math.sqrt(max(node.impurity, 0)), 3))
        hidden = [child for child in node.children if child not in has_card]
        kind: Literal["split", "leaf", "folded"] = "leaf"
        lines = []
        if not node.children:
            facts += [detail] if node.weight else []
            if node.weight and tree.observed is not None:
                lines = [
                    _estimate(node, decided)
                    if colours
                    else tr("mean {outcome}", outcome=observed[index])
                ]
        elif len(hidden) == len(node.children):
            kind, lines = "folded", [_below(tree, node.children)]
            if colours and max(node.observed) <= 0.5:
                title = tr("mixed")
            else:
                title = (
                    tr("mostly {outcome}", outcome=observed[index])
                    if colours
                    else tr("mean {outcome}", outcome=observed[index])
                )
                facts.append(detail)
        else:
            column = tree.schema.features[node.tests[0].feature]
            kind, title = "split", column.name
            facts += [] if colours else [tr("mean {outcome}", outcome=observed[index])]
            above = resampled.get(int(tree.parents[index]))
            if above is None or above.share >= STABLE_SHARE:
                lines = _resampled_lines(column, resampled.get(index))
            branches |= zip(node.children, _branches(tree.schema, node.tests[0]), strict=True)
            rests += [_rest(tree, index, hidden)] if hidden else []
        colour = colours.get(decided, GREY)
        branch = wrapped(branches[index], TEXT_EMS, BRANCH_LINES) if index else []
        facts = [f"#{index}", *facts] if numbered else facts
        text = (branch, wrapped(title, TEXT_EMS), [" · ".join(facts), *lines])
        cards.append(Card(kind, index, int(tree.parents[index]), *text, bar, colour))
    return cards + rests


def _estimate(node: Node, decided: int) -> str:
    """How many of a leaf's rows are of its class, beside the probability that it gives that."""
    n, total = weight_label(node.weight * node.observed[decided]), weight_label(node.weight)
    estimate = tr("estimate {share}", share=percent(node.prediction[decided]))
    return " · ".join([tr("{n} of {total}", n=n, total=total), estimate])


def _class_bar(node: Node, colours: Mapping[int, str]) -> list[tuple[str, float]]:
    bar = [(colour, node.observed[position]) for position, colour in colours.items()]
    bar.append((GREY, 1 - sum(share for _, share in bar)))
    return [(colour, share) for colour, share in bar if share > 1e-3]


def _branches(schema: Schema, test: Test) -> list[str]:
    labels = branch_labels(schema, test)
    if test.kind == Kind.AT_MOST:
        labels = [label.replace("<=", "≤").replace(">=", "≥") for label in labels]
    if test.kind == Kind.ONE_VS_REST:
        labels[1] = labels[1].replace("!=", "≠", 1)
    return labels


def split_label(schema: Schema, test: Test) -> str:
    """A split in a few words: its first branch, or for a multiway split just its feature."""
    is_multiway = test.kind == Kind.MULTIWAY
    return schema.features[test.feature].name if is_multiway else conditions(schema, test)[0]


def threshold_range(column: Column, resampled: "ResampledSplit") -> tuple[str, str] | None:
    """None unless enough resamples have a threshold here to give a range."""
    agreeing = round(resampled.share * resampled.resamples)
    if resampled.low is None or resampled.high is None or agreeing < LEAST_THRESHOLDS:
        return None
    return threshold_label(column, resampled.low), threshold_label(column, resampled.high)


def _resampled_lines(column: Column, resampled: "ResampledSplit | None") -> list[str]:
    if resampled is None:
        return []
    lines = [tr("resamples {share}", share=percent(resampled.share))]
    if ends := threshold_range(column, resampled):
        low, high = ends
        lines.append(
            tr("cut at {low}", low=low)
            if low == high
            else tr("cut {low} to {high}", low=low, high=high)
        )
    return lines


def _below(tree: Tree, level: range) -> str:
    # Nodes are numbered breadth first, so the children of a run of nodes are a run too.
    firsts, counts = tree.nodes["first_child"], tree.nodes["n_children"]
    leaves = levels = 0
    while level:
        sizes = counts[level.start : level.stop].tolist()
        leaves, levels = leaves + sizes.count(0), levels + 1
        first = next((firsts.item(at) for at, size in zip(level, sizes, strict=True) if size), 0)
        level = range(first, first + sum(sizes))
    return tr(
        "+ {leaves}, {levels}",
        leaves=ngettext("{n:,} leaf", "{n:,} leaves", leaves),
        levels=ngettext("{n:,} level", "{n:,} levels", levels),
    )


def _rest(tree: Tree, parent: int, hidden: list[int]) -> Card:
    title = ngettext("{n:,} smaller branch", "{n:,} smaller branches", len(hidden))
    weight = weight_label(float(tree.nodes["weight"][hidden].sum()))
    return Card("rest", hidden[0], parent, ["…"], [title], [f"n = {weight}"])
