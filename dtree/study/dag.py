"""A run as the Snakefile sees it.

Snakemake orders and schedules the jobs, but dtree decides which are out of date, since Snakemake's
own triggers miss some changes and react to others that change nothing. So a rule's output is an
empty marker. Each pending job depends on the step `sweep`, which is forced, and the markers of all
other jobs are `ancient`.
"""

import os
import signal
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, NoReturn

from snakemake.io import ancient
from snakemake.scheduling.job_scheduler import JobScheduler

from dtree.errors import DtreeError
from dtree.study import HOME, collect_garbage_rarely
from dtree.study.attempt import Script
from dtree.study.jobs import Job
from dtree.study.plan import Plan
from dtree.study.results import Results
from dtree.study.run import Run


class Dag:
    # `dtree run` leaves its run here, and what to do before Ctrl-C ends the process.
    launched: ClassVar[Run | None] = None
    before_exit: ClassVar[Callable[[], None]] = lambda: None

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow = workflow
        self._stands_alone = workflow.modifier.is_main_snakefile()
        config = dict(config)
        # Rules get this path as it was given; the run's own may be absolute.
        self._given = Results(Path(str(config.pop("out", "results"))))
        try:
            self.run = self._open(config)
        except DtreeError as error:
            sys.exit(f"dtree: {error}")
        self.report = str(self._given.folder / "report.md")
        self._jobs = {(job.stage, job.name): job for job in self.run.jobs}
        if workflow.is_main_process and self._stands_alone:
            signal.signal(signal.SIGINT, self._interrupt)
            collect_garbage_rarely()

    def marker(self, stage: str, job: str = "{job}") -> str:
        return str(self._given.state / stage / f"{job}.done")

    def log(self, stage: str, job: str = "{job}") -> str:
        return str(self._given.state / stage / f"{job}.log")

    def step(self, name: str) -> str:
        """The marker of a step that the run as a whole takes."""
        return str(self._given.state / f"{name}.done")

    def needs(self, stage: str) -> Callable[[Any], list[str]]:
        def markers(wildcards: Any) -> list[str]:
            job = self._job(stage, wildcards)
            needs = [self.marker(need.stage, need.name) for need in job.needs]
            self._steer()
            if not self.workflow.is_main_process:
                return needs
            pending = self.run.pending
            steps = ["sweep"] if job in pending else []
            if steps and stage != "prepare" and self.run.must_compile:
                steps.append("compile")
            return [self.step(name) for name in steps] + [
                marker if need in pending else ancient(marker)
                for need, marker in zip(job.needs, needs, strict=True)
            ]

        return markers

    def threads(self, stage: str) -> Callable[[Any], int]:
        return lambda wildcards: self.run.threads(self._job(stage, wildcards), self._cores)

    def perform(self, script: Script, wildcards: Any, threads: int) -> None:
        if self.workflow.is_main_process:
            self.run.hire_workers()
        self.run.perform(self._job(script.__name__, wildcards), script, threads)

    @property
    def _cores(self) -> int:
        return int(self.workflow.resource_settings.cores or 1)

    def _job(self, stage: str, wildcards: Any) -> Job:
        return self._jobs[stage, wildcards.get("job", self.run.report.name)]

    def _steer(self) -> None:
        """Called from input functions, since there is no DAG until the Snakefile has been read."""
        self.workflow.dag.forcefiles.update(map(self.step, ("sweep", "compile")))
        if not self.workflow.is_main_process:
            # A cluster's group would otherwise start a process for each of its jobs.
            self.workflow.execution_settings.use_threads = True
        elif self.workflow.local_exec and (scheduling := self.workflow.scheduling_settings):
            # The limit is meant for clusters, and its timers would add a second to every run.
            scheduling.max_jobs_per_timespan = None
            if self._stands_alone and scheduling.scheduler == "greedy":
                # After each job it would weigh all that are ready, and list all the rest unread.
                scheduling.subsample = scheduling.subsample or 2 * self._cores
                JobScheduler.remaining_jobs = ()

    def _open(self, config: dict[str, Any]) -> Run:
        results = self._given
        if not self.workflow.is_main_process:
            return Run(results.plan(), results)
        if Dag.launched and (config or results.folder != Path()):
            raise DtreeError("dtree run takes its study and --out before the --, not after")
        run = Dag.launched or Run(self._plan(config), results)
        if not self.workflow.output_settings.dryrun:
            run.begin()
        return run

    def _plan(self, config: dict[str, Any]) -> Plan:
        settings = self.workflow.config_settings
        if "study" in config:
            return Plan.from_file(Path(config.pop("study")), config)
        if settings.configfiles and self._stands_alone:
            if len(settings.configfiles) > 1:
                raise DtreeError("a study is one file: give --configfile only one")
            # Read again, since Snakemake has turned labels such as `no` and `01` into other things.
            overrides = {key: value for key, value in settings.config.items() if key != "out"}
            return Plan.from_file(settings.configfiles[0], overrides)
        if "datasets" in config:
            return Plan.from_content(config, Path.cwd())
        return Plan.from_file(HOME / "config" / "config.yaml", config)

    def _interrupt(self, *_: object) -> NoReturn:
        self.run.was_interrupted = True
        if not self.workflow.local_exec:
            raise KeyboardInterrupt  # so that Snakemake cancels the cluster's jobs
        # Snakemake would wait for the running jobs, and no result needs it to.
        Dag.before_exit()
        os.write(2, b"Stopped. The same command carries on from here.\n")
        if self.run.workers:
            self.run.workers.stop()
        os._exit(128 + signal.SIGINT)
