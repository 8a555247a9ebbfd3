"""`dtree run`: Snakemake behind a progress bar, and the scores at the end."""

import io
import re
import runpy
import shutil
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

import yaml

from dtree.errors import DtreeError
from dtree.language import tr
from dtree.report.terminal import Bar, print_datasets, print_scores
from dtree.study import PROFILE, SNAKEFILE, outcome
from dtree.study.plan import Plan
from dtree.study.results import CLEANUP, REPORT, ResultsFolder
from dtree.study.run import Run

LONG_JOB_SECONDS = 5
CORES = re.compile(r"(?:--cores[ =]|-c ?)([1-9]\d*)")


def launch(plan: Plan, out: Path, options: Sequence[str]) -> int:
    """Run a plan, with more options for Snakemake, and return the exit status."""
    if cores := CORES.fullmatch(" ".join(options)):
        options = ()
    if is_new := not out.exists():
        # Snakemake needs these, and the workers are still loading their own libraries.
        for module in ("snakemake.api", "dtree.study.dag", "pandas"):
            import_module(module)
    run = Run(plan, ResultsFolder(out), Bar())
    if not options:
        run.results.claim()
    print_datasets(plan.lines)
    status, printed, log = 0, "", ""
    if options or run.outdated:
        status, printed, log = _snakemake(run, options, int(cores[1]) if cores else 0)
    print(printed, end="")
    if run.workers.stopped_by:
        print(tr("Stopped. The same command carries on from here."), file=sys.stderr)
        return 128 + run.workers.stopped_by
    if is_new and list(out.glob("*")) == [out / ".snakemake"]:
        # Snakemake makes its own folder even where it only looks.
        shutil.rmtree(out)
    if CLEANUP in run.failed:
        raise DtreeError(run.failed[CLEANUP])
    if log.startswith("usage:"):
        raise DtreeError(f"Snakemake says: {log.rpartition('error: ')[2].strip()}")
    if not run.results.is_claimed and (printed or status or not run.is_done(REPORT)):
        print(log, end="", file=sys.stderr)
        return status
    if run.is_done(REPORT):
        print_scores(outcome.summaries(run), plan.design, out)
    failures = [f"dtree: {line}\n" for line in outcome.failures(run)]
    sys.stderr.writelines(failures or [log] * bool(status))
    return status or int(bool(failures))


def _snakemake(run: Run, options: Sequence[str], cores: int) -> tuple[int, str, str]:
    """Its exit status, output and log. It runs in this process, so nothing outlives a kill."""
    from dtree.study.dag import Dag

    Dag.launched, folder, status = run, run.results.folder, 0
    # Weighing all ready jobs, and not a few, takes time but puts every cheap one first.
    longest = max(map(run.forecast.guess, run.outdated), default=0)
    weighed = 4 if run.forecast.is_short or longest < LONG_JOB_SECONDS else 200
    words = ["--snakefile", SNAKEFILE, "--directory", folder, "--config", "out=.", "--nocolor"]
    words += ["--scheduler-subsample", weighed, "--workflow-profile", PROFILE]
    try:
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as log:
            if options:
                sys.argv[1:] = map(str, [*words, *options])
                runpy.run_module("snakemake", run_name="__main__")
            else:
                _execute(folder, cores, weighed)
    except SystemExit as end:
        if isinstance(end.code, str):
            raise DtreeError(end.code.removeprefix("dtree: ")) from None
        status = end.code or 0
    finally:
        run.bar.close()
    return status, printed.getvalue(), log.getvalue()


def _execute(folder: Path, cores: int, subsample: int) -> None:
    """The default profile, without the limit to the rate of jobs, which only the API can lift.

    Any limit leaves a timer's thread for every job so far, and under a short timespan their
    waking of the scheduler soon takes a core.
    """
    from snakemake.api import SnakemakeApi
    from snakemake.scheduling.greedy import SchedulerSettings
    from snakemake.settings import types
    from snakemake.utils import available_cpu_count

    profile = yaml.safe_load(Path(PROFILE).read_bytes())
    output = types.OutputSettings(quiet={types.Quietness.RULES, types.Quietness.PROGRESS})
    resources = types.ResourceSettings(cores=cores or available_cpu_count())
    triggers = types.DAGSettings(
        rerun_triggers={types.RerunTrigger.parse_choice(profile["rerun-triggers"])},
        max_checksum_file_size=profile["max-checksum-file-size"],
    )
    execution = types.ExecutionSettings(
        keep_going=profile["keep-going"],
        use_threads=profile["force-use-threads"],
        lock=not profile["nolock"],
        ignore_incomplete=profile["ignore-incomplete"],
    )
    with SnakemakeApi(output) as api:
        try:
            config = types.ConfigSettings(config={"out": "."})
            workflow = api.workflow(resources, config, snakefile=Path(SNAKEFILE), workdir=folder)
            workflow.dag(triggers).execute_workflow(
                execution_settings=execution,
                scheduling_settings=types.SchedulingSettings(
                    scheduler="greedy", subsample=subsample
                ),
                scheduler_settings=SchedulerSettings(),
            )
        except Exception as error:
            api.print_exception(error)
            sys.exit(1)
