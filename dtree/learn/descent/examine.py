"""Examining a node: summing up its rows for each tree that reaches it, and finding its split."""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.descent.asking import search
from dtree.learn.descent.forest import NONE, SUMMARIES, Forest, claim
from dtree.learn.descent.summaries import (
    dominates,
    own_target,
    summarise,
    weight_and_risk,
)
from dtree.learn.descent.tasks import GROW, Task, gather_marked
from dtree.learn.search.bench import Bench
from dtree.learn.training import Training

# Up to this many rows left out, a search for each is quicker than one for all.
MOST_SEPARATE = 2


@step
def record(
    data: Training, rules: Record, forest: Forest, queries: Array, summary: int, subtract: bool
) -> None:
    """Describe each query's node: as a leaf, or with its template's split."""
    for query in queries:
        node = forest.nodes[query.node]
        node.summary, node.row, node.cost = summary, query.row, np.inf
        node.removed = query.weight if subtract else 0.0
        node.removed_check = query.check if subtract else 0.0
        node.weight, node.risk = weight_and_risk(
            rules.n_classes, forest.summaries[summary], own_target(node, data.targets), node.removed
        )
        copied = query.template != NONE and node.weight > 0
        node.split = forest.nodes[query.template].split if copied else NONE


@step
def examine(
    data: Training, rules: Record, forest: Forest, bench: Bench, task: Task, spare: Array
) -> None:
    """Fill in each query's node. Most share one summary and one search, and subtract their row.

    The others get their own, with the row really taken out.
    """
    rows, queries = task.rows, task.queries
    n_shared = 0
    if len(queries) > MOST_SEPARATE or task.purpose != GROW:
        shared = claim(forest.space, SUMMARIES, 1)
        if shared == NONE:
            return
        summary = forest.summaries[shared]
        summarise(rules.n_classes, data.targets, rows, summary)
        whole = weight_and_risk(rules.n_classes, summary, 0.0, 0.0)
        for query in queries:
            query.marked = query.position == NONE or not dominates(
                rules.n_classes, summary, whole, query, data.targets[query.row]
            )
        n_shared = gather_marked(queries, spare)
        record(data, rules, forest, queries[:n_shared], shared, True)

    for end in range(max(n_shared, 1), len(queries) + 1):
        together = end == n_shared
        part, query = queries[0 if together else end - 1 : end], queries[end - 1]
        taken_out = not together and query.position != NONE
        before = (0.0, 0.0)
        if taken_out:
            row = rows[query.position]
            before = (row.weight, row.check)
            row.weight -= query.weight
            row.check -= query.check
        if not together:
            own = claim(forest.space, SUMMARIES, 1)
            if own == NONE:
                return
            summarise(rules.n_classes, data.targets, rows, forest.summaries[own])
            record(data, rules, forest, part, own, False)
        if task.purpose == GROW:
            search(data, rules, forest, bench, task, part)
        if taken_out:
            rows[query.position].weight, rows[query.position].check = before
