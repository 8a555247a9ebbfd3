"""One dataset's page: the recommended tree, the scores, and what preparation decided."""

from collections.abc import Iterator, Mapping, Sequence

from dtree.data.prepared import Prepared
from dtree.evaluate.settings import METRICS
from dtree.export.typeset import counted
from dtree.report.blocks import Block, Document, Heading, Link, Paragraph, Table, Text
from dtree.report.comparison import conclusion_on_one, tests_on_one
from dtree.report.document import page_files
from dtree.report.drawing import drawing_block
from dtree.report.grids import grid_plots
from dtree.report.held_out import confusion
from dtree.report.inputs import Design, Files, Run, Summary, summarise
from dtree.report.preparation import preparation
from dtree.report.recommendation import recommendation
from dtree.report.wording import (
    BASELINES,
    dagger_notes,
    links,
    marked,
    method_text,
    metrics_of,
    note,
    score_cells,
    score_text,
    without_result,
)


def dataset_page(
    name: str, prepared: Prepared, runs: Sequence[Run], design: Design, drawings: Mapping[str, str]
) -> Files:
    """`drawings` has the text of each algorithm's tree.svg."""
    return page_files(dataset_document(name, prepared, runs, design, drawings))


def dataset_document(
    name: str, prepared: Prepared, runs: Sequence[Run], design: Design, drawings: Mapping[str, str]
) -> Document:
    dataset, evaluation = prepared.dataset, design.evaluation
    summary = summarise(name, dataset, [run.score for run in runs])
    metric = evaluation.metric_for(summary.task)
    recommended = summary.recommended(metric)
    chosen = next((run for run in runs if run.score is recommended), None)
    conclusion = " ".join(conclusion_on_one(summary, design))

    sizes = [counted(summary.rows, "row"), counted(summary.features, "feature")]
    sizes.append(counted(summary.classes, "class", "classes") if summary.classes else "regression")
    blocks = [note(" · ".join(filter(None, [*sizes, prepared.decisions.credit])))]
    if chosen and chosen.tree:
        algorithm = chosen.score.algorithm
        explore = Link("Explore this tree, with its working and rules", f"{algorithm}/report.md")
        blocks += [
            Paragraph(" ".join(recommendation(summary, metric)), "lead"),
            drawing_block(algorithm, chosen.tree, dataset, drawings[algorithm], f"{algorithm}/"),
            links([explore, Link("tree.json", f"{algorithm}/tree.json")]),
        ]
    blocks += [
        Heading(f"Scores by {method_text(evaluation)}"),
        Paragraph(conclusion, "body" if chosen else "lead"),
        *_scores(summary, design),
        *tests_on_one(summary, design),
        *grid_plots(design.entries, [summary], metric, "grid", 3),
    ]
    if chosen and summary.classes:
        blocks.append(Heading(f"{chosen.score.algorithm} on held-out rows", 3))
        repeats = design.evaluation_of(chosen.score.algorithm).repeats
        blocks += confusion(dataset.schema.target, chosen.score.measured, repeats)
    blocks += preparation(prepared.decisions)
    return Document(name, blocks, [Link("The study", "../../report.md")])


def _scores(summary: Summary, design: Design) -> Iterator[Block]:
    metrics = metrics_of(summary.task, design.evaluation)
    columns = [score_cells(metric, summary.scores) for metric in metrics]
    rows: list[list[Text]] = []
    for score, *cells in zip(summary.scores, *columns, strict=True):
        size = ["" if count is None else f"{count:,}" for count in (score.leaves, score.depth)]
        name = marked(score.algorithm, design)
        if score.status == "ok":
            rows.append([Link(name, f"{score.algorithm}/report.md"), *cells, *size])
        else:
            rows.append([name, cells[0], *[""] * (len(metrics) + 1)])
    baseline = [score_text(metric, summary.baseline.get(metric)) for metric in metrics]
    rows.append([f"({BASELINES[summary.task]})", *baseline, "", ""])
    yield Table(["algorithm", *(METRICS[name].title for name in metrics), "leaves", "depth"], rows)
    yield from map(note, dagger_notes(design))
    yield Paragraph("An algorithm's name leads to its tree and its mistakes.", "links")
    for score in summary.scores:
        yield from without_result(score)
