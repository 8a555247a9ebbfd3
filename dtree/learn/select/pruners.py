"""The pruners. A new one is a function and a row of `PRUNERS`, both in this file.

A pruner is given whole subtrees, and returns them with lower critical strengths, in a new array.
Nodes are shared, so whether one is pruned may depend only on its own subtree and on the strength.
Passes from the bottom go through `trees.order` backwards.

An empty branch is a leaf of weight 0. A node's `risk` counts a mistake on the lightest class as 1,
and others by their class weights and costs. The strengths arrive holding each subtree's `cp`; a
pruner that has no use for them marks its leaves with minus infinity, and leaves them alone.
"""

from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dtree._numba.arrays import Indices, Int32, Record, Vector, unsigned
from dtree._numba.jit import by_reference, empty, kernel, step
from dtree.language import N_
from dtree.learn.grow.pool import NONE, NodePool, links_of
from dtree.learn.grow.visits import PRUNE, Copying
from dtree.learn.parameters import ROUNDING, Parameters
from dtree.learn.select.losses import Loss, loss_as_leaf, risk_loss
from dtree.learn.select.subtrees import Subtrees

if TYPE_CHECKING:
    from dtree.learn.options import Options

# C4.5 keeps a subtree only if it corrects more than this weight of training rows.
LEAST_CORRECTED = 1e-3


@step
def kept_links(pool: NodePool, critical: Vector, index: int) -> range:
    """Where in `links` a node's children are, unless it has been cut off for good."""
    node = pool.nodes[index]
    return links_of(pool, node) if critical[index] > -np.inf else range(np.intp(0))


@kernel
def mark_uncorrecting(pool: NodePool, order: Indices, least: float, critical: Vector) -> None:
    pool, risks = by_reference(pool), np.empty(len(critical))
    for index in order[::-1]:
        node, links = pool.nodes[index], kept_links(pool, critical, index)
        risks[index] = 0.0 if len(links) else node.risk
        for link in links:
            risks[index] += risks[pool.links[link]]
        if risks[index] >= node.risk - least:
            critical[index] = -np.inf


def collapse(subtrees: Subtrees, _: "Options") -> Subtrees:
    """Make a leaf of each subtree that corrects no training row."""
    trees, critical = subtrees.trees, subtrees.critical.copy()
    least = max(LEAST_CORRECTED, trees.parameters.weight_tie)
    mark_uncorrecting(trees.pool, trees.order, least, critical)
    return replace(subtrees, critical=critical)


def error_based(subtrees: Subtrees, options: "Options") -> Subtrees:
    """Raising a branch makes nodes that were never grown, so this returns a new set of trees."""
    pruned = collapse(subtrees, options).critical == -np.inf
    deviate = NormalDist().inv_cdf(1 - options.confidence)
    copying = Copying(pruned, options.confidence, deviate, options.subtree_raising)
    trees = subtrees.trees.grower.copy(subtrees.trees, PRUNE, copying)
    critical, roots = np.full(trees.n_nodes, np.inf), trees.roots[subtrees.which]
    return replace(subtrees, trees=trees, critical=critical, roots=roots)


@kernel
def mark_overfitted(
    parameters: Parameters, loss: Loss, pool: NodePool, order: Indices, critical: Vector
) -> None:
    parameters, loss, pool = by_reference(parameters), by_reference(loss), by_reference(pool)
    errors = np.empty(len(critical))
    estimate, error = np.empty((max(parameters.n_classes, 1), 1)), np.empty((1, 1))
    for index in order[::-1]:
        node, below = pool.nodes[index], 0.0
        for link in kept_links(pool, critical, index):
            child = pool.nodes[pool.links[link]]
            if child.weight <= 0:
                loss_as_leaf(parameters, loss, pool, child, node, estimate, error)
            below += error[0, 0] if child.weight <= 0 else errors[pool.links[link]]
        loss_as_leaf(parameters, loss, pool, node, node, estimate, error)
        tie = parameters.weight_tie if parameters.n_classes else ROUNDING * (below + node.risk)
        if node.split == NONE or critical[index] == -np.inf or error[0, 0] < below - tie:
            critical[index], errors[index] = -np.inf, error[0, 0]
        else:
            errors[index] = below


def reduced_error(subtrees: Subtrees, _: "Options") -> Subtrees:
    """From the bottom, make a leaf of each subtree that errs more on the validation rows."""
    trees, critical = subtrees.trees, subtrees.critical.copy()
    mark_overfitted(
        trees.parameters, risk_loss(trees.parameters), trees.pool, trees.order, critical
    )
    return replace(subtrees, critical=critical)


class BestSubtree(Record):
    """A node's, at the complexity reached so far. It repeats what it needs of the larger node."""

    risk: float
    n_leaves: float
    until: float  # the complexity at which one of its links gives way
    as_leaf: float  # the node's own risk
    tolerance: float
    first_link: Int32
    end_link: Int32


@kernel
def mark_weakest_links(
    pool: NodePool, n_classes: int, nodes: Indices, roots: Indices, alphas: Vector, critical: Vector
) -> None:
    """Prune each root at its complexity. A node's critical strength is the first that prunes it.

    `alphas` rise, so pruning only ever goes further, and a shared subtree is looked at again only
    when one of its links gives way.
    """
    pool, subtrees = by_reference(pool), empty(BestSubtree, len(critical))
    for index in nodes:
        node, subtree, links = pool.nodes[index], subtrees[index], kept_links(pool, critical, index)
        subtree.risk = subtree.as_leaf = node.risk if node.weight > 0 else 0.0
        subtree.n_leaves, subtree.until = node.weight > 0, -np.inf if len(links) else np.inf
        subtree.tolerance = ROUNDING * (node.weight if n_classes else node.risk)
        subtree.first_link, subtree.end_link = links.start, links.stop
    pending = np.empty(len(critical), np.uint32)
    for turn in range(len(roots)):
        alpha, pending[0] = alphas[turn], roots[turn]
        n_pending = unsigned(subtrees[roots[turn]].until <= alpha)
        while n_pending:
            index, n_before = pending[n_pending - unsigned(1)], n_pending
            subtree, risk, n_leaves, until = subtrees[index], 0.0, 0.0, np.inf
            for link in range(unsigned(subtree.first_link), unsigned(subtree.end_link)):
                child = np.uint32(pool.links[link])
                below, pending[n_pending] = subtrees[child], child
                n_pending += unsigned(below.until <= alpha)
                risk, n_leaves = risk + below.risk, n_leaves + below.n_leaves
                until = min(until, below.until)
            if n_pending > n_before:
                continue
            saved, n_pending = subtree.as_leaf - risk - subtree.tolerance, n_pending - unsigned(1)
            if n_leaves > 1 and saved / (n_leaves - 1) > alpha:
                until = min(until, saved / (n_leaves - 1))
            else:
                critical[index] = min(critical[index], alpha)
                risk, n_leaves, until = subtree.as_leaf, 1.0, np.inf
            subtree.risk, subtree.n_leaves, subtree.until = risk, n_leaves, until


def cost_complexity(subtrees: Subtrees, _: "Options") -> Subtrees:
    """The strengths that it is given are values of cp. It returns them as complexities."""
    trees, critical = subtrees.trees, subtrees.critical.copy()
    alphas = subtrees.strengths * trees.pool.nodes["risk"][subtrees.roots]
    rising, n_classes = np.argsort(alphas), trees.parameters.n_classes
    roots = subtrees.roots[rising]
    mark_weakest_links(trees.pool, n_classes, trees.nodes, roots, alphas[rising], critical)
    return replace(subtrees, critical=critical, strengths=alphas)


class Pruner(NamedTuple):
    prune: Callable[[Subtrees, "Options"], Subtrees]
    reason: str  # completes "it was pruned: ", in a node's explanation
    options: tuple[str, ...] = ()  # the fields of `Options` that are its own
    needs_classes: bool = False
    sets_rows_aside: bool = False  # `validation_share` of them, to prune on


PRUNERS = {
    "none": Pruner(lambda subtrees, _: subtrees, ""),
    "collapse": Pruner(collapse, N_("its subtree corrected no training row"), needs_classes=True),
    "error_based": Pruner(
        error_based,
        N_("its subtree was not expected to make fewer errors on new rows"),
        ("confidence", "subtree_raising"),
        needs_classes=True,
    ),
    "cost_complexity": Pruner(
        cost_complexity,
        N_("its subtree did not save more than cp for each leaf that it added"),
        ("cp",),
    ),
    "reduced_error": Pruner(
        reduced_error,
        N_("its subtree made more errors on the validation rows"),
        ("validation_share",),
        sets_rows_aside=True,
    ),
}
