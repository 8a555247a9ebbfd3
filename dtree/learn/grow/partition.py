"""Dealing a node's rows and trees out to its children."""

import numpy as np

from dtree._numba.arrays import Records, UInt32s, unsigned
from dtree._numba.jit import allocating_step, empty, inlined_step, none_of, step
from dtree.learn.encode.codes import ColumnEntry, Row
from dtree.learn.grow.counts import are_worth_keeping, count_children
from dtree.learn.grow.grouping import loss_to_shares
from dtree.learn.grow.pool import LINKS, NODES, NONE, claim, is_full
from dtree.learn.grow.routing import lies_between, predicted_branch
from dtree.learn.grow.surrogates import search_kept_surrogates
from dtree.learn.grow.visits import EXAMINE, GROW, Child, Descent, HeldOutTree, Visit, checkpoint
from dtree.tree.model import NO_BRANCH


@step
def size_up(visit: Visit, children: Records[Child]) -> int:
    """Find each child's share and number of rows. Returns how many rows are shared out."""
    rows, branches = visit.rows, visit.branches
    for child in children:
        child.share, child.n_rows = 0.0, 0
    n_shared = 0
    if len(children) == 2:
        n_second = 0
        for position in range(unsigned(len(rows))):
            n_shared += branches[position] < 0
            n_second += branches[position] > 0
        children[0].n_rows, children[1].n_rows = len(rows) - n_shared - n_second, n_second
    else:
        for position in range(len(rows)):
            if branches[position] == NO_BRANCH:
                n_shared += 1
            else:
                children[np.uint32(branches[position])].n_rows += 1
    if not n_shared:
        return 0
    for position in range(len(rows)):
        if branches[position] != NO_BRANCH:
            children[branches[position]].share += rows[position].weight
    branch, weight = loss_to_shares(visit.trees[0], branches)
    children[branch].share -= weight
    known = 0.0
    for child in children:
        known += child.share
    for child in children:
        child.share /= known
        child.n_rows += n_shared if child.share > 0 else 0
    return n_shared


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
def largest_of(children: Records[Child]) -> int:
    largest = 0
    for branch in range(len(children)):
        largest = branch if children[branch].n_rows > children[largest].n_rows else largest
    return largest


@step
def lay_out(children: Records[Child], want_all: bool) -> int:
    """Give the wanted children their places among the dealt rows, and count those."""
    end = 0
    for child in children:
        child.wanted |= want_all
        child.start = end
        end += child.n_rows if child.wanted else 0
    return end


@step
def keeps_counts(descent: Descent, visit: Visit, n_branches: int) -> bool:
    is_searched = visit.depth + 1 < descent.limits.max_depth
    n_cells = n_branches * visit.counts.size
    return is_searched and are_worth_keeping(descent.data, len(visit.rows), n_cells)


@step
def deal_rows(
    visit: Visit, children: Records[Child], n_shared: int, places: UInt32s, dealt: Records[Row]
) -> None:
    """Shared rows come first in each child, so that they too have one new position, in `places`."""
    rows, branches = visit.rows, visit.branches
    for child in children:
        child.cursor = np.uint64(n_shared if child.share > 0 else 0)
    n_dealt = 0
    for position in range(len(rows)):
        if branches[position] != NO_BRANCH:
            child = children[np.uint32(branches[position])]
            if child.wanted:
                places[position] = child.cursor
                dealt[unsigned(child.start) + child.cursor] = rows[position]
                child.cursor += np.uint64(1)
            continue
        places[position] = n_dealt
        for child in children:
            if child.wanted and child.share > 0:
                row, part = rows[position], dealt[child.start + n_dealt]
                part.row, part.weight = row.row, row.weight * child.share
                part.validation_weight = row.validation_weight * child.share
        n_dealt += 1


@step
def deal_rows_two_ways(
    visit: Visit, children: Records[Child], places: UInt32s, dealt: Records[Row]
) -> None:
    """The usual case, with no row shared. What no one wants lands on the last row."""
    rows, branches, first, second = visit.rows, visit.branches, children[0], children[1]
    left_step, right_step, last = unsigned(first.wanted), unsigned(second.wanted), len(dealt) - 1
    left_start = left = unsigned(first.start if left_step else last)
    right_start = right = unsigned(second.start if right_step else last)
    for position in range(unsigned(len(rows))):
        branch = unsigned(branches[position])
        at = left + branch * (right - left)
        dealt[at], places[position] = (
            rows[position],
            at - left_start - branch * (right_start - left_start),
        )
        left += left_step & ~branch
        right += right_step & branch


@inlined_step
def deal_entries_two_ways(
    visit: Visit,
    children: Records[Child],
    places: UInt32s,
    dealt: Records[ColumnEntry],
    sharing: bool,
) -> None:
    """The usual case, with the cursors in registers. What no one wants lands on the last entry."""
    n_rows, branches = len(visit.rows), visit.branches
    n_columns, first, second = len(visit.order) // n_rows, children[0], children[1]
    left_step, right_step = unsigned(first.wanted), unsigned(second.wanted)
    last = len(dealt) - 1
    for slot in range(n_columns):
        left = unsigned(first.start * n_columns + slot * first.n_rows if left_step else last)
        right = unsigned(second.start * n_columns + slot * second.n_rows if right_step else last)
        for index in range(unsigned(slot * n_rows), unsigned((slot + 1) * n_rows)):
            position, code = visit.order[index].position, visit.order[index].code
            branch, shared = unsigned(branches[position]), unsigned(0)
            if sharing:
                shared, branch = unsigned(branches[position] < 0), unsigned(branches[position] > 0)
                entry = dealt[right if shared else unsigned(last)]
                entry.position, entry.code = places[position], code
            entry = dealt[left + branch * (right - left)]
            entry.position, entry.code = places[position], code
            left += left_step & ~branch
            right += right_step & (branch | shared)


@step
def deal_entries(
    visit: Visit, children: Records[Child], places: UInt32s, dealt: Records[ColumnEntry]
) -> None:
    n_rows, branches = len(visit.rows), visit.branches
    n_columns = len(visit.order) // n_rows
    for slot in range(n_columns):
        for child in children:
            child.cursor = np.uint64(child.start * n_columns + slot * child.n_rows)
        for entry in visit.order[slot * n_rows : (slot + 1) * n_rows]:
            branch, position, code = branches[entry.position], places[entry.position], entry.code
            if branch != NO_BRANCH:
                child = children[np.uint32(branch)]
                if child.wanted:
                    cursor = child.cursor
                    dealt[cursor].position, dealt[cursor].code = position, code
                    child.cursor = cursor + np.uint64(1)
                continue
            for child in children:
                if child.wanted and child.share > 0:
                    dealt[child.cursor].position, dealt[child.cursor].code = position, code
                    child.cursor += np.uint64(1)


@step
def deal_trees(descent: Descent, visit: Visit, children: Records[Child], branch: int) -> int:
    """Link each tree's node to a child on this branch, and list its trees in the scratch.

    A tree needs a child of its own only if its row is there or will be predicted there. The other
    trees share one, or one per template. Those are listed from the back, then moved up.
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
            below.row, below.no_duplicate = tree.row, tree.no_duplicate
        else:
            at = n_common
            while at and dealt[len(dealt) - at].template != template:
                at -= 1
            if at:
                pool.links[link] = dealt[len(dealt) - at].node
                continue
            n_common += 1
            below = dealt[len(dealt) - n_common]
            below.row, below.no_duplicate = NONE, False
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
def deal(
    descent: Descent,
    visit: Visit,
    children: Records[Child],
    n_shared: int,
    rows: Records[Row],
    order: Records[ColumnEntry],
) -> None:
    places = descent.scratch.places
    if len(children) == 2 and not n_shared:
        deal_rows_two_ways(visit, children, places, rows)
        deal_entries_two_ways(visit, children, places, order, False)
        return
    deal_rows(visit, children, n_shared, places, rows)
    if len(children) == 2 and children[0].share > 0 and children[1].share > 0:
        deal_entries_two_ways(visit, children, places, order, True)
    else:
        deal_entries(visit, children, places, order)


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

    # The largest child waits longest, which keeps the rows that are waiting few.
    for turn in range(len(children)):
        branch = largest if turn == 0 else turn - (turn <= largest)
        start, end = children[branch].start, children[branch].start + children[branch].n_rows
        n_trees = deal_trees(descent, visit, children, branch)
        if n_trees:
            trees = empty(HeldOutTree, n_trees)
            take_dealt(descent, trees)
            pending.append(
                Visit(
                    visit.purpose,
                    EXAMINE,
                    visit.depth + 1,
                    rows[start:end],
                    order[start * n_columns : end * n_columns],
                    counts[branch] if counting else none_of(visit.counts),
                    barred,
                    trees,
                    none_of(visit.branches),
                    checkpoint(descent.pool),
                )
            )
