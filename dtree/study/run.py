"""One run of a plan into a results folder: what is left to do, and doing each job."""

import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from functools import cache, cached_property, partial
from threading import Lock
from typing import Self

from dtree.errors import DtreeError
from dtree.evaluate.run import count_refits
from dtree.learn.compiled import is_compiled
from dtree.study import PACKAGE
from dtree.study.jobs import Job, list_jobs
from dtree.study.plan import Plan
from dtree.study.records import Record
from dtree.study.results import Files, Results, write_whole
from dtree.study.work import Skipped, Work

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
_loading = Lock()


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

    @classmethod
    def join(cls, results: Results) -> Self:
        """The run that another process has claimed the folder for."""
        return cls(Plan.model_validate_json((results.state / "plan.json").read_bytes()), results)

    def claim(self) -> None:
        """Take the results folder, and leave the plan there for jobs in other processes."""
        results = self.results
        try:
            results.lock()
            results.refuse_to_replace(
                sorted(REPORT_FILES - results.record(self.report).files.keys())
            )
            plan = self.plan.model_dump_json(exclude_unset=True).encode()
            write_whole(results.state / "plan.json", plan, results.state / "plan.tmp")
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

    def perform(self, job: Job, script: Callable[[Work], Files], threads: int = 1) -> None:
        """Run a job's script and save its files. A failure is a result too: the report names it."""
        record = Record(key=job.key)
        if job.source:
            source = self.results.record(job.source)
            record.status, record.reason = source.status, source.reason
        work = Work(self.plan, self.results, job, threads, partial(self.advance, job), self.say)
        try:
            self.results.discard(job)
            if record.status == "ok" and "train" in (job.stage, job.source and job.source.stage):
                with _loading:
                    _load_learner()
            started = time.perf_counter()
            files = script(work) if record.status == "ok" else {}
            record.seconds = time.perf_counter() - started
            self.results.save(job, record, files)
        except Skipped as skipped:
            self.results.save(job, Record(key=job.key, status="skipped", reason=str(skipped)), {})
        except (Exception, SystemExit) as error:
            self._failed[job] = reason = _one_line(error)
            self.results.discard(job)
            self.results.save(job, Record(key=job.key, status="failed", reason=reason), {})
            self.results.state_file(job, "log").write_text(traceback.format_exc(), "utf-8")
            if job is self.report:
                raise
        finally:
            self.advance(job, 1.0)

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


@cache
def _load_learner() -> None:
    """Before a job's clock starts, or whichever algorithm came first would look slow."""
    from dtree.learn.warm_up import use_all

    use_all()


def _one_line(error: BaseException) -> str:
    text = str(error) if isinstance(error, DtreeError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:500]
