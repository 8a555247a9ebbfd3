"""The study's report: the conclusion, then the scores and tests that it rests on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from dtree.data.prepared import TASKS
from dtree.data.schema import Task
from dtree.evaluate.compare import compare
from dtree.evaluate.settings import METRICS, MetricName
from dtree.language import pgettext, sentences, tr
from dtree.report.blocks import (
    Block,
    Bullets,
    Details,
    Document,
    Heading,
    Link,
    Note,
    Paragraph,
    Strong,
    Table,
    Text,
)
from dtree.report.comparison import tests_on_many
from dtree.report.conclusions import conclusion_on_many, conclusion_on_one, recommendation
from dtree.report.document import page_files
from dtree.report.grids import grid_plots
from dtree.report.inputs import Design, Summary, Texts
from dtree.report.latex import to_latex
from dtree.report.methods import methods
from dtree.report.scores_csv import scores_csv
from dtree.report.wording import (
    baseline_name,
    capitalised,
    dagger_notes,
    links,
    listed,
    marked,
    method_text,
    metrics_of,
    note,
    score_cells,
    score_text,
    settings_text,
)


def study_report(summaries: Sequence[Summary], design: Design) -> Texts:
    tables = []
    for _, members in _by_task(summaries):
        metric = design.metric_on(*members)
        tables.append((_caption(metric, design), _scores(members, metric, design)))
    return {
        **page_files(study_document(summaries, design)),
        "scores.csv": scores_csv(summaries, design),
        "scores.tex": to_latex(tables),
    }


def study_document(summaries: Sequence[Summary], design: Design) -> Document:
    conclusions: list[list[str]] = []
    sections: list[Block] = []
    for task, members in _by_task(summaries):
        metric = design.metric_on(*members)
        comparison = compare({each.name: each.values(metric) for each in members}, metric)
        conclusions.append(
            conclusion_on_many(comparison, design)
            if len(members) > 1
            else conclusion_on_one(members[0], design)
        )
        sections += [
            Heading(capitalised(tr(TASKS[task]))),
            Paragraph(
                sentences([_caption(metric, design), tr("The best on each dataset is in bold.")])
            ),
            _scores(members, metric, design),
            Paragraph(
                tr("A dataset's name leads to its recommended tree and its intervals."), "links"
            ),
            *_skips(members),
            *_recommended(members, design),
            *_other_scores(members, metric, design),
            *tests_on_many(comparison, members),
            *grid_plots(design.entries, members, metric, f"grid-{task}", 3),
        ]
    leads = [*map(sentences, conclusions)] or [tr("No dataset could be prepared.")]
    blocks = [
        *(Paragraph(lead, "lead") for lead in leads),
        *_only_tree(summaries, design),
        *_failures(summaries),
        *sections,
        *_method(summaries, design),
    ]
    return Document(tr("Decision-tree study"), blocks)


def _only_tree(summaries: Sequence[Summary], design: Design) -> Iterator[Block]:
    """Whoever studies one dataset has come for its tree."""
    only = summaries[0]
    if len(summaries) == 1 and (said := recommendation(only, design.metric_on(only))):
        yield Paragraph(sentences(said), "lead")
        page = f"datasets/{only.name}/report.md"
        yield links([Link(tr("See the tree, and every score with its interval"), page)])


def _by_task(summaries: Sequence[Summary]) -> Iterator[tuple[Task, list[Summary]]]:
    for task in get_args(Task):
        if members := [each for each in summaries if not each.failure and each.task == task]:
            yield task, members


def _caption(metric: MetricName, design: Design) -> str:
    title, method = capitalised(METRICS[metric].title), method_text(design.evaluation)
    caption = tr(
        "{title} by {method}, with each tree's leaves in brackets.", title=title, method=method
    )
    return sentences([caption, *dagger_notes(design)])


def _scores(
    members: Sequence[Summary], metric: MetricName, design: Design, leaves: bool = True
) -> Table:
    """Datasets by algorithms. One that was skipped on all of them has no column."""
    ran = {
        score.algorithm for each in members for score in each.scores if score.status != "skipped"
    }
    rows: list[list[Text]] = []
    for summary in members:
        scores = [score for score in summary.scores if score.algorithm in ran]
        cells = [
            (cell, Note(f" ({score.leaves:,})")) if leaves and score.leaves else cell
            for score, cell in zip(scores, score_cells(metric, scores), strict=True)
        ]
        link = Link(summary.name, f"datasets/{summary.name}/report.md")
        baseline = score_text(metric, summary.baseline.get(metric))
        rows.append([link, f"{summary.rows:,}", baseline, *cells])
    names = [marked(each.algorithm, design) for each in members[0].scores if each.algorithm in ran]
    baseline, *others = set(map(baseline_name, members))
    return Table([tr("dataset"), tr("rows"), tr("baseline") if others else baseline, *names], rows)


def _other_scores(members: Sequence[Summary], first: MetricName, design: Design) -> Iterator[Block]:
    tables = {
        METRICS[metric].title: _scores(
            [each for each in members if each.values(metric)], metric, design, leaves=False
        )
        for metric in metrics_of((score for each in members for score in each.scores), first)[1:]
    }
    if len(members) > 1:
        yield from (Details(capitalised(title), [table]) for title, table in tables.items())
    elif tables:
        header = next(iter(tables.values())).header
        rows = [[title, *row[2:]] for title, table in tables.items() for row in table.rows]
        yield Details(tr("Other metrics"), [Table([tr("metric"), *header[2:]], rows)])
    tested = [
        replace(each, scores=[score.on_test() for score in each.scores], rows=n_rows, baseline={})
        for each in members
        if (n_rows := max(score.on_test().measured.rows for score in each.scores))
    ]
    if tested:
        title = capitalised(METRICS[first].title)
        yield Details(
            tr("{title} on the test files", title=title),
            [_scores(tested, first, design, leaves=False)],
        )


def _recommended(members: Sequence[Summary], design: Design) -> Iterator[Block]:
    rows: list[list[Text]] = []
    for summary in members:
        metric, folder = design.metric_on(summary), f"datasets/{summary.name}"
        if tree := summary.recommended(metric):
            verdict = tr("not clearly") if summary.baseline_in_interval(tree, metric) else tr("yes")
            rows.append(
                [
                    Link(summary.name, f"{folder}/report.md"),
                    Link(marked(tree.algorithm, design), f"{folder}/{tree.algorithm}/report.md"),
                    f"{tree.leaves:,}",
                    METRICS[metric].title,
                    *score_cells(metric, [tree], intervals=True),
                    verdict if summary.beats_baseline(tree, metric) else Strong(tr("no")),
                ]
            )
    header = [
        tr("dataset"),
        tr("tree"),
        tr("leaves"),
        tr("metric"),
        tr("score"),
        tr("beats the baseline"),
    ]
    meaning = tr(
        "Each is the smallest tree within one standard error of the best, with its interval."
    )
    if rows:
        yield Details(tr("The recommended trees"), [Table(header, rows, "llrlrl"), note(meaning)])


def _skips(members: Sequence[Summary]) -> Iterator[Block]:
    skipped: dict[str, dict[str, None]] = defaultdict(dict)
    for summary in members:
        for score in summary.scores:
            if score.status == "skipped":
                skipped[score.reason][score.algorithm] = None
    if skipped:
        each = (
            tr("{names} ({reason})", names=listed([*names], 10), reason=why)
            for why, names in skipped.items()
        )
        reasons = pgettext("between clauses", "; ").join(each)
        yield note(tr("Skipped, and so not ranked: {reasons}.", reasons=reasons))


def _failures(summaries: Sequence[Summary]) -> Iterator[Block]:
    """A line for each cause, however many results it cost."""
    lines: list[Text] = []
    causes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for summary in summaries:
        if summary.failure:
            lines.append(
                tr(
                    "{summary} could not be prepared: {failure}",
                    summary=summary.name,
                    failure=summary.failure,
                )
            )
            continue
        for score in summary.scores:
            if score.status == "failed":
                causes[score.algorithm, score.reason].append(summary.name)
    alike: dict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
    for (algorithm, why), datasets in causes.items():
        alike[tuple(datasets), why].append(algorithm)
    lines += [
        tr(
            "{algorithms} failed on {datasets}: {why}",
            algorithms=listed(algorithms, 10),
            datasets=listed(datasets, 20),
            why=why,
        )
        for (datasets, why), algorithms in alike.items()
    ]
    if lines:
        yield Paragraph(
            tr(
                "Part of the study failed, and has no score. An algorithm with no score at "
                "all is not ranked; ranks and tests use only the datasets on which all the "
                "others have one."
            ),
            "alert",
        )
        yield Bullets(lines)


def _method(summaries: Sequence[Summary], design: Design) -> Iterator[Block]:
    yield Heading(tr("Methods"))
    yield from methods(summaries, design)
    rows = [[entry.name, settings_text(entry.settings)] for entry in design.entries]
    yield Details(
        tr("Each algorithm's settings"), [Table([tr("algorithm"), tr("settings")], rows, "l")]
    )
    files = ("scores.csv", "scores.tex", "timings.csv", "provenance.json")
    yield links([Link(tr("Times"), "timings.md"), *(Link(file, file) for file in files)])
