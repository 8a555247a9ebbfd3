"""Everything that evaluation measures, as the plain data of scores.json."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from dtree.evaluate.settings import MetricName

Metrics = dict[MetricName, float]
Point = tuple[float, float]
NoIntervals = Literal["switched_off", "too_few_rows", "too_many_refits"]
LinkFunction = Literal["identity", "log", "logit"]


@dataclass(frozen=True)
class ClassScore:
    """Precision is None for a class that is never predicted, and recall for one without rows."""

    weight: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Interval:
    """A 95% confidence interval. It need not be symmetric about its estimate."""

    low: float
    high: float
    standard_error: float


@dataclass(frozen=True)
class CalibrationBin:
    """Rows with a like probability of the positive class: its mean, and the class's true share."""

    predicted: float
    observed: float
    weight: float


@dataclass(frozen=True)
class Term:
    """A number's slopes, for each unit or day; or a nominal value's, against its feature's first.

    `value` is that value's position, or None for a missing one.
    """

    feature: int
    value: int | None
    slopes: list[float]


@dataclass(frozen=True)
class Coefficients:
    """A linear model: one equation in regression, or one for each of `classes`.

    Each is about its class against the class `reference`, if there is one.
    """

    link: LinkFunction
    classes: list[int]
    reference: int | None
    intercepts: list[float]
    terms: list[Term]


@dataclass(frozen=True)
class SizeCurve:
    """By its most leaves, the metrics of a tree that is grown best first. AUC is not among them.

    They are from exact leave-one-out, or, where rows are grouped, from this many grouped `folds`.
    """

    metrics: dict[int, Metrics]
    folds: int | None = None


class Scores(BaseModel, use_attribute_docstrings=True):
    """One algorithm's scores on one dataset. Classes are in the schema's order."""

    metrics: Metrics
    rows: int = 0
    groups: int | None = None
    """How many groups the rows form, if they are grouped."""
    confusion: list[list[float]] = []
    """Actual class down and predicted class across: the mean over repeats."""
    classes: list[ClassScore] = []
    folds: list[Metrics] = []
    """Each fold's metrics under k-fold, repeat after repeat."""

    intervals: dict[MetricName, Interval] = {}
    no_intervals: NoIntervals | None = None
    """Why there are none."""
    interval_refits: int = 0
    """How many refits the intervals took, or would have taken."""
    blocks: list[list[Metrics]] = []
    """For each random division of the rows, each block's metrics. All algorithms share them."""

    positive: int | None = None
    """The position of the class that sensitivity, `roc` and `calibration` are about."""
    auc_folds: int = 0
    auc_repeats: int = 0
    """AUC, `roc` and `calibration` come from this stratified cross-validation; 0 on a test set."""
    roc: list[Point] = []
    """(false, true) positive rates. Joined by straight lines, they enclose exactly the AUC."""
    calibration: list[CalibrationBin] = []
    scatter: list[Point] = []
    """In regression, (actual, predicted) for all rows or for a sample that all algorithms share."""

    coefficients: Coefficients | None = None
    """Of a linear estimator, fitted to all rows."""
    by_size: SizeCurve | None = None
    """In a study: for `compact`, and for the recommended tree where there is no `compact`."""

    warnings: list[str] = []
    """What an estimator warned of, as plain text."""
    test: "Scores | None" = None
    """The scores on the dataset's test file, of the model fitted to all of its own rows."""
