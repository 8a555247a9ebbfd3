"""One tree's splits as `max_leaf_nodes` takes them: by gain, but parents before children."""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import Int32, Record, Records, Vector
from dtree._numba.jit import empty, step
from dtree.learn.grow.pool import NONE, NodePool, links_of
from dtree.learn.parameters import ROUNDING


class Member(Record):
    """A node of the tree at hand. `parent` and `first_child` are members too."""

    node: Int32
    parent: Int32
    first_child: Int32  # NONE while it is a leaf
    n_leaves: Int32  # of the tree, once this node is split


class Queued(Record):
    member: int
    gain: float


class Frontier(NamedTuple):
    members: Records[Member]  # the root, then the children of each node that is split
    queue: Records[Queued]  # the nodes that were split, in order, then those that could be


def make_frontier(most_nodes: int) -> Frontier:
    return Frontier(empty(Member, most_nodes), empty(Queued, most_nodes))


@step
def is_leaf(pool: NodePool, critical: Vector, index: int, strength: float) -> bool:
    """Whether a node is a leaf at a strength of pruning. With no `critical`, none is pruned."""
    return pool.nodes[index].split == NONE or (len(critical) > 0 and critical[index] <= strength)


@step
def split_best_first(
    pool: NodePool,
    n_classes: int,
    critical: Vector,
    strength: float,
    root: int,
    max_leaves: float,
    frontier: Frontier,
) -> tuple[int, int, int]:
    """Split leaves until the best would make too many. Of tied ones, the first made goes first.

    Returns the numbers of splits and of members, and the visit that must be made to go on, or NONE.
    """
    members, queue, top = frontier.members, frontier.queue, pool.nodes[root]
    tie = ROUNDING * (top.weight + top.risk if n_classes else top.risk)
    ordered = max_leaves < np.inf
    members[0].node, members[0].parent, members[0].first_child = root, NONE, NONE
    queue[0].member = 0
    n_splits, n_queued, n_members, n_leaves = (
        0,
        int(not is_leaf(pool, critical, root, strength)),
        1,
        1,
    )
    while n_splits < n_queued:
        parent = queue[n_splits].member
        node = pool.nodes[members[parent].node]
        n_leaves += pool.splits[node.split].n_branches - 1
        if n_leaves > max_leaves:
            break
        if node.waiting != NONE:
            return n_splits, n_members, node.waiting + 0
        members[parent].first_child, members[parent].n_leaves = n_members, n_leaves
        n_splits += 1
        for link in links_of(pool, node):
            child, member = pool.links[link], members[n_members]
            member.node, member.parent, member.first_child = child, parent, NONE
            if not is_leaf(pool, critical, child, strength):
                at, gain = n_queued, pool.nodes[child].gain
                while ordered and at > n_splits and gain > queue[at - 1].gain + tie:
                    queue[at] = queue[at - 1]
                    at -= 1
                queue[at].member, queue[at].gain = n_members, gain
                n_queued += 1
            n_members += 1
    return n_splits, n_members, NONE
