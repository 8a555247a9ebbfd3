"""The loop that takes visits off a stack until every tree is complete."""

import numpy as np

from dtree._numba.arrays import Int32s, Records
from dtree._numba.jit import allocating_step, by_reference, empty, kernel, step
from dtree.learn.grow.best_first import split_best_first
from dtree.learn.grow.error_based import decide, plan_trials
from dtree.learn.grow.examine import examine
from dtree.learn.grow.grouping import (
    commonest_split,
    gather_equal_shares,
    gather_followers,
    gather_splitting,
)
from dtree.learn.grow.partition import partition
from dtree.learn.grow.pool import END, LINKS, NEXT, NODES, NONE, OVERFLOWED, SUMMARIES, is_full
from dtree.learn.grow.routing import route
from dtree.learn.grow.visits import (
    COPY,
    DECIDE,
    EXAMINE,
    PARTITION,
    PRUNE,
    TRY_RAISING,
    Checkpoint,
    Descent,
    HeldOutTree,
    Visit,
)
from dtree.learn.split.search import must_give_up

# The items of `Descent.done`.
ROWS, TREES = range(2)


@allocating_step
def at_same_node(
    visit: Visit,
    purpose: int,
    stage: int,
    trees: Records[HeldOutTree],
    branches: Int32s,
    mark: Checkpoint,
) -> Visit:
    depth, rows, order = visit.depth, visit.rows, visit.order
    return Visit(purpose, stage, depth, rows, order, visit.barred, trees, branches, mark)


@step
def is_cut_short(descent: Descent) -> bool:
    return is_full(descent.pool.space) or must_give_up(descent.work)


@allocating_step
def branch_out(descent: Descent, visit: Visit, visits: list[Visit]) -> None:
    """Add a visit for each way in which the trees that go on deal out the rows."""
    pool, spare = descent.pool, descent.scratch.spare_trees
    rest = visit.trees[: gather_splitting(pool, visit.trees, spare)]
    n_stopped = len(visit.trees) - len(rest)
    if n_stopped and visit.purpose != COPY and not descent.needs.max_leaves:
        descent.done[ROWS] += len(visit.rows)
        descent.done[TREES] += n_stopped * (visit.trees[0].row != NONE)
    while len(rest) and not must_give_up(descent.work):
        leader = pool.splits[commonest_split(pool, rest)]
        branches = np.empty(len(visit.rows), np.int32)
        shared_out = route(descent, leader, visit.rows, branches)
        count = gather_followers(descent, leader, visit.rows, branches, rest)
        group, rest = rest[:count], rest[count:]
        while len(group):
            count = gather_equal_shares(branches, group, spare) if shared_out else len(group)
            if descent.needs.max_leaves:
                for tree in group[:count]:
                    pool.nodes[tree.node].waiting = len(visits)
            visits.append(
                at_same_node(
                    visit, visit.purpose, PARTITION, group[:count], branches, visit.before_trials
                )
            )
            group = group[count:]


@allocating_step
def make_visit(descent: Descent, visit: Visit, pending: list[Visit], waiting: list[Visit]) -> None:
    """Do one stage at one node, and add the visits that follow from it."""
    trees, space, none, mark = visit.trees, descent.pool.space, visit.branches, visit.before_trials
    if visit.stage == EXAMINE:
        examine(descent, visit)
        if visit.purpose == PRUNE:
            pending.append(at_same_node(visit, PRUNE, TRY_RAISING, trees, none, mark))
        if not is_cut_short(descent):
            branch_out(descent, visit, waiting if descent.needs.max_leaves else pending)
    elif visit.stage == PARTITION:
        partition(descent, visit, pending)
    elif visit.stage == TRY_RAISING:
        mark = Checkpoint(space[NEXT, NODES], space[NEXT, LINKS], space[NEXT, SUMMARIES])
        pending.append(at_same_node(visit, PRUNE, DECIDE, trees, none, mark))
        trials = empty(HeldOutTree, len(trees))
        trials = trials[: plan_trials(descent, trees, trials)]
        if len(trials):
            pending.append(at_same_node(visit, COPY, EXAMINE, trials, none, mark))
    else:
        raised = trees[: decide(descent, trees, mark)]
        if len(raised):
            pending.append(at_same_node(visit, PRUNE, EXAMINE, raised, none, mark))


@kernel
def descend(descent: Descent, root: Visit) -> list[Visit]:
    """Complete a visit and all that follow from it, or return those that are left.

    Some are left if it is told to stop, if room runs out, or if they make two parts worth a thread
    each. A visit that was cut short is undone, and can be made again.
    """
    descent = by_reference(descent)
    pool, used, max_leaves = descent.pool, descent.scratch.used_before, descent.needs.max_leaves
    pending, waiting, no_pruning, turn = [root], [root][:0], np.empty(0), 0
    while pending or (max_leaves and turn < len(root.trees)):
        if not pending:
            # Best first: a node is partitioned only once some tree has room for its children.
            node, frontier = root.trees[turn].node, descent.scratch.frontier
            needed = split_best_first(
                pool, descent.parameters.n_classes, no_pruning, 0.0, node, max_leaves, frontier
            )[2]
            if needed == NONE:
                turn += 1
                descent.done[TREES] += 1
                continue
            pending.append(waiting[needed])
            waiting[needed] = root  # which frees its rows
        if (
            len(pending) > 1
            and pending[-1].stage == EXAMINE
            and len(pending[-1].rows) >= descent.handoff
        ):
            break
        visit, n_others = pending.pop(), len(pending)
        for array in range(len(used)):
            used[array] = pool.space[NEXT, array]
        make_visit(descent, visit, pending, waiting)
        if is_cut_short(descent):
            for array in range(len(used)):
                pool.space[OVERFLOWED, array] = pool.space[NEXT, array] > pool.space[END, array]
                pool.space[NEXT, array] = used[array]
            while len(pending) > n_others:
                pending.pop()
            pending.append(visit)
            break
    return pending
