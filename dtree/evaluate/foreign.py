"""Any scikit-learn classifier or regressor, as a learner of encoded datasets."""

import pkgutil
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dtree.data.schema import Dataset, Floats, Task
from dtree.errors import DtreeError

# Past this many, one-hot cells are kept sparse for the estimators that accept that.
MOST_DENSE_CELLS = 20_000_000


@dataclass(frozen=True)
class Foreign:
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
        return f"{self.estimator} does not do {task}"

    def answer(self, training: Dataset, cells: Floats, seed: int) -> Floats:
        """Learn from `training`, then give each new row's prediction and class shares.

        The shares are NaN if the estimator has none.
        """
        model = self.build()
        settings = model.get_params()
        unseeded = [key for key in settings if key.endswith("random_state")]
        model.set_params(**{key: seed for key in unseeded if settings[key] is None})
        encoder = _encoder(training, model)
        known, new = encoder.fit_transform(training.cells.T), encoder.transform(cells.T)
        weights = self._weights(model, training)
        if training.schema.task == "regression":
            model.fit(known, training.targets, **weights)
            return np.asarray(model.predict(new), np.float64).reshape(-1, 1)

        classes = training.schema.target.values
        present, codes = np.unique(training.targets.astype(np.intp), return_inverse=True)
        answers = np.zeros((cells.shape[1], 1 + len(classes)))
        if len(present) == 1:  # which many estimators refuse to learn
            answers[:, 0], answers[:, 1 + present] = present, 1
            return answers
        if isinstance(by_class := settings.get("class_weight"), dict):
            by_code = _by_code(by_class, [str(value) for value in classes], present.tolist())
            model.set_params(class_weight=by_code)
        model.fit(known, codes, **weights)
        answers[:, 0] = present[np.ravel(model.predict(new)).astype(np.intp)]
        has_shares = hasattr(model, "predict_proba")
        answers[:, 1:] = 0 if has_shares else np.nan
        if has_shares:
            answers[:, 1 + present] = model.predict_proba(new)
        return answers

    def _weights(self, model: Any, training: Dataset) -> dict[str, Floats]:
        from sklearn.utils.validation import has_fit_parameter

        if (training.weights == 1).all():
            return {}
        if not has_fit_parameter(model, "sample_weight"):
            raise DtreeError(f"{self.estimator} cannot learn from weighted rows")
        return {"sample_weight": training.weights}


def _by_code(weights: dict[Any, float], classes: list[str], present: list[int]) -> dict[int, float]:
    by_name = {str(value): weight for value, weight in weights.items()}
    if strangers := sorted(by_name.keys() - classes):
        raise DtreeError(f"class_weight names {strangers[0]}, which is not a class")
    return {code: by_name.get(classes[position], 1.0) for code, position in enumerate(present)}


def _encoder(dataset: Dataset, model: Any) -> Any:
    """One column for each nominal value and for a nominal gap; medians for the other gaps."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder
    from sklearn.utils import get_tags

    nominal = np.array([column.kind == "nominal" for column in dataset.schema.features])
    n_indicators = len(dataset) * sum(len(column.values) for column in dataset.schema.features)
    sparse = n_indicators > MOST_DENSE_CELLS and get_tags(model).input_tags.sparse
    return make_column_transformer(
        (SimpleImputer(strategy="median", keep_empty_features=True), ~nominal),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=sparse), nominal),
    )
