"""What `dtree run` shows: what was decided for each dataset, a progress bar, and the scores."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import TypeVar

from rich.cells import cell_len
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.table import Column, Table

from dtree.evaluate.settings import METRICS, MetricName
from dtree.export.typeset import visible
from dtree.language import N_, current_language, ngettext, pgettext, sentences, tr, translated
from dtree.report.inputs import Design, Score, Summary
from dtree.report.wording import STATUSES, amount, method_text, with_interval

Part = TypeVar("Part", bound=Hashable)

# A table of scores that is wider than this gets a row for each algorithm, if that is narrower.
LINE_WIDTH = 120


class Bar(Progress):
    """Each part of the work counts for the seconds that it is expected to take."""

    def __init__(self, shown: bool = True) -> None:
        super().__init__(
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            TextColumn(pgettext("after a time", "left") + "  {task.description}", markup=False),
            console=Console(file=sys.stderr, markup=False, highlight=False, emoji=False),
            refresh_per_second=5,
            speed_estimate_period=600,
            disable=not shown,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._seconds: dict[Hashable, float] = {}
        self._shares: dict[Hashable, float] = {}
        self._counting = Lock()

    def say(self, line: str) -> None:
        self.console.print(line, soft_wrap=True)

    def expect(self, seconds: Mapping[Part, float]) -> None:
        self._seconds = dict(seconds.items())
        self._task = self.add_task("", total=sum(seconds.values()))
        self.start()

    def show(self, part: Hashable, share: float, description: str) -> None:
        with self._counting:
            if part in self._seconds and (gain := share - self._shares.get(part, 0.0)) > 0:
                self._shares[part] = share
                self.update(self._task, advance=gain * self._seconds[part], description=description)

    def close(self) -> None:
        if self.live.is_started:
            if len(self._shares) == len(self._seconds) and min(self._shares.values()) == 1:
                self.update(self._task, completed=self.tasks[0].total)
            self.update(self._task, description="")
            self.stop()


def print_datasets(lines: Mapping[str, Sequence[str]]) -> None:
    """What preparation decided, by dataset."""
    for name, said in lines.items():
        if said:
            print(
                f"{name}:", "\n  ".join(visible(translated(line)) for line in said), file=sys.stderr
            )


def long_run_warning(
    seconds: Mapping[str, float], cores: int, is_refitted: Callable[[str], bool]
) -> str:
    """`seconds` is by algorithm, and has no name for the work that they share."""
    from babel.dates import format_timedelta

    def in_words(seconds: float) -> str:
        return format_timedelta(int(seconds), threshold=2, locale=current_language())

    total, on = sum(seconds.values()), ngettext("{n:,} core", "{n:,} cores", cores)
    said = [tr("This will take about {time} on {cores}.", time=in_words(total), cores=on)]
    for name in sorted(seconds, key=seconds.__getitem__, reverse=True)[:3]:
        if name and seconds[name] > total / 5:
            said.append(tr("{name} needs {time} of that.", name=name, time=in_words(seconds[name])))
            if is_refitted(name):
                cheaper = "evaluation: {method: k_fold}"
                said.append(tr("It is refitted for every row; give it {cheaper}.", cheaper=cheaper))
    return sentences(said)


def print_scores(summaries: Sequence[Summary], design: Design, out: Path) -> None:
    own = design.own_evaluations
    names = (entry.name + " †" * (entry.name in own) for entry in design.entries)
    rows = [[tr("dataset"), tr("target"), tr("metric"), *names]]
    for summary in summaries:
        metric = design.metric_on(summary)
        title = "" if summary.failure else METRICS[metric].title
        figures = (_figure(score, metric) for score in summary.scores)
        rows.append([summary.name, visible(summary.target), title, *figures])
    n_words, turned = 3, [list(column) for column in zip(*rows, strict=True)]
    if _width(rows) > max(LINE_WIDTH, _width(turned)):
        n_words, rows = 1, turned
    scores = (Column(name, justify="right") for name in rows[0][n_words:])
    table = Table(*rows[0][:n_words], *scores, box=None, pad_edge=False)
    for row in rows[1:]:
        table.add_row(*row)
    # Wider than any table, since cutting a number short is worse than a wrapped line.
    Console(width=1_000_000, markup=False, highlight=False, emoji=False).print(table)
    for name, evaluation in own.items():
        print(tr("† {name} is scored by {method}.", name=name, method=method_text(evaluation)))
    for summary in summaries:
        if tree := summary.recommended(metric := design.metric_on(summary)):
            print(_recommended(summary, tree, metric, out / "datasets" / summary.name))
    scored = (score for summary in reversed(summaries) for score in summary.scores)
    warned = {s.algorithm: s.measured.warnings[0] for s in scored if s.measured.warnings}
    for name, warning in warned.items():
        print(
            tr("{algorithms} warned: {warning}", algorithms=name, warning=visible(tr(warning))),
            file=sys.stderr,
        )
    print(tr("Report: {file} (and report.html)", file=out / "report.md"))
    # Of one dataset, its own page is the paper.
    paper = (out if summaries[1:] else out / "datasets" / summaries[0].name) / "report.docx"
    if paper.exists():
        print(tr("Word: {file}", file=paper))


def _recommended(summary: Summary, tree: Score, metric: MetricName, folder: Path) -> str:
    line = (
        N_("Recommended for {name}: {algorithm}, {size}, {title} {score}: {file}")
        if summary.beats_baseline(tree, metric)
        else N_(
            "Recommended for {name}: {algorithm}, {size}, {title} {score}, "
            "which does not beat the baseline: {file}"
        )
    )
    ends = None
    if interval := tree.interval(metric):
        low, high = _number(interval.low, metric), _number(interval.high, metric)
        ends = tr("{low} to {high}", low=low, high=high)
    return tr(
        line,
        name=summary.name,
        algorithm=tree.algorithm,
        size=ngettext("{n:,} leaf", "{n:,} leaves", tree.leaves or 0),
        title=METRICS[metric].title,
        score=with_interval(_figure(tree, metric), ends),
        file=folder / tree.algorithm / "tree.json",
    )


def _width(rows: list[list[str]]) -> int:
    return sum(max(map(cell_len, column)) + 2 for column in zip(*rows, strict=True))


def _figure(score: Score, metric: MetricName) -> str:
    if (value := score.value(metric)) is None:
        return "-" if score.status == "ok" else tr(STATUSES[score.status])
    return _number(value, metric)


def _number(value: float, metric: MetricName) -> str:
    return amount(value) if METRICS[metric].in_target_units else f"{value:z.3f}"
