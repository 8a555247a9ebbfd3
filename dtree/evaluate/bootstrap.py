"""How often other samples like this one would give each split of a tree.

A tree is grown from each bootstrap resample, and followed down beside the given tree for as long
as both split on the same features.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from dtree.data.schema import Dataset
from dtree.evaluate.folds import Groups
from dtree.evaluate.resample import Resampler
from dtree.learn.options import Options
from dtree.tree.model import Kind, Test, Tree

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


def resample_splits(
    dataset: Dataset,
    options: Options,
    tree: Tree,
    nodes: Collection[int],
    *,
    groups: Groups | None = None,
    seed: int = 0,
    threads: int = 1,
) -> dict[int, ResampledSplit]:
    """The figures of the splits among `nodes`, which are the top of the tree that `options` gave.

    Whole groups are resampled, where there are groups.
    """
    splits = {index: node for index in nodes if (node := tree.node(index)).children}
    if not splits:
        return {}
    whole, rows = Resampler(dataset, groups, threads=threads), np.flatnonzero(dataset.weights)
    units = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
    n_units = units.max() + 1

    def agreements(other: Tree) -> Iterator[tuple[int, float]]:
        pairs = [(0, 0)]
        for index, counterpart in pairs:
            own, theirs = splits[index], other.node(counterpart)
            if theirs.children and theirs.tests[0].feature == own.tests[0].feature:
                yield index, theirs.tests[0].threshold
                children = theirs.children[:: _direction(own.tests[0], theirs.tests[0])]
                below = zip(own.children, children, strict=True)
                pairs += [pair for pair in below if pair[0] in splits]

    # The top of an unpruned tree is far quicker to grow, and the same unless pruning raised a part.
    top = options.at(dict(tree.best_params)).top_only(int(tree.depths[max(splits)]) + 1)
    if len(dict(agreements(whole.fit(top, rows)))) == len(splits):
        options = top

    def resample(inner: Resampler, number: int) -> list[tuple[int, float]]:
        drawn = np.random.default_rng([seed, number]).integers(n_units, size=n_units)
        copies = np.bincount(drawn, minlength=n_units)[units]
        return list(agreements(inner.fit(options, rows.repeat(copies))))

    count = min(max(MOST_VALUES // dataset.cells.size, LEAST_RESAMPLES), MOST_RESAMPLES)
    thresholds = defaultdict(list)
    for found in whole.map(resample, range(count)):
        for index, threshold in found:
            thresholds[index].append(threshold)
    results = {}
    for index, node in splits.items():
        ends = []
        if thresholds[index] and node.tests[0].kind == Kind.AT_MOST:
            ends = np.quantile(thresholds[index], RANGE, method="inverted_cdf").tolist()
        results[index] = ResampledSplit(len(thresholds[index]) / count, count, *ends)
    return results


def _direction(own: Test, other: Test) -> int:
    """-1 if two splits of a feature's values into two have their sides the other way round."""
    if own.kind != Kind.SUBSET:
        return 1
    alike, crossed = (
        sum(len({*a} & {*b}) for a, b in zip(own.groups, other.groups[::step], strict=True))
        for step in (1, -1)
    )
    return -1 if crossed > alike else 1
