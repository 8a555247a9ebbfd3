"""Reading results out of a forest: one whole tree, or each tree's prediction for its own row."""

from typing import NamedTuple

import numpy as np

from dtree.data.schema import Schema
from dtree.jit import Array, Record, kernel, step
from dtree.learn.descent.divide import predicted_branch
from dtree.learn.descent.forest import NONE, Forest, children
from dtree.learn.descent.summaries import add_prediction, impurity, own_target
from dtree.learn.training import Training
from dtree.reference import by_reference
from dtree.tree.model import NO_BRANCH, NODE, Tree, gather_runs, starts


class Trees(NamedTuple):
    """A forest's pruned trees, one per query."""

    forest: Forest
    order: Array  # its nodes, parents first
    queries: Array
    roots: Array
    alphas: Array  # each tree's complexity, under cost-complexity pruning


@step
def is_leaf(node: Record, alpha: float) -> bool:
    return bool(node.split == NONE or node.cost <= alpha)


@kernel
def predict_own_rows(data: Training, n_classes: int, trees: Trees, outputs: Array) -> None:
    data, trees = by_reference(data), by_reference(trees)
    forest, queries = trees.forest, trees.queries
    pending = [(np.intp(0), 1.0)][:0]
    for turn in range(len(queries)):
        query = queries[turn]
        pending.append((np.intp(trees.roots[turn]), 1.0))
        while pending:
            index, share = pending.pop()
            node, n_pending = forest.nodes[index], len(pending)
            if not is_leaf(node, trees.alphas[turn]):
                split = forest.splits[node.split]
                branch = predicted_branch(data, forest, split, query.row, query.twinless)
                first = node.first_link + max(branch, 0)
                for link in range(first, first + (split.n_branches if branch == NO_BRANCH else 1)):
                    child = np.intp(forest.links[link])
                    if child != NONE and forest.nodes[child].weight > 0:
                        part = (
                            forest.nodes[child].weight / node.weight if branch == NO_BRANCH else 1.0
                        )
                        pending.append((child, share * part))
            if len(pending) == n_pending:
                summary, target = forest.summaries[node.summary], own_target(node, data.targets)
                add_prediction(n_classes, summary, node, target, share, outputs[turn])


@kernel
def copy_breadth_first(
    rule: Array, trees: Trees, sources: Array, nodes: Array, means: Array
) -> int:
    """Copy the first tree, with its tests still in the forest. Returns its number of nodes."""
    trees = by_reference(trees)
    rules, forest = rule[0], trees.forest
    sources[0], n_nodes, index = trees.roots[0], 1, 0
    while index < n_nodes:
        source, node = forest.nodes[sources[index]], nodes[index]
        summary = forest.summaries[source.summary]
        node.weight, node.impurity = source.weight, impurity(rules, summary, source, 0.0)
        node.fallback = NO_BRANCH
        if source.weight > 0:
            add_prediction(rules.n_classes, summary, source, 0.0, 1.0, means[index])
        if not is_leaf(source, trees.alphas[0]):
            split = forest.splits[source.split]
            node.first_test, node.n_tests = split.first_test, split.n_tests
            node.first_child, node.n_children, node.fallback = (
                n_nodes,
                split.n_branches,
                split.fallback,
            )
            for link in children(forest, source):
                sources[n_nodes] = forest.links[link]
                if forest.nodes[sources[n_nodes]].weight <= 0:
                    for output in range(means.shape[1]):
                        means[n_nodes, output] = means[index, output]
                n_nodes += 1
        index += 1
    return n_nodes


def first_tree(schema: Schema, rule: Array, trees: Trees, unit: float) -> Tree:
    """The tree of a fit, with its weights back in the caller's units."""
    size = len(trees.order)
    nodes, means = np.zeros(size, NODE), np.zeros((size, len(schema.target.values) or 1))
    size = copy_breadth_first(rule, trees, np.empty(size, np.intp), nodes, means)
    nodes, means = nodes[:size].copy(), means[:size].copy()
    nodes["weight"] *= unit
    tests = gather_runs(trees.forest.tests, nodes["first_test"], nodes["n_tests"])
    routes = gather_runs(trees.forest.routes, tests["first_route"], tests["n_routes"])
    nodes["first_test"], tests["first_route"] = starts(nodes["n_tests"]), starts(tests["n_routes"])
    return Tree(schema, nodes, tests, routes, means)
