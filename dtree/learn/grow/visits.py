"""The descent's units of work, and what they all have at hand."""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import (
    Indices,
    Int32,
    Int32s,
    Mask,
    Matrices,
    Matrix,
    Record,
    Records,
    UInt32,
    UInt32s,
    Vector,
)
from dtree._numba.jit import step
from dtree.learn.encode.codes import ColumnEntry, EncodedData, Row
from dtree.learn.grow.best_first import Frontier
from dtree.learn.grow.memo import NO_KEY, Memo, slot_of
from dtree.learn.grow.pool import LINKS, NEXT, NODES, SUMMARIES, NodePool
from dtree.learn.grow.stopping import Limits
from dtree.learn.parameters import Needs, Parameters
from dtree.learn.split.workspace import Workspace


class HeldOutTree(Record):
    """One tree's place at a node. The tree leaves out part or all of one row, or nothing."""

    node: Int32  # its node here, in the pool
    template: Int32  # the node whose split it must copy, if it is not to search
    row: Int32  # or NONE
    position: Int32  # the row's place among the node's rows, or NONE
    weight: float  # what it takes from that row
    validation_weight: float
    key: np.uint64  # of its node among the memos, if it leaves out nothing and may recur
    removal: Int32  # its request to the search, or NONE
    branch: Int32  # where it would send the row to predict it
    trial: Int32  # in subtree raising, a copy of its heaviest branch, given all its rows
    no_duplicate: bool  # whether it is trained on no copy of the row
    root_moves: bool  # whether `node` is still its root, which may follow the row down
    marked: bool  # for `gather_marked`


# What a descent is for: to grow trees, to prune copies of them, or to pass rows through copies.
GROW, PRUNE, COPY = range(3)
# What is next at a node. Error-based pruning comes back to it twice, after its children: to try
# raising its heaviest branch, and to decide between that, the subtree and a leaf.
EXAMINE, PARTITION, TRY_RAISING, DECIDE = range(4)


class Checkpoint(NamedTuple):
    """How much of the pool was in use."""

    nodes: int
    links: int
    summaries: int


class Visit(NamedTuple):
    """A node's rows, and the trees that have those rows there, each less its own."""

    purpose: int  # GROW, PRUNE or COPY
    stage: int  # EXAMINE, PARTITION, TRY_RAISING or DECIDE
    depth: int
    salt: int  # a hash of all but the rows that a subtree from here depends on
    rows: Records[Row]
    order: Records[ColumnEntry]  # the entries of each sorted column
    counts: Matrix  # of its rows, by class and bin; empty if they are not kept
    barred: Mask  # by feature, whether it has been used up; empty if none can be
    trees: Records[HeldOutTree]
    branches: Int32s  # by position, for PARTITION
    made_at: Checkpoint  # for DECIDE, before its trials


class Copying(NamedTuple):
    """How a descent that does not grow treats its templates."""

    pruned: Mask  # by grown node, whether its copy is a leaf
    confidence: float = 0.0
    deviate: float = 0.0  # the standard normal's, for that confidence
    raising: bool = False


class Child(Record):
    share: float  # of each row that is shared out
    n_rows: int
    start: int  # of its rows, among all that are dealt
    cursor: np.uint64  # where its next row or entry goes
    wanted: bool  # by any of the trees


class Comparison(Record):
    """Of a split with the leader of a group."""

    difference: Int32  # the one row that it sends elsewhere; or none, or many
    first_witness: UInt32  # two such rows' positions, to try first against the next leader
    second_witness: UInt32


class Scratch(NamedTuple):
    lanes: Matrix  # for `summarise_classes`
    spare_trees: Records[HeldOutTree]
    children: Records[Child]
    branch_of_code: Int32s
    unplaced: Int32s  # the positions of the training rows that have no side, then NONE
    places: UInt32s  # by position, where a row goes among its child's
    branches: Int32s  # by position, under the split at hand
    rival_branches: Int32s  # and under one that is being compared with it
    comparisons: Records[Comparison]  # by split
    surrogates: Indices  # the candidates chosen as such
    used_before: Indices  # of the pool, before the visit at hand
    memos: Records[Memo]
    frontier: Frontier
    no_pruning: Vector  # empty
    no_counts: Matrices  # empty


class Descent(NamedTuple):
    """One thread's view of a descent."""

    data: EncodedData
    parameters: Parameters
    limits: Limits
    needs: Needs
    copying: Copying
    pool: NodePool
    work: Workspace
    scratch: Scratch
    work_is_wanted: Mask  # one: whether the other threads have nothing to do next
    handoff: int  # the fewest rows that are then worth sharing
    done: Indices  # the rows and the trees that have reached a leaf, to measure progress by


@step
def checkpoint(pool: NodePool) -> Checkpoint:
    space = pool.space
    return Checkpoint(space[NEXT, NODES], space[NEXT, LINKS], space[NEXT, SUMMARIES])


@step
def roll_back(pool: NodePool, to: Checkpoint) -> None:
    pool.space[NEXT, NODES], pool.space[NEXT, LINKS] = to.nodes, to.links
    pool.space[NEXT, SUMMARIES] = to.summaries


@step
def gather_marked(trees: Records[HeldOutTree], spare: Records[HeldOutTree]) -> int:
    """Move the marked trees to the front, keeping their order, and count them."""
    n_marked = n_others = 0
    for index in range(len(trees)):
        if trees[index].marked:
            if n_others:
                trees[n_marked] = trees[index]
            n_marked += 1
        else:
            spare[n_others] = trees[index]
            n_others += 1
    for index in range(n_others):
        trees[n_marked + index] = spare[index]
    return n_marked


@step
def remember_nodes(descent: Descent, trees: Records[HeldOutTree]) -> None:
    for tree in trees:
        if tree.key != NO_KEY:
            memo = slot_of(descent.scratch.memos, tree.key)
            memo.key, memo.node = tree.key, tree.node
