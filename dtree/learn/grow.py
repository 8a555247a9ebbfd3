"""Running the descent: making room for it, and sharing one large tree among threads."""

from typing import NamedTuple

import numpy as np

from dtree.data.schema import Floats
from dtree.jit import Array
from dtree.learn.descent.forest import END, NEXT, NODES, NONE, Forest, make_forest
from dtree.learn.descent.harvest import Trees
from dtree.learn.descent.pruning import collapse
from dtree.learn.descent.summaries import summary_width
from dtree.learn.descent.tasks import EXAMINE, GROW, PRUNE, QUERY, Task
from dtree.learn.descent.walk import descend
from dtree.learn.search.bench import make_bench
from dtree.learn.training import ROW, Training
from dtree.threads import Backlog, Crew

# A node with at least one part's rows, and this many, may go to another thread.
LEAST_HANDED_OFF = 400
PARTS_PER_THREAD = 4


class OutOfRoom(Exception):
    """The trees outgrew their forest, and must be grown again in a larger one."""


class Stopped(Exception):
    """The job was called off."""


class Weights(NamedTuple):
    """Weights in training and in validation."""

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
    return queries


def pool_sizes(data: Training, rule: Array, n_queries: int) -> Array:
    """A guess at the room for nodes, links, summaries, splits, tests and routes."""
    n_rows = len(data.targets) + 64
    n_nodes = 2 * n_rows if n_queries == 1 else 64 * (n_queries + n_rows)
    n_nodes *= 3 if rule["confidence"][0] and rule["raising"][0] else 2
    return n_nodes * np.array([2, 8, 2, 2, 8, 16]) // 2


class Grower:
    """Grows the trees that some queries ask for, as far as pruning by errors takes them."""

    def __init__(self, data: Training, order: Array, crew: Crew) -> None:
        self.data, self.order, self.crew = data, order, crew
        self.room = 1
        self.done = np.zeros(2, np.int64)

    def grow(self, rule: Array, rows: Array, queries: Array, prune: str) -> Trees:
        while True:
            try:
                return self._grow(rule, rows.copy(), queries.copy(), prune)
            except OutOfRoom:
                self.room *= 4

    def _grow(self, rule: Array, rows: Array, queries: Array, prune: str) -> Trees:
        width = summary_width(int(rule["n_classes"][0]), bool(rule["validating"][0]))
        forest = make_forest(self.room * pool_sizes(self.data, rule, len(queries)), width)
        barred = np.zeros(len(self.data.features), np.bool_)
        roots = np.arange(len(queries))
        queries["node"], queries["template"] = roots, NONE
        forest.space[NEXT, NODES] = len(roots)
        root = Task(
            GROW, EXAMINE, 0, rows, self.order, barred, queries.copy(), np.empty(0, np.int32)
        )
        order = self._complete(rule, forest, root)
        if prune in ("collapse", "error_based"):
            collapse(forest, order)
        if prune == "error_based":
            first = int(forest.space[NEXT, NODES])
            queries["template"], queries["node"] = roots, (roots := roots + first)
            forest.space[NEXT, NODES] += len(roots)
            root = root._replace(purpose=PRUNE, order=self.order[:0], queries=queries)
            order = self._complete(rule, forest, root)
        return Trees(forest, order, roots, np.full(len(roots), -np.inf))

    def _complete(self, rule: Array, forest: Forest, root: Task) -> Array:
        """Complete a task, and return the nodes that it made, parents first."""
        n_threads, rule = self.crew.threads if root.purpose == GROW else 1, rule.copy()
        if n_threads > 1:
            part = len(root.rows) // (PARTS_PER_THREAD * n_threads)
            rule["handoff"] = max(part, LEAST_HANDED_OFF)
        # Each thread fills its own stretch of the pools, and leaves a stretch for pruning.
        size = (forest.space[END] - forest.space[NEXT]) // (n_threads + 1 if n_threads > 1 else 1)
        starts = [forest.space[NEXT] + size * at for at in range(max(n_threads, 1))]
        spaces = [np.array([start, start + size]) for start in starts]
        made, backlog = [root.queries["node"].copy()], Backlog([root])
        stop = self.crew.stop
        n_queries = len(root.queries) if root.purpose == GROW else 1

        def work(space: Array) -> None:
            own = forest._replace(space=space)
            bench = make_bench(self.data, int(rule["n_classes"][0]), n_queries, self.room, stop)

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

        self.crew.map(work, spaces)
        forest.space[NEXT] = spaces[-1][NEXT]
        return np.concatenate(made, dtype=np.intp)
