"""A run as the Snakefile sees it: the functions that give its rules their inputs and params.

Snakemake's own triggers miss some changes, so each result is stored with its key. Every job reads
the plan. Where a key has changed, the rule `cleanup` writes the plan again, and Snakemake does the
rest. For every other job the plan is `ancient`.
"""

import os
import re
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from snakemake.io import ancient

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

# In a path, Snakemake takes these for a wildcard and a path variable.
PLACEHOLDER = re.compile(r"\{.*\}|<\w+>")
FORCING = re.compile(r"-[a-zA-Z]*[Rf].*|--force(run.*)?")
# By their number of wildcards.
PAGES = ("report", "page", "algorithm_page")


class Dag:
    # `dtree run` leaves its run here, and has Snakemake work in the results folder.
    launched: ClassVar[Run | None] = None

    def __init__(self, config: Mapping[str, Any], configfiles: Sequence[str]) -> None:
        config = dict(config)
        self.out = Path(str(config.pop("out", "results")))
        # A process that Snakemake starts for a job finds the plan through this variable.
        variable = f"DTREE_PLAN_{digest(self.out.resolve())[:12]}"
        inherited = os.environ.get(variable)
        results = ResultsFolder(self.out, is_claimed=bool(inherited))
        try:
            if Dag.launched and (config or self.out != Path()):
                raise DtreeError("dtree run takes its study and --out before the --, not after")
            if inherited:
                file = Path(inherited) if Path(inherited).exists() else results.plan_file
                plan = Plan.model_validate_json(file.read_bytes())
            elif not Dag.launched:
                plan = Plan.from_config(config, configfiles)
            run = Dag.launched or Run(plan, results, Bar(shown=False))
        except DtreeError as error:
            sys.exit(f"dtree: {error}")
        self.run, self._wants_report = run, False
        self.new_plan = os.environ.setdefault(variable, str(run.plan.scratch / "plan.json"))
        self.outdated = run.jobs.keys() if inherited else run.outdated
        self._names = {_wildcard(name): name for job in run.jobs for name in job[1:]}
        estimators = (_wildcard(name) for name in run.plan.learners if not run.plan.has_tree(name))
        # Spelled by code points, since a constraint is part of a path, and can hold no brace.
        spelled = ("".join(f"\\U{ord(letter):08x}" for letter in name) for name in estimators)
        self.estimators = "|".join(spelled) or "/"
        self.extras = [self._log(job) for job in run.jobs if STAGES[job.stage] == "paper"]
        self.made: Callable[[Any], Any] = lambda files: files
        if not inherited:
            Path(self.new_plan).write_bytes(run.plan.as_json())
            self._look_at_files()

    def plan_for(self, stage: str) -> Callable[[Wildcards], object]:
        file = self.out / STATE / "plan.json"
        return lambda wildcards: self._newer(self._job(stage, wildcards), file)

    def page_of(self, wildcards: Wildcards) -> object:
        """A file of the job that writes a chart."""
        folder = wildcards["folder"]
        page = Job("page", Path(folder).name) if folder else REPORT
        if wildcards["ending"] == "svg":
            return self._newer(page, self.out / f"{folder}report.md")
        paper = page._replace(stage="dataset_paper" if page.dataset else "study_paper")
        return self._newer(paper, self._log(paper))

    def setting(self, stage: str, name: str) -> Callable[[Wildcards], object]:
        return lambda wildcards: self.run.jobs[self._job(stage, wildcards)].params[name]

    def each(self, stage: str, pattern: Path, of: str = "") -> Callable[[Wildcards], object]:
        """The file of each job of this stage that a page, the report or a job `of` needs."""

        def files(wildcards: Wildcards) -> object:
            needs = self.run.jobs[self._job(of or PAGES[len(wildcards)], wildcards)].needs
            names = (map(_wildcard, job[1:]) for job in needs if job.stage == stage)
            return self.made([str(pattern).format(dataset=d, algorithm=a) for d, a in names])

        return files

    def sources(self, wildcards: Wildcards) -> object:
        """The data's files, whose content counts. Snakemake refuses a date in the future."""
        files = self.run.plan.source(self._job("prepare", wildcards).dataset).checksums
        plain = (file for file in files if not PLACEHOLDER.search(str(file)))
        return ancient([str(file) for file in plain if file.stat().st_mtime < time.time()])

    def priority(self, stage: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: self.run.forecast.priority(self._job(stage, wildcards))

    def threads(self, stage: str) -> Callable[[Wildcards], int]:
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
        self,
        script: Script,
        wildcards: Wildcards,
        params: Mapping[str, object],
        files: Mapping[str, str] = {},
        **more: object,
    ) -> None:
        """Call a script with a rule's params and input files, each by its name."""
        paths = {name: Path(str(f)).absolute() for name, f in files.items() if f and name != "plan"}
        arguments = dict(params.items()) | paths | more
        self.run.perform(self._job(script.__name__, wildcards), script, arguments)

    def report_failures(self, *scripts: Script) -> None:
        if self._wants_report:
            report_failures(self.run, *scripts)

    def _job(self, stage: str, wildcards: Wildcards) -> Job:
        names = (wildcards.get(key, "") for key in ("dataset", "algorithm"))
        job = Job(stage, *(self._names.get(name, name) for name in names))
        if job not in self.run.jobs:
            raise DtreeError(f"{job.subject} is not in the study, or cannot be read or learned")
        self._wants_report |= job == REPORT
        return job

    def _newer(self, job: Job, file: Path) -> object:
        return str(file) if job in self.outdated else ancient(str(file))

    def _log(self, job: Job) -> Path:
        log = self.run.results.state_file(Job(*map(_wildcard, job)), "log")
        return self.out / log.relative_to(self.run.results.folder)

    def _look_at_files(self) -> None:
        """Find dates that a copy has shuffled, which must rerun nothing, and charts to delete."""
        run, dates = self.run, {}
        is_forced = any(map(FORCING.fullmatch, sys.argv[1:]))
        for job in filter(lambda job: job not in run.outdated, run.jobs):
            files = [self.out / name for name in run.results.manifest(job).files]
            dates[job] = [file.stat().st_mtime for file in files] or [time.time()]
            if not is_forced and any(max(dates[n]) > min(dates[job]) for n in run.jobs[job].needs):
                self.made = ancient
            if not job.algorithm and "--delete-all-output" in sys.argv:
                charts = (file for file in files if file.suffix in (".svg", ".png", ".pdf"))
                self.extras += (file for file in charts if not PLACEHOLDER.search(str(file)))


def _wildcard(name: str) -> str:
    """A name that Snakemake would misread goes by a hidden link to its folder."""
    return f".{digest(name)[:16]}" if PLACEHOLDER.search(name) else name
