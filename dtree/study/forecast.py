"""How long jobs will take: guessed from their sizes, and timed by one fit where it matters."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from dtree.evaluate.duration import count_fits, guess_fit
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Tuned
from dtree.study.jobs import Jobs
from dtree.study.plan import Plan
from dtree.study.results import Job

SECONDS_PER_JOB = 0.02
LONG_SECONDS = 60
# Below this, jobs side by side use the cores better than one job's threads, unless it is most
# of the run.
SECONDS_FOR_THREADS = 10
# Snakemake lowers it to the cores that there are.
ALL_CORES = 1024


class Forecast:
    def __init__(self, plan: Plan, jobs: Jobs) -> None:
        self.plan, self.jobs = plan, jobs
        self._total = sum(map(self.guess, jobs))
        # Only a tree's time can be guessed well enough to tell.
        self.is_short = self._total < LONG_SECONDS and all(map(plan.has_tree, plan.learners))

    def guess(self, job: Job, timed: Mapping[Job, float] = {}) -> float:
        """Seconds on one core. `timed` has the seconds of one fit, for some of `fits_of(job)`."""
        seconds = SECONDS_PER_JOB
        for fit in self.fits_of(job):
            learner, info = self.plan.learners[fit.algorithm], self.plan.infos[job.dataset]
            method = None if job.stage == "train" else self.plan.design.evaluation_of(fit.algorithm)
            each = timed.get(fit) or guess_fit(learner, info.rows, info.features)
            seconds += each * count_fits(learner, method, info.rows, info.groups, info.missing)
        return seconds

    def fits_of(self, job: Job) -> list[Job]:
        """The fits that a job repeats. An entry's own job only unpacks what its grid's did."""
        names = [job.algorithm] * (job.stage in ("train", "evaluate"))
        if job.stage == "evaluate_grid":
            names = list(self.plan.grids[job.algorithm])
        return [Job("train", job.dataset, name) for name in names if not self.jobs[job].needs[1:]]

    def priority(self, job: Job) -> int:
        """Cheap jobs go first. A short run ends on cheap evaluations, so that no core idles."""
        is_reversed = self.is_short and job.stage != "train"
        return -int(1e6 * (LONG_SECONDS - self.guess(job) if is_reversed else self.guess(job)))

    def threads(self, job: Job) -> int:
        """An estimator's threads often wait for Python, so it gets them only where it dominates."""
        least = self._total / 2
        if self.plan.has_tree(job.algorithm):
            least = min(SECONDS_FOR_THREADS, max(least, 1))
        return ALL_CORES if self.guess(job) > least else 1

    def warning(self, seconds: Mapping[Job, float], cores: int) -> str:
        """What to say before these jobs start, if they will take long."""
        by_algorithm: Counter[str] = Counter()
        for job, own in seconds.items():
            by_algorithm[job.algorithm] += own / cores  # type: ignore[assignment]
        if (total := by_algorithm.total()) < LONG_SECONDS:
            return ""
        from babel.dates import format_timedelta

        in_words = partial(format_timedelta, threshold=2, locale="en")
        text = f"This will take about {in_words(int(total))} on {cores} core{'s' * (cores > 1)}."
        for name, own in by_algorithm.most_common(3):
            if name and own > total / 5:
                text += f" {name} needs {in_words(int(own))} of that."
                is_refitted = isinstance(self.plan.learners.get(name), Estimator | Tuned)
                if self.plan.design.evaluation_of(name).method == "leave_one_out" and is_refitted:
                    text += " It is refitted for every row; give it evaluation: {method: k_fold}."
        return text
