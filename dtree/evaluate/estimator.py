"""Any scikit-learn classifier or regressor, as a learner of encoded datasets."""

import pkgutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from dtree.data.schema import Dataset, Floats, Task
from dtree.errors import DtreeError
from dtree.evaluate.coefficients import coefficients_of
from dtree.evaluate.metrics import class_weights, positive_class
from dtree.evaluate.scores import Coefficients
from dtree.language import tr

# Past this many, one-hot cells are kept sparse for the estimators that accept that.
MOST_DENSE_CELLS = 20_000_000
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Estimator:
    """An estimator class by its import path, and the arguments that make an instance."""

    estimator: str
    params: dict[str, Any] = field(default_factory=dict)

    def build(self) -> Any:
        """A new instance. Nothing but an estimator class is ever called."""
        from sklearn.base import BaseEstimator, is_classifier, is_regressor

        refusal = DtreeError(f"{self.estimator} is not a scikit-learn classifier or regressor")
        # Importing a package's __main__ would run it as a program.
        if "__" in self.estimator:
            raise refusal
        try:
            found = pkgutil.resolve_name(self.estimator)
        except (ImportError, AttributeError, ValueError) as error:
            raise DtreeError(f"cannot import {self.estimator}: {error}") from error
        if not (isinstance(found, type) and issubclass(found, BaseEstimator)):
            raise refusal
        try:
            model = found(**self.params)
        except TypeError as error:
            raise DtreeError(f"the params do not suit {self.estimator}: {error}") from error
        if not (is_classifier(model) or is_regressor(model)):
            raise refusal
        return model

    def misfit(self, task: Task) -> str | None:
        """Why this estimator cannot learn this task, or None if it can."""
        from sklearn.base import is_classifier

        if is_classifier(self.build()) == (task == "classification"):
            return None
        if task == "regression":
            return tr("{estimator} does not do regression", estimator=self.estimator)
        return tr("{estimator} does not do classification", estimator=self.estimator)

    def fit_predict(self, training: Dataset, cells: Floats, seed: int, warned: set[str]) -> Floats:
        """Learn from `training`, then give each new row's prediction and class probabilities.

        The probabilities are NaN if the estimator has none. Its warnings are added to `warned`.
        """
        model, classes = self._seeded(seed), training.schema.target.values
        present = np.unique(training.targets.astype(np.intp)) if classes else np.empty(0, np.intp)
        settings = model.get_params()
        predictions = np.zeros((cells.shape[1], 1 + len(classes)))
        if classes and not hasattr(model, "predict_proba"):
            predictions[:, 1:] = np.nan
        if len(present) == 1:  # which many estimators refuse to learn
            predictions[:, 0] = present
            predictions[:, 1 + present] += 1
            return predictions
        with _isolated(type(model), warned):
            known, targets, new = self.inputs(model, training, cells)
            model.fit(known, targets, **self._weights(model, training))
            # A forest's own threads would sum its trees in any order.
            model.set_params(
                **{key: 1 for key in settings if key.endswith("n_jobs") and settings[key]}
            )
            predicted = np.ravel(model.predict(new))
            if not classes:
                return np.asarray(predicted, np.float64)[:, None]
            labels, firsts = np.unique(np.asarray(targets), return_index=True)
            positions = training.targets[firsts].astype(np.intp)
            predictions[:, 0] = positions[labels.searchsorted(predicted)]
            if hasattr(model, "predict_proba"):
                predictions[:, 1 + positions] = model.predict_proba(new)
        return predictions

    def coefficients(
        self, dataset: Dataset, seed: int, positive: int | None
    ) -> Coefficients | None:
        """Those of a fit to all rows, if the model is linear."""
        if np.ptp(dataset.targets) == 0:
            return None
        model = self._seeded(seed)
        with _isolated(type(model), set()):
            known, targets, _ = self.inputs(model, dataset, dataset.cells[:, :1])
            model.fit(known, targets, **self._weights(model, dataset))
            if not hasattr(model, "coef_"):
                return None
            encoder = _encoder(dataset, model).fit(dataset.cells.T)
            return coefficients_of(model, encoder, dataset, positive_class(dataset, positive))

    def _seeded(self, seed: int) -> Any:
        settings = (model := self.build()).get_params()
        unseeded = [key for key in settings if key.endswith("random_state")]
        model.set_params(**{key: seed for key in unseeded if settings[key] is None})
        return model

    def inputs(self, model: Any, training: Dataset, cells: Floats) -> tuple[Any, Any, Any]:
        """What the model learns from, its targets, and the new rows."""
        encoder = _encoder(training, model)
        known, new = encoder.fit_transform(training.cells.T), encoder.transform(cells.T)
        if training.schema.task == "regression":
            return known, training.targets, new
        present, codes = np.unique(training.targets.astype(np.intp), return_inverse=True)
        if isinstance(by_name := self.params.get("class_weight"), dict):
            factors = _class_factors(by_name, training)[present]
            model.set_params(class_weight=dict(enumerate(factors.tolist())))
        return known, codes, new

    def _weights(self, model: Any, training: Dataset) -> dict[str, Floats]:
        from sklearn.utils.validation import has_fit_parameter

        if (training.weights == 1).all():
            return {}
        if not has_fit_parameter(model, "sample_weight"):
            raise DtreeError(f"{self.estimator} cannot learn from weighted rows")
        return {"sample_weight": training.weights}


@contextmanager
def _isolated(estimator: type, warned: set[str]) -> Iterator[None]:
    """One estimator at a time, on one thread, with its warnings kept.

    Warning filters and liblinear's random generator belong to the whole process, and sums by BLAS
    and OpenMP depend on the number of threads.
    """
    with (
        _ONE_AT_A_TIME,
        _native_threads(estimator).limit(limits=1),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        yield
    for each in caught:
        if not issubclass(each.category, DeprecationWarning | ResourceWarning):
            summary = " ".join(str(each.message).strip().split("\n\n")[0].split())
            warned.add(f"{each.category.__name__}: {summary}")


@cache
def _native_threads(_estimator: type) -> Any:
    """Finding the libraries is slow, and only a new estimator's module can load more."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _class_factors(weights: dict[Any, float], training: Dataset) -> Floats:
    """Class weights are relative, so they are scaled to leave the rows' total weight as it is."""
    classes = [str(value) for value in training.schema.target.values]
    by_name = {str(value): weight for value, weight in weights.items()}
    if strangers := sorted(by_name.keys() - classes):
        raise DtreeError(f"class_weight names {strangers[0]}, which is not a class")
    factors, totals = (
        np.array([by_name.get(name, 1.0) for name in classes]),
        class_weights(training),
    )
    return np.asarray(factors * totals.sum() / ((factors * totals).sum() or 1), np.float64)


def _encoder(dataset: Dataset, model: Any) -> Any:
    """One-hot nominal values, missing ones too; numbers standardised, with medians for missing."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    from sklearn.utils import get_tags

    nominal = np.array([column.kind == "nominal" for column in dataset.schema.features])
    n_indicators = len(dataset) * sum(len(column.values) for column in dataset.schema.features)
    accepts = get_tags(model).input_tags
    sparse = n_indicators > MOST_DENSE_CELLS and accepts.sparse
    numbers = SimpleImputer(strategy="median", keep_empty_features=True)
    if not accepts.positive_only:
        numbers = make_pipeline(numbers, StandardScaler())
    return make_column_transformer(
        (numbers, ~nominal),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=sparse), nominal),
    )
