"""C4.5's pruning: a subtree against a leaf, and against its heaviest branch raised in its place.

Raising sends all of a node's rows down one branch, so this pruner needs the rows, and runs as a
descent that copies the grown trees.
"""

import math

import numpy as np

from dtree._numba.arrays import Records
from dtree._numba.jit import step
from dtree.learn.grow.pool import (
    NEXT,
    NODES,
    NONE,
    GrownNode,
    NodePool,
    claim,
    links_of,
)
from dtree.learn.grow.summaries import scaled_weight
from dtree.learn.grow.visits import (
    Checkpoint,
    Copying,
    Descent,
    HeldOutTree,
    gather_marked,
    roll_back,
)

# The simpler tree wins if it is expected to make at most this many more errors.
PARSIMONY = 0.1


@step
def upper_limit(copying: Copying, weight: float, errors: float) -> float:
    """Wilson's upper limit on the errors among `weight` rows, corrected for continuity."""
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate, square = (errors + 0.5) / weight, copying.deviate**2 / weight
    spread = math.sqrt(square * (rate - rate * rate + square / 4))
    return weight * (rate + square / 2 + spread) / (1 + square)


@step
def errors_as_leaf(descent: Descent, node: GrownNode) -> float:
    """The errors that a node is expected to make. Class factors weigh them, but add no evidence."""
    parameters, copying, weight = descent.parameters, descent.copying, node.weight
    if weight <= parameters.weight_tie:
        return 0.0
    scale = scaled_weight(parameters, descent.pool.summaries[node.summary :], node) / weight
    errors = node.risk / scale
    if errors >= 1:
        return scale * upper_limit(copying, weight, errors)
    with_none = weight * (1 - copying.confidence ** (1 / weight))
    return float(scale * (with_none + errors * (upper_limit(copying, weight, 1.0) - with_none)))


@step
def add_up(descent: Descent, node: GrownNode) -> None:
    node.expected_errors = errors_as_leaf(descent, node) if node.split == NONE else 0.0
    for link in links_of(descent.pool, node):
        node.expected_errors += descent.pool.nodes[descent.pool.links[link]].expected_errors


@step
def add_up_leaves(descent: Descent, trees: Records[HeldOutTree]) -> bool:
    """If the node is a leaf of every tree, there is nothing to decide. Returns whether it is."""
    for tree in trees:
        if descent.pool.nodes[tree.node].split != NONE:
            return False
    for tree in trees:
        add_up(descent, descent.pool.nodes[tree.node])
    return True


@step
def heaviest_child(pool: NodePool, node: GrownNode, tie: float) -> int:
    heaviest, weight = NONE, 0.0
    for link in links_of(pool, node):
        if pool.nodes[pool.links[link]].weight >= weight - tie:
            heaviest = pool.links[link]
            weight = pool.nodes[heaviest].weight
    return heaviest


@step
def plan_trials(descent: Descent, trees: Records[HeldOutTree], trials: Records[HeldOutTree]) -> int:
    """List a tree that tries the heaviest branch for each node where that is not a leaf."""
    pool, n_trials = descent.pool, 0
    for tree in trees:
        node = pool.nodes[tree.node]
        add_up(descent, node)
        tree.template, tree.trial = heaviest_child(pool, node, descent.parameters.weight_tie), NONE
        if (
            descent.copying.raising
            and node.split != NONE
            and pool.nodes[tree.template].split != NONE
        ):
            trials[n_trials] = tree
            trials[n_trials].node = tree.trial = claim(pool.space, NODES, 1)
            n_trials += 1
    return n_trials


@step
def decide(descent: Descent, trees: Records[HeldOutTree], before_trials: Checkpoint) -> int:
    """Prune or keep each node, and move to the front the trees that raise a branch instead.

    The trials were the last thing added to the pool, and are dropped from it.
    """
    pool, allowance = descent.pool, PARSIMONY + descent.parameters.weight_tie
    for index in range(pool.space[NEXT, NODES] - 1, before_trials.nodes - 1, -1):
        add_up(descent, pool.nodes[index])
    for tree in trees:
        node, tree.marked = pool.nodes[tree.node], False
        if node.split == NONE:
            continue
        as_leaf = errors_as_leaf(descent, node)
        raised = np.inf if tree.trial == NONE else pool.nodes[tree.trial].expected_errors
        if as_leaf <= min(node.expected_errors, raised) + allowance:
            node.split, node.expected_errors = NONE, as_leaf
        else:
            tree.marked = raised <= node.expected_errors + allowance
    roll_back(pool, before_trials)
    return gather_marked(trees, descent.scratch.spare_trees)
