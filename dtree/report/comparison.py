"""Ranks and tests, over many datasets or over one dataset's folds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from dtree.evaluate.compare import ALPHA, Comparison, Pair
from dtree.evaluate.settings import METRICS
from dtree.export.typeset import counted
from dtree.report.blocks import Block, Chart, Fold, Heading, Paragraph, Strong, Table, Text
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
        meaning = (
            f"On each fold's {title}, with Nadeau and Bengio's allowance for overlapping training "
            "sets. Wins, ties and losses count folds."
        )
        yield Fold(
            "Corrected resampled t tests", [note(meaning), *_pairs(pairs, "t", "not told apart")]
        )


def tests_on_many(comparison: Comparison, members: Sequence[Summary]) -> Iterator[Block]:
    ranks, metric, friedman = comparison.mean_ranks, METRICS[comparison.metric], comparison.friedman
    if friedman is None:
        return
    yield Heading(f"Ranks and tests by {metric.title}", 3)
    if comparison.datasets_left_out:
        yield note(
            f"Left out here, because some algorithm has no {metric.title} on them: "
            f"{listed(comparison.datasets_left_out, 20)}. No score is imputed."
        )
    diagram = critical_difference(ranks, comparison.groups)
    yield Chart(
        f"ranks-{metric.task}.svg", diagram, f"Critical-difference diagram by {metric.title}."
    )
    sentences = [
        f"Mean ranks over {counted(len(comparison.datasets), 'dataset')}.",
        "A bar joins algorithms that the pairwise tests below could not tell apart.",
    ]
    if comparison.too_few_datasets:
        sentences.append("With so few datasets they could tell none apart.")
    yield note(" ".join(sentences))
    yield _ranks(comparison, [each for each in members if each.name in comparison.datasets])
    if len(comparison.datasets) <= 5:
        verdict = "On so few datasets it is only a rough guide."
    elif friedman.p < ALPHA:
        verdict = "The algorithms do not all perform alike."
    else:
        verdict = "Taken together, the algorithms were not shown to differ."
    p = p_text(friedman.p)
    test = (
        f"Friedman's test gives χ² = {friedman.chi2:.2f}, and with Iman and Davenport's correction "
        f"F{friedman.degrees} = {friedman.f:.2f}, p {p if '<' in p else '= ' + p}."
    )
    yield Paragraph(f"{test} {verdict}")
    relative = " Errors are compared as relative differences." * metric.in_target_units
    yield Paragraph(
        "Each pair is decided by Wilcoxon's signed-rank test with Holm's correction. Wins, ties "
        f"and losses count datasets.{relative}"
    )
    undecided = "too few datasets" if comparison.too_few_datasets else "not told apart"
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
            f"{firsts[name]} of {len(members)}",
            f"{median(leaves[name]):,.1f}".removesuffix(".0") if leaves[name] else "",
        ]
        for name, rank in comparison.mean_ranks.items()
    ]
    return Table(["algorithm", "mean rank", "best or joint best on", "median leaves"], rows)


def _pairs(pairs: Sequence[Pair], statistic: str, undecided: str) -> list[Block]:
    rows: list[list[Text]] = [
        [
            pair.first,
            pair.second,
            *map(str, (pair.wins, pair.ties, pair.losses)),
            f"{pair.statistic:.2f}" if statistic == "t" else f"{pair.statistic:g}",
            *map(p_text, (pair.p, pair.p_holm)),
            Strong(f"{pair.first} is better") if pair.differs else undecided,
        ]
        for pair in sorted(pairs, key=lambda pair: pair.p)[:MOST_PAIRS]
    ]
    header = [
        "algorithm",
        "against",
        "wins",
        "ties",
        "losses",
        statistic,
        "p",
        "Holm's p",
        "verdict",
    ]
    blocks: list[Block] = [Table(header, rows, "llrrrrrrl")]
    if len(rows) < len(pairs):
        blocks.append(note(f"These are the {len(rows):,} pairs of least p."))
    n_differing = sum(pair.differs for pair in pairs)
    summary = f"The {len(pairs):,} pairs, of which {n_differing:,} were told apart"
    return blocks if len(pairs) <= OPEN_PAIRS else [Fold(summary, blocks)]
