"""Which algorithm is better, in sentences and in tables, and what cannot be concluded."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from dtree.evaluate.compare import ALPHA, Comparison, Pair, compare_folds
from dtree.evaluate.settings import METRICS, MetricName
from dtree.export.typeset import counted
from dtree.report.blocks import Block, Chart, Fold, Heading, Paragraph, Strong, Table, Text
from dtree.report.charts import critical_difference
from dtree.report.inputs import Design, Summary
from dtree.report.wording import (
    is_best,
    listed,
    note,
    p_text,
    score_text,
)

OPEN_PAIRS, MOST_PAIRS = 15, 300
LEVEL = f"the {ALPHA:.0%} level"


def conclusion_on_one(summary: Summary, design: Design) -> list[str]:
    """Who scored best on one dataset, and what follows from it."""
    metric = design.evaluation.metric_for(summary.task)
    values, title = summary.values(metric), METRICS[metric].title
    if not values:
        return [f"No algorithm has a score for {title} on {summary.name}."]
    leaders = _leaders(summary, metric)
    best = score_text(metric, values[leaders[0]])
    if metric in summary.baseline:
        baseline, answer = summary.baseline[metric], "largest class" if summary.classes else "mean"
        beaten = not is_best(metric, baseline, [baseline, values[leaders[0]]])
        relation = "against" if beaten else "no better than"
        best += f", {relation} {score_text(metric, baseline)} for always answering the {answer}"
    if len(values) == 1:
        return [f"On the dataset {summary.name}, the {title} of {leaders[0]} is {best}."]
    verb = "has" if len(leaders) == 1 else "share"
    first = f"On the dataset {summary.name}, {listed(leaders)} {verb} the best {title} ({best})"
    if design.evaluation.method == "leave_one_out":
        second = "Leave-one-out on one dataset cannot show that any algorithm is really better."
    else:
        second = _standing(leaders[0], _fold_pairs(summary, design), "corrected t tests")
    return [f"{first}{_optimism(leaders, design)}.", second]


def conclusion_on_many(comparison: Comparison, design: Design) -> list[str]:
    """Who ranks best over the datasets of one task, and what follows from it."""
    ranks, metric = comparison.mean_ranks, METRICS[comparison.metric]
    if not ranks:
        return [f"No {metric.task} dataset has a score for every algorithm, so none is ranked."]
    datasets = counted(len(comparison.datasets), f"{metric.task} dataset")
    if len(ranks) == 1:
        return [f"Only {listed([*ranks])} was scored on the {datasets}, so nothing is compared."]
    best = min(ranks.values())
    leaders = [name for name, rank in ranks.items() if rank == best]
    first = (
        f"Over {datasets}, {listed(leaders)} {'has' if len(leaders) == 1 else 'share'} the best "
        f"mean rank by {metric.title} ({best:.2f} among {len(ranks)} algorithms)"
    )
    if comparison.too_few_datasets:
        second = (
            "That is too few datasets to conclude that any algorithm is better: with "
            f"{len(ranks)} algorithms, no pairwise test can reach {LEVEL} on fewer than "
            f"{comparison.datasets_needed}."
        )
    else:
        second = _standing(leaders[0], comparison.pairs, "Wilcoxon tests")
    return [f"{first}{_optimism(leaders, design)}.", second]


def _leaders(summary: Summary, metric: MetricName) -> list[str]:
    values = summary.values(metric)
    return [name for name, value in values.items() if is_best(metric, value, values.values())]


def _standing(leader: str, pairs: Sequence[Pair], tests: str) -> str:
    by = f"By {tests} with Holm's correction at {LEVEL}"
    caveat = ", which does not show that they are equal"
    if not any(pair.differs for pair in pairs):
        return f"{by}, no two algorithms could be told apart{caveat}."
    own = [pair for pair in pairs if leader in (pair.first, pair.second)]
    unsure = [p.second if p.first == leader else p.first for p in own if not p.differs]
    rivals = {
        "is better than": [p.second for p in own if p.differs and p.first == leader],
        "is worse than": [p.first for p in own if p.differs and p.second == leader],
        "could not be told apart from": unsure,
    }
    claims = [
        f"{relation} {f'all {len(own)} others' if len(names) == len(own) > 2 else listed(names)}"
        for relation, names in rivals.items()
        if names
    ]
    elsewhere = "; other pairs do differ" if len(unsure) == len(own) else ""
    return f"{by}, {leader} {', and '.join(claims)}{caveat * bool(unsure)}{elsewhere}."


def _optimism(leaders: Sequence[str], design: Design) -> str:
    gridded = {entry.name for entry in design.entries if entry.grid}
    return ", though the best of a grid is optimistic" if gridded.issuperset(leaders) else ""


def tests_on_one(summary: Summary, design: Design) -> Iterator[Block]:
    evaluation = design.evaluation
    if pairs := _fold_pairs(summary, design):
        title = METRICS[evaluation.metric_for(summary.task)].title
        yield Heading("Corrected resampled t tests", 3)
        yield note(
            f"On each fold's {title}, with Nadeau and Bengio's allowance for overlapping training "
            "sets. Wins, ties and losses count folds."
        )
        yield from _pairs(pairs, "t", "not told apart")
    elif evaluation.method == "leave_one_out" and len(summary.scores) > 1:
        yield note(
            "No p-value is given: leave-one-out predictions are not independent, and tests on them "
            "find differences that are not there. For tests on one dataset, use k_fold."
        )


def _fold_pairs(summary: Summary, design: Design) -> tuple[Pair, ...]:
    """Only algorithms that share the study's folds can be paired."""
    evaluation, apart = design.evaluation, design.own_evaluations
    scores = [each for each in summary.scores if each.status == "ok"]
    folds = {each.algorithm: each.measured.folds for each in scores if each.algorithm not in apart}
    return compare_folds(folds, evaluation.metric_for(summary.task), evaluation.repeats)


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
    few = " With so few datasets they could tell none apart." * comparison.too_few_datasets
    yield note(
        f"Mean ranks over {counted(len(comparison.datasets), 'dataset')}. A bar joins "
        f"algorithms that the pairwise tests below could not tell apart.{few}"
    )
    yield _ranks(comparison, [each for each in members if each.name in comparison.datasets])
    if len(comparison.datasets) <= 5:
        verdict = "only a rough guide on so few datasets"
    elif friedman.p < ALPHA:
        verdict = "the algorithms do not all perform alike"
    else:
        verdict = "taken together, the algorithms were not shown to differ"
    p = p_text(friedman.p)
    yield Paragraph(
        f"Friedman's test gives χ² = {friedman.chi2:.2f}, and with Iman and Davenport's correction "
        f"F{friedman.degrees} = {friedman.f:.2f}, p {p if '<' in p else '= ' + p}: {verdict}."
    )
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
        firsts.update(_leaders(summary, comparison.metric))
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
