"""The loop that takes visits off a stack until every tree is complete."""

from dtree._numba.arrays import Int32s, Records
from dtree._numba.jit import allocating_step, by_reference, empty, kernel, step
from dtree.learn.grow.best_first import split_best_first
from dtree.learn.grow.error_based import add_up_leaves, decide, plan_trials
from dtree.learn.grow.examine import examine
from dtree.learn.grow.grouping import (
    commonest_split,
    gather_equal_shares,
    gather_followers,
    gather_splitting,
)
from dtree.learn.grow.partition import partition
from dtree.learn.grow.pool import (
    END,
    NEXT,
    NONE,
    OVERFLOWED,
    NodePool,
    is_full,
)
from dtree.learn.grow.routing import route
from dtree.learn.grow.visits import (
    COPY,
    DECIDE,
    EXAMINE,
    PARTITION,
    PRUNE,
    TRY_RAISING,
    Descent,
    HeldOutTree,
    Visit,
    checkpoint,
    remember_nodes,
    roll_back,
)
from dtree.learn.split.search import must_give_up

# The items of `Descent.done`.
ROWS, TREES = range(2)


@step
def is_cut_short(descent: Descent) -> bool:
    return is_full(descent.pool.space) or must_give_up(descent.work)


@step
def gather_going_on(descent: Descent, visit: Visit) -> int:
    """Move to the front the trees that split the node, and count the others as done."""
    n_splitting = gather_splitting(descent.pool, visit.trees, descent.scratch.spare_trees)
    n_stopped = len(visit.trees) - n_splitting
    if n_stopped and visit.purpose != COPY and not descent.needs.max_leaves:
        descent.done[ROWS] += len(visit.rows)
        descent.done[TREES] += n_stopped * (visit.trees[0].row != NONE)
    return n_splitting


@step
def gather_group(
    descent: Descent, visit: Visit, first: int, end: int, branches: Int32s
) -> tuple[int, bool]:
    """Route the rows by the commonest split of some trees, and move its followers to `first`.

    Returns where they end, and whether any row is shared out.
    """
    trees = visit.trees[first:end]
    leader = commonest_split(descent.pool, trees)
    shared_out = route(descent, descent.pool.splits[leader], visit.rows, branches)
    return first + gather_followers(descent, leader, visit.rows, branches, trees), shared_out


@allocating_step
def at_same_node(
    descent: Descent,
    visit: Visit,
    purpose: int,
    stage: int,
    trees: Records[HeldOutTree],
    branches: Int32s,
) -> Visit:
    return Visit(
        purpose,
        stage,
        visit.depth,
        visit.salt,
        visit.rows,
        visit.order,
        visit.counts,
        visit.barred,
        trees,
        branches,
        checkpoint(descent.pool),
    )


@allocating_step
def branch_out(descent: Descent, visit: Visit, end: int, visits: list[Visit]) -> None:
    """Add a visit for each way in which the first few trees deal out the rows.

    If they all agree, they are dealt out at once.
    """
    first, trees, branches = 0, visit.trees, descent.scratch.branches[: len(visit.rows)]
    while first < end and not must_give_up(descent.work):
        group_end, shared_out = gather_group(descent, visit, first, end, branches)
        if group_end - first == end and not (shared_out or descent.needs.max_leaves):
            whole = at_same_node(descent, visit, visit.purpose, PARTITION, trees[:end], branches)
            partition(descent, by_reference(whole), visits)
            return
        kept = branches.copy()
        while first < group_end:
            count = group_end - first
            if shared_out:
                count = gather_equal_shares(
                    kept, trees[first:group_end], descent.scratch.spare_trees
                )
            group, first = trees[first : first + count], first + count
            if descent.needs.max_leaves:
                mark_waiting(descent.pool, group, len(visits))
            visits.append(at_same_node(descent, visit, visit.purpose, PARTITION, group, kept))


@step
def mark_waiting(pool: NodePool, trees: Records[HeldOutTree], visit: int) -> None:
    for tree in trees:
        pool.nodes[tree.node].waiting = visit


@allocating_step
def prune_by_errors(descent: Descent, visit: Visit, pending: list[Visit]) -> None:
    """Add what follows one of error-based pruning's stages at a node."""
    trees, none = visit.trees, visit.branches
    if visit.stage == EXAMINE:
        if add_up_leaves(descent, trees):
            remember_nodes(descent, trees)
        else:
            pending.append(at_same_node(descent, visit, PRUNE, TRY_RAISING, trees, none))
    elif visit.stage == DECIDE:
        n_raised = decide(descent, trees, visit.made_at)
        remember_nodes(descent, trees[n_raised:])
        if n_raised:
            pending.append(at_same_node(descent, visit, PRUNE, EXAMINE, trees[:n_raised], none))
    else:
        pending.append(at_same_node(descent, visit, PRUNE, DECIDE, trees, none))
        trials = empty(HeldOutTree, len(trees))
        n_trials = plan_trials(descent, trees, trials)
        if n_trials:
            pending.append(at_same_node(descent, visit, COPY, EXAMINE, trials[:n_trials], none))


@step
def next_needed(descent: Descent, root: int) -> int:
    """Best first, a node is partitioned only once some tree has room for its children."""
    pool, n_classes, no_pruning = (
        descent.pool,
        descent.parameters.n_classes,
        descent.scratch.no_pruning,
    )
    most, frontier = descent.needs.max_leaves, descent.scratch.frontier
    needed = split_best_first(pool, n_classes, no_pruning, 0.0, root, most, frontier)[2]
    descent.done[TREES] += needed == NONE
    return needed


@step
def note_use(descent: Descent) -> None:
    for array in range(len(descent.scratch.used_before)):
        descent.scratch.used_before[array] = descent.pool.space[NEXT, array]


@step
def undo_use(descent: Descent) -> None:
    space = descent.pool.space
    for array in range(len(descent.scratch.used_before)):
        space[OVERFLOWED, array] = space[NEXT, array] > space[END, array]
        space[NEXT, array] = descent.scratch.used_before[array]


@allocating_step
def undo_trials(descent: Descent, pending: list[Visit]) -> None:
    """Their nodes must lie together at the pool's end, so they are made at one go by one thread."""
    visit = pending.pop()
    while visit.stage != DECIDE:
        visit = pending.pop()
    roll_back(descent.pool, visit.made_at)
    pending.append(at_same_node(descent, visit, PRUNE, TRY_RAISING, visit.trees, visit.branches))


@kernel
def descend(descent: Descent, root: Visit) -> list[Visit]:
    """Complete a visit and all that follow from it, or return those that are left.

    Some are left if it is told to stop, if room runs out, or if another thread could take some
    of them. A visit that was cut short is undone, and can be made again.
    """
    descent, pending, waiting, turn = by_reference(descent), [root], [root][:0], 0
    best_first = descent.needs.max_leaves > 0
    while pending or (best_first and turn < len(root.trees)):
        if not pending:
            needed = next_needed(descent, root.trees[turn].node)
            if needed == NONE:
                turn += 1
                continue
            pending.append(waiting[needed])
            waiting[needed] = root  # which frees its rows
        taken, n_others = pending.pop(), len(pending)
        visit = by_reference(taken)
        is_trial = visit.purpose == COPY and root.purpose == PRUNE
        is_free = visit.stage == EXAMINE and not is_trial and len(taken.rows) >= descent.handoff
        if n_others and is_free and descent.work_is_wanted[0]:
            pending.append(taken)
            break
        note_use(descent)
        descent.work.search[0].bins_weighed = False
        if visit.stage == PARTITION:
            partition(descent, visit, pending)
        elif visit.stage == EXAMINE:
            examine(descent, visit)
            if visit.purpose == PRUNE and not is_cut_short(descent):
                prune_by_errors(descent, visit, pending)
            n_going_on = 0 if is_cut_short(descent) else gather_going_on(descent, visit)
            if n_going_on:
                branch_out(descent, visit, n_going_on, waiting if best_first else pending)
        else:
            prune_by_errors(descent, visit, pending)
        if is_cut_short(descent):
            undo_use(descent)
            while len(pending) > n_others:
                pending.pop()
            pending.append(taken)
            if is_trial:
                undo_trials(descent, pending)
            break
    return pending
