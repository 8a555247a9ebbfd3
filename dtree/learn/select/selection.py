"""The finished trees of a training set: tuned, grown, pruned and cut to size."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import IndexMatrix, Indices, Vector, taken
from dtree.errors import DtreeError
from dtree.learn.options import Options
from dtree.learn.parameters import Needs
from dtree.learn.select.grid import Grid
from dtree.learn.select.growing import grow, prune
from dtree.learn.select.subtrees import Subtrees, within_leaves
from dtree.learn.select.tuning import n_folds_of
from dtree.learn.training import TrainingSet


class Selection(NamedTuple):
    """Some finished trees that have the same options, but for those that can differ by tree."""

    options: Options
    subtrees: Subtrees
    shrinkages: Vector  # by subtree
    variants: Indices  # which of the grid's it is for
    left_out: Indices  # the row that it lacks, among the sample's given rows


def select(
    training: TrainingSet, grid: Grid, choices: IndexMatrix, needs: Needs
) -> Iterator[Selection]:
    """Every tree of every variant. One selection may be overwritten by the next."""
    by_variant = [members[chosen] for members, chosen in zip(grid.members, choices, strict=True)]
    combinations = taken(grid.combinations, np.ravel(by_variant, "F"))
    for descent in grid.descents(combinations):
        group, served = [each for each, _ in descent], np.concatenate([at for _, at in descent])
        is_needed = np.bincount(served // len(choices)) > 0
        needed, among_needed = np.flatnonzero(is_needed), is_needed.cumsum() - 1
        trees = grow(training, group, taken(combinations, served), needed, needs)
        if not trees.pool.nodes["weight"][trees.roots].all():
            raise DtreeError(
                f"prune: {group[0].prune} set every row aside, leaving none to grow on"
            )
        for options, positions in descent:
            which, variants = np.divmod(positions, len(choices))
            own = taken(combinations, positions)
            subtrees = prune(training, trees, options, among_needed[which], own["cp"])
            if np.isfinite(own["max_leaf_nodes"][0]):
                subtrees = within_leaves(subtrees, own["max_leaf_nodes"])
            yield Selection(
                options, subtrees, own["shrinkage"].copy(), variants, training.left_out[which]
            )


def count_descents(grid: Grid) -> int:
    """Roughly, to measure progress by."""
    n_passes = len(grid.descents(grid.combinations))
    n_passes += sum(options.prune == "error_based" for options in grid.options)
    is_tuned = any(len(members) > 1 for members in grid.members)
    return n_passes * n_folds_of(grid.variants[0]) + 1 if is_tuned else n_passes
