"""One selected tree, copied out of the pool as a fitted tree."""

import numpy as np

from dtree._numba.arrays import Indices, Matrix, Records, Vector
from dtree._numba.jit import by_reference, kernel
from dtree.data.costs import cost_matrix
from dtree.data.schema import Schema
from dtree.learn.grow.best_first import is_leaf
from dtree.learn.grow.pool import NodePool, links_of
from dtree.learn.grow.summaries import impurity, write_mean
from dtree.learn.parameters import Parameters
from dtree.learn.select.selection import Selection
from dtree.tree.model import NO_BRANCH, NodeRecord, Tree, gather_runs, starts


@kernel
def copy_breadth_first(
    parameters: Parameters,
    pool: NodePool,
    critical: Vector,
    strength: float,
    sources: Indices,
    nodes: Records[NodeRecord],
) -> int:
    """Copy the tree whose root is the first of `sources`, which it fills. Returns its size.

    Its tests stay in the pool. An empty leaf's source is its parent's.
    """
    parameters, pool = by_reference(parameters), by_reference(pool)
    n_nodes, index = 1, 0
    nodes[0].weight = pool.nodes[sources[0]].weight
    while index < n_nodes:
        source, node = pool.nodes[sources[index]], nodes[index]
        node.fallback = NO_BRANCH
        if node.weight > 0:
            node.impurity = impurity(parameters, pool.summaries[source.summary :], source)
        if node.weight > 0 and not is_leaf(pool, critical, sources[index], strength):
            split = pool.splits[source.split]
            node.first_test, node.n_tests, node.fallback = (
                split.first_test,
                split.n_tests,
                split.fallback,
            )
            node.first_child, node.n_children = n_nodes, split.n_branches
            for link in links_of(pool, source):
                weight = nodes[n_nodes].weight = pool.nodes[pool.links[link]].weight
                sources[n_nodes] = pool.links[link] if weight > 0 else sources[index]
                n_nodes += 1
        index += 1
    return n_nodes


@kernel
def write_means(pool: NodePool, class_weights: Vector, sources: Indices, means: Matrix) -> None:
    for index in range(len(sources)):
        source = pool.nodes[sources[index]]
        write_mean(class_weights, pool.summaries[source.summary :], source, 0.0, means[index])


@kernel
def shrink(nodes: Records[NodeRecord], means: Matrix, shrinkage: float, estimates: Matrix) -> None:
    """Hierarchical shrinkage: a child keeps only part of its difference from its parent."""
    for index in range(len(nodes)):
        node = nodes[index]
        for child in range(node.first_child, node.first_child + node.n_children):
            for output in range(means.shape[1]):
                change = (means[child, output] - means[index, output]) / (
                    1 + shrinkage / node.weight
                )
                estimates[child, output] = estimates[index, output] + change


def extract(schema: Schema, selection: Selection, unit: float) -> Tree:
    """The first tree, with its weights back in the caller's units."""
    subtrees, classes, costs = selection.subtrees, schema.target.values, selection.options.costs
    pool, parameters = subtrees.trees.pool, subtrees.trees.parameters
    nodes, sources = (
        NodeRecord.zeros(len(subtrees.trees.nodes)),
        subtrees.roots[:1].repeat(len(subtrees.trees.nodes)),
    )
    size = copy_breadth_first(
        parameters, pool, subtrees.critical, subtrees.strengths[0], sources, nodes
    )
    nodes, sources = nodes[:size].copy(), sources[:size]

    def means(class_weights: Vector) -> Matrix:
        write_means(pool, class_weights, sources, result := np.empty((size, len(classes) or 1)))
        return result

    predictions, observed = means(parameters.class_weights), None
    if selection.shrinkages[0] or (parameters.class_weights != 1).any():
        observed = means(np.ones(len(classes)))
    if selection.shrinkages[0]:
        shrink(nodes, predictions.copy(), selection.shrinkages[0], predictions)
        predictions = predictions.clip(0, 1) if classes else predictions
    nodes["weight"] *= unit
    tests = gather_runs(pool.tests, nodes["first_test"], nodes["n_tests"])
    routes = gather_runs(pool.routes, tests["first_route"], tests["n_routes"])
    nodes["first_test"], tests["first_route"] = starts(nodes["n_tests"]), starts(tests["n_routes"])
    return Tree(
        schema,
        nodes,
        tests,
        routes,
        predictions,
        observed,
        cost_matrix(costs, classes) if costs else None,
        parameters.factors if parameters.scales_classes else None,
    )
