"""Splits that are not in the tree, with their thresholds shortened as the tree's own are."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from dtree.data.schema import Dataset
from dtree.export.labels import with_short_thresholds
from dtree.learn.findings import Stability
from dtree.tree.model import Node, Test, Tree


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
