"""`dtree run`: Snakemake behind a progress bar, and the scores at the end."""

import io
import logging
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table

from dtree.errors import DtreeError
from dtree.evaluate.settings import METRICS, MetricName
from dtree.export.typeset import visible
from dtree.report.inputs import Score
from dtree.study import SNAKEFILE
from dtree.study.jobs import Job
from dtree.study.plan import Plan
from dtree.study.results import Results
from dtree.study.run import Run
from dtree.study.work import summaries

# A table of scores that is wider than this gets a row for each algorithm, if that is narrower.
LINE_WIDTH = 120
ROUTINE_EVENTS = ("job_started", "job_info", "job_finished", "progress")


def launch(plan: Plan, out: Path, options: Sequence[str]) -> int:
    """Run a plan, with more options for Snakemake, and return the exit status."""
    run = Run(plan, Results(out.absolute()))
    status, printed, log = 0, "", ""
    if not options:
        run.begin()
    if options or run.pending:
        bar = _Bar(run)
        status, printed, log = _snakemake(run, bar, options)
        print(printed, end="")
        if run.was_interrupted:
            bar.close()
            raise KeyboardInterrupt
        if log.startswith("usage:"):
            raise DtreeError(f"Snakemake says: {log.rpartition('error: ')[2].strip()}")
        if not bar.live.is_started and (printed or status):
            # No job ran: this was a dry run or the like, or Snakemake could not start.
            print(log if status else "", end="", file=sys.stderr)
            return status
        bar.close()

    if run.results.is_current(run.report):
        _print_scores(run)
        print(f"Report: {out / 'report.md'} (and report.html)")
    failures = run.failures()
    if status and not failures:
        print(log, end="", file=sys.stderr)
    for line in failures:
        print(f"dtree: {line}", file=sys.stderr)
    return status


class _Bar(Progress):
    """Counts the jobs that Snakemake has finished, and the shares done of those under way."""

    def __init__(self, run: Run) -> None:
        super().__init__(
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=Console(file=sys.stderr, markup=False, highlight=False, emoji=False),
            refresh_per_second=5,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self.task = self.add_task("", total=None)
        self.done = 0
        self.shares: dict[Job, float] = {}
        run.say = lambda line: self.console.print(line, soft_wrap=True)
        run.advance = self._advance

    def filter(self, record: logging.LogRecord) -> bool:
        """Listens to Snakemake's log, which also knows of jobs on a cluster."""
        event = getattr(record, "event", None)
        if event == "job_started":
            self.start()
        if event == "progress":
            self.done = vars(record)["done"]
            self.update(self.task, total=vars(record)["total"])
            self._show()
        # The bar says as much, and formatting them takes a tenth of Snakemake's time.
        return not (self.live.is_started and event in ROUTINE_EVENTS)

    def close(self) -> None:
        if self.live.is_started:
            self.update(self.task, description="")
            self.stop()

    def _advance(self, job: Job, share: float) -> None:
        self.shares[job] = share
        if share >= 1:
            del self.shares[job]
        self.update(self.task, description=f"{job.stage} {job.subject:.24} {share:.0%}")
        self._show()

    def _show(self) -> None:
        self.update(self.task, completed=self.done + sum(list(self.shares.values())))


def _snakemake(run: Run, bar: _Bar, options: Sequence[str]) -> tuple[int, str, str]:
    """Its exit status, output and log. It runs in this process, so nothing outlives a kill."""
    from snakemake.cli import main
    from snakemake.logging import logger

    from dtree.study.dag import Dag

    logger.addFilter(bar)
    warnings.showwarning = lambda text, kind, *_, **__: run.warn(kind.__name__, str(text))
    Dag.launched, Dag.before_exit = run, bar.close
    where = ["--snakefile", SNAKEFILE, "--directory", str(run.results.folder)]
    status = 0
    try:
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as log:
            main([*where, "--config", "out=.", "--nocolor", *options])
    except SystemExit as end:
        if isinstance(end.code, str):
            raise DtreeError(end.code.removeprefix("dtree: ")) from None
        status = end.code or 0
    return status, printed.getvalue(), log.getvalue()


def _print_scores(run: Run) -> None:
    rows = [["dataset", "target", "metric", *run.plan.learners]]
    for summary in summaries(run.plan, run.results, run.report):
        metric = run.plan.study.evaluation.metric_for(summary.task)
        title = "" if summary.failure else METRICS[metric].title
        cells = (_cell(score, metric) for score in summary.scores)
        rows.append([summary.name, visible(summary.target), title, *cells])
    n_words, turned = 3, [list(column) for column in zip(*rows, strict=True)]
    if _width(rows) > max(LINE_WIDTH, _width(turned)):
        n_words, rows = 1, turned
    scores = (Column(name, justify="right") for name in rows[0][n_words:])
    table = Table(*rows[0][:n_words], *scores, box=None, pad_edge=False)
    for row in rows[1:]:
        table.add_row(*row)
    # Wider than any table, since cutting a number short is worse than a wrapped line.
    Console(width=1_000_000, markup=False, highlight=False, emoji=False).print(table)


def _width(rows: list[list[str]]) -> int:
    return sum(max(map(len, column)) + 2 for column in zip(*rows, strict=True))


def _cell(score: Score, metric: MetricName) -> str:
    if (value := score.measured.metrics.get(metric)) is None:
        return "-" if score.status == "ok" else score.status
    return f"{value:.4g}" if METRICS[metric].in_target_units else f"{value:.3f}"
