"""Thresholds without their needless digits, for just the splits that a page shows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from dtree.data.schema import Dataset, Floats
from dtree.evaluate.bootstrap import ResampledSplit
from dtree.export.phrases import tidy
from dtree.export.traversal import split_at, with_ancestors
from dtree.learn.explanation import Stability
from dtree.tree.model import Kind, Test, Tree


class Shortener:
    """What it returns is to show, not to use. Every value of the dataset stays on its side."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._values: dict[int, Floats] = {}

    def tree(self, tree: Tree, nodes: Iterable[int]) -> Tree:
        """The tree with short thresholds at these nodes and above them."""
        tests = tree.tests.copy()
        features, kinds, thresholds = tests["feature"], tests["kind"], tests["threshold"]
        spans = tree.nodes[["first_test", "n_tests"]][with_ancestors(tree, nodes)].tolist()
        for first, count in spans:
            for at in range(first, first + count):
                if kinds.item(at) <= Kind.ABOVE:
                    thresholds[at] = self._threshold(features.item(at), thresholds.item(at))
        return replace(tree, tests=tests)

    def test(self, test: Test) -> Test:
        if test.kind > Kind.ABOVE:
            return test
        return Test(test.feature, test.kind, self._threshold(test.feature, test.threshold))

    def stability(self, stability: Stability) -> Stability:
        other = stability.alternative
        return replace(stability, alternative=self.test(other)) if other else stability

    def resampled(
        self, tree: Tree, splits: Mapping[int, ResampledSplit]
    ) -> dict[int, ResampledSplit]:
        short = dict(splits)
        for node, split in splits.items():
            if split.low is not None and split.high is not None:
                feature = split_at(tree, node).feature
                low, high = (self._threshold(feature, end) for end in (split.low, split.high))
                short[node] = replace(split, low=low, high=high)
        return short

    def _threshold(self, feature: int, threshold: float) -> float:
        if self.dataset.schema.features[feature].kind == "date":
            shorter = (threshold // unit * unit for unit in (86_400, 3_600, 60, 1))
        elif float(f"{threshold:.6g}") == tidy(threshold):
            return threshold
        else:
            shorter = (float(f"{threshold:.{digits}g}") for digits in range(4, 17))
        if feature not in self._values:
            cells = self.dataset.cells[feature]
            self._values[feature] = np.unique(np.append(cells, [-np.inf, np.inf]))
        values = self._values[feature]
        above = values.searchsorted(threshold, "right")
        low, high = values[above - 1 : above + 1].tolist()
        return next((each for each in shorter if low <= each < high), threshold)
