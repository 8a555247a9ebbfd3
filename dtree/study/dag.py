"""A run as the Snakefile sees it: the functions that give its rules their inputs and params.

Snakemake's own triggers miss some changes, so each result is stored with its key. Every job reads
the plan. Where a key has changed, the rule `cleanup` writes the plan again, and Snakemake does the
rest. Every other job takes the plan as it was before.
"""

import os
import re
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar

from snakemake.io import ancient
from snakemake.ioflags import before_update

from dtree.errors import DtreeError
from dtree.report.terminal import Bar, print_datasets
from dtree.study import collect_garbage_rarely
from dtree.study.checksums import digest
from dtree.study.cleanup import clean_up
from dtree.study.outcome import report_failures
from dtree.study.plan import STAGES, Plan
from dtree.study.results import REPORT, STATE, Job, ResultsFolder
from dtree.study.run import Run, Script

Wildcards = Mapping[str, str]
Function = Callable[[Wildcards], object]

# In a path, Snakemake takes these for a wildcard and a path variable.
PLACEHOLDER = re.compile(r"\{.*\}|<\w+>")


class Dag:
    # `dtree run` leaves its run here, and has Snakemake work in the results folder.
    launched: ClassVar[Run | None] = None

    def __init__(self, config: Mapping[str, Any], configfiles: Sequence[str]) -> None:
        self.out = Path(str(config.get("out", "results")))
        # A process that Snakemake starts for a job finds the plan through this variable.
        variable = f"DTREE_PLAN_{digest(self.out.resolve())[:12]}"
        inherited = os.environ.get(variable)
        try:
            self.run = run = self._open(dict(config), configfiles, inherited)
        except DtreeError as error:
            sys.exit(f"dtree: {error}")
        self.new_plan = os.environ.setdefault(variable, str(run.plan.scratch / "plan.json"))
        if not inherited:
            Path(self.new_plan).write_bytes(run.plan.as_json())
        self._outdated = run.jobs.keys() if inherited else run.outdated
        self._wants_report = False
        self._names = {_wildcard(name): name for job in run.jobs for name in job[1:]}
        self._needed_in = defaultdict[tuple[str, ...], dict[Job, None]](dict)
        for job, spec in run.jobs.items():
            self._needed_in[job[1:]] |= dict.fromkeys(spec.needs)
        self._dates = {job: self._dates_of(job) for job in run.jobs if job not in self._outdated}
        # Dates that a copy has shuffled must rerun nothing.
        self._too_new = {
            file
            for job, own in self._dates.items()
            for need in run.jobs[job].needs
            for file, date in self._dates[need].items()
            if date > min(own.values(), default=date)
        }

    def _open(self, config: dict[str, Any], files: Sequence[str], inherited: str | None) -> Run:
        if Dag.launched and config != {"out": "."}:
            raise DtreeError("dtree run takes its study and --out before the --, not after")
        if Dag.launched:
            return Dag.launched
        results = ResultsFolder(self.out, is_claimed=bool(inherited))
        if inherited:
            file = Path(inherited) if Path(inherited).exists() else results.plan_file
            return Run(Plan.model_validate_json(file.read_bytes()), results, Bar(shown=False))
        config.pop("out", None)
        return Run(Plan.from_config(config, files), results, Bar(shown=False))

    @property
    def estimators(self) -> str:
        """Spelled by code points, since a constraint is part of a path, and can hold no brace."""
        plan = self.run.plan
        names = (_wildcard(name) for name in plan.learners if not plan.has_tree(name))
        return "|".join("".join(f"\\U{ord(c):08x}" for c in name) for name in names) or "/"

    @property
    def papers(self) -> list[Path]:
        return [self._log(job) for job in self.run.jobs if STAGES[job.stage] == "paper"]

    @property
    def charts(self) -> list[Path]:
        files = (file for job, own in self._dates.items() if not job.algorithm for file in own)
        return [file for file in files if file.suffix in (".svg", ".png", ".pdf")]

    def plan_for(self, stage: str) -> Function:
        # With `ancient` alone, Snakemake would pass over all that follows a current job.
        new = str(self.out / STATE / "plan.json")
        old = before_update(ancient(new))
        return lambda wildcards: [new if self._job(stage, wildcards) in self._outdated else old]

    def made_by(self, stage: str, name: str) -> Function:
        """The file of this name from each job of a stage that is needed at the wildcards."""

        def files(wildcards: Wildcards) -> object:
            needs = self._needed_in[self._place(wildcards)]
            paths = (self._folder(job) / name for job in needs if job.stage == stage)
            return [ancient(str(path)) if path in self._too_new else str(path) for path in paths]

        return files

    def page_of(self, wildcards: Wildcards) -> object:
        """A file of the job that writes a chart."""
        dataset = Path(wildcards["folder"]).name
        job = self._job("page" if dataset else "report", {"dataset": dataset})
        file = self._folder(job) / "report.md"
        if wildcards["ending"] != "svg":
            job = job._replace(stage="dataset_paper" if dataset else "study_paper")
            file = self._log(job)
        return file if job in self._outdated else ancient(file)

    def settings(self, stage: str) -> Function:
        # Snakemake would record a dict's text, and rerun the job for a mere change of folder.
        return lambda wildcards: MappingProxyType(self.run.jobs[self._job(stage, wildcards)].params)

    def sources(self, wildcards: Wildcards) -> object:
        """The data's files, whose content counts. Snakemake refuses a date in the future."""
        files = self.run.plan.source(self._job("prepare", wildcards).dataset).checksums
        plain = (file for file in files if not PLACEHOLDER.search(str(file)))
        return ancient([str(file) for file in plain if file.stat().st_mtime < time.time()])

    def priority(self, stage: str) -> Function:
        return lambda wildcards: self.run.forecast.priority(self._job(stage, wildcards))

    def threads(self, stage: str) -> Function:
        return lambda wildcards: self.run.forecast.threads(self._job(stage, wildcards))

    def start(self) -> None:
        collect_garbage_rarely()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.run.workers.stop)
        try:
            self.run.results.claim()
        except DtreeError as error:
            sys.exit(f"dtree: {error}")
        if not Dag.launched:
            print_datasets(self.run.plan.lines)

    def clean_up(self, rules: Any, cores: int) -> None:
        outputs = {s: [Path(file).name for file in getattr(rules, s).output] for s in STAGES}
        clean_up(self.run, outputs, cores)
        for job in self.run.jobs:
            folder = self.run.results.folder / job.folder
            if job.dataset and (link := folder.with_name(_wildcard(folder.name))) != folder:
                folder.mkdir(parents=True, exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(folder.name)

    def perform(
        self, script: Script, wildcards: Wildcards, params: Any, input: Any, **more: object
    ) -> None:
        """Call a script with a rule's settings, and the first file of each named input."""
        paths = {name: Path(files[0]).absolute() for name, files in input.items() if files}
        job = self._job(script.__name__, wildcards)
        self.run.perform(job, script, params.settings | paths | more)

    def report_failures(self, *scripts: Script) -> None:
        if self._wants_report:
            report_failures(self.run, *scripts)

    def _place(self, wildcards: Wildcards) -> tuple[str, ...]:
        names = (wildcards.get(key, "") for key in ("dataset", "algorithm"))
        return tuple(self._names.get(name, name) for name in names)

    def _job(self, stage: str, wildcards: Wildcards) -> Job:
        job = Job(stage, *self._place(wildcards))
        if job not in self.run.jobs:
            raise DtreeError(f"{job.subject} is not in the study, or cannot be read or learned")
        self._wants_report |= job == REPORT
        return job

    def _folder(self, job: Job) -> Path:
        return self.out / Job(*map(_wildcard, job)).folder

    def _log(self, job: Job) -> Path:
        return self.out / Job(*map(_wildcard, job)).state_file("log")

    def _dates_of(self, job: Job) -> dict[Path, float]:
        files = (self.out / name for name in self.run.results.manifest(job).files)
        return {self._folder(job) / file.name: file.stat().st_mtime for file in files}


def _wildcard(name: str) -> str:
    """A name that Snakemake would misread goes by a hidden link to its folder."""
    return f".{digest(name)[:16]}" if PLACEHOLDER.search(name) else name
