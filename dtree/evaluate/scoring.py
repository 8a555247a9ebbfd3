"""Evaluate one learner on one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from dtree.data.schema import Column, Dataset, Floats
from dtree.errors import DtreeError
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.folds import Groups
from dtree.evaluate.intervals import DEGREES_OF_FREEDOM, draw_blocks, intervals
from dtree.evaluate.metrics import class_scores, confusion_matrix, positive_class
from dtree.evaluate.resample import Learner, Resampler, Rows, Tuned, as_chosen
from dtree.evaluate.roc import calibration, mean_roc
from dtree.evaluate.scores import Metrics, Scores
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import Options
from dtree.learn.select.guides import GUIDES
from dtree.learn.select.tuning import n_folds_of
from dtree.threads import Progress

if TYPE_CHECKING:
    import pandas as pd

# Under leave-one-out, AUC comes from stratified folds. A large table loses little by training on
# less, and saves much time.
AUC_FOLDS, MANY_ROWS, AUC_FOLDS_OF_MANY_ROWS = 10, 5000, 5
# Inside a block, where leave-one-out would need refits.
BLOCK_FOLDS = 3
# Intervals may take this many refits, or as many as the scores themselves took.
MOST_INTERVAL_REFITS = 1000
# A test set's blocks need no refits, so there can be many.
TEST_DEGREES_OF_FREEDOM = 60
MOST_POINTS = 500
MOST_WARNINGS = 10


@dataclass(frozen=True)
class Outcome:
    predictions: "pd.DataFrame"
    scores: Scores


def evaluate(
    dataset: Dataset,
    learner: Learner,
    evaluation: Evaluation,
    *,
    seed: int = 0,
    groups: Groups | None = None,
    positive: int | None = None,
    costs: Floats | None = None,
    test: Dataset | None = None,
    test_groups: Groups | None = None,
    threads: int = 1,
    progress: Progress | None = None,
    left_out: Floats | None = None,
    left_out_in_blocks: Sequence[Floats] | None = None,
    in_folds: Floats | None = None,
) -> Outcome:
    """Predict every row without having learned from it, and score the predictions.

    `groups` has a key for each row, and `costs` is by actual and predicted class. `left_out` is
    what the learner's own `leave_one_out` returned, and `left_out_in_blocks` and `in_folds` its
    parts of `leave_out_in_blocks` and `cross_estimate`, if the caller has those already.
    """
    if len(dataset) < 2:
        raise DtreeError("evaluation needs at least two rows")
    learner = settled(learner, dataset, evaluation, positive, costs)
    whole = Resampler(dataset, groups, positive, costs, seed=seed, threads=threads)
    whole = _checked(whole, learner, evaluation, progress)
    first, second = whole.part(0, 0.5), whole.part(0.5, 1)
    plans = plan_folds(whole, evaluation)
    if evaluation.method == "k_fold":
        predictions = _cross_validate(first, learner, plans, in_folds)
        scores = _score(whole, predictions, plans, predictions)
        scores.folds = [
            whole.measure_rows(own[folds == fold], np.flatnonzero(folds == fold))
            for own, folds in zip(predictions, plans, strict=True)
            for fold in range(folds.max() + 1)
        ]
    else:
        if left_out is None or groups is not None:
            own = first.leave_one_out(learner)
        else:
            own = whole.decide(left_out)
        predictions, ranked = own[None], own[:0]
        try:
            if plans and not np.isnan(own).any():
                ranked = _cross_validate(second.part(0, 0.3), learner, plans, in_folds)
        except ValueError as error:
            most = plans[0].max()
            whole.warnings.add(f"No AUC, since a fit to {most} of {most + 1} folds failed: {error}")
        scores, plans = _score(whole, predictions, plans[: len(ranked)], ranked), []
    if test is not None:
        on_test = whole.part(0.65, 0.7).fit_predict(learner, np.arange(len(dataset)), test.cells)
        unseen = replace(whole.part(0.7, 0.7), dataset=test, groups=test_groups)
        scores.test = _score_test(unseen, on_test)
    scores.warnings = sorted(whole.warnings)[:MOST_WARNINGS]
    if evaluation.intervals:
        _add_refitted_intervals(scores, whole.part(0.7, 1), learner, evaluation, left_out_in_blocks)
    else:
        scores.no_intervals = "switched_off"
    whole.progress(1.0)
    return Outcome(_table(dataset, predictions, plans), scores)


def score_test(
    dataset: Dataset,
    outputs: Floats,
    *,
    groups: Groups | None = None,
    positive: int | None = None,
    costs: Floats | None = None,
) -> Scores:
    """Score one tree's class shares or means on rows that it did not learn from."""
    test = Resampler(dataset, groups, positive_class(dataset, positive), costs)
    return _score_test(test, test.decide(outputs))


def settled(
    learner: Learner,
    dataset: Dataset,
    evaluation: Evaluation,
    positive: int | None,
    costs: Floats | None,
) -> Learner:
    """A tree with what it takes from the study: the dataset's costs, and the metric for `tune`."""
    if not isinstance(learner, Options) or learner.misfit(dataset.schema.task):
        return learner
    classes, taken = dataset.schema.target.values, learner.chosen()
    if costs is not None and not learner.costs:
        rows = (dict(zip(classes, row, strict=True)) for row in costs.tolist())
        taken["costs"] = dict(zip(classes, rows, strict=True))
    if learner.tune and not learner.tune_metric and learner.algorithm != "compact":
        metric = evaluation.metric_for(dataset.schema.task, "costs" in taken)
        if metric not in GUIDES:
            # AUC does not add up over rows, so its inner folds are refitted.
            candidates = tuple(each for _, each in Options(**taken).untuned())
            return Tuned(candidates, n_folds_of(learner))
        is_undefined = GUIDES[metric].of_positive and positive_class(dataset, positive) is None
        taken["tune_metric"] = "accuracy" if is_undefined else metric
    if positive is not None and "tune_metric" in taken:
        taken.setdefault("positive", classes[positive])
    return Options(**taken)


def choose(whole: Resampler, learner: Learner, evaluation: Evaluation) -> Options | Estimator:
    """What to train and show: the learner, or the candidate that tuning picks on all the rows."""
    if not isinstance(learner, Tuned):
        return learner
    return learner.candidates[_checked(whole, learner, evaluation, None).choose(learner)]


def count_refits(
    learner: Learner, evaluation: Evaluation, n_rows: int, groups: Groups | None = None
) -> int:
    """How many models the scores need, fitted one by one. A tree's leave-one-out needs none."""
    n_units = n_rows if groups is None else len(np.unique(groups))
    if evaluation.method == "k_fold":
        return min(evaluation.folds, n_units) * evaluation.repeats * _fits_per_fold(learner)
    return 0 if shares_descents(learner, evaluation, groups) else n_units * _fits_per_fold(learner)


def shares_descents(learner: Learner, evaluation: Evaluation, groups: Groups | None) -> bool:
    """Whether the scores come from a tree's own leave-one-out, with no refits."""
    return isinstance(learner, Options) and evaluation.method == "leave_one_out" and groups is None


def _fits_per_fold(learner: Learner) -> int:
    return 1 + len(learner.candidates) * learner.folds if isinstance(learner, Tuned) else 1


def _checked(
    given: Resampler, learner: Learner, evaluation: Evaluation, progress: Progress | None
) -> Resampler:
    """The resampler with its defaults settled, or an error if the learner does not suit it."""
    if reason := learner.misfit(given.dataset.schema.task):
        raise DtreeError(reason)
    given = given.obeying(learner)
    schema, costs = given.dataset.schema, given.costs
    if evaluation.group is not None and given.groups is None:
        raise DtreeError(f"folds are grouped by {evaluation.group}, which this dataset lacks")
    metric = evaluation.metric_for(schema.task, costs is not None)
    if metric == "cost" and costs is None:
        costs = 1 - np.eye(len(schema.target.values))
    positive = positive_class(given.dataset, given.positive)
    progress = progress or given.progress
    return replace(given, metric=metric, positive=positive, costs=costs, progress=progress)


def plan_folds(whole: Resampler, evaluation: Evaluation) -> list[Rows]:
    """For each repeat, each row's fold.

    Leave-one-out has folds only for AUC. They each hold both sides, so that it is not biased.
    """
    dataset = whole.dataset
    if evaluation.method == "k_fold":
        return [whole.assign_folds(evaluation.folds, at) for at in range(evaluation.repeats)]
    if dataset.schema.task == "regression":
        return []
    sides = dataset.targets if whole.positive is None else dataset.targets == whole.positive
    counts = np.sort(np.unique(sides, return_counts=True)[1])
    if len(counts) < 2 or counts[-2] < 2 or whole.n_units < 2:
        return []
    most = AUC_FOLDS if len(dataset) < MANY_ROWS else AUC_FOLDS_OF_MANY_ROWS
    # A fold of one group may well hold one class.
    return [whole.assign_folds(min(most, counts[-2], max(whole.n_units // 2, 2)), 0)]


def _cross_validate(
    whole: Resampler, learner: Learner, plans: Sequence[Rows], outputs: Floats | None
) -> Floats:
    """By plan, each row's predictions."""
    if isinstance(learner, Options):
        outputs = whole.cross_estimate([learner], plans)[0] if outputs is None else outputs
        return np.array([whole.decide(each) for each in outputs])
    parts = (whole.part(at / len(plans), (at + 1) / len(plans)) for at in range(len(plans)))
    return np.array(
        [part.cross_predict(learner, folds) for part, folds in zip(parts, plans, strict=True)]
    )


def _score(whole: Resampler, predictions: Floats, plans: Sequence[Rows], ranked: Floats) -> Scores:
    """The metrics of `predictions`, and the curves of `ranked`, whose folds are `plans`."""
    dataset, positive = whole.dataset, whole.positive
    folds = [f for own, plan in zip(ranked, plans, strict=True) for f in whole.by_fold(own, plan)]
    weighty = np.flatnonzero(dataset.weights)
    scores = Scores(
        metrics=whole.measure(predictions, folds),
        rows=len(weighty),
        groups=None if whole.groups is None else len(np.unique(whole.groups[weighty])),
        positive=positive,
    )
    if dataset.schema.task == "regression":
        rows = np.sort(np.random.default_rng(whole.seed).permutation(weighty)[:MOST_POINTS])
        actual, predicted = dataset.targets[rows].tolist(), predictions[0, rows, 0].tolist()
        scores.scatter = list(zip(actual, predicted, strict=True))
        return scores
    confusion = confusion_matrix(dataset, predictions[..., 0])
    scores.confusion, scores.classes = confusion.tolist(), class_scores(confusion)
    if "auc" in scores.metrics and len(folds) > 1:
        scores.auc_folds, scores.auc_repeats = len(folds) // len(plans), len(plans)
    if positive is not None and folds:
        scores.roc = mean_roc(folds, positive)
        scores.calibration = calibration(folds, positive, len(plans))
    return scores


def _score_test(test: Resampler, predictions: Floats) -> Scores:
    one_fold = [np.zeros(len(predictions), np.intp)]
    scores = _score(test, predictions[None], one_fold, predictions[None])
    blocks = _blocks(test, TEST_DEGREES_OF_FREEDOM)
    measured = [test.measure_rows(predictions[rows], rows) for rows in chain(*blocks)]
    _add_intervals(scores, test, blocks, measured)
    return scores


def leave_out_in_blocks(whole: Resampler, variants: Sequence[Options]) -> list[list[Floats]]:
    """By variant, what leave-one-out returns inside each block."""
    refits = whole.refits(variants)
    by_block = whole.map(
        lambda inner, rows: refits.leave_one_out(rows, inner.progress), list(chain(*_blocks(whole)))
    )
    return [[each[at] for each in by_block] for at in range(len(variants))]


def _blocks(whole: Resampler, degrees: int = DEGREES_OF_FREEDOM) -> list[list[Rows]]:
    return draw_blocks(whole.dataset, whole.groups, whole.positive, whole.seed, degrees)


def _add_refitted_intervals(
    scores: Scores,
    whole: Resampler,
    learner: Learner,
    evaluation: Evaluation,
    left_out: Sequence[Floats] | None,
) -> None:
    blocks, is_tuned = _blocks(whole), isinstance(learner, Options) and learner.is_tuned
    if isinstance(learner, Options) and is_tuned and left_out is None:
        # Blocks only measure spread, and to tune in each would take most of a study's time.
        learner = as_chosen(learner, whole.part(0, 0).fit(learner, np.arange(len(whole.dataset))))
    if isinstance(learner, Options) and shares_descents(learner, evaluation, whole.groups):
        outputs = leave_out_in_blocks(whole, [learner])[0] if left_out is None else left_out
        pairs = zip(map(whole.decide, outputs), chain(*blocks), strict=True)
        measured = [whole.measure_rows(*pair) for pair in pairs]
        _add_intervals(scores, whole, blocks, measured, is_tuned)
        return

    def score_block(inner: Resampler, rows: Rows) -> Metrics:
        block = replace(inner.take(rows), warnings=set())
        predictions = block.cross_predict(learner, folds := block.assign_folds(BLOCK_FOLDS))
        return block.measure(predictions, block.by_fold(predictions, folds))

    scores.interval_refits = sum(map(len, blocks)) * BLOCK_FOLDS * _fits_per_fold(learner)
    for_scores = count_refits(learner, evaluation, len(whole.dataset), whole.groups)
    if scores.interval_refits > max(MOST_INTERVAL_REFITS, for_scores):
        scores.no_intervals = "too_many_refits"
        return
    try:
        measured = whole.map(score_block, list(chain(*blocks)))
        _add_intervals(scores, whole, blocks, measured, is_tuned)
    except ValueError:
        # It learned from all the rows, but cannot from a block: 20 neighbours among 15, say.
        scores.no_intervals = "too_few_rows"


def _add_intervals(
    scores: Scores,
    whole: Resampler,
    blocks: list[list[Rows]],
    measured: Sequence[Metrics],
    is_tuned: bool = False,
) -> None:
    if not blocks:
        scores.no_intervals = "too_few_rows"
        return
    in_turn = iter(measured)
    scores.blocks = [[next(in_turn) for _ in division] for division in blocks]
    scores.intervals = intervals(scores, whole.costs, is_tuned)


def _table(dataset: Dataset, predictions: Floats, plans: Sequence[Rows]) -> "pd.DataFrame":
    import pandas as pd

    def decode(target: Column, codes: Floats) -> "pd.Index | Floats":
        return pd.Index(target.values)[codes.astype(np.intp)] if target.values else codes

    places = {"row": np.tile(np.arange(len(dataset)), len(predictions))}
    if plans:
        places["repeat"] = np.arange(len(plans)).repeat(len(dataset))
        places["fold"] = np.concatenate(plans)
    pooled, target = np.concatenate(predictions), dataset.schema.target
    return pd.DataFrame(
        {
            **places,
            "actual": decode(target, dataset.targets[places["row"]]),
            "predicted": decode(target, pooled[:, 0]),
            **{f"probability_{value}": pooled[:, at] for at, value in enumerate(target.values, 1)},
        }
    )
