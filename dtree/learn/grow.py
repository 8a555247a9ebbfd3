"""Running the descent: making room for it, and sharing one large tree among threads."""

from collections.abc import Iterator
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
from dtree.threads import Crew

# A tree is shared among threads from this many cells up, in about this many parts per thread.
LEAST_SHARED_CELLS = 100_000
PARTS_PER_THREAD = 2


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
        self.rows_in_leaves = np.zeros(1, np.int64)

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
            self.crew.map(lambda task: self._descend(rule, forest, [task]), [root])
            order = np.arange(first, forest.space[NEXT, NODES])
        return Trees(forest, order, roots, np.full(len(roots), -np.inf))

    def _complete(self, rule: Array, forest: Forest, root: Task) -> Array:
        """Complete the root's task, and return the nodes, parents first."""
        n_threads, top = self.crew.threads, rule.copy()
        if n_threads > 1 and self.data.cells.size >= LEAST_SHARED_CELLS:
            top["handoff"] = len(root.rows) // (PARTS_PER_THREAD * n_threads)
        [parts] = self.crew.map(lambda task: self._descend(top, forest, [task]), [root])
        spaces = [np.array([np.zeros_like(forest.space[NEXT]), forest.space[NEXT]])]
        if parts:
            # Each thread fills its own stretch of the pools, and takes the largest part left.
            edges = np.linspace(forest.space[NEXT], forest.space[END], n_threads + 2).astype(
                np.int64
            )
            stretches = [edges[at : at + 2].copy() for at in range(n_threads)]
            queue = iter(sorted(parts, key=lambda part: -len(part.rows)))
            self.crew.map(
                lambda space: self._descend(rule, forest._replace(space=space), queue), stretches
            )
            spaces += [np.array([edges[at], stretches[at][NEXT]]) for at in range(n_threads)]
            forest.space[NEXT] = stretches[-1][NEXT]
        return np.concatenate([np.arange(*space[:, NODES]) for space in spaces])

    def _descend(
        self, rule: Array, forest: Forest, tasks: list[Task] | Iterator[Task]
    ) -> list[Task]:
        bench, handed_off = None, []
        for task in tasks:
            n_queries = len(task.queries) if task.purpose == GROW else 1
            bench = bench or make_bench(self.data, int(rule["n_classes"][0]), n_queries, self.room)
            handed_off += descend(
                self.data, rule, forest, bench, task, self.crew.stop, self.rows_in_leaves
            )
            if self.crew.stop[0]:
                raise Stopped
            if (forest.space[NEXT] > forest.space[END]).any() or bench.goal["out_of_room"][0]:
                raise OutOfRoom
        return handed_off
