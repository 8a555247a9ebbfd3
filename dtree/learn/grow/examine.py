"""Examining a node: summing up its rows for each tree that reaches it, and finding its split."""

import numpy as np

from dtree._numba.arrays import Records, Vector
from dtree._numba.jit import step
from dtree.learn.grow.counts import add_row
from dtree.learn.grow.node_search import search_node
from dtree.learn.grow.pool import NONE
from dtree.learn.grow.summaries import (
    LEAST_REMAINDER,
    SQUARES,
    VALIDATION,
    list_validation_targets,
    summarise_classes,
    summarise_numbers,
    sums_without,
    weight_and_risk,
)
from dtree.learn.grow.visits import GROW, Descent, HeldOutTree, Visit, gather_marked, remember_nodes
from dtree.learn.parameters import Parameters

# Up to this many rows left out, a search for each is quicker than one for all.
MOST_SEPARATE = 2


@step
def add_summary(descent: Descent, visit: Visit) -> int:
    """Sum up the visit's rows. Returns the summary's index, or NONE if the pool is full."""
    pool, targets, rows = descent.pool, descent.data.targets, visit.rows
    if descent.parameters.n_classes:
        return summarise_classes(pool, targets, rows, descent.scratch.lanes)
    index = summarise_numbers(pool, targets, rows, descent.needs.validation_targets)
    if index != NONE and descent.needs.validation_targets:
        by_target = visit.order[len(visit.order) - len(rows) :]
        list_validation_targets(pool, targets, rows, by_target, pool.summaries[index:])
    return index


@step
def dominates(
    parameters: Parameters,
    summary: Vector,
    whole: tuple[float, float],
    tree: HeldOutTree,
    target: float,
) -> bool:
    """Whether a tree's row is nearly all of a summary whose weight and risk are `whole`."""
    weight, risk = whole
    if weight - tree.weight < LEAST_REMAINDER * weight:
        return True
    if parameters.n_classes:
        return False
    squares_left = sums_without(summary, VALIDATION, target, tree.validation_weight)[SQUARES]
    risk_left = weight_and_risk(parameters, summary, target, tree.weight)[1]
    return bool(
        risk_left < LEAST_REMAINDER * risk
        or squares_left < LEAST_REMAINDER * summary[VALIDATION + SQUARES]
    )


@step
def describe(descent: Descent, trees: Records[HeldOutTree], summary: int, subtract: bool) -> None:
    """Fill in each tree's node: as a leaf, or with its template's split."""
    pool, pruned = descent.pool, descent.copying.pruned
    for tree in trees:
        node, template = pool.nodes[tree.node], tree.template
        node.summary, node.split, node.waiting = summary, NONE, NONE
        node.target = 0.0 if tree.row == NONE else descent.data.targets[tree.row]
        node.removed = tree.weight if subtract else 0.0
        node.removed_validation = tree.validation_weight if subtract else 0.0
        node.weight, node.risk = weight_and_risk(
            descent.parameters, pool.summaries[summary:], node.target, node.removed
        )
        if (
            template != NONE
            and node.weight > 0
            and not (template < len(pruned) and pruned[template])
        ):
            node.split, node.gain = pool.nodes[template].split, pool.nodes[template].gain


@step
def examine_together(descent: Descent, visit: Visit) -> int:
    """Examine the trees that can subtract their row from one summary. They move to the front."""
    parameters, trees, index = descent.parameters, visit.trees, add_summary(descent, visit)
    if index == NONE:
        return len(trees)
    summary = descent.pool.summaries[index:]
    whole = weight_and_risk(parameters, summary, 0.0, 0.0)
    for tree in trees:
        tree.marked = tree.position == NONE or not dominates(
            parameters, summary, whole, tree, descent.data.targets[tree.row]
        )
    n_shared = gather_marked(trees, descent.scratch.spare_trees)
    describe(descent, trees[:n_shared], index, True)
    if visit.purpose == GROW and n_shared:
        search_node(descent, visit, trees[:n_shared])
    return n_shared


@step
def examine_alone(descent: Descent, visit: Visit, at: int) -> None:
    """Examine one tree, with its row really taken out for the while."""
    tree, before = visit.trees[at], (np.nan, np.nan)
    if tree.position != NONE:
        row = visit.rows[tree.position]
        before = (row.weight, row.validation_weight)
        row.weight -= tree.weight
        row.validation_weight -= tree.validation_weight
        if len(visit.counts):
            add_row(descent.data, row.row, -tree.weight, visit.counts)
    index = add_summary(descent, visit)
    if index != NONE:
        describe(descent, visit.trees[at : at + 1], index, False)
        if visit.purpose == GROW:
            search_node(descent, visit, visit.trees[at : at + 1])
    if tree.position != NONE:
        visit.rows[tree.position].weight, visit.rows[tree.position].validation_weight = before
        if len(visit.counts):
            add_row(descent.data, visit.rows[tree.position].row, tree.weight, visit.counts)


@step
def examine(descent: Descent, visit: Visit) -> None:
    n_shared = 0
    # The two ways round differently, so a tree that lacks no row does not count: the memos decide
    # whether it is here. It comes last.
    n_left_out = len(visit.trees) - (visit.trees[-1].row == NONE)
    if n_left_out > MOST_SEPARATE or visit.purpose != GROW:
        n_shared = examine_together(descent, visit)
    for at in range(n_shared, len(visit.trees)):
        examine_alone(descent, visit, at)
    if visit.purpose == GROW and descent.needs.recurring:
        remember_nodes(descent, visit.trees)
