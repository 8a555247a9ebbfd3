"""How long jobs will take: guessed from their sizes, and timed by one fit where it matters."""

import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from dtree.evaluate.estimator import Estimator
from dtree.evaluate.scoring import count_refits
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import Options
from dtree.study.plan import Plan
from dtree.study.results import Job
from dtree.study.saved import load_prepared
from dtree.study.workers import load_learner

SECONDS_PER_JOB = 0.02
SECONDS_PER_VALUE = 3e-7
ESTIMATOR_SLOWNESS = 30
# About what a tree's leave-one-out, the AUC and the intervals add.
FURTHER_FITS = 25
MOST_TIMED_ROWS = 2000
LONG_SECONDS = 60
# Below this, jobs side by side use the cores better than one job's threads.
SECONDS_FOR_THREADS = 2
# Snakemake lowers it to the cores that there are.
ALL_CORES = 1024


class Forecast:
    def __init__(self, plan: Plan, jobs: Iterable[Job]) -> None:
        self.plan = plan
        self.timed: dict[tuple[str, str], float] = {}
        self._total = sum(map(self.guess, jobs))

    def guess(self, job: Job) -> float:
        """Seconds on one core. It needs no data, so it can order the jobs and share out cores."""
        if not (fits := self._fits(job)):
            return SECONDS_PER_JOB
        outline = self.plan.outlines[job.dataset]
        fit = 0.001 + outline.rows * outline.features * SECONDS_PER_VALUE
        return fits * fit * (1 if self.plan.has_tree(job.algorithm) else ESTIMATOR_SLOWNESS)

    def threads(self, job: Job) -> int:
        """An estimator's threads often wait for Python, so it gets them only where it dominates."""
        least = 0 if self.plan.has_tree(job.algorithm) else self._total / 2
        return ALL_CORES if self.guess(job) > max(least, SECONDS_FOR_THREADS) else 1

    def seconds(self, job: Job) -> float:
        timed = self.timed.get((job.dataset, job.algorithm))
        return SECONDS_PER_JOB + (self.guess(job) if timed is None else timed * self._fits(job))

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
                is_shared = isinstance(self.plan.learners[name], Options)
                if self.plan.design.evaluation_of(name).method == "leave_one_out" and not is_shared:
                    text += " It is refitted for every row; give it evaluation: {method: k_fold}."
        return text

    def _fits(self, job: Job) -> int:
        if job.stage not in ("train", "evaluate"):
            return 0
        learner, outline = self.plan.learners[job.algorithm], self.plan.outlines[job.dataset]
        if job.stage == "train":
            return count_refits(learner, Evaluation(), 1) or 1
        groups = np.arange(outline.groups) if outline.groups else None
        refits = count_refits(
            learner, self.plan.design.evaluation_of(job.algorithm), outline.rows, groups
        )
        return refits + FURTHER_FITS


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
