"""Running the descent: making room for it, and sharing it among threads."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import gt

import numpy as np

from dtree._numba.arrays import Indices, Mask, Records, copied
from dtree._numba.jit import empty
from dtree.errors import DtreeError
from dtree.learn.encode.codes import ColumnEntry, EncodedData, Row
from dtree.learn.grow.best_first import make_frontier
from dtree.learn.grow.counts import root_counts
from dtree.learn.grow.descent import ROWS, TREES, descend
from dtree.learn.grow.memo import SLOTS_PER_ROW, Memo
from dtree.learn.grow.pool import (
    END,
    NEXT,
    NODES,
    NONE,
    OVERFLOWED,
    NodePool,
    make_pool,
    resized,
    sort_parents_first,
)
from dtree.learn.grow.stopping import Limits
from dtree.learn.grow.summaries import N_LANES
from dtree.learn.grow.surrogates import MOST_SURROGATES
from dtree.learn.grow.visits import (
    EXAMINE,
    GROW,
    TRY_RAISING,
    Child,
    Comparison,
    Copying,
    Descent,
    HeldOutTree,
    Scratch,
    Visit,
    checkpoint,
)
from dtree.learn.parameters import Needs, Parameters
from dtree.learn.split.workspace import Workspace, make_workspace
from dtree.threads import Backlog, ThreadPool

# Fewer rows are not worth handing to another thread, unless each has a tree of its own.
LEAST_HANDED_OFF = 200
NOT_WANTED = np.zeros(1, np.bool_)
MOST_NODES = 2**26
# The room that each of the pool's arrays starts with, for each row and for each tree.
ROOM_PER_ROW = np.array([3, 3, 20, 3, 4, 2, 1])
ROOM_PER_TREE = np.array([56, 128, 128, 6, 6, 8, 0])
ROOM_PER_LEAF = np.array([2, 4, 32, 6, 6, 8, 0])  # for a tree that keeps nothing else


class Stopped(Exception):
    """The job was called off."""


@dataclass(frozen=True)
class TreeSet:
    """The trees of one descent, one for each of `held_out`."""

    grower: "Grower"
    parameters: Parameters
    limits: Limits
    needs: Needs
    rows: Records[Row]  # at the root
    held_out: Records[HeldOutTree]
    pool: NodePool
    roots: Indices
    nodes: Indices  # those in the pool that are this set's

    @property
    def n_nodes(self) -> int:
        """One more than the greatest index of a node."""
        return int(self.pool.space[NEXT, NODES])

    @cached_property
    def order(self) -> Indices:
        """The nodes, parents first. One that recurs was made before some of its parents."""
        if not self.needs.recurring:
            return self.nodes
        sort_parents_first(self.pool, self.nodes, order := np.empty_like(self.nodes))
        return order


@dataclass
class Memory:
    """What one descent leaves for the next on the same data. Fresh pages are slow to touch."""

    pool: NodePool | None = None
    route_room: int = 1
    # By thread: the trees, members, routes, splits and memos that there is room for, and that room.
    workspaces: dict[int, tuple[tuple[int, ...], Workspace, Scratch]] = field(default_factory=dict)


class Grower:
    """Makes one descent after another on the same data. Each overwrites the last one's trees."""

    def __init__(
        self,
        data: EncodedData,
        order: Records[ColumnEntry],
        threads: ThreadPool,
        memory: Memory | None = None,
    ) -> None:
        self.data, self.order, self.threads, self.memory = data, order, threads, memory or Memory()
        self.n_finished, self.done, self.to_do = 0, np.zeros(2, np.intp), (ROWS, 1)

    @property
    def progress(self) -> float:
        """How many descents are done, roughly, counting the one under way."""
        return self.n_finished + min(float(self.done[self.to_do[0]]) / self.to_do[1], 1.0)

    def grow(
        self,
        parameters: Parameters,
        limits: Limits,
        needs: Needs,
        rows: Records[Row],
        held_out: Records[HeldOutTree],
    ) -> TreeSet:
        per_tree = ROOM_PER_LEAF if needs.leaves_only else ROOM_PER_TREE
        guess = ROOM_PER_ROW * (len(rows) + 16) + per_tree * len(held_out)
        pool, none = self.memory.pool, np.empty(0, np.intp)
        if pool is None or (pool.space[END] < guess).any():
            pool = self.memory.pool = make_pool(guess)
        pool.space[NEXT] = 0
        bare = TreeSet(self, parameters, limits, needs, rows, held_out, pool, none, none)
        return self._descend(bare, GROW, Copying(np.empty(0, np.bool_)), self.order)

    def copy(self, trees: TreeSet, purpose: int, copying: Copying) -> TreeSet:
        """Send a set's rows down copies of its trees, which go after them in the pool.

        Another copy of the same set takes this one's place there.
        """
        pool = trees.pool._replace(space=trees.pool.space.copy())
        order = self.order if trees.needs.kept_surrogates else self.order[:0]
        return self._descend(replace(trees, pool=pool), purpose, copying, order)

    def make_descent(
        self, trees: TreeSet, pool: NodePool, copying: Copying, wanted: Mask, thread: int
    ) -> Descent:
        """One thread's. Its workspace serves the next descent too, if that needs no more room."""
        workspaces, stop = self.memory.workspaces, self.threads.stop
        n_trees, n_members = len(trees.held_out), min(2 * trees.needs.max_leaves, len(pool.nodes))
        n_memos = SLOTS_PER_ROW * len(trees.rows) * trees.needs.recurring
        room = n_trees, n_members, self.memory.route_room, len(pool.splits), n_memos
        if thread not in workspaces or any(map(gt, room, workspaces[thread][0])):
            n_classes = trees.parameters.n_classes
            work = make_workspace(self.data, n_classes, n_trees, room[2], stop)
            scratch = make_scratch(self.data, n_classes, n_trees, n_members, *room[3:])
            workspaces[thread] = room, work, scratch
        _, work, scratch = workspaces[thread]
        work = work if work.stop is stop else work._replace(stop=stop)
        settings = trees.parameters, trees.limits, trees.needs, copying
        handoff = LEAST_HANDED_OFF // (4 if n_trees > 1 else 1)
        return Descent(self.data, *settings, pool, work, scratch, wanted, handoff, self.done)

    def root_visit(
        self, trees: TreeSet, purpose: int, order: Records[ColumnEntry], barred: Mask
    ) -> Visit:
        """The visit of new roots, which are next in the pool. It alters only copies of the rows."""
        held_out, first = copied(trees.held_out), trees.n_nodes
        held_out["node"] = np.arange(first, first + len(held_out))
        held_out["template"] = NONE if purpose == GROW else trees.roots
        held_out["root_moves"] = trees.needs.leaves_only
        trees.pool.space[NEXT, NODES] += len(held_out)
        rows, branches = copied(trees.rows), np.empty(0, np.int32)
        searches = (purpose == GROW or trees.needs.kept_surrogates) and trees.limits.max_depth > 1
        counts = root_counts(self.data, rows, trees.parameters.n_classes * searches)
        if trees.needs.recurring:
            for _, _, scratch in self.memory.workspaces.values():
                scratch.memos.view(np.uint8).fill(0)
        made_at = checkpoint(trees.pool)
        return Visit(
            purpose, EXAMINE, 0, 0, rows, order, counts, barred, held_out, branches, made_at
        )

    def _descend(
        self, trees: TreeSet, purpose: int, copying: Copying, order: Records[ColumnEntry]
    ) -> TreeSet:
        n_trees, first, best_first = len(trees.held_out), trees.n_nodes, trees.needs.max_leaves > 0
        self.to_do = (TREES, n_trees) if n_trees > 1 or best_first else (ROWS, len(trees.rows))
        if trees.needs.validation_targets:
            by_target = ColumnEntry.zeros(len(trees.rows))
            by_target["position"] = self.data.targets[trees.rows["row"]].argsort()
            order = np.append(order, by_target).view(ColumnEntry.dtype)  # type: ignore[assignment]
        while first + n_trees > len(trees.pool.nodes):
            trees = self._with_room(trees, np.arange(len(ROOM_PER_ROW)) == NODES, 0)
        barred = np.zeros(len(self.data.features), np.bool_)
        roots = np.arange(first, first + n_trees)
        backlog, made = Backlog(self.root_visit(trees, purpose, order, barred), waits), [roots]
        n_threads = 1 if best_first else max(self.threads.threads, 1)
        while True:
            free = trees.pool.space[END] - trees.pool.space[NEXT]
            overflowed = self._work_off(trees, copying, backlog, n_threads, made)
            if not backlog.ready:
                break
            trees = self._with_room(trees, overflowed, free)
            if best_first:
                # The visits that were waiting are lost.
                trees.pool.space[NEXT] = 0
                backlog = Backlog(self.root_visit(trees, purpose, order, barred), waits)
                made = [roots]
        self.n_finished, self.done[:] = self.n_finished + 1, 0
        return replace(trees, roots=roots, nodes=np.concatenate(made))

    def _with_room(self, trees: TreeSet, overflowed: Mask, free: Indices | int) -> TreeSet:
        """With far more in the arrays that overflowed, and in the others what was `free` before."""
        used, sizes = trees.pool.space[NEXT], trees.pool.space[END]
        sizes = np.where(overflowed, 3 * sizes + 1, np.maximum(sizes, used + free))
        if used[NODES] > MOST_NODES or sizes.max() >= 2**31:
            raise DtreeError("the trees grow too large to hold; set max_depth or min_samples_leaf")
        self.memory.pool = resized(trees.pool, sizes)
        return replace(trees, pool=self.memory.pool)

    def _work_off(
        self,
        trees: TreeSet,
        copying: Copying,
        backlog: Backlog[Visit],
        n_threads: int,
        made: list[Indices],
    ) -> Mask:
        """Make visits until the pool is full. Returns which arrays overflowed."""
        space, wanted = trees.pool.space, backlog.is_empty if n_threads > 1 else NOT_WANTED
        # Each thread fills its own stretch of the pool.
        stretches, share = (
            space[None].repeat(n_threads, axis=0),
            (space[END] - space[NEXT]) // n_threads,
        )
        stretches[:, NEXT] += np.arange(n_threads)[:, None] * share
        stretches[:, END] = stretches[:, NEXT] + share

        def work(thread: int) -> None:
            stretch = stretches[thread]
            pool = trees.pool._replace(space=stretch)

            def advance(visit: Visit) -> list[Visit]:
                descent = self.make_descent(trees, pool, copying, wanted, thread)
                first, left = stretch[NEXT, NODES], descend(descent, visit)
                made.append(np.arange(first, stretch[NEXT, NODES]))
                if self.threads.stop[0]:
                    raise Stopped
                if left and descent.work.usage[0].out_of_room:
                    self.memory.route_room *= 4
                return left

            def can_go_on() -> bool:
                # Best-first growth cannot be taken up again, so it gets one go.
                return not (any(stretch[OVERFLOWED]) or (trees.needs.max_leaves and made[1:]))

            backlog.work_off(advance, can_go_on)

        self.threads.map(work, range(n_threads))
        space[NEXT] = stretches[-1, NEXT]
        return np.asarray(stretches[:, OVERFLOWED].any(axis=0))


def waits(visit: Visit) -> bool:
    """A node is pruned after its children."""
    return visit.stage == TRY_RAISING


def make_scratch(
    data: EncodedData, n_classes: int, n_trees: int, n_members: int, n_splits: int, n_memos: int
) -> Scratch:
    n_rows, most_codes = len(data.targets), data.features["n_codes"].max(initial=0)
    return Scratch(
        lanes=np.zeros((N_LANES, 2 * n_classes)),
        spare_trees=empty(HeldOutTree, n_trees),
        children=empty(Child, most_codes + 2),
        branch_of_code=np.empty(most_codes + 1, np.int32),
        unplaced=np.empty(n_rows + 1, np.int32),
        places=np.empty(n_rows, np.uint32),
        branches=np.empty(n_rows, np.int32),
        rival_branches=np.empty(n_rows, np.int32),
        comparisons=empty(Comparison, n_splits),
        surrogates=np.empty(MOST_SURROGATES, np.intp),
        used_before=np.empty(len(ROOM_PER_ROW), np.intp),
        memos=Memo.zeros(n_memos),
        frontier=make_frontier(n_members),
        no_pruning=np.empty(0),
        no_counts=np.empty((0, 0, 0)),
    )
