"""One dataset's page: the recommended tree, the scores, and what preparation decided."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dtree.data.prepared import Prepared
from dtree.data.schema import Column
from dtree.evaluate.settings import MetricName
from dtree.language import ngettext, sentences, tr
from dtree.report.blocks import Block, Details, Document, Heading, Link, Paragraph
from dtree.report.comparison import tests_on_one
from dtree.report.conclusions import conclusion_on_one, recommendation
from dtree.report.curves import on_test_file, probability_plots, scatter_plots
from dtree.report.document import page_files
from dtree.report.drawing import drawing_block
from dtree.report.grids import grid_plots
from dtree.report.held_out import confusion
from dtree.report.inputs import Design, Result, Summary, Texts, summarise
from dtree.report.linear import coefficient_blocks
from dtree.report.methods import methods
from dtree.report.preparation import preparation
from dtree.report.score_tables import auc_method, caveats, metrics_table, ranking_table
from dtree.report.size_plot import size_plot
from dtree.report.wording import (
    RESAMPLES,
    baseline_name,
    dagger_notes,
    links,
    method_text,
    metrics_of,
    note,
    reading_notes,
    without_result,
)

TWO_CLASS_METRICS: tuple[MetricName, ...] = (
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "auc",
    "brier",
)


def dataset_page(
    name: str,
    prepared: Prepared,
    results: Sequence[Result],
    design: Design,
    drawings: Mapping[str, str],
) -> Texts:
    """`drawings` has the text of each algorithm's tree.svg."""
    return page_files(dataset_document(name, prepared, results, design, drawings))


def dataset_document(
    name: str,
    prepared: Prepared,
    results: Sequence[Result],
    design: Design,
    drawings: Mapping[str, str],
) -> Document:
    dataset, evaluation = prepared.dataset, design.evaluation
    summary = summarise(name, prepared, [result.score for result in results])
    metric = design.metric_on(summary)
    recommended = summary.recommended(metric)
    chosen = next((result for result in results if result.score is recommended), None)
    conclusion = sentences(conclusion_on_one(summary, design))

    sizes = [
        ngettext("{n:,} row", "{n:,} rows", summary.rows),
        ngettext("{n:,} feature", "{n:,} features", summary.features),
    ]
    sizes.append(
        ngettext("{n:,} class", "{n:,} classes", summary.classes)
        if summary.classes
        else tr("regression")
    )
    blocks = [note(" · ".join(filter(None, [*sizes, prepared.decisions.credit])))]
    if chosen and chosen.tree:
        algorithm = chosen.score.algorithm
        explore = Link(
            tr("Explore this tree, with its working and rules"), f"{algorithm}/report.md"
        )
        blocks += [
            Paragraph(sentences(recommendation(summary, metric)), "lead"),
            drawing_block(algorithm, chosen.tree, dataset, drawings[algorithm], f"{algorithm}/"),
            *size_plot(summary, chosen.score, metric),
            *map(note, filter(None, [sentences(reading_notes(chosen.tree))])),
            *([Paragraph(tr(RESAMPLES), "key")] if chosen.resampled else []),
            links([explore, Link("tree.json", f"{algorithm}/tree.json")]),
        ]
    blocks += [
        Heading(tr("Scores by {method}", method=method_text(evaluation))),
        Paragraph(conclusion, "body" if chosen else "lead"),
        ranking_table(summary, design),
        *caveats(summary.scores),
        *map(note, dagger_notes(design)),
        *(block for score in summary.scores for block in without_result(score)),
        Paragraph(tr("An algorithm's name leads to its tree and its mistakes."), "links"),
        *_other_scores(summary, dataset.schema.target, design),
        *tests_on_one(summary, design),
        *grid_plots(design.entries, [summary], metric, "grid", 3),
    ]
    if summary.task == "regression":
        shown = {
            each.algorithm: each for each in [recommended, *summary.leaders(metric)[:1]] if each
        }
        if plots := list(scatter_plots([*shown.values()], summary.target)):
            blocks += [Heading(tr("Predicted against actual"), 3), *plots]
            tested = [each.on_test() for each in shown.values()]
            blocks += on_test_file(scatter_plots(tested, summary.target))
    elif recommended:
        blocks.append(
            Heading(tr("Confusion matrix of {algorithm}", algorithm=recommended.algorithm), 3)
        )
        repeats = design.evaluation_of(recommended.algorithm).repeats
        blocks += confusion(dataset.schema.target, recommended.measured, repeats)
    # The best linear model is what a paper sets beside its tree, and Word has only this page.
    linear = replace(
        summary, scores=[each for each in summary.scores if each.measured.coefficients]
    )
    for best in linear.leaders(metric)[:1]:
        if model := best.measured.coefficients:
            blocks += coefficient_blocks(dataset.schema, model, best.algorithm)
    blocks += preparation(prepared.decisions)
    blocks.append(Details(tr("Methods"), [*methods([summary], design)]))
    return Document(name, blocks, [Link(tr("The study"), "../../report.md")])


def _other_scores(summary: Summary, target: Column, design: Design) -> Iterator[Block]:
    scores, baseline = summary.scores, (baseline_name(summary), summary.baseline)
    metrics = metrics_of(scores, design.metric_on(summary))
    place = next((s.measured.positive for s in scores if s.measured.positive is not None), None)
    of_class = [] if place is None else [each for each in TWO_CLASS_METRICS if each in metrics]
    if others := [each for each in metrics[1:] if each not in of_class]:
        yield Details(tr("Other metrics"), [metrics_table(scores, others, design, baseline)])
    tested = [score.on_test() for score in scores]
    if n_rows := max(score.measured.rows for score in tested):
        table = metrics_table(tested, others, design)
        yield Details(
            tr(
                "Other metrics on the test file's {rows}",
                rows=ngettext("{n:,} row", "{n:,} rows", n_rows),
            ),
            [table],
        )
    if place is not None:
        positive = str(target.values[place])
        yield Heading(tr("With {positive} as the positive class", positive=positive), 3)
        yield metrics_table(scores, of_class, design, baseline)
        yield from probability_plots(scores, positive)
        yield from auc_method(scores)
        if n_rows:
            yield Heading(tr("On the test file, with {positive} as positive", positive=positive), 3)
            yield metrics_table(tested, of_class, design)
            yield from on_test_file(probability_plots(tested, positive))
    else:
        yield from auc_method(scores)
