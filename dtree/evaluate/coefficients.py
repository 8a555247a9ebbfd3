"""A linear model's coefficients, in the features' own units and not in those that it saw."""

from typing import TYPE_CHECKING

import numpy as np

from dtree.data.schema import Dataset, Floats
from dtree.evaluate.scores import Coefficients, LinkFunction, Term

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from sklearn.compose import ColumnTransformer

ROWS_CHECKED = 200
SECONDS_IN_A_DAY = 86_400


def coefficients_of(
    model: "BaseEstimator", encoder: "ColumnTransformer", dataset: Dataset, positive: int | None
) -> Coefficients | None:
    """None unless they give the model's own outputs. `model` has learned from `encoder`."""
    slopes = np.atleast_2d(np.array(model.coef_, np.float64))
    intercepts = np.zeros(len(slopes)) + np.ravel(getattr(model, "intercept_", 0))
    if (
        link := _link(model, encoder.transform(dataset.cells.T[:ROWS_CHECKED]), slopes, intercepts)
    ) is None:
        return None
    classes, reference = [], None
    if dataset.schema.task == "classification":
        classes = np.unique(dataset.targets).astype(int).tolist()
        if len(slopes) == 1:
            slopes, intercepts = np.vstack([0 * slopes, slopes]), np.append(0, intercepts)
        if link == "logit" or len(classes) == 2:
            base = int(len(classes) == 2 and classes[0] == positive)
            slopes, intercepts = (
                np.delete(each - each[base], base, 0) for each in (slopes, intercepts)
            )
            reference = classes.pop(base)

    columns, terms = dataset.schema.features, []
    numeric = [at for at, column in enumerate(columns) if column.kind != "nominal"]
    (_, numbers, _), (_, indicators, _), *_ = encoder.transformers_
    if numeric and (scaler := getattr(numbers, "named_steps", {}).get("standardscaler")):
        slopes[:, : len(numeric)] /= scaler.scale_
        intercepts = intercepts - slopes[:, : len(numeric)] @ scaler.mean_
    inputs = iter(slopes.T)
    for feature in numeric:
        unit = SECONDS_IN_A_DAY if columns[feature].kind == "date" else 1
        terms.append(Term(feature, None, (unit * next(inputs)).tolist()))
    nominal = [at for at, column in enumerate(columns) if column.kind == "nominal"]
    for feature, codes in zip(nominal, getattr(indicators, "categories_", ()), strict=True):
        # Exactly one of a feature's indicators is on, so the first can move into the intercept.
        own = [next(inputs) for _ in codes]
        intercepts = intercepts + own[0]
        for code, slope in zip(codes, own, strict=True):
            terms.append(
                Term(feature, None if np.isnan(code) else int(code), (slope - own[0]).tolist())
            )
    terms.sort(key=lambda term: term.feature)
    return Coefficients(link, classes, reference, intercepts.tolist(), terms)


def _link(
    model: "BaseEstimator", inputs: Floats, slopes: Floats, intercepts: Floats
) -> LinkFunction | None:
    """How the weighted sums become the model's outputs, found by trying."""
    from scipy.special import softmax
    from sklearn.base import is_classifier

    def equal(found: Floats, expected: Floats) -> bool:
        same_size = found.size == expected.size
        return same_size and np.allclose(
            found.ravel(), expected.ravel(), 1e-5, 1e-7 * abs(expected).max()
        )

    if slopes.shape[1] != inputs.shape[1]:
        return None
    sums = inputs @ slopes.T + intercepts
    if not is_classifier(model):
        if equal(predicted := model.predict(inputs), sums):
            return "identity"
        return "log" if (predicted > 0).all() and equal(np.log(predicted), sums) else None
    # Three classes have three pairs too, and a model of pairs has no row for a class.
    of_pairs = len(slopes) > 1 and hasattr(model, "decision_function_shape")
    if of_pairs or not (
        hasattr(model, "decision_function") and equal(model.decision_function(inputs), sums)
    ):
        return None
    logits = sums if len(slopes) > 1 else np.hstack([0 * sums, sums])
    is_logistic = hasattr(model, "predict_proba") and equal(
        model.predict_proba(inputs), softmax(logits, 1)
    )
    return "logit" if is_logistic else "identity"
