"""One dataset's scores with their intervals, and what a reader must know to use them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from dtree.evaluate.intervals import difference
from dtree.evaluate.scores import Metrics
from dtree.evaluate.settings import METRICS, MetricName
from dtree.language import sentences, tr
from dtree.report.blocks import Aside, Block, Link, Paragraph, Table, Text
from dtree.report.inputs import Design, Score, Summary
from dtree.report.wording import (
    baseline_name,
    interval_text,
    listed,
    marked,
    note,
    repeated,
    score_cells,
    score_text,
)

MOST_WARNINGS = 5


def ranking_table(summary: Summary, design: Design) -> Table:
    """The metric that ranks, with each algorithm's distance from the best, and each tree's size."""
    metric, scores = design.metric_on(summary), summary.scores
    title = METRICS[metric].title
    columns: dict[str, Sequence[Text]] = {title: score_cells(metric, scores, intervals=True)}
    for best in summary.leaders(metric)[:1]:
        columns[tr("difference from the best")] = [
            _difference(each, best, metric) for each in scores
        ]
    if any(score.measured.test for score in scores):
        on_test = [score.on_test() for score in scores]
        columns[tr("test {title}", title=title)] = score_cells(metric, on_test, intervals=True)
    columns[tr("leaves")] = ["" if each.leaves is None else f"{each.leaves:,}" for each in scores]
    columns[tr("depth")] = ["" if each.depth is None else f"{each.depth:,}" for each in scores]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    names = [_name(score, design) for score in scores]
    rows: list[Sequence[Text]] = [*zip(names, *columns.values(), strict=True)]
    baseline = [f"({baseline_name(summary)})", score_text(metric, summary.baseline.get(metric))]
    return Table([tr("algorithm"), *columns], [*rows, baseline + [""] * (len(columns) - 1)])


def metrics_table(
    scores: Sequence[Score],
    metrics: Sequence[MetricName],
    design: Design,
    baseline: tuple[str, Metrics] | None = None,
) -> Table:
    scores = [score for score in scores if score.status == "ok"]
    columns = [score_cells(metric, scores, intervals=True) for metric in metrics]
    rows: list[Sequence[Text]] = [*zip([_name(s, design) for s in scores], *columns, strict=True)]
    if baseline:
        name, values = baseline
        rows.append([f"({name})", *(score_text(metric, values.get(metric)) for metric in metrics)])
    return Table([tr("algorithm"), *(METRICS[metric].title for metric in metrics)], rows)


def _name(score: Score, design: Design) -> Text:
    name = marked(score.algorithm, design)
    return Link(name, f"{score.algorithm}/report.md") if score.status == "ok" else name


def _difference(score: Score, best: Score, metric: MetricName) -> Text:
    if score is best or not (interval := difference(score.measured, best.measured, metric)):
        return ""
    estimate = score.measured.metrics[metric] - best.measured.metrics[metric]
    return score_text(metric, estimate), Aside(interval_text(metric, interval))


def caveats(scores: Sequence[Score]) -> Iterator[Block]:
    """What the intervals are or why there are none, and what the algorithms warned of."""
    said = []
    if any(score.measured.intervals for score in scores):
        said.append(tr("With each score is its 95% interval."))
    if groups := max((score.measured.groups or 0 for score in scores), default=0):
        said.append(
            tr("The rows form {groups:,} groups, and a group is held out whole.", groups=groups)
        )
    if any(score.measured.no_intervals == "too_few_rows" for score in scores):
        said.append(tr("There are too few rows or groups for an interval."))
    if costly := [s.algorithm for s in scores if s.measured.no_intervals == "too_many_refits"]:
        said.append(tr("Intervals for {costly} would take too many refits.", costly=listed(costly)))
    if said:
        yield note(sentences(said))
    if certain := [
        s.algorithm for s in scores if s.measured.confusion and s.value("brier") is None
    ]:
        yield note(
            tr(
                "There are no probabilities from {algorithms}, and so no AUC or Brier score, "
                "and no regard to costs.",
                algorithms=listed(certain),
            )
        )
    warned: dict[str, list[str]] = defaultdict(list)
    for score in scores:
        for warning in score.measured.warnings[:MOST_WARNINGS]:
            warned[warning].append(score.algorithm)
    for warning, algorithms in warned.items():
        yield Paragraph(
            tr(
                "{algorithms} warned: {warning}", algorithms=listed(algorithms), warning=tr(warning)
            ),
            "alert",
        )


def auc_method(scores: Sequence[Score]) -> Iterator[Block]:
    """AUC needs rows that were held out together, so it has folds even under leave-one-out."""
    methods: dict[str, list[str]] = defaultdict(list)
    for score in scores:
        if score.value("auc") is not None and (n_folds := score.measured.auc_folds):
            methods[repeated(score.measured.auc_repeats, n_folds)].append(score.algorithm)
    for folds, algorithms in methods.items():
        if len(methods) == 1:
            yield note(tr("AUC is the mean over {folds} stratified folds.", folds=folds))
        else:
            yield note(
                tr(
                    "For {algorithms}, AUC is the mean over {folds} stratified folds.",
                    algorithms=listed(algorithms),
                    folds=folds,
                )
            )
