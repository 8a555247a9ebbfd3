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
    gather_marked,
)
from dtree.learn.search.bench import Bench
from dtree.learn.training import Training


@allocating_step
def at_same_node(task: Task, purpose: int, stage: int, queries: Array, notes: Array) -> Task:
    return Task(purpose, stage, task.depth, task.rows, task.order, task.barred, queries, notes)


@allocating_step
def branch_out(
    data: Training, rules: Record, forest: Forest, task: Task, spare: Array, pending: list[Task]
) -> None:
    """Add a task for each way in which the trees that split here deal out the rows."""
    for query in task.queries:
        query.marked = forest.nodes[query.node].split != NONE
    waiting = task.queries[: gather_marked(task.queries, spare)]
    while len(waiting):
        leader = forest.splits[commonest_split(forest, waiting)]
        branches = np.empty(len(task.rows), np.int32)
        shared_out = route(data, forest, leader, task.rows, branches)
        count = gather_followers(data, rules, forest, leader, task.rows, branches, waiting, spare)
        group, waiting = waiting[:count], waiting[count:]
        while len(group):
            count = gather_equal_shares(branches, group, spare) if shared_out else len(group)
            pending.append(at_same_node(task, task.purpose, DIVIDE, group[:count], branches))
            group = group[count:]


@kernel
def descend(
    data: Training, rule: Array, forest: Forest, bench: Bench, root: Task, stop: Array, done: Array
) -> list[Task]:
    """Complete a task, but for the parts that it hands off, which it returns.

    Gives up if `stop` is set or room runs out. `done` counts the rows that have reached a leaf.
    """
    rules, spare = rule[0], np.empty(len(root.queries), QUERY)
    pending, handed_off = [root], [root][:0]
    while pending and not (stop[0] or is_full(forest.space) or bench.goal[0].out_of_room):
        task = pending.pop()
        if task.stage == DIVIDE:
            divide(data, rules, forest, task, spare, pending)
        elif task.stage == EXAMINE and 0 < len(task.rows) <= rules.handoff:
            handed_off.append(task)
        elif task.stage == EXAMINE:
            examine(data, rules, forest, bench, task, spare)
            if task.purpose == PRUNE:
                pending.append(at_same_node(task, task.purpose, SETTLE, task.queries, task.notes))
            if not is_full(forest.space):
                done[0] += len(task.rows) * (forest.nodes[task.queries[0].node].split == NONE)
                branch_out(data, rules, forest, task, spare, pending)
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
    return handed_off
