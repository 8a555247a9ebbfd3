"""Finding the trees that can go on together: those that deal the node's rows out alike."""

import numpy as np

from dtree._numba.arrays import Int32s, Records, unsigned
from dtree._numba.jit import step
from dtree.learn.encode.codes import Row
from dtree.learn.grow.pool import NONE, NodePool
from dtree.learn.grow.routing import route
from dtree.learn.grow.visits import Descent, HeldOutTree, gather_marked
from dtree.tree.model import NO_BRANCH
from dtree.tree.predict import place

# Besides a row's position, how one split can differ from another.
NOT_COMPARED, NO_ROW, SEVERAL_ROWS = -1, -2, -3


@step
def gather_splitting(
    pool: NodePool, trees: Records[HeldOutTree], spare: Records[HeldOutTree]
) -> int:
    """Move to the front the trees that do not stop at this node."""
    for tree in trees:
        tree.marked = pool.nodes[tree.node].split != NONE
    return gather_marked(trees, spare)


@step
def commonest_split(pool: NodePool, trees: Records[HeldOutTree]) -> int:
    """The split that most trees have, if there is one; else any of theirs.

    Trees that lack no row have no vote, since the memos decide whether they are here.
    """
    leader, lead = pool.nodes[trees[0].node].split + 0, 0
    for tree in trees:
        if tree.row == NONE:
            continue
        split = pool.nodes[tree.node].split
        leader = split if lead == 0 else leader
        lead += 1 if split == leader else -1
    return leader


@step
def difference(descent: Descent, index: int, rows: Records[Row], branches: Int32s) -> int:
    """The one row that a split sends elsewhere than `branches` does, or NO_ROW, or SEVERAL_ROWS."""
    data, pool, own = descent.data, descent.pool, descent.scratch.rival_branches
    split, last, n_telling = pool.splits[index], descent.scratch.comparisons[index], 0
    # The rows that set it apart from one split mostly set it apart from the next. Any two will do.
    for position in (last.first_witness, last.second_witness):
        if position < len(rows):
            branch = place(split, pool.tests, pool.routes, data.cells, rows[position].row)
            n_telling += branch != branches[position]
    if n_telling == 2 and last.first_witness != last.second_witness:
        return SEVERAL_ROWS
    found, start = NO_ROW, 0
    while start < len(rows):
        part = rows[start : 16 * (start + 1)]
        route(descent, split, part, own)
        for at in range(unsigned(len(part))):
            if own[at] != branches[unsigned(start) + at]:
                if found != NO_ROW:
                    last.first_witness, last.second_witness = found, start + int(np.intp(at))
                    return SEVERAL_ROWS
                found = start + int(np.intp(at))
        start += len(part)
    return found


@step
def gather_followers(
    descent: Descent,
    leader: int,
    rows: Records[Row],
    branches: Int32s,
    trees: Records[HeldOutTree],
) -> int:
    """Move to the front the trees whose split agrees with `branches` on all but their own row."""
    pool, comparisons, leading = (
        descent.pool,
        descent.scratch.comparisons,
        descent.pool.splits[leader],
    )
    for tree in trees:
        comparisons[pool.nodes[tree.node].split].difference = NOT_COMPARED
    comparisons[leader].difference = NO_ROW
    for tree in trees:
        index = pool.nodes[tree.node].split
        split, own = pool.splits[index], comparisons[index]
        if own.difference == NOT_COMPARED:
            feature = pool.tests[split.first_test].feature
            alike = (
                descent.parameters.reuse_features
                or feature == pool.tests[leading.first_test].feature
            )
            own.difference = SEVERAL_ROWS
            if alike and split.n_branches == leading.n_branches:
                own.difference = difference(descent, index, rows, branches)
        tree.marked = own.difference == NO_ROW or (
            own.difference == tree.position
            and rows[tree.position].weight == tree.weight
            and rows[tree.position].validation_weight == tree.validation_weight
        )
    return gather_marked(trees, descent.scratch.spare_trees)


@step
def loss_to_shares(tree: HeldOutTree, branches: Int32s) -> tuple[int, float]:
    """The branch that lacks the tree's row where rows are shared out, and by what weight."""
    if tree.weight == 0 or branches[tree.position] == NO_BRANCH:
        return 0, 0.0
    return branches[tree.position], tree.weight


@step
def gather_equal_shares(
    branches: Int32s, trees: Records[HeldOutTree], spare: Records[HeldOutTree]
) -> int:
    """Move to the front the trees that share out unplaced rows as the first does."""
    branch, weight = loss_to_shares(trees[0], branches)
    for tree in trees:
        own_branch, own_weight = loss_to_shares(tree, branches)
        tree.marked = own_branch == branch and own_weight == weight
    return gather_marked(trees, spare)
