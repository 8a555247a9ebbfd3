"""Held-out predictions and scores in Python: `dtree.leave_one_out` and `dtree.assess`."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils import _safe_indexing, indexable

from dtree.data.costs import cost_matrix
from dtree.data.frames import class_labels, encode, infer_dataset, plain
from dtree.data.labels import position_of
from dtree.data.schema import Dataset, Floats, Task
from dtree.errors import DtreeError
from dtree.estimators import (
    TreeClassifier,
    TreeRegressor,
    _class_places,
    _sorted_shares,
)
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.folds import Groups
from dtree.evaluate.resample import Resampler
from dtree.evaluate.scores import Scores
from dtree.evaluate.scoring import evaluate
from dtree.evaluate.settings import METRICS, Evaluation
from dtree.mistakes import at


def leave_one_out(
    model: TreeClassifier | TreeRegressor,
    X: Any,
    y: Any,
    method: Literal["predict", "predict_proba"] = "predict",
    sample_weight: Any = None,
    groups: Any = None,
) -> NDArray[np.generic]:
    """Each row's prediction by a tree trained on all the others, in the time of a few fits.

    With `groups`, a row's whole group is left out, at one fit a group. The model gives its options
    only, and is left as it is. Probabilities are in sorted class order.
    """
    if not isinstance(model, TreeClassifier | TreeRegressor):
        raise DtreeError(
            f"expected a TreeClassifier or TreeRegressor, found {type(model).__name__}"
        )
    if method not in ("predict", "predict_proba") or not hasattr(model, method):
        raise DtreeError(f"method: a {type(model).__name__} cannot {method}")
    dataset = model._dataset(X, y, sample_weight)
    options = model._options(dataset)
    resampler = Resampler(dataset, _group_codes(groups, len(dataset)), threads=model._threads())
    predictions, target = resampler.obeying(options).leave_one_out(options), dataset.schema.target
    if method == "predict_proba":
        return _sorted_shares(predictions[:, 1:], _class_places(class_labels(target, y), dataset))
    predicted = predictions[:, 0]
    return class_labels(target, y).take(predicted.astype(np.intp)) if target.values else predicted


def assess(
    model: BaseEstimator,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    sample_weight: Any = None,
    positive: Any = None,
    costs: dict[Any, Any] | None = None,
    test: tuple[Any, Any] | None = None,
    evaluation: dict[str, Any] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A model's leave-one-out scores with 95% intervals: a row a metric; estimate, low and high.

    The model is a dtree estimator or any of scikit-learn's, and is left as it is. The other
    keywords are a study's keys; `test` is a pair (X, y), and adds rows such as `test_accuracy`.
    """
    with at("evaluation"):
        settings = Evaluation(**evaluation or {})
    if not (isinstance(model, BaseEstimator) and (is_classifier(model) or is_regressor(model))):
        raise DtreeError(f"expected a classifier or regressor, found {model!r:.60}")
    if test is not None and not (isinstance(test, tuple | list) and len(test) == 2):
        raise DtreeError("test: expected a pair (X, y)")
    task: Task = "classification" if is_classifier(model) else "regression"
    if task == "regression" and (positive is not None or costs is not None):
        raise DtreeError("positive and costs need classes, and this model is a regressor")

    if isinstance(model, TreeClassifier | TreeRegressor):
        dataset, threads = model._dataset(X, y, sample_weight), model._threads()
        learner: Any = model._options(dataset)
        cells = (
            None
            if test is None
            else encode(test[0], dataset.schema.features, positional=dataset.schema.positional)
        )
    else:
        tables = indexable(X) + (indexable(test[0]) if test else [])
        dataset, threads = infer_dataset(_positions(X).T, np.ravel(y), task, sample_weight), 1
        learner = _Given(type(model).__name__, model=model, tables=tables, y=np.ravel(y))
        cells = None if test is None else -1 - _positions(test[0])
    classes = dataset.schema.target.values
    scores = evaluate(
        dataset,
        learner,
        settings,
        seed=seed,
        groups=_group_codes(groups, len(dataset)),
        positive=None if positive is None else position_of(plain(positive), classes, "positive"),
        costs=None if costs is None else cost_matrix(costs, classes),
        test=None if test is None or cells is None else labelled_rows(dataset, cells, test[1]),
        threads=threads,
    ).scores
    for warning in scores.warnings:
        warnings.warn(f"{type(model).__name__}: {warning}", stacklevel=2)
    if scores.no_intervals == "too_few_rows":
        warnings.warn("There are too few rows or groups for intervals.", stacklevel=2)
    rows = _rows(scores) | (_rows(scores.test, "test_") if scores.test else {})
    table = pd.DataFrame.from_dict(rows, "index", columns=["estimate", "low", "high"])
    table.attrs["positive"] = None if scores.positive is None else classes[scores.positive]
    return table.rename_axis("metric")


@dataclass(frozen=True, kw_only=True)
class _Given(Estimator):
    """The caller's estimator, which gets the caller's own rows, unencoded.

    The dataset's one feature is a row's position in the first of `tables`, or, counting down from
    -1, in the second.
    """

    model: BaseEstimator
    tables: list[Any]
    y: NDArray[np.generic]

    def build(self) -> BaseEstimator:
        return clone(self.model)

    def inputs(self, model: Any, training: Dataset, cells: Floats) -> tuple[Any, Any, Any]:
        known, new = training.cells[0].astype(np.intp), cells[0].astype(np.intp)
        source, new = (self.tables[0], new) if new[0] >= 0 else (self.tables[1], -1 - new)
        return _safe_indexing(self.tables[0], known), self.y[known], _safe_indexing(source, new)


def _positions(X: Any) -> Floats:
    return np.arange(X.shape[0] if hasattr(X, "shape") else len(X), dtype=np.float64)[None]


def _group_codes(groups: Any, n_rows: int) -> Groups | None:
    if groups is None:
        return None
    if np.shape(groups) not in ((n_rows,), (n_rows, 1)):
        raise DtreeError(f"groups: expected a key for each of the {n_rows} rows")
    codes: Groups = pd.factorize(np.asarray(groups, object).ravel())[0]
    if (codes < 0).any():
        raise DtreeError(f"groups: the key at position {codes.argmin()} is missing")
    return codes


def labelled_rows(dataset: Dataset, cells: Floats, y: Any) -> Dataset:
    target, given = dataset.schema.target, np.asarray(y, object).ravel()
    if len(given) != cells.shape[1]:
        raise DtreeError(f"test: X has {cells.shape[1]} rows, and y has {len(given)}")
    targets = encode(pd.DataFrame({target.name: given}).infer_objects(), [target])[0]
    if (unknown := ~(targets < (len(target.values) or np.inf))).any():
        raise DtreeError(f"test: y holds {given[unknown][0]!r}, which the training rows lack")
    return replace(dataset, cells=cells, targets=targets, weights=np.ones(len(targets)))


def _rows(scores: Scores, prefix: str = "") -> dict[str, tuple[float, float, float]]:
    ends = {name: (each.low, each.high) for name, each in scores.intervals.items()}
    return {
        prefix + name: (scores.metrics[name], *ends.get(name, (np.nan, np.nan)))
        for name in METRICS
        if name in scores.metrics
    }
