"""Running the descent: making room for it, and sharing one large tree among threads."""

from typing import NamedTuple

import numpy as np

from dtree.data.schema import Floats
from dtree.errors import DtreeError
from dtree.jit import Array
from dtree.learn.descent.forest import END, NEXT, NODES, NONE, Forest, make_forest
from dtree.learn.descent.harvest import Trees
from dtree.learn.descent.pruning import collapse
from dtree.learn.descent.summaries import summary_width
from dtree.learn.descent.tasks import EXAMINE, GROW, PRUNE, QUERY, Task
from dtree.learn.descent.walk import descend
from dtree.learn.search.bench import make_bench
from dtree.learn.training import ROW, Training
from dtree.threads import Backlog, ThreadPool

# A node with at least one part's rows, and this many, may go to another thread.
LEAST_HANDED_OFF = 400
PARTS_PER_THREAD = 4
# For each node, the room in each of the forest's pools.
POOL_SHAPE = np.array([1, 4, 1, 1, 4, 8])
MOST_NODES = 2**26


class OutOfRoom(Exception):
    """The trees outgrew their forest, and must be grown again in a larger one."""


class Stopped(Exception):
    """The job was called off."""


class Weights(NamedTuple):
    training: Floats
    validation: Floats


def make_rows(weights: Weights) -> Array:
    rows = np.empty(len(weights.training), ROW)
    rows["row"], (rows["weight"], rows["check"]) = np.arange(len(rows)), weights
    return rows


def make_queries(rows: Array, taken: Weights, twinless: Array) -> Array:
    queries = np.zeros(len(rows), QUERY)
    queries["row"] = queries["position"] = rows
    (queries["weight"], queries["check"]), queries["twinless"] = taken, twinless
    queries["template"] = NONE
    return queries


def root_task(forest: Forest, rows: Array, order: Array, barred: Array, queries: Array) -> Task:
    """The task of growing a tree for each query, from new roots. It may alter copies only."""
    queries, first = queries.copy(), forest.space[NEXT, NODES]
    queries["node"] = np.arange(first, first + len(queries))
    forest.space[NEXT, NODES] += len(queries)
    return Task(GROW, EXAMINE, 0, rows.copy(), order, barred, queries, np.empty(0, np.int32))


class Grower:
    """Grows the trees that some queries ask for, as far as pruning by errors takes them."""

    def __init__(self, data: Training, order: Array, pool: ThreadPool) -> None:
        self.data, self.order, self.pool = data, order, pool
        self.room = 1
        self.done = np.zeros(2, np.int64)

    def grow(self, rule: Array, rows: Array, queries: Array, prune: str) -> Trees:
        width = summary_width(int(rule["n_classes"][0]), bool(rule["validating"][0]))
        per_row = 128 if len(queries) > 1 else 2 * (max(self.pool.threads, 1) + 1)
        guess = per_row * (len(rows) + len(queries) + 64)
        while True:
            n_nodes = min(guess * self.room, MOST_NODES)
            try:
                forest = make_forest(n_nodes * POOL_SHAPE, width)
                return self._grow(rule, forest, rows, queries, prune)
            except OutOfRoom:
                if n_nodes == MOST_NODES:
                    raise DtreeError(
                        "the trees grow too large to hold; set max_depth or min_samples_leaf"
                    ) from None
                self.room *= 4

    def _grow(self, rule: Array, forest: Forest, rows: Array, queries: Array, prune: str) -> Trees:
        barred = np.zeros(len(self.data.features), np.bool_)
        task = root_task(forest, rows, self.order, barred, queries)
        roots = task.queries["node"].astype(np.intp)
        order = self._complete(rule, forest, task)
        if prune in ("collapse", "error_based"):
            collapse(forest, order)
        if prune == "error_based":
            task = root_task(forest, rows, self.order[:0], barred, queries)._replace(purpose=PRUNE)
            task.queries["template"], roots = roots, task.queries["node"].astype(np.intp)
            order = self._complete(rule, forest, task)
        return Trees(forest, order, queries, roots, np.full(len(roots), -np.inf))

    def _complete(self, rule: Array, forest: Forest, root: Task) -> Array:
        """Complete a task, and return the nodes that it made, parents first."""
        growing, rule, stop = root.purpose == GROW, rule.copy(), self.pool.stop
        spaces = [forest.space]
        if growing and (n_threads := self.pool.threads) > 1:
            rule["handoff"] = max(
                len(root.rows) // (PARTS_PER_THREAD * n_threads), LEAST_HANDED_OFF
            )
            # Each thread fills its own stretch of the pools, and one is left for pruning.
            size = (forest.space[END] - forest.space[NEXT]) // (n_threads + 1)
            spaces = [forest.space[NEXT] + np.outer([at, at + 1], size) for at in range(n_threads)]
        made, backlog = [root.queries["node"].copy()], Backlog([root])
        n_classes, n_asks = int(rule["n_classes"][0]), len(root.queries) if growing else 1

        def work(space: Array) -> None:
            own = forest._replace(space=space)
            bench = make_bench(self.data, n_classes, n_asks, self.room, stop)

            def advance(task: Task) -> list[Task]:
                first = space[NEXT, NODES]
                parts = descend(self.data, rule, own, bench, task, self.done)
                if stop[0]:
                    raise Stopped
                if (space[NEXT] > space[END]).any() or bench.goal["out_of_room"][0]:
                    raise OutOfRoom
                made.append(np.arange(first, space[NEXT, NODES]))
                return parts

            backlog.work_off(advance)

        self.pool.map(work, spaces)
        forest.space[NEXT] = spaces[-1][NEXT]
        return np.concatenate(made, dtype=np.intp)
