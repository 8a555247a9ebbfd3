"""One algorithm's page on one dataset: its tree with the working, its rules and its mistakes."""

from collections.abc import Iterator, Mapping
from typing import cast

from dtree.data.prepared import Prepared
from dtree.evaluate.settings import METRICS, Evaluation, MetricName
from dtree.language import pgettext, tr
from dtree.report.blocks import Block, Document, Heading, Link, Paragraph, Strong, Table
from dtree.report.document import page_files
from dtree.report.drawing import drawing_block
from dtree.report.held_out import confusion, wrong_rows
from dtree.report.inputs import Design, Entry, Result, Score, Texts
from dtree.report.linear import coefficient_blocks
from dtree.report.score_tables import auc_method, caveats
from dtree.report.tree_blocks import TreeBlocks
from dtree.report.wording import (
    links,
    method_text,
    metrics_of,
    note,
    score_cells,
    settings_text,
    without_result,
)


def algorithm_page(
    dataset_name: str, prepared: Prepared, result: Result, design: Design, drawing: str = ""
) -> Texts:
    """`drawing` is the text of the algorithm's tree.svg, if it has a tree."""
    name = result.score.algorithm
    if result.score.status == "ok":
        entry = next(entry for entry in design.entries if entry.name == name)
        blocks = list(_blocks(prepared, result, entry, design.evaluation_of(name), drawing))
    else:
        blocks = list(without_result(result.score))
    trail = [Link(tr("The study"), "../../../report.md"), Link(dataset_name, "../report.md")]
    siblings = [
        Strong(name) if entry.name == name else Link(entry.name, f"../{entry.name}/report.md")
        for entry in design.entries
    ]
    return page_files(
        Document(
            tr("{name} on {dataset_name}", name=name, dataset_name=dataset_name),
            blocks,
            trail,
            siblings,
        )
    )


def _blocks(
    prepared: Prepared, result: Result, entry: Entry, evaluation: Evaluation, drawing: str
) -> Iterator[Block]:
    dataset, tree = prepared.dataset, result.tree
    yield from _settings(entry, result, prepared)
    if tree and result.options:
        about = TreeBlocks(tree, prepared, result.options, result)
        yield about.explorer(drawing_block(entry.name, tree, dataset, drawing))
        yield from about.notes()
        yield about.rules()
        yield about.importances()
    if model := result.score.measured.coefficients:
        yield from coefficient_blocks(dataset.schema, model, entry.name)
    yield Heading(tr("On held-out rows, by {method}", method=method_text(evaluation)))
    yield _scores(result.score, evaluation.metric_for(dataset.schema.task))
    if (place := result.score.measured.positive) is not None:
        yield note(
            tr("The positive class is {positive}.", positive=dataset.schema.target.values[place])
        )
    yield from caveats([result.score])
    yield from auc_method([result.score])
    if dataset.schema.task == "classification":
        yield from confusion(dataset.schema.target, result.score.measured, evaluation.repeats)
    yield from wrong_rows(prepared, result.predicted, tree)
    files = ["tree.svg", "tree.dot", "tree.json"] * bool(tree) + ["predictions.parquet"]
    yield links([Link(file, file) for file in files])


def _scores(score: Score, first: MetricName) -> Table:
    """Each metric, on the held-out rows and on the test file."""
    metrics = metrics_of([score], first)
    parts = {tr("held out"): score} | (
        {tr("test file"): score.on_test()} if score.measured.test else {}
    )
    rows = [
        [name, *(score_cells(metric, [each], intervals=True)[0] for metric in metrics)]
        for name, each in parts.items()
    ]
    return Table(
        [pgettext("which ones", "rows"), *(METRICS[metric].title for metric in metrics)], rows
    )


def _settings(entry: Entry, result: Result, prepared: Prepared) -> Iterator[Block]:
    """The options that matter, and what tuning chose for the tree of all the rows."""
    if result.options is None or result.tree is None:
        yield note(settings_text(entry.settings))
        return
    tune = cast("Mapping[str, object]", entry.settings.get("tune", {}))
    options = result.options.at(dict(result.tree.best_params)).for_task(
        prepared.dataset.schema.task
    )
    # Where tuning took refits, the options are already its choice.
    chosen = options.model_dump(include=set(tune)) | dict(result.tree.best_params)
    shown = {"algorithm", "criterion", "splits", "prune", *entry.settings} - chosen.keys()
    yield note(settings_text(options.model_dump(include=shown - {"tune", "tune_folds"})))
    if chosen:
        settings = settings_text(chosen)
        yield Paragraph(
            tr(
                "Tuning on all rows chose {settings}. Each held-out prediction came from a "
                "tree that was tuned again without that row.",
                settings=settings,
            )
        )
