"""One dataset's page: its scores, what preparation decided, and each algorithm's tree."""

from collections.abc import Iterator, Mapping, Sequence

from dtree.data.prepared import Prepared
from dtree.evaluate.settings import METRICS, Evaluation
from dtree.export.typeset import counted
from dtree.learn.options import Options
from dtree.report.blocks import Block, Figure, Heading, Link, Paragraph, Table, Text
from dtree.report.comparison import conclusion_on_one, tests_on_one
from dtree.report.grids import grid_plots
from dtree.report.inputs import Design, Entry, Files, Run, Summary, summarise
from dtree.report.mistakes import confusion, wrong_rows
from dtree.report.page import page
from dtree.report.preparation import preparation
from dtree.report.wording import (
    BASELINES,
    method_text,
    metrics_of,
    note,
    score_cells,
    score_text,
    settings_text,
)
from dtree.report.working import Explainer


def dataset_page(
    name: str, prepared: Prepared, runs: Sequence[Run], design: Design, drawings: Mapping[str, str]
) -> Files:
    """`drawings` has the text of each algorithm's tree.svg."""
    summary = summarise(name, prepared.dataset, [run.score for run in runs])
    evaluation, entries = design.evaluation, {entry.name: entry for entry in design.entries}
    sizes = [counted(summary.rows, "row"), counted(summary.features, "feature")]
    sizes.append(counted(summary.classes, "class", "classes") if summary.classes else "regression")
    links = Link("The study", "../../report.md"), " · ", Link("times", "../../timings.md"), " · "
    blocks: list[Block] = [
        note((*links, " · ".join(sizes))),
        *([note(prepared.decisions.credit)] if prepared.decisions.credit else []),
        Paragraph(" ".join(conclusion_on_one(summary, design)), "lead"),
        Heading(f"Scores by {method_text(evaluation)}"),
        *_scores(summary, evaluation),
        *tests_on_one(summary, evaluation),
        *grid_plots(design.entries, [summary], evaluation.metric_for(summary.task), "grid", 3),
        *preparation(prepared.decisions),
    ]
    if any(run.tree for run in runs):
        blocks += [Heading("Reading the trees"), note(_key(summary, runs))]
    for place, run in enumerate(runs, 1):
        if run.score.status == "ok":
            algorithm = run.score.algorithm
            drawing, anchor = drawings.get(algorithm, ""), _anchor(place)
            blocks += _section(prepared, run, entries[algorithm], evaluation, drawing, anchor)
    return page(name, blocks)


def _anchor(place: int) -> str:
    return f"algorithm-{place}"


def _scores(summary: Summary, evaluation: Evaluation) -> Iterator[Block]:
    metrics = metrics_of(summary.task, evaluation)
    columns = [score_cells(metric, summary.scores) for metric in metrics]
    rows: list[list[Text]] = []
    for place, (score, *cells) in enumerate(zip(summary.scores, *columns, strict=True), 1):
        size = ["" if count is None else f"{count:,}" for count in (score.leaves, score.depth)]
        if score.status == "ok":
            rows.append([Link(score.algorithm, anchor=_anchor(place)), *cells, *size])
        else:
            rows.append([score.algorithm, cells[0], *[""] * (len(metrics) + 1)])
    baseline = [score_text(metric, summary.baseline.get(metric)) for metric in metrics]
    rows.append([f"({BASELINES[summary.task]})", *baseline, "", ""])
    yield Table(["algorithm", *(METRICS[name].title for name in metrics), "leaves", "depth"], rows)
    for score in summary.scores:
        if score.status == "failed":
            yield Paragraph(f"{score.algorithm} failed: {score.reason}", "alert")
        elif score.status == "skipped":
            yield note(f"{score.algorithm} was skipped: {score.reason}")


def _key(summary: Summary, runs: Sequence[Run]) -> str:
    bar = "its class shares" if summary.classes else "its mean, between the least and the greatest"
    stable = (
        " “Stable” is the share of leave-one-out trees that make the same splits from the root "
        "through a node, and “else” what the others most often do there."
    )
    return (
        f"Each tree is fitted to all the rows. A node shows its number (#), its rows (n, by "
        f"weight) and a bar for {bar}. A dashed node stands for a part too large to draw."
        f"{stable * any(run.stability for run in runs)} In the HTML page, click a node for its "
        "working."
    )


def _section(
    prepared: Prepared, run: Run, entry: Entry, evaluation: Evaluation, drawing: str, anchor: str
) -> Iterator[Block]:
    dataset, name, tree = prepared.dataset, entry.name, run.tree
    files = ["tree.svg", "tree.dot", "tree.json"] * bool(tree) + ["predictions.parquet"]
    links = [(" · ", Link(file, f"{name}/{file}")) for file in files]
    yield Heading(name, anchor=anchor)
    yield note((_settings(entry, run.options, prepared), *links))
    if tree:
        size = f"{counted(tree.n_leaves, 'leaf', 'leaves')}, depth {tree.depth}"
        yield Figure(f"{name}/tree.svg", drawing, f"The {name} tree: {size}", f"{anchor}-node-")
    if tree and run.options:
        explainer = Explainer(tree, dataset, run.options)
        yield explainer.working(run.stability, f"{anchor}-node-")
        yield explainer.rules()
        yield explainer.importances()
    yield Heading(f"{name} on held-out rows", 3)
    if dataset.schema.task == "classification":
        yield from confusion(dataset.schema.target, run.score.measured, evaluation.repeats)
    yield from wrong_rows(prepared, run.predicted, tree)


def _settings(entry: Entry, options: Options | None, prepared: Prepared) -> str:
    if options is None:
        return settings_text(entry.settings)
    shown = {"algorithm", "criterion", "splits", "prune", *options.chosen()}
    resolved = options.for_task(prepared.dataset.schema.task).model_dump(include=shown)
    return ("Tuned on all rows to " if "tune" in entry.settings else "") + settings_text(resolved)
