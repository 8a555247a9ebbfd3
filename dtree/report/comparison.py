"""Ranks and tests, over many datasets or over one dataset's folds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from dtree.evaluate.compare import ALPHA, Comparison, Pair
from dtree.evaluate.settings import METRICS
from dtree.language import ngettext, sentences, tr
from dtree.report.blocks import Block, Chart, Details, Heading, Paragraph, Strong, Table, Text
from dtree.report.charts import critical_difference
from dtree.report.conclusions import fold_pairs
from dtree.report.inputs import Design, Summary
from dtree.report.wording import (
    listed,
    note,
    p_text,
)

OPEN_PAIRS, MOST_PAIRS = 15, 300


def tests_on_one(summary: Summary, design: Design) -> Iterator[Block]:
    if pairs := fold_pairs(summary, design):
        title = METRICS[design.metric_on(summary)].title
        meaning = tr(
            "On each fold's {title}, with Nadeau and Bengio's allowance for overlapping "
            "training sets. Wins, ties and losses count folds.",
            title=title,
        )
        yield Details(
            tr("Corrected resampled t tests"),
            [note(meaning), *_pairs(pairs, "t", tr("not told apart"))],
        )


def tests_on_many(comparison: Comparison, members: Sequence[Summary]) -> Iterator[Block]:
    ranks, metric, friedman = comparison.mean_ranks, METRICS[comparison.metric], comparison.friedman
    if friedman is None:
        return
    yield Heading(tr("Ranks and tests by {title}", title=metric.title), 3)
    if comparison.datasets_left_out:
        yield note(
            tr(
                "Left out here, because some algorithm has no {title} on them: "
                "{datasets_left_out}. No score is imputed.",
                title=metric.title,
                datasets_left_out=listed(comparison.datasets_left_out, 20),
            )
        )
    diagram = critical_difference(ranks, comparison.groups)
    yield Chart(
        f"ranks-{metric.task}.svg",
        diagram,
        tr("Critical-difference diagram by {title}.", title=metric.title),
    )
    said = [
        tr(
            "Mean ranks over {datasets}.",
            datasets=ngettext("{n:,} dataset", "{n:,} datasets", len(comparison.datasets)),
        ),
        tr("A bar joins algorithms that the pairwise tests below could not tell apart."),
    ]
    if comparison.too_few_datasets:
        said.append(tr("With so few datasets they could tell none apart."))
    yield note(sentences(said))
    yield _ranks(comparison, [each for each in members if each.name in comparison.datasets])
    if len(comparison.datasets) <= 5:
        verdict = tr("On so few datasets it is only a rough guide.")
    elif friedman.p < ALPHA:
        verdict = tr("The algorithms do not all perform alike.")
    else:
        verdict = tr("Taken together, the algorithms were not shown to differ.")
    p = p_text(friedman.p)
    p = p if "<" in p else f"= {p}"
    test = tr(
        "Friedman's test gives χ² = {chi2:.2f}, and with Iman and Davenport's "
        "correction F{degrees} = {f:.2f}, p {p}.",
        chi2=friedman.chi2,
        degrees=friedman.degrees,
        f=friedman.f,
        p=p,
    )
    yield Paragraph(sentences([test, verdict]))
    method = tr(
        "Each pair is decided by Wilcoxon's signed-rank test with Holm's correction. "
        "Wins, ties and losses count datasets."
    )
    relative = tr("Errors are compared as relative differences.") * metric.in_target_units
    yield Paragraph(sentences([method, relative]))
    undecided = tr("too few datasets") if comparison.too_few_datasets else tr("not told apart")
    yield from _pairs(comparison.pairs, "T", undecided)


def _ranks(comparison: Comparison, members: Sequence[Summary]) -> Table:
    firsts: Counter[str] = Counter()
    leaves: dict[str, list[int]] = defaultdict(list)
    for summary in members:
        firsts.update(score.algorithm for score in summary.leaders(comparison.metric))
        for score in summary.scores:
            leaves[score.algorithm] += [score.leaves] if score.leaves else []
    rows = [
        [
            name,
            f"{rank:.2f}",
            tr("{n} of {total}", n=firsts[name], total=len(members)),
            f"{median(leaves[name]):,.1f}".removesuffix(".0") if leaves[name] else "",
        ]
        for name, rank in comparison.mean_ranks.items()
    ]
    return Table(
        [tr("algorithm"), tr("mean rank"), tr("best or joint best on"), tr("median leaves")], rows
    )


def _pairs(pairs: Sequence[Pair], statistic: str, undecided: str) -> list[Block]:
    rows: list[list[Text]] = [
        [
            pair.first,
            pair.second,
            *map(str, (pair.wins, pair.ties, pair.losses)),
            f"{pair.statistic:.2f}" if statistic == "t" else f"{pair.statistic:g}",
            *map(p_text, (pair.p, pair.p_holm)),
            Strong(tr("{first} is better", first=pair.first)) if pair.differs else undecided,
        ]
        for pair in sorted(pairs, key=lambda pair: pair.p)[:MOST_PAIRS]
    ]
    header = [
        tr("algorithm"),
        tr("against"),
        tr("wins"),
        tr("ties"),
        tr("losses"),
        statistic,
        "p",
        tr("Holm's p"),
        tr("verdict"),
    ]
    blocks: list[Block] = [Table(header, rows, "llrrrrrrl")]
    if len(rows) < len(pairs):
        blocks.append(note(tr("These are the {n_rows:,} pairs of least p.", n_rows=len(rows))))
    n_differing = sum(pair.differs for pair in pairs)
    summary = tr(
        "The {n_pairs:,} pairs, of which {n_differing:,} were told apart",
        n_pairs=len(pairs),
        n_differing=n_differing,
    )
    return blocks if len(pairs) <= OPEN_PAIRS else [Details(summary, blocks)]
