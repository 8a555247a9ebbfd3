"""How long an evaluation will take: the number of fits, and one fit's seconds, guessed or timed."""

import time

import numpy as np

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
MOST_TIMED_ROWS = 2000


def count_fits(
    learner: Learner, evaluation: Evaluation | None, n_rows: int, n_groups: int, missing: float
) -> float:
    """With no evaluation, those that give the model of all rows. `missing` is a share of cells."""
    if evaluation is None:
        return count_refits(learner, Evaluation(), 1) or 1
    groups = np.arange(n_groups) if n_groups else None
    first, count = first_candidate(learner), count_refits(learner, evaluation, n_rows, groups)
    if isinstance(first, Estimator) or first.missing != "fractional":
        return count + FURTHER_FITS
    return (
        count + FURTHER_FITS + FITS_PER_PERCENT_MISSING * min(100 * missing, MOST_PERCENT_MISSING)
    )


def guess_fit(learner: Learner, n_rows: int, n_features: int) -> float:
    """Seconds on one core. A tuned tree grows one in each inner fold too."""
    one_tree = 0.001 + n_rows * n_features * SECONDS_PER_VALUE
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
