"""The pruners that need only the grown forest. `order` lists its nodes, parents first."""

import numpy as np

from dtree.jit import Array, Record, kernel, step
from dtree.learn.descent.forest import NONE, Forest, children
from dtree.learn.descent.summaries import validation_error
from dtree.learn.rules import ROUNDING, WEIGHT_TIE
from dtree.reference import by_reference

# C4.5 keeps a subtree only if it corrects more than this weight of training rows.
LEAST_CORRECTED = 1e-3

# A node's best subtree at the complexity reached so far, and the complexity at which that ends.
SUBTREE = np.dtype([("risk", "f8"), ("leaves", "f8"), ("error", "f8"), ("until", "f8")], align=True)


@kernel
def collapse(forest: Forest, order: Array) -> None:
    """Make a leaf of each subtree that corrects no training row."""
    forest = by_reference(forest)
    for index in order[::-1]:
        node = forest.nodes[index]
        node.cost = node.risk if node.split == NONE else 0.0
        for link in children(forest, node):
            node.cost += forest.nodes[forest.links[link]].cost
        if node.cost >= node.risk - LEAST_CORRECTED:
            node.split = NONE


@step
def error_as_leaf(
    n_classes: int, targets: Array, forest: Forest, node: Record, parent: Record
) -> float:
    judge = node if node.weight > 0 else parent
    if judge.weight <= 0:
        return 0.0
    return validation_error(n_classes, forest.summaries, targets, node, judge)


@kernel
def reduce_error(n_classes: int, targets: Array, forest: Forest, order: Array) -> None:
    """From the bottom, make a leaf of each subtree that errs more on the validation rows."""
    forest = by_reference(forest)
    for index in order[::-1]:
        node, subtree = forest.nodes[index], 0.0
        node.cost = error_as_leaf(n_classes, targets, forest, node, node)
        for link in children(forest, node):
            child = forest.nodes[forest.links[link]]
            empty = child.weight <= 0
            subtree += (
                error_as_leaf(n_classes, targets, forest, child, node) if empty else child.cost
            )
        tie = WEIGHT_TIE if n_classes else ROUNDING * (subtree + node.risk)
        if node.split == NONE or node.cost < subtree - tie:
            node.split = NONE
        else:
            node.cost = subtree


@kernel
def prune_weakest_links(
    n_classes: int, targets: Array, forest: Forest, roots: Array, alphas: Array, errors: Array
) -> None:
    """Prune each root at its complexity, and note its validation error if `errors` has room.

    `alphas` rise, so pruning only ever goes further, and a shared subtree is looked at again only
    when one of its links gives way. A node's `cost` becomes the complexity that made it a leaf.
    """
    forest = by_reference(forest)
    subtrees = np.empty(forest.space[0, 0], SUBTREE)
    for subtree in subtrees:
        subtree.until = -np.inf
    for turn in range(len(roots)):
        alpha, pending = alphas[turn], [np.intp(roots[turn])]
        while pending:
            index, n_pending = pending[-1], len(pending)
            node, subtree = forest.nodes[index], subtrees[index]
            if subtree.until > alpha:
                pending.pop()
                continue
            risk, leaves, error, until = 0.0, 0.0, 0.0, np.inf
            for link in children(forest, node):
                child, below = forest.nodes[forest.links[link]], subtrees[forest.links[link]]
                if child.weight <= 0:
                    if len(errors):
                        error += error_as_leaf(n_classes, targets, forest, child, node)
                elif below.until <= alpha:
                    pending.append(np.intp(forest.links[link]))
                else:
                    risk, leaves, error = (
                        risk + below.risk,
                        leaves + below.leaves,
                        error + below.error,
                    )
                    until = min(until, below.until)
            if len(pending) > n_pending:
                continue
            saved = node.risk - risk - ROUNDING * (node.weight if n_classes else node.risk)
            if leaves > 1 and saved / (leaves - 1) > alpha:
                until = min(until, saved / (leaves - 1))
            else:
                node.cost, risk, leaves, until = alpha, node.risk, 1.0, np.inf
                error = (
                    error_as_leaf(n_classes, targets, forest, node, node) if len(errors) else 0.0
                )
            subtree.risk, subtree.leaves, subtree.error, subtree.until = risk, leaves, error, until
        if len(errors):
            errors[turn] = subtrees[roots[turn]].error
