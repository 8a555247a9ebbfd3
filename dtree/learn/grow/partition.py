"""Making a node's children: their rows, counts and trees, and a visit for each."""

import numpy as np

from dtree._numba.arrays import Records
from dtree._numba.jit import allocating_step, empty, inlined_step, none_of, step
from dtree.learn.encode.codes import ColumnEntry, Row
from dtree.learn.encode.hashing import hashed
from dtree.learn.grow.counts import are_worth_keeping, count_children
from dtree.learn.grow.dealing import deal, largest_of, lay_out, size_up
from dtree.learn.grow.memo import NO_KEY, key_of_rows, recall
from dtree.learn.grow.pool import LINKS, NODES, NONE, claim, is_full
from dtree.learn.grow.routing import lies_between, predicted_branch
from dtree.learn.grow.surrogates import search_kept_surrogates
from dtree.learn.grow.visits import (
    COPY,
    EXAMINE,
    GROW,
    Child,
    Descent,
    HeldOutTree,
    Visit,
    checkpoint,
)
from dtree.tree.model import NO_BRANCH


@step
def wants_all(descent: Descent, visit: Visit) -> bool:
    return descent.needs.whole_trees or visit.depth < descent.needs.whole_depth


@inlined_step
def moves_down(tree: HeldOutTree, children: Records[Child]) -> bool:
    """Whether the child that will predict a tree's row can take its root's place."""
    return tree.root_moves and tree.branch != NO_BRANCH and children[tree.branch].n_rows > 1


@step
def open_links(descent: Descent, visit: Visit, children: Records[Child]) -> None:
    """Give each tree's node its links, and find the children that any of them wants."""
    data, pool, want_all = descent.data, descent.pool, wants_all(descent, visit)
    for child in children:
        child.wanted = want_all
    for tree in visit.trees:
        node = pool.nodes[tree.node]
        tree.branch = len(children)
        if visit.purpose == GROW and tree.row != NONE:
            split = pool.splits[node.split]
            tree.branch = predicted_branch(data, pool, split, tree, data.cells, tree.row)
            if descent.needs.either_side and lies_between(data, pool, split, tree.row):
                tree.branch = NO_BRANCH
            if tree.branch == NO_BRANCH:
                want_all = True
            else:
                children[tree.branch].wanted = True
        node.waiting = NONE
        if not moves_down(tree, children):
            node.first_link = claim(pool.space, LINKS, len(children))
    for child in children:
        child.wanted |= want_all


@step
def keeps_counts(descent: Descent, visit: Visit, n_branches: int) -> bool:
    is_searched = visit.depth + 1 < descent.limits.max_depth
    n_cells = n_branches * visit.counts.size
    return is_searched and are_worth_keeping(descent.data, len(visit.rows), n_cells)


@step
def salt_below(descent: Descent, visit: Visit, feature: int, shared_into: int) -> int:
    """The branches that rows are shared into count, or one tree could have a node twice."""
    used_up = 0 if descent.parameters.reuse_features else feature + 1
    change = used_up << 32 | (shared_into + 1) << 1 | descent.needs.same_depth
    salt = hashed(np.uint64(visit.salt), change) >> np.uint64(1)
    return int(np.int64(salt)) if change else visit.salt


@step
def deal_trees(
    descent: Descent, visit: Visit, children: Records[Child], branch: int, rows_key: np.uint64
) -> int:
    """Link each tree's node to a child on this branch, and list its trees in the scratch.

    A tree needs a child of its own only if its row is there or will be predicted there. The other
    trees share one, or one per template, which may have been made before. New ones are listed from
    the back, then moved up.
    """
    pool, dealt, child = descent.pool, descent.scratch.spare_trees, children[branch]
    n_own, n_common, share = 0, 0, child.share
    for tree in visit.trees:
        root_moves = moves_down(tree, children)
        if root_moves and tree.branch != branch:
            continue
        link = pool.nodes[tree.node].first_link + branch
        held = 0 if tree.position == NONE else visit.branches[tree.position]
        present = tree.position != NONE and (held == branch or (held == NO_BRANCH and share > 0))
        predicted = tree.branch == branch or (tree.branch == NO_BRANCH and child.n_rows > 0)
        if not (predicted or wants_all(descent, visit)):
            pool.links[link] = NONE
            continue
        template = NONE
        if tree.template != NONE:
            template = pool.links[pool.nodes[tree.template].first_link + branch]
        if present or predicted:
            below = dealt[n_own]
            n_own += 1
            below.row, below.no_duplicate, below.key = tree.row, tree.no_duplicate, NO_KEY
        else:
            at = n_common
            while at and dealt[len(dealt) - at].template != template:
                at -= 1
            if at:
                pool.links[link] = dealt[len(dealt) - at].node
                continue
            key = NO_KEY if rows_key == NO_KEY else hashed(rows_key, template)
            pool.links[link] = recall(descent.scratch.memos, key)
            if pool.links[link] != NONE:
                continue
            n_common += 1
            below = dealt[len(dealt) - n_common]
            below.row, below.no_duplicate, below.key = NONE, False, key
        part = (share if held == NO_BRANCH else 1.0) if present else 0.0
        below.position = descent.scratch.places[tree.position] if present else NONE
        below.weight, below.validation_weight = tree.weight * part, tree.validation_weight * part
        below.template, below.root_moves, below.node = template, root_moves, tree.node
        if not root_moves:
            below.node = pool.links[link] = claim(pool.space, NODES, 1)
    for at in range(n_common):
        dealt[n_own + at] = dealt[len(dealt) - n_common + at]
    return n_own + n_common


@step
def shape_of(descent: Descent, visit: Visit) -> tuple[int, int, int]:
    """The feature that a visit's trees split on, and its numbers of branches and sorted columns."""
    split = descent.pool.splits[descent.pool.nodes[visit.trees[0].node].split]
    return (
        descent.pool.tests[split.first_test].feature,
        split.n_branches,
        len(visit.order) // len(visit.rows),
    )


@step
def take_dealt(descent: Descent, trees: Records[HeldOutTree]) -> None:
    for index in range(len(trees)):
        trees[index] = descent.scratch.spare_trees[index]


@allocating_step
def partition(descent: Descent, visit: Visit, pending: list[Visit]) -> None:
    """Add a visit for each child that any of the trees needs."""
    feature, n_branches, n_columns = shape_of(descent, visit)
    children = descent.scratch.children[:n_branches]
    n_shared, largest = size_up(visit, children), largest_of(children)
    open_links(descent, visit, children)
    if is_full(descent.pool.space):
        return
    # The other children's rows are the quickest way to the counts of one that has most of them.
    has_most = children[largest].wanted and 2 * children[largest].n_rows > len(visit.rows)
    counting = (
        (has_most or n_branches == 2) and not n_shared and keeps_counts(descent, visit, n_branches)
    )
    n_rows = lay_out(children, counting and has_most)
    rows = empty(Row, n_rows + 1)
    order = empty(ColumnEntry, n_rows * n_columns + 1) if n_columns else none_of(visit.order)
    deal(descent, visit, children, n_shared, rows, order)
    counts = none_of(descent.scratch.no_counts)
    if counting:
        counts = np.zeros((n_branches, *visit.counts.shape))
        count_children(descent.data, visit.counts, children, largest, rows, counts)
    if descent.needs.kept_surrogates:
        search_kept_surrogates(descent, visit, counts)
    barred = none_of(visit.barred)
    if not descent.parameters.reuse_features:
        barred = visit.barred.copy()
        barred[feature] = True

    may_recur = descent.needs.recurring and visit.purpose != COPY and wants_all(descent, visit)
    # The largest child waits longest, which keeps the rows that are waiting few.
    for turn in range(len(children)):
        branch = largest if turn == 0 else turn - (turn <= largest)
        start, end = children[branch].start, children[branch].start + children[branch].n_rows
        salt, key = salt_below(descent, visit, feature, branch if n_shared else NONE), NO_KEY
        if may_recur and end > start:
            key = key_of_rows(rows[start:end], salt)
        n_trees = deal_trees(descent, visit, children, branch, key)
        if n_trees:
            trees = empty(HeldOutTree, n_trees)
            take_dealt(descent, trees)
            pending.append(
                Visit(
                    visit.purpose,
                    EXAMINE,
                    visit.depth + 1,
                    salt,
                    rows[start:end],
                    order[start * n_columns : end * n_columns],
                    counts[branch] if counting else none_of(visit.counts),
                    barred,
                    trees,
                    none_of(visit.branches),
                    checkpoint(descent.pool),
                )
            )
