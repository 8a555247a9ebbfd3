"""How long an evaluation will take: the number of fits, and one fit's seconds, guessed or timed."""

import time
from typing import NamedTuple, Self

import numpy as np

from dtree.data.prepared import Prepared
from dtree.data.schema import Dataset
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Learner, first_candidate
from dtree.evaluate.scoring import count_refits
from dtree.evaluate.settings import Evaluation
from dtree.learn.select.tuning import n_folds_of

SECONDS_PER_VALUE = 3e-7
ESTIMATOR_SLOWNESS = 30
# About what a tree's leave-one-out, the AUC, the intervals and the resamples add.
FURTHER_FITS = 30
# Where rows with missing values are shared out over branches, leave-one-out shares less.
FITS_PER_PERCENT_MISSING, MOST_PERCENT_MISSING = 12, 10
# Each held-out tree is scored on every class, and values that change groups give many other trees.
FITS_PER_CLASS, FITS_PER_VALUE = 0.5, 0.1
MOST_TIMED_ROWS = 2000


class Shape(NamedTuple):
    """What a dataset's times depend on."""

    rows: int = 0
    features: int = 0
    groups: int = 0
    missing: float = 0.0  # the share of cells
    classes: int = 0
    values: int = 0  # of the nominal feature that has most

    @classmethod
    def of(cls, data: Prepared) -> Self:
        schema, cells = data.dataset.schema, data.dataset.cells
        return cls(
            rows=len(data.dataset),
            features=len(cells),
            groups=0 if data.groups is None else len(set(data.groups)),
            missing=float(np.isnan(cells).sum()) / max(cells.size, 1),
            classes=len(schema.target.values),
            values=max((len(feature.values) for feature in schema.features), default=0),
        )


def count_fits(learner: Learner, evaluation: Evaluation | None, shape: Shape) -> float:
    """With no evaluation, those that give the model of all rows."""
    if evaluation is None:
        return count_refits(learner, Evaluation(), 1) or 1
    groups = np.arange(shape.groups) if shape.groups else None
    count: float = count_refits(learner, evaluation, shape.rows, groups) + FURTHER_FITS
    if isinstance(first := first_candidate(learner), Estimator):
        return count
    if first.missing == "fractional":
        count += FITS_PER_PERCENT_MISSING * min(100 * shape.missing, MOST_PERCENT_MISSING)
    if first.splits == "subset":
        count += FITS_PER_VALUE * shape.values
    return count + FITS_PER_CLASS * shape.classes


def guess_fit(learner: Learner, shape: Shape) -> float:
    """Seconds on one core. A tuned tree grows one in each inner fold too."""
    one_tree = 0.001 + shape.rows * shape.features * SECONDS_PER_VALUE
    if isinstance(first := first_candidate(learner), Estimator):
        return one_tree * ESTIMATOR_SLOWNESS
    return one_tree * (1 + n_folds_of(first) * first.is_tuned)


def time_fit(dataset: Dataset, learner: Learner, most_rows: int = MOST_TIMED_ROWS) -> float:
    """The seconds that one fit takes, scaled up from a sample if the dataset is large."""
    sample = dataset.take(np.random.default_rng(0).permutation(len(dataset))[:most_rows])
    if isinstance(first := first_candidate(learner), Estimator):
        first.build()
        started = time.perf_counter()
        first.fit_predict(sample, sample.cells[:, :1], 0, set())
    else:
        from dtree.learn.compiled import load_kernels
        from dtree.learn.fit import fit

        load_kernels()
        started = time.perf_counter()
        fit(sample, first)
    return (time.perf_counter() - started) * len(dataset) / len(sample)
