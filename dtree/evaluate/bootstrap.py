"""How often other samples like this one would give each split of a tree.

A tree is grown from each bootstrap resample, and followed down beside the given tree for as long
as both split on the same features.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from dtree.evaluate.resample import Resampler
from dtree.learn.options import Options
from dtree.tree.model import Kind, Node, Test, Tree

# A large table gets fewer resamples: as many as hold this many values in all.
LEAST_RESAMPLES, MOST_RESAMPLES, MOST_VALUES = 20, 30, 600_000
RANGE = (0.05, 0.95)


@dataclass(frozen=True)
class ResampledSplit:
    """The share of resamples that choose the same features from the root through this node.

    The middle 90% of their thresholds here lie from `low` to `high`.
    """

    share: float
    resamples: int
    low: float | None = None
    high: float | None = None


class Bootstrap:
    """The trees of a dataset's resamples, which are of whole groups where there are groups."""

    def __init__(self, whole: Resampler) -> None:
        self.whole, self.rows = whole.part(1, 1), np.flatnonzero(whole.dataset.weights)
        keys = self.rows if whole.groups is None else whole.groups[self.rows]
        self.units = np.unique(keys, return_inverse=True)[1]
        count = MOST_VALUES // max(whole.dataset.cells.size, 1)
        self.count = min(max(count, LEAST_RESAMPLES), MOST_RESAMPLES)
        self._last: tuple[Options, list[Tree]] | None = None

    def splits(
        self, options: Options, tree: Tree, nodes: Collection[int]
    ) -> dict[int, ResampledSplit]:
        """The figures of the splits among `nodes`, the top of the tree that `options` gave."""
        splits = {index: node for index in nodes if (node := tree.node(index)).children}
        if not splits:
            return {}
        # The top of an unpruned tree is far quicker to grow, and the same unless a part was raised.
        top = options.at(dict(tree.best_params)).top_only(int(tree.depths[max(splits)]) + 1)
        if len(dict(_agreements(splits, self.whole.fit(top, self.rows)))) == len(splits):
            others = self._tops(top)
        else:
            others = self._grow(options)
        thresholds = defaultdict(list)
        for other in others:
            for index, threshold in _agreements(splits, other):
                thresholds[index].append(threshold)
        results = {}
        for index, node in splits.items():
            ends = []
            if thresholds[index] and node.tests[0].kind == Kind.AT_MOST:
                ends = np.quantile(thresholds[index], RANGE, method="inverted_cdf").tolist()
            results[index] = ResampledSplit(len(thresholds[index]) / self.count, self.count, *ends)
        return results

    def _tops(self, top: Options) -> list[Tree]:
        """The last trees serve again if they only go deeper, as in a grid."""
        if self._last:
            last, trees = self._last
            mine, theirs = (dict(each) | {"max_depth": 0, "shrinkage": 0} for each in (top, last))
            if mine == theirs and (top.max_depth or 0) <= (last.max_depth or 0):
                return trees
        self._last = top, self._grow(top)
        return self._last[1]

    def _grow(self, options: Options) -> list[Tree]:
        n_units, refits = self.units.max() + 1, self.whole.refits([options])

        def resample(inner: Resampler, number: int) -> Tree:
            drawn = np.random.default_rng([inner.seed, number]).integers(n_units, size=n_units)
            copies = np.bincount(drawn, minlength=n_units)[self.units]
            return refits.fit(self.rows.repeat(copies), inner.progress)

        return self.whole.map(resample, range(self.count))


def _agreements(splits: Mapping[int, Node], other: Tree) -> Iterator[tuple[int, float]]:
    """Each split that the other tree has on the same feature, and its threshold there."""
    pairs = [(0, 0)]
    for index, counterpart in pairs:
        own, theirs = splits[index], other.first_test(counterpart)
        if theirs and theirs.feature == own.tests[0].feature:
            yield index, theirs.threshold
            children = other.children(counterpart)[:: _direction(own.tests[0], theirs)]
            below = zip(own.children, children, strict=True)
            pairs += [pair for pair in below if pair[0] in splits]


def _direction(own: Test, other: Test) -> int:
    """-1 if two splits of a feature's values into two have their sides the other way round."""
    if own.kind != Kind.SUBSET:
        return 1
    alike, crossed = (
        sum(len({*a} & {*b}) for a, b in zip(own.groups, other.groups[::step], strict=True))
        for step in (1, -1)
    )
    return -1 if crossed > alike else 1
