"""Choosing each tree's combination by cross-validation on its own training rows.

A row's fold follows from its content, so the inner trees of all the held-out trees differ by one
row too, and each fold is one descent.
"""

from dataclasses import replace

import numpy as np

from dtree._numba.arrays import IndexMatrix, Indices, Records
from dtree.data.labels import position_of
from dtree.data.schema import Floats
from dtree.learn.grow.grower import Memory
from dtree.learn.grow.visits import COPY, Copying
from dtree.learn.options import Options
from dtree.learn.parameters import ROUNDING, Needs, Parameters
from dtree.learn.select.grid import Combination, Grid
from dtree.learn.select.growing import grow, prune
from dtree.learn.select.guides import GUIDES, Margins
from dtree.learn.select.losses import ABSOLUTE, SQUARED, Loss, risk_loss
from dtree.learn.select.pruners import PRUNERS
from dtree.learn.select.subtrees import within_limits
from dtree.learn.select.validation import validation_losses
from dtree.learn.training import InnerFold, TrainingSet

N_FOLDS, N_FOLDS_FOR_CP = 5, 10
# What a leaf of `compact` must save, and its first split besides, in mean squared errors of a row.
LEAF_PENALTY, FIRST_SPLIT_PENALTY = 0.25, 7.0
# In regression, `cp: cv` counts errors within this share of the least as tied. They are never
# equal, as counts of mistakes are, and they level off long before a tree is fully grown.
NEAR_TIE = 0.01
# In a tiny table few splits could save that much, so this share of all the errors is enough.
MOST_PENALTY_SHARE = 0.15


def n_folds_of(options: Options) -> int:
    return options.tune_folds or (N_FOLDS_FOR_CP if options.cp == "cv" else N_FOLDS)


def guiding_loss(options: Options, parameters: Parameters) -> Loss:
    """By default the risk that pruning goes by, or for `compact` the squared error."""
    loss = risk_loss(parameters)
    if options.tune_metric is None:
        return loss._replace(kind=SQUARED) if options.algorithm == "compact" else loss
    costs = loss.costs if options.tune_metric == "cost" else np.empty((0, 0))
    return Loss(GUIDES[options.tune_metric].loss, np.ones(parameters.n_classes), costs)


class FoldLosses:
    """One fold's, or several folds' together."""

    def __init__(self, n_trees: int, n_combinations: int, n_sums: int) -> None:
        self.sums = np.empty((n_combinations, n_trees, n_sums))
        self.weights = np.empty(n_trees)  # of the validation rows
        self.risks = np.empty(n_trees)  # of the training rows, as one leaf


def score_fold(
    training: TrainingSet,
    grid: Grid,
    combinations: Records[Combination],
    loss: Loss,
    fold: InnerFold,
) -> FoldLosses:
    every = np.arange(len(training.left_out))
    losses = FoldLosses(len(every), len(combinations), loss.n_sums)
    needs = Needs(whole_trees=True, validation=True, validation_targets=loss.kind == ABSOLUTE)
    for descent in grid.descents(combinations):
        group, served = [each for each, _ in descent], np.concatenate([at for _, at in descent])
        trees = grow(training, group, combinations[served], every, needs, fold)
        for options, positions in descent:
            (cps, cp), (sizes, size), (shrinkages, shrinkage) = (
                np.unique(combinations[name][positions], return_inverse=True)
                for name in ("cp", "max_leaf_nodes", "shrinkage")
            )
            subtrees = prune(
                training, trees, options, np.tile(every, len(cps)), cps.repeat(len(every))
            )
            if PRUNERS[options.prune].sets_rows_aside:
                # The nodes have summed up the pruner's rows, and must now sum up the fold's.
                rows, held_out = training.weigh(options, every, fold, pruning=False)
                source = replace(subtrees.trees, rows=rows, held_out=held_out)
                copied = training.grower.copy(source, COPY, Copying(subtrees.critical == -np.inf))
                subtrees = within_limits(copied, copied.limits, subtrees.which, subtrees.strengths)
            sums = validation_losses(subtrees, loss, sizes, shrinkages)
            sums = sums.reshape(len(cps), len(every), *sums.shape[1:])
            losses.sums[positions] = sums[cp, :, size, :, shrinkage]
        scored = subtrees.trees
        losses.weights = (
            scored.rows["validation_weight"].sum() - scored.held_out["validation_weight"]
        )
        losses.risks = trees.pool.nodes["risk"][trees.roots]
    return losses


def score_folds(
    training: TrainingSet, grid: Grid, members: Indices, loss: Loss
) -> list[FoldLosses]:
    options, threads = grid.variants[0], training.grower.threads
    n_folds, combinations = n_folds_of(options), grid.combinations[members]
    folds = [InnerFold(number, n_folds, options.random_state) for number in range(n_folds)]
    if threads.threads < 2:
        return [score_fold(training, grid, combinations, loss, fold) for fold in folds]
    training.draws(options.random_state)
    idle = [training.alone() for _ in range(min(threads.threads, n_folds))]

    def score(fold: InnerFold) -> FoldLosses:
        losses = score_fold(own := idle.pop(), grid, combinations, loss, fold)
        idle.append(own)
        return losses

    losses = threads.map(score, folds)
    for each in idle:
        each.grower.memory = Memory()  # which frees it
    return losses


def design_effect(class_weights: Floats) -> float:
    """Kish's factor for the noise that weights add, supposing that they balance the classes."""
    counted = class_weights[class_weights > 0]
    return float(counted.mean() * (1 / counted).mean()) if len(counted) else 1.0


def best_combination(
    options: Options,
    loss: Loss,
    folds: list[FoldLosses],
    columns: Indices,
    n_leaves: Floats,
    positive: int | None,
) -> Indices:
    """For each tree, the first of some combinations that does as well over the folds as any."""
    sums = np.asarray(sum(fold.sums[columns] for fold in folds))
    guide = GUIDES.get(options.tune_metric or "")
    if guide and guide.metric:
        margins = Margins(*np.split(sums, 3, axis=-1))
        metric = guide.metric(margins.one_against_rest(positive) if guide.of_positive else margins)
        metric = np.nan_to_num(metric, nan=-np.inf)
        return np.asarray((metric >= metric.max(axis=0) - ROUNDING).argmax(axis=0))
    totals, weights = sums[..., 0], np.array([fold.weights for fold in folds])
    weight, risk = weights.sum(axis=0), np.max([fold.risks for fold in folds], axis=0)
    scale = weight + risk if len(loss.class_weights) else risk
    tie = ROUNDING * (np.sqrt(scale * weight) if loss.kind == ABSOLUTE else scale)
    if options.algorithm == "compact":
        # So noise gets one leaf, and of two trees that the data cannot tell apart, the smaller.
        per_row = totals.min(axis=0) / weight.clip(1) * design_effect(loss.class_weights)
        first_split = np.minimum(FIRST_SPLIT_PENALTY, MOST_PENALTY_SHARE * weight)
        sizes = n_leaves[:, None]
        totals = totals + (LEAF_PENALTY * sizes + first_split * (sizes > 1)) * per_row
    least = totals.min(axis=0)
    limit = least + tie
    if options.one_se:
        best, every = columns[(totals <= limit).argmax(axis=0)], np.arange(len(least))
        by_fold = np.array([fold.sums[best, every, 0] for fold in folds])
        excess = by_fold - by_fold.sum(axis=0) * weights / weight
        limit += np.sqrt((excess**2).sum(axis=0) * len(folds) / (len(folds) - 1))
    if options.cp == "cv" and not len(loss.class_weights):
        limit = np.maximum(limit, least * (1 + NEAR_TIE) + tie)
    return np.asarray((totals <= limit).argmax(axis=0))


def choose(training: TrainingSet, grid: Grid) -> IndexMatrix:
    """By variant and tree, the position of its combination among the variant's."""
    choices = np.zeros((len(grid.variants), len(training.left_out)), np.intp)
    tuned = [at for at, members in enumerate(grid.members) if len(members) > 1]
    if not tuned:
        return choices
    first, classes = grid.variants[0], training.sample.dataset.schema.target.values
    positive = None if first.positive is None else position_of(first.positive, classes, "positive")
    loss = guiding_loss(first, training.parameters(first))
    scored = np.unique(np.concatenate([grid.members[at] for at in tuned]))
    folds = score_folds(training, grid, scored, loss)
    for at in tuned:
        members = grid.members[at]
        n_leaves = grid.combinations["max_leaf_nodes"][members].clip(max=len(training.sample.given))
        columns = np.searchsorted(scored, members)
        choices[at] = best_combination(grid.variants[at], loss, folds, columns, n_leaves, positive)
    return choices
