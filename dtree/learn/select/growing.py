"""Growing once for several combinations, and selecting the subtrees of each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtree._numba.arrays import Indices, Records, Vector
from dtree.learn.grow.grower import TreeSet
from dtree.learn.grow.stopping import Limits
from dtree.learn.grow.visits import COPY, Copying
from dtree.learn.options import Options
from dtree.learn.parameters import ALL_ROWS, Needs
from dtree.learn.select.grid import Combination
from dtree.learn.select.pruners import PRUNERS
from dtree.learn.select.subtrees import Subtrees, within_limits
from dtree.learn.training import InnerFold, TrainingSet


def loosest(limits: Sequence[Limits]) -> Limits:
    """Of each limit, the value nearest the one that stops nothing."""
    columns = zip(Limits(), *limits, strict=True)
    return Limits(
        *(max(values) if free >= max(values) else min(values) for free, *values in columns)
    )


def grow(
    training: TrainingSet,
    group: Sequence[Options],
    combinations: Records[Combination],
    which: Indices,
    needs: Needs,
    fold: InnerFold | None = None,
) -> TreeSet:
    """Some of the trees, as far as some combinations, whose options are `group`, need them."""
    options, pruners = group[0], {each.prune for each in group}
    most_leaves = combinations["max_leaf_nodes"].max()
    parameters, root = training.parameters(options), training.weigh(options, which, fold)
    raising = any(each.prune == "error_based" and each.subtree_raising for each in group)
    if pruners != {"none"} or most_leaves < np.inf:
        needs = needs._replace(whole_trees=True, wanted_rows=ALL_ROWS)
    needs = needs._replace(
        all_surrogates=needs.all_surrogates or raising,
        recurring=len(which) > 1 and (needs.whole_trees or needs.whole_depth > 0),
        same_depth=needs.whole_depth > 0 or any(each.max_depth is not None for each in group),
        kept_surrogates=needs.kept_surrogates and parameters.surrogates and pruners == {"none"},
        validation=needs.validation or PRUNERS[options.prune].sets_rows_aside,
        max_leaves=int(most_leaves) if pruners == {"none"} and most_leaves < np.inf else 0,
    )
    if pruners == {"cost_complexity"} and (least_cp := combinations["cp"].min()):
        stumps = training.grower.grow(
            parameters, Limits(0.0), Needs(validation=needs.validation), *root
        )
        needs = needs._replace(
            min_risk=float(least_cp * stumps.pool.nodes["risk"][stumps.roots].min())
        )
    limits = loosest([training.limits(each) for each in group])
    return training.grower.grow(parameters, limits, needs, *root)


def prune(
    training: TrainingSet, trees: TreeSet, options: Options, which: Indices, cps: Vector
) -> Subtrees:
    subtrees = within_limits(trees, training.limits(options), which, np.ascontiguousarray(cps))
    return PRUNERS[options.prune].prune(subtrees, options)


def with_surrogates(pruned: Subtrees) -> Subtrees:
    """A fit's tree, with surrogates at each node that survived pruning."""
    trees, leaves = pruned.trees, pruned.critical <= pruned.strengths[0]
    source = replace(trees, roots=pruned.roots, needs=trees.needs._replace(kept_surrogates=True))
    copied = trees.grower.copy(source, COPY, Copying(leaves))
    return within_limits(copied, copied.limits, pruned.which, pruned.strengths)
