"""Which of the leave-one-out trees agree with the full tree, node by node.

Two splits are the same if they ask about one feature and divide the rows that both trees had
alike. So a threshold that only moves across the interval left by the missing row is the same.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import (
    Cells,
    IndexMatrix,
    Indices,
    Int32,
    Record,
    Records,
    UInt32s,
    Vector,
    read_only,
)
from dtree._numba.jit import by_reference, empty, kernel, step
from dtree.data.schema import Dataset, Floats
from dtree.errors import memory_errors_explained
from dtree.learn.explanation import Stability
from dtree.learn.grow.best_first import is_leaf
from dtree.learn.grow.pool import NEXT, NONE, SPLITS, NodePool
from dtree.learn.leave_one_out import LeaveOneOut, by_grid
from dtree.learn.options import Options
from dtree.learn.parameters import Needs
from dtree.learn.select.selection import Selection
from dtree.learn.training import NO_ROW, TrainingSet
from dtree.threads import Progress
from dtree.tree.model import NO_BRANCH, NodeRecord, Route, Test, TestRecord, Tree
from dtree.tree.predict import AT_MOST, MULTIWAY, ONE_VS_REST, SUBSET, branch_of, place

MOST_ROWS_NAMED = 20
# Where rows are shared out, each left-out row changes every branch. To regrow them all for an
# unpruned tree of more nodes would take longer than its scores do, so only its top is compared.
MOST_NODES_REGROWN, DEEPEST_REGROWN = 1000, 10
# Besides the one tree that lacks a certain row, for which trees a split is the full tree's.
EVERY_TREE, NO_TREE = -1, -2


class FullTree(NamedTuple):
    nodes: Records[NodeRecord]
    tests: Records[TestRecord]
    routes: Records[Route]
    cells: Cells
    starts: Indices  # by node, where its rows are in `rows`; a leaf has none
    rows: UInt32s


class Verdict(Record):
    """How one of the pool's splits compares with the full tree's at `node`."""

    node: Int32
    same_for: Int32  # EVERY_TREE, NO_TREE, or the one row that the two divide otherwise
    mirrored: bool  # whether its two branches have changed places


@kernel
def list_rows(full: FullTree, cursors: Indices) -> None:
    """Write each row at the cursor of every split that it reaches. With no room, only count."""
    pending = [0][:0]
    for row in range(full.cells.shape[1]):
        pending.append(0)
        while pending:
            index = pending.pop()
            node = full.nodes[index]
            if not node.n_children:
                continue
            if len(full.rows):
                full.rows[cursors[index]] = row
            cursors[index] += 1
            taken = place(node, full.tests, full.routes, full.cells, row)
            if taken == NO_BRANCH:
                for branch in range(node.n_children):
                    pending.append(node.first_child + branch + 0)
            else:
                pending.append(node.first_child + taken + 0)


@step
def judge(full: FullTree, pool: NodePool, own: TestRecord, index: int, verdict: Verdict) -> None:
    test = full.tests[full.nodes[index].first_test]
    verdict.node, verdict.same_for, verdict.mirrored = index, NO_TREE, False
    if own.feature != test.feature or own.kind != test.kind:
        return
    if (
        own.kind == ONE_VS_REST
        and pool.routes[own.first_route].value != full.routes[test.first_route].value
    ):
        return
    if own.kind in (MULTIWAY, ONE_VS_REST) or (
        own.kind == AT_MOST and own.threshold == test.threshold
    ):
        verdict.same_for = EVERY_TREE
        return
    straight, mirrored = EVERY_TREE, EVERY_TREE if own.kind == SUBSET else NO_TREE
    for row in full.rows[full.starts[index] : full.starts[index + 1]]:
        cell = full.cells[test.feature, row]
        expected, found = branch_of(test, full.routes, cell), branch_of(own, pool.routes, cell)
        if found != expected:
            straight = np.intp(row) if straight == EVERY_TREE else NO_TREE  # type: ignore[assignment]
        if found != (NO_BRANCH if expected == NO_BRANCH else 1 - expected):
            mirrored = np.intp(row) if mirrored == EVERY_TREE else NO_TREE  # type: ignore[assignment]
        if straight == mirrored == NO_TREE:
            return
    verdict.mirrored = straight == NO_TREE
    verdict.same_for = mirrored if verdict.mirrored else straight


@step
def verdict_on(
    full: FullTree, pool: NodePool, verdicts: Records[Verdict], own: int, index: int
) -> Verdict:
    """That on the split of the pool's node `own`, in the place of the full tree's node `index`."""
    split = pool.nodes[own].split
    if verdicts[split].node != index:
        judge(full, pool, pool.tests[pool.splits[split].first_test], index, verdicts[split])
    return verdicts[split]


@kernel
def find_departures(
    full: FullTree,
    pool: NodePool,
    critical: Vector,
    roots: Indices,
    strengths: Vector,
    rows: Indices,
) -> IndexMatrix:
    """Where each tree first differs: its left-out row, the full tree's node, and its test or NONE.

    A missing link stands for a subtree that the full tree has too.
    """
    full, pool = by_reference(full), by_reference(pool)
    verdicts = empty(Verdict, pool.space[NEXT, SPLITS])
    for verdict in verdicts:
        verdict.node = NONE
    # By node, the strength below which all of its subtree is known to agree, whatever the tree,
    # and with which of the full tree's nodes.
    agrees_below, agrees_with = np.full(len(critical), -np.inf), np.empty(len(critical), np.int32)
    pending, passed, found = [(0, 0, 0)][:0], [(0, 0)][:0], [0][:0]
    for turn in range(len(roots)):
        pending.append((roots[turn], 0, NONE))
        while pending:
            own, index, above = pending.pop()
            if strengths[turn] < agrees_below[own] and agrees_with[own] == index:
                passed.append((own, above))
                continue
            node, leaf = pool.nodes[own], is_leaf(pool, critical, own, strengths[turn])
            passed.append((own, above))
            agrees_below[own], agrees_with[own] = -np.inf, index
            if leaf or verdict_on(full, pool, verdicts, own, index).same_for not in (
                EVERY_TREE,
                rows[turn],
            ):
                found.extend(
                    (rows[turn], index, NONE if leaf else pool.splits[node.split].first_test + 0)
                )
                continue
            verdict = verdicts[node.split]
            if verdict.same_for == EVERY_TREE:
                agrees_below[own] = critical[own]
            for branch in range(full.nodes[index].n_children):
                child, link = (
                    full.nodes[index].first_child + branch,
                    node.first_link + (branch ^ verdict.mirrored),
                )
                if pool.links[link] != NONE and full.nodes[child].n_children:
                    pending.append((pool.links[link] + 0, child + 0, own))
        while passed:
            own, above = passed.pop()
            if above != NONE:
                agrees_below[above] = min(agrees_below[above], agrees_below[own])
    return np.array(found, np.intp).reshape(-1, 3)


class Departures:
    """Compares selections of leave-one-out trees with the full tree."""

    def __init__(self, tree: Tree, dataset: Dataset, deepest: float) -> None:
        self.deepest = deepest
        self.tree, self.lock, ends = tree, Lock(), np.zeros(len(tree) + 1, np.intp)
        arrays = tree.nodes, tree.tests, tree.routes, read_only(dataset.cells)
        list_rows(FullTree(*arrays, ends, np.empty(0, np.uint32)), ends[1:])
        self.full = FullTree(*arrays, ends.cumsum(), np.empty(ends.sum(), np.uint32))
        list_rows(self.full, self.full.starts.copy())
        self.alternatives: defaultdict[int, Counter[Test | None]] = defaultdict(Counter)
        self.found = [np.empty((0, 2), np.intp)]

    def add(self, selection: Selection, variant: int) -> None:
        own = selection.variants == variant
        if len(self.tree) == 1 or not own.any():
            return
        subtrees, pool = selection.subtrees, selection.subtrees.trees.pool
        found = find_departures(
            self.full,
            pool,
            subtrees.critical,
            subtrees.roots[own],
            subtrees.strengths[own],
            selection.left_out[own],
        )
        keys, counts = np.unique(found[:, 1] << 32 | found[:, 2] + 1, return_counts=True)
        with self.lock:
            self.found.append(found[:, :2])
            for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
                node, test = key >> 32, key % 2**32 - 1
                other = None if test == NONE else Test.from_record(pool.tests, test, pool.routes)
                self.alternatives[node][other] += count

    def stability(self, given_rows: Indices, n_rows: int) -> dict[int, Stability]:
        rows, nodes = np.concatenate(self.found).T
        named = given_rows[rows[np.lexsort((rows, nodes))]].tolist()
        counts = np.bincount(nodes, minlength=len(self.tree))
        ends, lost = counts.cumsum().tolist(), counts.tolist()
        for node, parent in enumerate(self.tree.parents[1:].tolist(), 1):
            lost[node] += lost[parent]
        results = {}
        compared = (self.tree.nodes["n_children"] > 0) & (self.tree.depths <= self.deepest)
        for node in np.flatnonzero(compared).tolist():
            others, first = (
                self.alternatives[node] or Counter({None: 0}),
                ends[node - 1] if node else 0,
            )
            most = max(others.values())
            other = min((other for other in others if others[other] == most), key=repr)
            own = tuple(named[first : min(ends[node], first + MOST_ROWS_NAMED)])
            share = (n_rows - lost[node]) / n_rows
            results[node] = Stability(share, other, most / n_rows, ends[node] - first, own)
        return results


def _deepest(tree: Tree, options: Options, has_missing: bool) -> float:
    is_plain = options.prune == "none" and not (options.max_leaf_nodes or options.is_tuned)
    shares_out = has_missing and options.missing == "fractional"
    return DEEPEST_REGROWN if is_plain and shares_out and len(tree) > MOST_NODES_REGROWN else np.inf


def _compare(
    trees: LeaveOneOut, full_trees: Mapping[int, Tree]
) -> tuple[Floats, dict[int, dict[int, Stability]]]:
    """Every variant's predictions, and the stability of those whose full tree is given."""
    if not full_trees:
        return trees.predict(), {}
    sample, grid = trees.sample, trees.grid
    has_missing = bool(sample.data.features["has_missing"].any())
    departures = {
        at: Departures(tree, sample.given, _deepest(tree, grid.variants[at], has_missing))
        for at, tree in full_trees.items()
    }
    whole = TrainingSet(sample, NO_ROW, trees.threads)

    def needs(training: TrainingSet) -> Needs:
        # Off its own row's path a tree is the full tree, unless that row has a say everywhere.
        own, full = (
            [
                value
                for options in grid.options
                for value in (
                    *each.parameters(options),
                    *each.limits(options),
                    each.constants(options).unit,
                )
            ]
            for each in (training, whole)
        )
        alike = all(np.all(a == b) for a, b in zip(own, full, strict=True))
        alike &= not any(variant.is_tuned for variant in grid.variants)
        deepest = max(each.deepest for each in departures.values()) if has_missing else 0
        return Needs(whole_trees=not alike, whole_depth=float(deepest), either_side=True)

    def inspect(selection: Selection) -> None:
        for at, each in departures.items():
            each.add(selection, at)

    outputs, rows = trees.predict(inspect, needs), sample.given_rows
    return outputs, {at: d.stability(rows, len(trees.dataset)) for at, d in departures.items()}


@memory_errors_explained()
def leave_one_out_each_with_stability(
    dataset: Dataset,
    variants: Sequence[Options],
    full_trees: Sequence[Tree],
    *,
    threads: int = 1,
    progress: Progress | None = None,
) -> tuple[list[Floats], list[dict[int, Stability]]]:
    """What `leave_one_out_each` returns, and the stability of the first variants' full trees."""
    outputs: dict[int, Floats] = {}
    stabilities: dict[int, dict[int, Stability]] = {}
    for group, trees in by_grid(dataset, variants, threads, progress):
        given = {place: full_trees[at] for place, at in enumerate(group) if at < len(full_trees)}
        predicted, found = _compare(trees, given)
        outputs.update(zip(group, predicted, strict=True))
        stabilities.update({group[place]: each for place, each in found.items()})
    return [outputs[at] for at in sorted(outputs)], [stabilities[at] for at in sorted(stabilities)]


def leave_one_out_with_stability(
    dataset: Dataset,
    options: Options,
    tree: Tree,
    *,
    threads: int = 1,
    progress: Progress | None = None,
) -> tuple[Floats, dict[int, Stability]]:
    """What `leave_one_out` returns, and from the same descent the stability of each split."""
    [outputs], [stability] = leave_one_out_each_with_stability(
        dataset, [options], [tree], threads=threads, progress=progress
    )
    return outputs, stability
