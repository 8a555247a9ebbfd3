"""The learner behind scikit-learn's interface."""

import warnings
from base64 import b64encode
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d

from dtree.data.frames import (
    as_table,
    as_weights,
    class_labels,
    encode,
    infer_dataset,
    joined,
    plain,
)
from dtree.data.labels import positions
from dtree.data.schema import Dataset, Floats, Task, Value
from dtree.errors import DtreeError
from dtree.export.exporters import FIGURES, export
from dtree.export.nested import to_dict
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.mistakes import at
from dtree.tree.model import Tree
from dtree.tree.predict import final_nodes, predict, predict_classes
from dtree.tree.storage import load_tree, to_json

_count_cores = cache(joblib.cpu_count)


@dataclass(eq=False, repr=False, kw_only=True)
class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[Task]

    algorithm: str = "cart"
    criterion: str | None = None
    splits: str | None = None
    thresholds: str | None = None
    missing: str | None = None
    prune: str | None = None
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: float | None = None
    min_samples_leaf: float | None = None
    min_impurity: float | None = None
    min_gain: float | None = None
    shrinkage: float | None = None
    reuse_features: bool | None = None
    ties: str | None = None
    confidence: float | None = None
    subtree_raising: bool | None = None
    cp: float | str | None = None
    one_se: bool | None = None
    validation_share: float | None = None
    class_weight: str | dict[Any, float] | None = None
    costs: dict[Any, float | dict[Any, float]] | None = None
    tune: dict[str, Iterable[Any]] | None = None
    tune_folds: int | None = None
    tune_metric: str | None = None
    positive: Hashable | None = None
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """Learn a tree from a DataFrame or an array. A weight of 2 equals a repeated row.

        `validation` gives reduced-error pruning its rows: a boolean mask or positions among the
        rows of X, or a pair (X, y) of further rows.
        """
        X = as_table(X)
        if isinstance(validation, tuple) and len(validation) == 2 and np.ndim(validation[0]) == 2:
            n_rows = len(X)
            X, y = joined(X, as_table(validation[0])), joined(y, validation[1])
            validation = np.arange(n_rows, len(X))
            sample_weight = np.append(as_weights(sample_weight, n_rows), np.ones(len(validation)))
        dataset = self._dataset(X, y, sample_weight)
        options = self._options(dataset)
        mask = None if validation is None else _validation_mask(validation, len(dataset))
        self._take(fit(dataset, options, validation=mask, threads=self._threads()), dataset, y)
        if isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string":
            self.feature_names_in_ = _names(self.tree_)
        return self

    def predict(self, X: Any) -> NDArray[np.generic]:
        """Each row's class, or its number. A DataFrame's columns are matched by name."""
        if self._task == "regression":
            return self._outputs(X)[:, 0]
        classes = predict_classes(self._tree, self._cells(X), self._threads())
        return self._labels.take(classes)

    def apply(self, X: Any) -> NDArray[np.generic]:
        """The number of the node where each row ends."""
        return final_nodes(self._tree, self._cells(X))

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the fall in weighted impurity."""
        return self._tree.importances()

    @property
    def best_params_(self) -> dict[str, Any]:
        """What `tune`, `cp="cv"` or `compact` chose. Empty for a tree that is not tuned."""
        return dict(self._tree.best_params)

    def get_n_leaves(self) -> int:
        return self._tree.n_leaves

    def get_depth(self) -> int:
        return self._tree.depth

    def to_dict(self) -> Any:
        """`{feature: {branch: subtree or prediction}}`."""
        return to_dict(self._tree)

    def export(
        self, to: str = "text", dialect: str | None = None, *, out: str | Path | None = None
    ) -> str | bytes:
        """The tree in a format of `dtree export`, also written to `out` if that is given.

        PNG and PDF are bytes, and the other formats are text.
        """
        if to in FIGURES:
            from dtree.report.paper import tree_figure

            written = tree_figure(self._tree, to, dialect)
        else:
            written = export(self._tree, to, dialect).encode()
        if out is not None:
            Path(out).write_bytes(written)
        return written if to in ("png", "pdf") else written.decode()

    def save(self, path: str | Path) -> None:
        """Write a tree.json, for `dtree.load`, `dtree predict` and `dtree export`."""
        Path(path).write_bytes(to_json(self._tree).encode())

    def _repr_svg_(self) -> str | None:
        from dtree.report.drawing import draw

        return str(draw(self.tree_)["tree.svg"]) if hasattr(self, "tree_") else None

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if svg := self._repr_svg_():
            # Notebooks prefer HTML, which would otherwise be scikit-learn's list of parameters.
            address = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
            bundle |= {"image/svg+xml": svg, "text/html": f'<img alt="The tree" src="{address}">'}
        return bundle

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.sparse = inputs.string = True
        return tags

    @property
    def _tree(self) -> Tree:
        if not hasattr(self, "tree_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit")
        return self.tree_

    def _options(self, dataset: Dataset) -> Options:
        values = {name: _plain_setting(getattr(self, name)) for name in Options.model_fields}
        if isinstance(self.random_state, np.random.RandomState):
            values["random_state"] = self.random_state.randint(2**31)
        for key in ("class_weight", "costs"):
            values[key] = _of_present_classes(values[key], dataset.schema.target.values, key)
        if isinstance(self.tune, Mapping) and "algorithm" in self.tune and self.algorithm == "cart":
            values["algorithm"] = None  # the keyword's default, which the caller did not set
        chosen = {name: value for name, value in values.items() if value is not None}
        with at():
            return Options(**chosen)

    def _threads(self) -> int:
        jobs = -1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, int | np.integer) or not jobs:
            raise DtreeError(f"n_jobs: expected a number of cores, or -1 for all, found {jobs!r}")
        return int(jobs if jobs > 0 else max(1, _count_cores() + 1 + jobs))

    def _dataset(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        if y is None:
            raise DtreeError("a tree requires y to be passed, but the target y is None")
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
            y = y.iloc[:, 0]
        elif not isinstance(y, pd.Series | pd.Categorical) and np.asarray(y).ndim == 2:
            y = column_or_1d(y, warn=True)
        return infer_dataset(X, y, self._task, sample_weight)

    def _take(self, tree: Tree, dataset: Dataset | None, y: ArrayLike | None) -> None:
        self.__dict__.pop("feature_names_in_", None)
        self.tree_, self._labels = tree, class_labels(tree.schema.target, y)
        self.n_features_in_ = len(tree.schema.features)

    def _cells(self, X: Any) -> Floats:
        schema = self._tree.schema
        return encode(X, schema.features, type(self).__name__, self._threads(), schema.positional)

    def _outputs(self, X: Any) -> Floats:
        return predict(self._tree, self._cells(X), self._threads())


class TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """An ID3, C4.5 or CART classifier.

    `algorithm` is "id3", "c45", "cart" or "compact". The other keywords are the options of a
    study's algorithms, and None leaves one at its default. `n_jobs` defaults to all cores.
    """

    _task = "classification"

    def predict_proba(self, X: Any) -> Floats:
        """Each row's class probabilities, in the order of `classes_`."""
        return _sorted_shares(self._outputs(X), self._places)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. scikit-learn's own refuses some classes, such as the bins of `pd.cut`."""
        predicted, actual = self.predict(X), np.asarray(y, object).ravel()
        if len(actual) != len(predicted):
            raise DtreeError(f"there are {len(predicted)} rows but {len(actual)} targets")
        return float(np.average(predicted == actual, weights=sample_weight))

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _take(self, tree: Tree, dataset: Dataset | None, y: ArrayLike | None) -> None:
        super()._take(tree, dataset, y)
        self._places = _class_places(self._labels, dataset)
        self.classes_ = self._labels[self._places]
        self.n_classes_ = len(self.classes_)


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """A CART regression tree, by squared error.

    The keywords are the options of a study's algorithms, and None leaves one at its default.
    `n_jobs` defaults to all cores.
    """

    _task = "regression"


def load(path: str | Path) -> TreeClassifier | TreeRegressor:
    """A fitted estimator from a tree.json. The file does not hold the options that grew it."""
    tree = load_tree(path)
    model = TreeClassifier() if tree.schema.task == "classification" else TreeRegressor()
    model._take(tree, None, None)
    model.feature_names_in_ = _names(tree)
    return model


def _plain_setting(value: Any) -> Any:
    """A keyword's value without NumPy's types, and with classes as the schema holds them."""
    if isinstance(value, Mapping):
        return {plain(key): _plain_setting(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain_setting(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _of_present_classes(setting: Any, classes: tuple[Value, ...], key: str) -> Any:
    """Without the classes that `y` lacks, as a fold of a cross-validation may."""
    if not isinstance(setting, dict) or not classes:
        return setting
    found = dict(zip(setting, positions(list(setting), classes), strict=True))
    absent = [name for name, position in found.items() if position == len(classes)]
    if absent and len(set(found.values())) <= len(classes):
        # With a class that it does not name, this may well be a slip.
        warnings.warn(f"{key} names {absent[0]!r}, which is not a class of y", stacklevel=4)
    return {
        name: _of_present_classes(value, classes, key)
        for name, value in setting.items()
        if name not in absent
    }


def _names(tree: Tree) -> NDArray[np.generic]:
    return np.array([feature.name for feature in tree.schema.features], object)


def _class_places(labels: NDArray[np.generic], dataset: Dataset | None) -> list[int]:
    """The places in the schema of the classes that occur, sorted as scikit-learn sorts them."""
    keys = [label if isinstance(label, pd.Interval) else plain(label) for label in labels]
    counts = np.bincount(dataset.targets.astype(int), minlength=len(keys)) if dataset else None
    present = [place for place in range(len(keys)) if counts is None or counts[place]]
    return sorted(present, key=lambda place: (isinstance(keys[place], str), keys[place]))


def _sorted_shares(shares: Floats, places: list[int]) -> Floats:
    return shares if places == list(range(shares.shape[1])) else shares.take(places, axis=1)


def _validation_mask(validation: Any, n_rows: int) -> NDArray[np.bool_]:
    rows, mask = np.asarray(validation), np.zeros(n_rows, bool)
    try:
        mask[rows] = True
    except IndexError:
        raise DtreeError(
            f"validation: expected a mask of the {n_rows} rows, positions among them, or (X, y)"
        ) from None
    if not mask.any():
        raise DtreeError("validation: no row is marked, so there is nothing to prune on")
    return mask
