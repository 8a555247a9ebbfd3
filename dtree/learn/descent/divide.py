"""Dealing a node's rows and queries out to its children."""

import numpy as np

from dtree.jit import Array, Record, allocating_step, step
from dtree.learn.descent.forest import LINKS, NODES, NONE, Forest, claim, is_full
from dtree.learn.descent.grouping import loss_to_shares
from dtree.learn.descent.tasks import EXAMINE, GROW, QUERY, Task
from dtree.learn.training import ENTRY, ROW, Training
from dtree.tree.model import NO_BRANCH
from dtree.tree.predict import AT_MOST, branch_of, place

CHILD = np.dtype(
    [
        ("share", "f8"),  # of each row that is shared out; where none is, just whether it has rows
        ("size", "i8"),
        ("start", "i8"),
        ("cursor", "u8"),
        ("wanted", "?"),
    ],
    align=True,
)


@step
def predicted_branch(
    data: Training, forest: Forest, split: Record, row: int, twinless: bool
) -> int:
    """Where a tree that was trained without a row sends it."""
    branch = place(split, forest.tests, forest.routes, data.cells, row)
    if split.lone and twinless:
        # Had the row not been there to supply it, the threshold would be the next value down.
        test = forest.tests[split.first_test]
        if data.cells[test.feature, row] == test.threshold:
            return 1
    return branch


@step
def lies_between(data: Training, forest: Forest, split: Record, row: int) -> bool:
    """Whether a split that dealt out the other rows alike could send this row either way."""
    test = forest.tests[split.first_test]
    cell = data.cells[test.feature, row]
    if test.kind == AT_MOST:
        return bool(split.low < cell < split.high)
    return branch_of(test, forest.routes, cell) == NO_BRANCH


@step
def size_up(task: Task, kids: Array) -> int:
    """Find each child's share and number of rows. Returns how many rows are shared out."""
    rows, branches = task.rows, task.notes
    for kid in kids:
        kid.share, kid.size = 0.0, 0
    n_shared = 0
    for position in range(len(rows)):
        if branches[position] == NO_BRANCH:
            n_shared += 1
        else:
            kids[np.uint32(branches[position])].size += 1
    if not n_shared:
        for kid in kids:
            kid.share = kid.size > 0
        return 0
    for position in range(len(rows)):
        if branches[position] != NO_BRANCH:
            kids[branches[position]].share += rows[position].weight
    branch, weight = loss_to_shares(task.queries[0], branches)
    kids[branch].share -= weight
    known = 0.0
    for kid in kids:
        known += kid.share
    for kid in kids:
        kid.share /= known
        kid.size += n_shared if kid.share > 0 else 0
    return n_shared


@step
def open_links(data: Training, rules: Record, forest: Forest, task: Task, kids: Array) -> int:
    """Give each query's node its links, and make room for the children that any of them wants."""
    want_all = rules.whole_trees
    for kid in kids:
        kid.wanted = want_all
    for query in task.queries:
        node = forest.nodes[query.node]
        node.first_link = claim(forest.space, LINKS, len(kids))
        query.branch = len(kids)
        if task.purpose == GROW and query.row != NONE:
            split = forest.splits[node.split]
            query.branch = predicted_branch(data, forest, split, query.row, query.twinless)
            if rules.either_side and lies_between(data, forest, split, query.row):
                query.branch = NO_BRANCH
            if query.branch == NO_BRANCH:
                want_all = True
            else:
                kids[query.branch].wanted = True
    end = 0
    for kid in kids:
        kid.wanted |= want_all
        kid.start = end
        end += kid.size if kid.wanted else 0
    return end


@step
def deal_rows(task: Task, kids: Array, n_shared: int, places: Array, dealt: Array) -> None:
    """Shared rows come first in each child, so that they too have one new position, in `places`."""
    rows, branches = task.rows, task.notes
    for kid in kids:
        kid.cursor = n_shared if kid.share > 0 else 0
    n_dealt = 0
    for position in range(len(rows)):
        if branches[position] != NO_BRANCH:
            kid = kids[np.uint32(branches[position])]
            if kid.wanted:
                places[position] = kid.cursor
                dealt[np.uintp(kid.start) + kid.cursor] = rows[position]
                kid.cursor += np.uint64(1)
            continue
        places[position] = n_dealt
        for kid in kids:
            if kid.wanted and kid.share > 0:
                row, part = rows[position], dealt[kid.start + n_dealt]
                part.row, part.weight, part.check = (
                    row.row,
                    row.weight * kid.share,
                    row.check * kid.share,
                )
        n_dealt += 1


@step
def deal_entries_two_ways(task: Task, kids: Array, places: Array, dealt: Array) -> None:
    """The usual case, with the cursors in registers. What no one wants lands on the last entry."""
    n_rows, branches = len(task.rows), task.notes
    n_columns, first, second = len(task.order) // n_rows, kids[0], kids[1]
    left_step, right_step = np.uintp(first.wanted), np.uintp(second.wanted)
    for slot in range(n_columns):
        left = np.uintp(
            first.start * n_columns + slot * first.size if left_step else len(dealt) - 1
        )
        right = np.uintp(
            second.start * n_columns + slot * second.size if right_step else len(dealt) - 1
        )
        for index in range(np.uintp(slot * n_rows), np.uintp((slot + 1) * n_rows)):
            position, code = task.order[index].position, task.order[index].code
            branch = np.uintp(branches[position])
            entry = dealt[left + branch * (right - left)]
            entry.position, entry.code = places[position], code
            left += left_step & ~branch
            right += right_step & branch


@step
def deal_entries(task: Task, kids: Array, places: Array, dealt: Array) -> None:
    n_rows, branches = len(task.rows), task.notes
    n_columns = len(task.order) // n_rows
    for slot in range(n_columns):
        for kid in kids:
            kid.cursor = kid.start * n_columns + slot * kid.size
        for entry in task.order[slot * n_rows : (slot + 1) * n_rows]:
            branch, position, code = branches[entry.position], places[entry.position], entry.code
            if branch != NO_BRANCH:
                kid = kids[np.uint32(branch)]
                if kid.wanted:
                    cursor = kid.cursor
                    dealt[cursor].position, dealt[cursor].code = position, code
                    kid.cursor = cursor + np.uint64(1)
                continue
            for kid in kids:
                if kid.wanted and kid.share > 0:
                    dealt[kid.cursor].position, dealt[kid.cursor].code = position, code
                    kid.cursor += np.uint64(1)


@step
def deal_queries(
    rules: Record,
    forest: Forest,
    task: Task,
    branch: int,
    share: float,
    places: Array,
    dealt: Array,
) -> int:
    """Link each query's node to a child on this branch, and list the child's queries.

    A tree needs a child of its own only if its row is there or will be predicted there. The other
    trees share one, or one per template. Those are listed from the back, then moved up.
    """
    n_own = n_common = 0
    for query in task.queries:
        link = forest.nodes[query.node].first_link + branch
        held = 0 if query.position == NONE else task.notes[query.position]
        present = query.position != NONE and (held == branch or (held == NO_BRANCH and share > 0))
        predicted = query.branch == branch or (query.branch == NO_BRANCH and share > 0)
        if not (predicted or rules.whole_trees):
            forest.links[link] = NONE
            continue
        template = NONE
        if query.template != NONE:
            template = forest.links[forest.nodes[query.template].first_link + branch]
        if present or predicted:
            child = dealt[n_own]
            n_own += 1
            child.row, child.twinless = query.row, query.twinless
        else:
            at = n_common
            while at and dealt[len(dealt) - at].template != template:
                at -= 1
            if at:
                forest.links[link] = dealt[len(dealt) - at].node
                continue
            n_common += 1
            child = dealt[len(dealt) - n_common]
            child.row, child.twinless = NONE, False
        part = (share if held == NO_BRANCH else 1.0) if present else 0.0
        child.position = places[query.position] if present else NONE
        child.weight, child.check, child.template = (
            query.weight * part,
            query.check * part,
            template,
        )
        child.node = forest.links[link] = claim(forest.space, NODES, 1)
    for at in range(n_common):
        dealt[n_own + at] = dealt[len(dealt) - n_common + at]
    return n_own + n_common


@allocating_step
def divide(
    data: Training, rules: Record, forest: Forest, task: Task, spare: Array, pending: list[Task]
) -> None:
    split = forest.splits[forest.nodes[task.queries[0].node].split]
    kids = np.empty(split.n_branches, CHILD)
    n_shared = size_up(task, kids)
    n_rows = open_links(data, rules, forest, task, kids)
    if is_full(forest.space):
        return
    n_columns = len(task.order) // len(task.rows)
    places = np.empty(len(task.rows), np.uint32)
    rows, order = np.empty(n_rows, ROW), np.empty(n_rows * n_columns + 1, ENTRY)
    deal_rows(task, kids, n_shared, places, rows)
    if len(kids) == 2 and not n_shared:
        deal_entries_two_ways(task, kids, places, order)
    else:
        deal_entries(task, kids, places, order)
    barred = task.barred
    if not rules.reuse_features:
        barred = barred.copy()
        barred[forest.tests[split.first_test].feature] = True

    # The largest child waits longest, which keeps the rows that are waiting few.
    largest = 0
    for branch in range(len(kids)):
        largest = branch if kids[branch].size > kids[largest].size else largest
    for turn in range(len(kids)):
        branch = largest if turn == 0 else turn - (turn <= largest)
        start, end = kids[branch].start, kids[branch].start + kids[branch].size
        n_queries = deal_queries(rules, forest, task, branch, kids[branch].share, places, spare)
        if n_queries:
            queries = np.empty(n_queries, QUERY)
            for index in range(n_queries):
                queries[index] = spare[index]
            entries = order[start * n_columns : end * n_columns]
            pending.append(
                Task(
                    task.purpose,
                    EXAMINE,
                    task.depth + 1,
                    rows[start:end],
                    entries,
                    barred,
                    queries,
                    task.notes[:0],
                )
            )
