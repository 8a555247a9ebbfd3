"""How long jobs will take: guessed from their sizes, and timed by one fit where it matters."""

from collections import Counter
from collections.abc import Iterable, Mapping

from dtree.evaluate.duration import count_fits, guess_fit
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Tuned
from dtree.study.jobs import Jobs
from dtree.study.plan import Plan
from dtree.study.results import Job

SECONDS_PER_JOB = 0.02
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
            evaluation = None if job.stage == "train" else self.plan.design.evaluation_of(name)
            each = timed.get(
                (job.dataset, name), guess_fit(learner, outline.rows, outline.features)
            )
            seconds += each * count_fits(learner, evaluation, outline.rows, outline.groups)
        return seconds


def _duration(seconds: float) -> str:
    units = [
        (172_800, 86_400, "days"),
        (7200, 3600, "hours"),
        (120, 60, "minutes"),
        (0, 1, "seconds"),
    ]
    return next(f"{seconds / size:,.0f} {unit}" for least, size, unit in units if seconds >= least)
