"""How long jobs will take: guessed from their sizes, and timed by one fit where it matters."""

from collections import defaultdict
from collections.abc import Mapping

from dtree.evaluate.duration import count_fits, guess_fit
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Tuned
from dtree.report.terminal import long_run_warning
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
            learner, shape = self.plan.learners[fit.algorithm], self.plan.infos[job.dataset].shape
            method = None if job.stage == "train" else self.plan.design.evaluation_of(fit.algorithm)
            each = timed.get(fit) or guess_fit(learner, shape)
            seconds += each * count_fits(learner, method, shape)
        return seconds

    def fits_of(self, job: Job) -> list[Job]:
        """The fits that a job repeats. An entry's own job only unpacks what its grid's did."""
        is_unpacking = any(need.stage == "evaluate_grid" for need in self.jobs[job].needs)
        names = [job.algorithm] * (job.stage in ("train", "evaluate") and not is_unpacking)
        if job.stage == "evaluate_grid":
            names = list(self.plan.grids[job.algorithm])
        return [Job("train", job.dataset, name) for name in names]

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
        by_algorithm = defaultdict[str, float](float)
        for job, own in seconds.items():
            by_algorithm[job.algorithm] += own / cores
        is_long = sum(by_algorithm.values()) >= LONG_SECONDS
        return long_run_warning(by_algorithm, cores, self._is_refitted) if is_long else ""

    def _is_refitted(self, name: str) -> bool:
        by_row = self.plan.design.evaluation_of(name).method == "leave_one_out"
        return by_row and isinstance(self.plan.learners.get(name), Estimator | Tuned)
