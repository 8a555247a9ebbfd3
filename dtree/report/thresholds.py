"""Thresholds without their needless digits, for just the splits that a page shows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from dtree.data.schema import Dataset
from dtree.export.labels import with_short_thresholds
from dtree.learn.findings import Stability
from dtree.tree.model import Node, Test, Tree


def short_tree(tree: Tree, dataset: Dataset, nodes: Iterable[int]) -> Tree:
    """The tree with short thresholds at these nodes and above them."""
    above: set[int] = set()
    for node in nodes:
        while node >= 0 and node not in above:
            above.add(node)
            node = int(tree.parents[node])
    spans = tree.nodes[["first_test", "n_tests"]][list(above)].tolist()
    chosen = [test for first, count in spans for test in range(first, first + count)]
    tests = tree.tests.copy()
    tests[chosen] = with_short_thresholds(replace(tree, tests=tests[chosen]), dataset).tests
    return replace(tree, tests=tests)


def short_tests(dataset: Dataset, tests: Iterable[Test]) -> dict[Test, Test]:
    distinct = tuple(dict.fromkeys(tests))
    holder = Tree.from_nodes(dataset.schema, [Node(0, 0, (), distinct)])
    thresholds = with_short_thresholds(holder, dataset).tests["threshold"].tolist()
    return {
        test: Test(test.feature, test.kind, threshold, test.groups)
        for test, threshold in zip(distinct, thresholds, strict=True)
    }


def short_alternatives(
    dataset: Dataset, stability: Mapping[int, Stability], nodes: Iterable[int]
) -> dict[int, Stability]:
    """The stability of these nodes."""
    found = {node: stability[node] for node in nodes if node in stability}
    short = short_tests(dataset, (each.alternative for each in found.values() if each.alternative))
    return {
        node: replace(each, alternative=short[each.alternative]) if each.alternative else each
        for node, each in found.items()
    }
