"""How long jobs will take: guessed from their sizes, and timed by one fit where it matters."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Learner, Tuned, first_candidate
from dtree.evaluate.scoring import count_refits
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import Options
from dtree.learn.select.tuning import n_folds_of
from dtree.study.jobs import Jobs
from dtree.study.plan import Plan
from dtree.study.results import Job
from dtree.study.saved import load_prepared
from dtree.study.workers import load_learner

SECONDS_PER_JOB = 0.02
SECONDS_PER_VALUE = 3e-7
ESTIMATOR_SLOWNESS = 30
# About what a tree's leave-one-out, the AUC, the intervals and the resamples add.
FURTHER_FITS = 30
MOST_TIMED_ROWS = 2000
LONG_SECONDS = 60
# Below this, jobs side by side use the cores better than one job's threads.
SECONDS_FOR_THREADS = 2
# Snakemake lowers it to the cores that there are.
ALL_CORES = 1024


class Forecast:
    def __init__(self, plan: Plan, jobs: Jobs) -> None:
        self.plan, self.jobs = plan, jobs
        # By dataset and algorithm, the seconds of one fit.
        self.timed: dict[tuple[str, str], float] = {}
        self._total = sum(map(self.guess, jobs))

    def guess(self, job: Job) -> float:
        """Seconds on one core. It needs no data, so it can order the jobs and share out cores."""
        return self._seconds(job, {})

    def seconds(self, job: Job) -> float:
        return self._seconds(job, self.timed)

    def threads(self, job: Job) -> int:
        """An estimator's threads often wait for Python, so it gets them only where it dominates."""
        least = 0 if self.plan.has_tree(job.algorithm) else self._total / 2
        return ALL_CORES if self.guess(job) > max(least, SECONDS_FOR_THREADS) else 1

    def warning(self, jobs: Iterable[Job], cores: int) -> str:
        """What to say before these jobs start, if they will take long."""
        by_algorithm: Counter[str] = Counter()
        for job in jobs:
            by_algorithm[job.algorithm] += self.seconds(job) / cores  # type: ignore[assignment]
        if (total := by_algorithm.total()) < LONG_SECONDS:
            return ""
        text = f"This will take about {_duration(total)} on {cores} core{'s' * (cores > 1)}."
        for name, seconds in by_algorithm.most_common(3):
            if name and seconds > total / 5:
                text += f" {name} needs {_duration(seconds)} of that."
                is_refitted = isinstance(self.plan.learners.get(name), Estimator | Tuned)
                if self.plan.design.evaluation_of(name).method == "leave_one_out" and is_refitted:
                    text += " It is refitted for every row; give it evaluation: {method: k_fold}."
        return text

    def fitted_by(self, job: Job) -> Iterable[str]:
        """The algorithms that a job fits. An entry's own job only unpacks what its grid's did."""
        if job.stage == "evaluate_grid":
            return self.plan.grids[job.algorithm]
        is_own = job.stage in ("train", "evaluate") and len(self.jobs[job].needs) == 1
        return [job.algorithm] * is_own

    def _seconds(self, job: Job, timed: Mapping[tuple[str, str], float]) -> float:
        seconds = SECONDS_PER_JOB
        for name in self.fitted_by(job):
            learner, outline = self.plan.learners[name], self.plan.outlines[job.dataset]
            guessed = (0.001 + outline.rows * outline.features * SECONDS_PER_VALUE) * _cost(learner)
            if job.stage == "train":
                fits = count_refits(learner, Evaluation(), 1) or 1
            else:
                groups = np.arange(outline.groups) if outline.groups else None
                evaluation = self.plan.design.evaluation_of(name)
                fits = count_refits(learner, evaluation, outline.rows, groups) + FURTHER_FITS
            seconds += fits * timed.get((job.dataset, name), guessed)
        return seconds


def _cost(learner: Learner) -> int:
    """Of one fit, in plain trees. A tuned tree grows one in each inner fold too."""
    if isinstance(first := first_candidate(learner), Estimator):
        return ESTIMATOR_SLOWNESS
    return 1 + n_folds_of(first) * first.is_tuned


def time_fit(
    prepared: Path, learner: Options | Estimator, most_rows: int = MOST_TIMED_ROWS
) -> float:
    """The seconds that one fit takes, scaled up from a sample if the dataset is large."""
    dataset = load_prepared(prepared).dataset
    sample = dataset.take(np.random.default_rng(0).permutation(len(dataset))[:most_rows])
    if isinstance(learner, Estimator):
        learner.build()
        started = time.perf_counter()
        learner.fit_predict(sample, sample.cells[:, :1], 0, set())
    else:
        from dtree.learn.fit import fit

        load_learner()
        started = time.perf_counter()
        fit(sample, learner)
    return (time.perf_counter() - started) * len(dataset) / len(sample)


def _duration(seconds: float) -> str:
    units = [
        (172_800, 86_400, "days"),
        (7200, 3600, "hours"),
        (120, 60, "minutes"),
        (0, 1, "seconds"),
    ]
    return next(f"{seconds / size:,.0f} {unit}" for least, size, unit in units if seconds >= least)
