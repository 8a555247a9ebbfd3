"""The loop that takes tasks off a stack until every tree is complete."""

import numpy as np

from dtree.jit import Array, Record, allocating_step, kernel
from dtree.learn.descent.divide import divide
from dtree.learn.descent.error_based import decide, plan_trials
from dtree.learn.descent.examine import examine
from dtree.learn.descent.forest import NEXT, NONE, Forest, is_full
from dtree.learn.descent.grouping import (
    commonest_split,
    gather_equal_shares,
    gather_followers,
    gather_splitting,
    route,
)
from dtree.learn.descent.tasks import (
    DECIDE,
    DIVIDE,
    EXAMINE,
    PRUNE,
    QUERY,
    SETTLE,
    TRY,
    Task,
)
from dtree.learn.search.bench import Bench, must_give_up
from dtree.learn.training import Training
from dtree.reference import by_reference

ROWS, TREES = range(2)


@allocating_step
def at_same_node(task: Task, purpose: int, stage: int, queries: Array, notes: Array) -> Task:
    return Task(purpose, stage, task.depth, task.rows, task.order, task.barred, queries, notes)


@allocating_step
def branch_out(
    data: Training,
    rules: Record,
    forest: Forest,
    bench: Bench,
    task: Task,
    n_splitting: int,
    spare: Array,
    pending: list[Task],
) -> None:
    """Add a task for each way in which the first few trees deal out the rows."""
    waiting = task.queries[:n_splitting]
    while len(waiting) and not must_give_up(bench):
        leader = forest.splits[commonest_split(forest, waiting)]
        branches = np.empty(len(task.rows), np.int32)
        shared_out = route(data, forest, leader, task.rows, branches, bench)
        count = gather_followers(
            data, rules, forest, bench, leader, task.rows, branches, waiting, spare
        )
        group, waiting = waiting[:count], waiting[count:]
        while len(group):
            count = gather_equal_shares(branches, group, spare) if shared_out else len(group)
            pending.append(at_same_node(task, task.purpose, DIVIDE, group[:count], branches))
            group = group[count:]


@kernel
def descend(
    data: Training, rule: Array, forest: Forest, bench: Bench, root: Task, done: Array
) -> list[Task]:
    """Complete a task, or return what is left once that is two parts worth a thread each.

    Gives up if it is told to stop or room runs out. `done` counts what has reached a leaf.
    """
    data, forest, bench = by_reference(data), by_reference(forest), by_reference(bench)
    rules, spare = rule[0], np.empty(len(root.queries), QUERY)
    pending = [root]
    while pending and not (is_full(forest.space) or must_give_up(bench)):
        task = pending.pop()
        if task.stage == DIVIDE:
            divide(data, rules, forest, task, spare, pending)
        elif task.stage == EXAMINE and pending and len(task.rows) >= rules.handoff:
            pending.append(task)
            break
        elif task.stage == EXAMINE:
            examine(data, rules, forest, bench, task, spare)
            if task.purpose == PRUNE:
                pending.append(at_same_node(task, task.purpose, SETTLE, task.queries, task.notes))
            if not is_full(forest.space):
                n_splitting = gather_splitting(forest, task.queries, spare)
                if n_splitting:
                    branch_out(data, rules, forest, bench, task, n_splitting, spare, pending)
                n_stopped = len(task.queries) - n_splitting
                done[ROWS] += len(task.rows) * (n_stopped > 0)
                done[TREES] += n_stopped * (task.purpose != TRY and task.queries[0].row != NONE)
        elif task.stage == SETTLE:
            space = np.empty(forest.space.shape[1], np.int32)
            for pool in range(len(space)):
                space[pool] = forest.space[NEXT, pool]
            pending.append(at_same_node(task, task.purpose, DECIDE, task.queries, space))
            trials = np.empty(len(task.queries), QUERY)
            trials = trials[: plan_trials(rules, forest, task.queries, trials)]
            if len(trials):
                pending.append(at_same_node(task, TRY, EXAMINE, trials, task.notes))
        else:
            raised = task.queries[: decide(rules, forest, task.queries, task.notes, spare)]
            if len(raised):
                pending.append(at_same_node(task, task.purpose, EXAMINE, raised, task.notes))
    return pending
