"""Dealing a node's rows and sorted columns out to its children."""

import numpy as np

from dtree._numba.arrays import Records, UInt32s, unsigned
from dtree._numba.jit import inlined_step, step
from dtree.learn.encode.codes import ColumnEntry, Row
from dtree.learn.grow.grouping import loss_to_shares
from dtree.learn.grow.visits import Child, Descent, Visit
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
