"""One run of a plan into a results folder: which jobs are outdated, and doing one."""

import time
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from inspect import signature
from pathlib import Path

from dtree.errors import DtreeError
from dtree.language import Language, in_language
from dtree.report.terminal import Bar
from dtree.study.forecast import Forecast
from dtree.study.inspection import inspect_datasets
from dtree.study.jobs import Jobs
from dtree.study.plan import STAGES, Plan
from dtree.study.results import Files, Job, Manifest, ResultsFolder
from dtree.study.workers import Workers

Script = Callable[..., Files]
LEARNING = ("prepare", "train", "evaluate")


class Run:
    def __init__(self, plan: Plan, results: ResultsFolder, bar: Bar) -> None:
        self.plan, self.results, self.bar = plan, results, bar
        self.workers = Workers()
        if not plan.infos:
            inspect_datasets(plan, results, self.workers)
        self.jobs = Jobs(plan)
        self.forecast = Forecast(plan, self.jobs)
        # Kept here too, since a full disk takes no manifest.
        self.failed: dict[Job, str] = {}

    @cached_property
    def outdated(self) -> set[Job]:
        """The jobs that had no current result when the run began, and all that need them."""
        outdated = set() if self.results.last_plan.infos else set(self.jobs)
        for job, spec in self.jobs.items():
            if not (outdated.isdisjoint(spec.needs) and self.is_done(job)):
                outdated.add(job)
        return outdated

    def is_done(self, job: Job) -> bool:
        manifest = self.results.manifest(job)
        is_current = manifest.key == self.jobs[job].key and not manifest.reason
        return is_current and self.results.is_intact(manifest)

    def perform(self, job: Job, script: Script, arguments: Mapping[str, object]) -> None:
        """The script gets those of the arguments that it names."""
        results, (_, needs, key) = self.results, self.jobs[job]
        named = signature(script).parameters.keys() & arguments
        bound = partial(script, **{name: arguments[name] for name in named})
        # What is learned must not depend on the language.
        language = "en" if STAGES[job.stage] in LEARNING else self.plan.design.language
        has_tree = self.plan.has_tree(job.algorithm)
        work = partial(_perform, job, key, results.folder, bound, has_tree, language)
        show = partial(self.bar.show, description=f"{job.stage} {job.subject:.24}")
        try:
            self.workers.call(work, results.folder / job.state_file("log"), partial(show, job))
        except DtreeError as error:
            self.failed[job] = str(error)
            results.save(job, Manifest(key=key, reason=str(error)), {})
            raise
        finally:
            # Those that it needs may have been done on a cluster.
            for done in (job, *needs):
                show(done, 1.0)


def _perform(
    job: Job, key: str, folder: Path, work: Callable[[], Files], has_tree: bool, language: Language
) -> None:
    if has_tree:
        from dtree.learn.compiled import load_kernels

        # Before the clock starts, or whichever algorithm came first would look slow.
        load_kernels()
    started = time.perf_counter()
    with in_language(language):
        files = work()
    ResultsFolder(folder).save(job, Manifest(key=key, seconds=time.perf_counter() - started), files)
