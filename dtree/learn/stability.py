"""How many of the leave-one-out trees agree with the full tree, node by node.

Two splits are the same if they ask about one feature and divide the rows that both trees had
alike. So a threshold that only moves across the gap left by the missing row is the same.
"""

from collections import Counter, defaultdict
from threading import Lock

import numpy as np

from dtree.data.schema import Dataset, Floats
from dtree.jit import Array, Record, kernel, step
from dtree.learn.descent.forest import NONE, Forest
from dtree.learn.descent.harvest import Trees, is_leaf
from dtree.learn.explanation import Stability
from dtree.learn.leave_one_out import leave_one_out
from dtree.learn.options import Options
from dtree.reference import by_reference
from dtree.threads import Progress
from dtree.tree.model import Test, Tree
from dtree.tree.predict import AT_MOST, branch_of

DIFFERENT, SAME, MIRRORED = -1, 0, 1


@step
def likeness(forest: Forest, split: Record, test: Record, routes: Array) -> int:
    """How a split compares with the full tree's test."""
    own = forest.tests[split.first_test]
    if own.feature != test.feature:
        return DIFFERENT
    if own.kind == AT_MOST:
        return SAME if split.low <= test.threshold < split.high else DIFFERENT
    n_same = n_mirrored = 0
    for route in forest.routes[own.first_route : own.first_route + own.n_routes]:
        branch = branch_of(test, routes, float(route.value))
        n_same += branch == route.branch
        n_mirrored += branch == 1 - route.branch
    if n_same == own.n_routes:
        return SAME
    return MIRRORED if n_mirrored == own.n_routes > 1 else DIFFERENT


@kernel
def compare(
    trees: Trees,
    roots: Array,
    alpha: float,
    nodes: Array,
    tests: Array,
    routes: Array,
    tally: Array,
) -> list[tuple[int, int, int]]:
    """Count in `tally` the trees that match each node, and those that match all below it too.

    Returns where the others first differ: the node, their test or NONE, and how many they are.
    """
    trees = by_reference(trees)
    forest, counts = trees.forest, tally[2]
    queue = [(np.intp(root), 0) for root in roots]
    for root in roots:
        counts[root] = 1
    departures = [(0, 0, 0)][:0]
    at = 0
    while at < len(queue):
        index, twin = queue[at]
        own, node, count = forest.nodes[index], nodes[twin], counts[index]
        counts[index], at = 0, at + 1
        if is_leaf(own, alpha):
            departures.append((twin, NONE, count))
            continue
        split = forest.splits[own.split]
        verdict = likeness(forest, split, tests[node.first_test], routes)
        if verdict == DIFFERENT:
            departures.append((twin, split.first_test + 0, count))
            continue
        tally[0, twin] += count
        for branch in range(node.n_children):
            child, link = (
                node.first_child + branch,
                forest.links[own.first_link + (branch ^ verdict)],
            )
            if link == NONE:
                tally[1, child] += count
            elif nodes[child].n_children:
                if not counts[link]:
                    queue.append((np.intp(link), child))
                counts[link] += count
    return departures


class Census:
    """Compares batches of leave-one-out trees with the full tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.lock, self.n_seen = tree, Lock(), 0
        self.matches = np.zeros((2, len(tree)), np.int64)
        self.departures: defaultdict[int, Counter[Test | None]] = defaultdict(Counter)

    def count(self, trees: Trees) -> None:
        tree, forest = self.tree, trees.forest
        if len(tree) == 1:
            return
        tally = np.zeros((3, max(len(tree), trees.order[-1] + 1)), np.int64)
        found: Counter[tuple[int, int]] = Counter()
        for alpha in np.unique(trees.alphas):
            roots = trees.roots[trees.alphas == alpha]
            for node, test, count in compare(
                trees, roots, alpha, tree.nodes, tree.tests, tree.routes, tally
            ):
                found[node, test] += count
        with self.lock:
            self.n_seen += len(trees.roots)
            self.matches += tally[:2, : len(tree)]
            for (node, test), count in found.items():
                other = (
                    None if test == NONE else Test.from_record(forest.tests[test], forest.routes)
                )
                self.departures[node][other] += count

    def results(self, n_rows: int) -> dict[int, Stability]:
        here, below = self.matches.tolist()
        below[0] += n_rows - self.n_seen  # leaving out a row of no weight changes nothing
        for node, parent in enumerate(self.tree.parents[1:].tolist(), 1):
            below[node] += below[parent]
        results = {}
        for node in np.flatnonzero(self.tree.nodes["n_children"]).tolist():
            others = self.departures[node] or Counter({None: 0})
            most = max(others.values())
            other = min((other for other in others if others[other] == most), key=repr)
            results[node] = Stability((here[node] + below[node]) / n_rows, other, most / n_rows)
        return results


def leave_one_out_with_stability(
    dataset: Dataset,
    options: Options,
    tree: Tree,
    *,
    threads: int = 1,
    progress: Progress | None = None,
) -> tuple[Floats, dict[int, Stability]]:
    """What `leave_one_out` returns, and from the same descent the stability of each split."""
    census = Census(tree)
    outputs = leave_one_out(
        dataset, options, threads=threads, progress=progress, inspect=census.count
    )
    return outputs, census.results(len(dataset))
