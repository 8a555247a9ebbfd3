"""Evaluate one learner on one dataset."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel

from dtree.data.schema import Column, Dataset, Floats
from dtree.errors import DtreeError
from dtree.evaluate.folds import Groups, assign_folds
from dtree.evaluate.foreign import Foreign
from dtree.evaluate.metrics import ClassScore, Metrics, class_scores, confusion_matrix, measure
from dtree.evaluate.resample import Learner, Trial, Tuned, mean_auc
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import Options
from dtree.threads import Progress

if TYPE_CHECKING:
    import pandas as pd


class Scores(BaseModel):
    """Everything measured, as plain data.

    `confusion` (actual down, predicted across, the mean over repeats) and `classes` follow the
    schema's order of classes. `folds` has each fold's metrics under k-fold, repeat after repeat.
    """

    metrics: Metrics
    confusion: list[list[float]] = []
    classes: list[ClassScore] = []
    folds: list[Metrics] = []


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
    threads: int = 1,
    progress: Progress | None = None,
    left_out: Floats | None = None,
) -> Outcome:
    """Predict every row without having learned from it, and score the predictions.

    `groups` has a key for each row, where `evaluation.group` names a column. `left_out` is what
    the learner's own `leave_one_out` returned, if the caller has that already.
    """
    import pandas as pd

    if len(dataset) < 2:
        raise DtreeError("evaluation needs at least two rows")
    trial = _trial(dataset, learner, evaluation, seed, groups, threads, progress)
    rows = np.arange(len(dataset))
    by_fold: list[Metrics] = []
    if evaluation.method == "leave_one_out":
        repeats = [trial.leave_one_out(learner) if left_out is None else trial.answers(left_out)]
        places = {"row": rows}
    else:
        n_repeats = evaluation.repeats
        plans = [
            assign_folds(dataset, evaluation.folds, (seed, repeat), groups)
            for repeat in range(n_repeats)
        ]
        repeats = []
        for repeat, folds in enumerate(plans):
            repeats.append(trial.part(repeat, n_repeats).cross_predict(learner, folds))
            by_fold += trial.fold_metrics(repeats[-1], folds)
        places = {
            "row": np.tile(rows, n_repeats),
            "repeat": np.arange(n_repeats).repeat(len(dataset)),
            "fold": np.concatenate(plans),
        }
    trial.progress(1.0)

    answers, target = np.concatenate(repeats), dataset.schema.target
    table = {
        **places,
        "actual": _decode(target, dataset.targets[places["row"]]),
        "predicted": _decode(target, answers[:, 0]),
        **{f"probability_{value}": answers[:, at] for at, value in enumerate(target.values, 1)},
    }
    predicted = answers[:, 0].reshape(len(repeats), -1)
    scores = Scores(metrics=measure(dataset, predicted) | mean_auc(by_fold), folds=by_fold)
    if dataset.schema.task == "classification":
        confusion = confusion_matrix(dataset, predicted) / len(repeats)
        scores.confusion, scores.classes = confusion.tolist(), class_scores(confusion)
    return Outcome(pd.DataFrame(table), scores)


def choose(
    dataset: Dataset,
    tuned: Tuned,
    evaluation: Evaluation,
    *,
    seed: int = 0,
    groups: Groups | None = None,
    threads: int = 1,
    progress: Progress | None = None,
) -> Options | Foreign:
    """The candidate that tuning picks on all the rows: the one to train and show."""
    trial = _trial(dataset, tuned, evaluation, seed, groups, threads, progress)
    return tuned.candidates[trial.choose(tuned)]


def count_refits(learner: Learner, evaluation: Evaluation, n_rows: int) -> int:
    """How many models evaluation fits one by one. Leave-one-out of a plain tree needs none."""
    if evaluation.method == "k_fold":
        n_folds = min(evaluation.folds, n_rows) * evaluation.repeats
    else:
        n_folds = 0 if isinstance(learner, Options) else n_rows
    tuning = len(learner.candidates) * learner.folds if isinstance(learner, Tuned) else 0
    return n_folds * (1 + tuning)


def _decode(target: Column, codes: Floats) -> Any:
    import pandas as pd

    return pd.Index(target.values)[codes.astype(np.intp)] if target.kind == "nominal" else codes


def _trial(
    dataset: Dataset,
    learner: Learner,
    evaluation: Evaluation,
    seed: int,
    groups: Groups | None,
    threads: int,
    progress: Progress | None,
) -> Trial:
    if reason := learner.misfit(dataset.schema.task):
        raise DtreeError(reason)
    if evaluation.group is not None and groups is None:
        raise DtreeError(f"folds are grouped by {evaluation.group}, which this dataset lacks")
    metric = evaluation.metric_for(dataset.schema.task)
    return Trial(dataset, groups, metric, seed, threads, progress or (lambda _: None))
