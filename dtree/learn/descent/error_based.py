"""C4.5's pruning: a subtree against a leaf, and against its heaviest branch raised in its place.

Raising sends all of a node's rows down one branch, so this pruner needs the rows, and runs as a
descent that copies the grown trees. The other pruners need only the forest.
"""

import math

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.descent.forest import NEXT, NODES, NONE, Forest, children, claim
from dtree.learn.descent.tasks import gather_marked
from dtree.learn.rules import WEIGHT_TIE

# The simpler tree wins if it is expected to make at most this many more errors.
PARSIMONY = 0.1 + WEIGHT_TIE


@step
def upper_limit(rules: Record, weight: float, errors: float) -> float:
    """Wilson's upper limit on the errors among `weight` rows, corrected for continuity."""
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate, square = (errors + 0.5) / weight, rules.deviate**2 / weight
    spread = math.sqrt(square * (rate - rate * rate + square / 4))
    return float(weight * (rate + square / 2 + spread) / (1 + square))


@step
def expected_errors(rules: Record, node: Record) -> float:
    """The errors that a node is expected to make as a leaf."""
    if node.weight <= WEIGHT_TIE:
        return 0.0
    if node.risk >= 1:
        return upper_limit(rules, node.weight, node.risk)
    with_none = node.weight * (1 - rules.confidence ** (1 / node.weight))
    return float(with_none + node.risk * (upper_limit(rules, node.weight, 1.0) - with_none))


@step
def add_up(rules: Record, forest: Forest, node: Record) -> None:
    node.cost = expected_errors(rules, node) if node.split == NONE else 0.0
    for link in children(forest, node):
        node.cost += forest.nodes[forest.links[link]].cost


@step
def heaviest_child(forest: Forest, node: Record) -> int:
    heaviest, weight = NONE, 0.0
    for link in children(forest, node):
        if forest.nodes[forest.links[link]].weight >= weight - WEIGHT_TIE:
            heaviest = forest.links[link]
            weight = forest.nodes[heaviest].weight
    return heaviest


@step
def plan_trials(rules: Record, forest: Forest, queries: Array, trials: Array) -> int:
    """List a query that tries the heaviest branch for each node where that is not a leaf."""
    n_trials = 0
    for query in queries:
        node = forest.nodes[query.node]
        add_up(rules, forest, node)
        query.template, query.trial = heaviest_child(forest, node), NONE
        if rules.raising and node.split != NONE and forest.nodes[query.template].split != NONE:
            trials[n_trials] = query
            trials[n_trials].node = query.trial = claim(forest.space, NODES, 1)
            n_trials += 1
    return n_trials


@step
def decide(rules: Record, forest: Forest, queries: Array, space: Array, spare: Array) -> int:
    """Prune or keep each node, and move to the front the queries that raise a branch instead.

    The trials were the last thing added to the forest, and are dropped from it.
    """
    for index in range(forest.space[NEXT, NODES] - 1, space[NODES] - 1, -1):
        add_up(rules, forest, forest.nodes[index])
    for query in queries:
        node, query.marked = forest.nodes[query.node], False
        if node.split == NONE:
            continue
        as_leaf = expected_errors(rules, node)
        raised = np.inf if query.trial == NONE else forest.nodes[query.trial].cost
        if as_leaf <= min(node.cost, raised) + PARSIMONY:
            node.split, node.cost = NONE, as_leaf
        else:
            query.marked = raised <= node.cost + PARSIMONY
    for pool in range(len(space)):
        forest.space[NEXT, pool] = space[pool]
    return gather_marked(queries, spare)
