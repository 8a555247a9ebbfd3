"""Subtrees of a set of trees, and the two ways of cutting back that need no pruner."""

from dataclasses import dataclass, replace

import numpy as np

from dtree._numba.arrays import Indices, Records, Vector
from dtree._numba.jit import by_reference, empty, kernel
from dtree.learn.grow.best_first import Frontier, make_frontier, split_best_first
from dtree.learn.grow.grower import TreeSet
from dtree.learn.grow.pool import END, LINKS, NEXT, NODES, NONE, GrownNode, NodePool, links_of
from dtree.learn.grow.stopping import GOES_ON, Limits, reason_to_stop
from dtree.learn.parameters import Parameters


@dataclass(frozen=True)
class Subtrees:
    """Each is one of a set's trees, pruned at some strength.

    A node is a leaf from its critical strength up: minus infinity if always, infinity if never.
    """

    trees: TreeSet
    critical: Vector  # by node
    which: Indices  # by subtree, its tree
    roots: Indices
    strengths: Vector


@kernel
def mark_stopped(
    parameters: Parameters, limits: Limits, pool: NodePool, order: Indices, critical: Vector
) -> None:
    parameters, limits, pool = by_reference(parameters), by_reference(limits), by_reference(pool)
    depths = np.zeros(len(critical), np.int32)
    for index in order:
        node = pool.nodes[index]
        if (
            node.split != NONE
            and reason_to_stop(parameters, limits, pool, node, depths[index]) != GOES_ON
        ):
            critical[index] = -np.inf
        for link in links_of(pool, node):
            if pool.links[link] != NONE:
                depths[pool.links[link]] = depths[index] + 1


def within_limits(trees: TreeSet, limits: Limits, which: Indices, strengths: Vector) -> Subtrees:
    """Some of the trees as they would have grown under tighter limits."""
    critical = np.full(trees.n_nodes, np.inf)
    if limits != trees.limits:
        mark_stopped(trees.parameters, limits, trees.pool, trees.order, critical)
    return Subtrees(trees, critical, which, trees.roots[which], strengths)


@kernel
def copy_best_first(
    pool: NodePool,
    n_classes: int,
    critical: Vector,
    roots: Indices,
    strengths: Vector,
    max_leaves: float,
    frontier: Frontier,
    copies: Records[GrownNode],
    copies_critical: Vector,
    new_roots: Indices,
) -> int:
    """Copy each subtree's best nodes, with siblings side by side. Returns how many they are.

    With no room in `copies` it only counts.
    """
    pool, frontier, end = by_reference(pool), by_reference(frontier), 0
    for turn in range(len(roots)):
        if turn and roots[turn] == roots[turn - 1] and strengths[turn] == strengths[turn - 1]:
            new_roots[turn] = new_roots[turn - 1]
            continue
        n_members = split_best_first(
            pool, n_classes, critical, strengths[turn], roots[turn], max_leaves, frontier
        )[1]
        new_roots[turn], first, end = end, end, end + n_members
        if end > len(copies):
            continue
        for index in range(n_members):
            member = frontier.members[index]
            copies[first + index], copies_critical[first + index] = pool.nodes[member.node], -np.inf
            if member.first_child == NONE:
                copies[first + index].split = NONE
            else:
                copies[first + index].first_link = first + member.first_child
                copies_critical[first + index] = 0.5 - member.n_leaves
    return end


def frontier_for(trees: TreeSet, max_leaves: float) -> Frontier:
    return make_frontier(int(min(2 * max_leaves, trees.n_nodes)))


def within_leaves(subtrees: Subtrees, max_leaves: Vector) -> Subtrees:
    """Each subtree's best splits, up to its number of leaves, whose negative is its new strength.

    A shared node ranks differently in each tree, so here every tree gets nodes of its own.
    """
    trees, most, roots = subtrees.trees, float(max_leaves.max()), np.empty_like(subtrees.roots)
    source = trees.pool, trees.parameters.n_classes, subtrees.critical, subtrees.roots
    walk = *source, subtrees.strengths, most, frontier_for(trees, most)
    size = copy_best_first(*walk, empty(GrownNode, 0), np.empty(0), roots)
    nodes, critical, space = empty(GrownNode, size), np.empty(size), trees.pool.space.copy()
    copy_best_first(*walk, nodes, critical, roots)
    space[[NEXT, END], NODES] = space[[NEXT, END], LINKS] = size
    pool = trees.pool._replace(nodes=nodes, links=np.arange(size, dtype=np.int32), space=space)
    copied = replace(trees, pool=pool, roots=roots[:0], nodes=np.arange(size))
    return Subtrees(copied, critical, subtrees.which, roots, -max_leaves)
