"""`dtree run`: Snakemake behind a progress bar, and the scores at the end."""

import io
import shutil
import sys
import threading
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from dtree.errors import DtreeError
from dtree.report.terminal import Bar, print_datasets, print_scores
from dtree.study import HOME, SNAKEFILE, outcome
from dtree.study.plan import Plan
from dtree.study.results import REPORT, Results
from dtree.study.run import SWEEP, Run

# By its file, or a folder named `default` where the command is given would stand in for it.
PROFILE = HOME / "profiles" / "default" / "config.yaml"
LONG_JOB_SECONDS = 5


def launch(plan: Plan, out: Path, options: Sequence[str]) -> int:
    """Run a plan, with more options for Snakemake, and return the exit status."""
    results, is_new = Results(out), not out.exists()
    run = Run(plan, results, Bar())
    if not options:
        results.claim()
    print_datasets(plan.lines)
    status, log = 0, ""
    if options or run.outdated:
        try:
            status, printed, log = _snakemake(run, options)
        finally:
            run.bar.close()
        print(printed, end="")
        if run.workers.stopped_by:
            print("Stopped. The same command carries on from here.", file=sys.stderr)
            return 128 + run.workers.stopped_by
        if is_new and list(out.glob("*")) == [out / ".snakemake"]:
            # Snakemake makes its own folder even where it only looks.
            shutil.rmtree(out)
        if SWEEP in run.failed:
            raise DtreeError(run.failed[SWEEP])
        if log.startswith("usage:"):
            raise DtreeError(f"Snakemake says: {log.rpartition('error: ')[2].strip()}")
        if not results.is_claimed and (printed or status or not run.is_done(REPORT)):
            print(log, end="", file=sys.stderr)
            return status

    if run.is_done(REPORT):
        print_scores(outcome.summaries(run), plan.design, out)
    failures = outcome.failures(run)
    if status and not failures:
        print(log, end="", file=sys.stderr)
    for line in failures:
        print(f"dtree: {line}", file=sys.stderr)
    return status or int(bool(failures))


def _snakemake(run: Run, options: Sequence[str]) -> tuple[int, str, str]:
    """Its exit status, output and log. It runs in this process, so nothing outlives a kill."""
    from snakemake.cli import main

    from dtree.study.dag import Dag

    Dag.launched, status = run, 0
    words = ["--snakefile", SNAKEFILE, "--directory", str(run.results.folder), "--config", "out=."]
    if max(map(run.forecast.guess, run.outdated), default=0) > LONG_JOB_SECONDS:
        # Weighing all ready jobs, and not a few, takes time but puts every cheap one first.
        words += ["--scheduler-subsample", "200"]
    if not options:
        words += ["--quiet", "rules", "progress"]
    try:
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as log:
            main([*words, "--workflow-profile", str(PROFILE), "--nocolor", *options])
    except SystemExit as end:
        if isinstance(end.code, str):
            raise DtreeError(end.code.removeprefix("dtree: ")) from None
        status = end.code or 0
    # The scheduler's last alarms would keep the command waiting for a second.
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
    return status, printed.getvalue(), log.getvalue()
