"""One run of a plan into a results folder: what is left to do, and doing each job."""

import subprocess
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from threading import Lock

from dtree.errors import DtreeError
from dtree.evaluate.run import count_refits
from dtree.learn.compiled import is_compiled
from dtree.study import PACKAGE
from dtree.study.attempt import Script, attempt
from dtree.study.jobs import Job, list_jobs
from dtree.study.plan import Plan
from dtree.study.records import Record
from dtree.study.results import Results
from dtree.study.work import Work
from dtree.study.workers import CAN_FORK, Workers

REPORT_FILES = (
    "report.md",
    "report.html",
    "scores.csv",
    "scores.tex",
    "timings.csv",
    "timings.md",
    "timings.html",
    "provenance.json",
)
# Below this much prepared data, jobs side by side use the cores better than one job's threads.
LARGE_BYTES = 2_000_000


class Run:
    """`say` is given lines for the user, and `advance` each job's share done."""

    def __init__(self, plan: Plan, results: Results) -> None:
        self.plan = plan
        self.results = results
        self.jobs = list_jobs(plan)
        self.report = self.jobs[-1]
        self.was_interrupted = False
        self.say: Callable[[str], None] = lambda line: print(line, file=sys.stderr)
        self.advance: Callable[[Job, float], None] = lambda job, share: None
        # Kept here too, since a full disk takes no record.
        self._failed: dict[Job, str] = {}
        self._warned: set[str] = set()
        self.workers: Workers | None = None
        self._hiring = Lock()
        # Under `dtree run`, Snakemake moves to the results folder.
        self._start = Path.cwd()

    def claim(self) -> None:
        """Take the results folder, and leave the plan there for jobs in other processes."""
        results = self.results
        try:
            results.lock()
            results.refuse_to_replace(
                sorted(REPORT_FILES - results.record(self.report).files.keys())
            )
            results.leave_plan(self.plan)
        except OSError as error:
            raise DtreeError(f"cannot write to {results.folder}: {error.strerror}") from None

    @cached_property
    def pending(self) -> set[Job]:
        """The jobs that had no current result when the run began, and all that need them."""
        pending: set[Job] = set()
        for job in self.jobs:
            if not (pending.isdisjoint(job.needs) and self.results.is_current(job)):
                pending.add(job)
        return pending

    @cached_property
    def must_compile(self) -> bool:
        has_trees = any(job.stage == "train" for job in self.jobs)
        return has_trees and bool(self.pending - {self.report}) and not is_compiled()

    def sweep(self) -> None:
        """Remove every result that is out of date, before any new one is made."""
        self.results.keep_only([job for job in self.jobs if job not in self.pending])
        evaluation = self.plan.study.evaluation
        for name in sorted({job.algorithm for job in self.pending if job.stage == "evaluate"}):
            refits = count_refits(self.plan.learners[name], evaluation, 1)
            if refits and evaluation.method == "leave_one_out":
                times = "once" if refits == 1 else f"{refits:,} times"
                self.say(f"{name} is refitted {times} for every row; k_fold would be quicker.")

    def compile(self) -> None:
        """In a process of its own, so that the datasets are prepared meanwhile."""
        if self.must_compile:
            self.say("Compiling the learner. This takes half a minute, and only the first time.")
            script = "from dtree.learn.compiled import compile_kernels; compile_kernels()"
            subprocess.run([sys.executable, "-c", script], cwd=PACKAGE.parent, capture_output=True)

    def threads(self, job: Job, cores: int) -> int:
        data = self.results.folder / "datasets" / job.dataset / "prepared.npz"
        # A cluster is asked for CPUs before the data is prepared.
        if not data.is_file() and (source := self.plan.study.datasets[job.dataset].path):
            data = self.plan.folder / source
        refits = count_refits(self.plan.learners[job.algorithm], self.plan.study.evaluation, 1000)
        cost = data.stat().st_size * max(1, refits / 10) if data.is_file() else 0
        return cores if cost > LARGE_BYTES else 1

    def begin(self) -> None:
        """Claim the folder, and let the workers load while Snakemake does."""
        if not self.workers:
            self.claim()
            if self.pending:
                self.hire_workers()

    def hire_workers(self) -> None:
        """Without them, jobs are done in this process."""
        with self._hiring:
            if CAN_FORK and not self.workers:
                self.workers = Workers(self.results, self._start)

    def perform(self, job: Job, script: Script, threads: int = 1) -> None:
        """Do a job. A failure is a result too: the report names it."""
        results = self.results
        work = Work(self.plan, results, job, threads, partial(self.advance, job), self.say)
        if self.workers:
            failure = self.workers.attempt(work, script, self.warn)
        else:
            failure = attempt(work, script)
        self.advance(job, 1.0)
        if failure:
            self._failed[job] = failure.reason
            results.discard(job)
            results.save(job, Record(key=job.key, status="failed", reason=failure.reason), {})
            results.log(job, failure.details)
            if job is self.report:
                raise DtreeError(failure.reason)

    def warn(self, kind: str, text: str) -> None:
        """Only the first of each kind: an estimator may repeat it in every fold."""
        if kind not in self._warned:
            self._warned.add(kind)
            self.say(f"{kind}: {text.strip()}".partition("\n")[0])

    def failures(self) -> list[str]:
        """A line for each failure, and none for the jobs that it took with it."""
        records = {job: self.results.record(job) for job in self.jobs}
        reasons = {
            job: record.reason
            for job, record in records.items()
            if record.key and record.status == "failed"
            if job.source is None or records[job.source].status == "ok"
        }
        lines = (f"{job.subject} failed: {why}" for job, why in (reasons | self._failed).items())
        return list(dict.fromkeys(lines))

    def check(self) -> None:
        if failures := self.failures():
            raise DtreeError("\n".join(failures))
