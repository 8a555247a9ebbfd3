"""What the scores show, in sentences: which tree to use, and which algorithm is better."""

from collections.abc import Sequence

from dtree.data.prepared import TASKS
from dtree.evaluate.compare import ALPHA, Comparison, Pair, compare_folds
from dtree.evaluate.intervals import difference
from dtree.evaluate.settings import METRICS, MetricName
from dtree.language import ngettext, tr
from dtree.report.inputs import Design, Score, Summary
from dtree.report.wording import interval_text, listed, score_text, with_interval


def recommendation(summary: Summary, metric: MetricName) -> list[str]:
    """Which tree to use and why, if any tree has a score."""
    chosen, best = summary.recommended(metric), summary.best_tree(metric)
    if not (chosen and best):
        return []
    sentences = [
        tr(
            "The recommended tree is {name}, with {size} and a held-out {title} of {score}.",
            name=chosen.algorithm,
            size=_size(chosen),
            title=METRICS[metric].title,
            score=_estimate(chosen, metric),
        )
    ]
    if chosen is not best:
        top = score_text(metric, best.value(metric))
        error = score_text(metric, best.standard_error(metric))
        sentences.append(
            tr(
                "It is the smallest tree within one standard error ({error}) of the best, "
                "{algorithm}, which scores {top} with {size}.",
                error=error,
                algorithm=best.algorithm,
                top=top,
                size=_size(best),
            )
        )
    elif not any(each.leaves and each is not best for each in summary.scores):
        sentences.append(tr("It is the only tree with a score."))
    elif best.leaves == min(each.leaves for each in summary.scores if each.leaves):
        sentences.append(tr("No tree scores better, and none is smaller."))
    elif best.standard_error(metric) is None:
        sentences.append(tr("No tree scores better, and no smaller one scores as well."))
    else:
        sentences.append(
            tr("No tree scores better, and no smaller one is within one standard error.")
        )
    baseline, on_test = _baseline(summary, metric), []
    if chosen.on_test().value(metric) is not None:
        score = _estimate(chosen.on_test(), metric)
        on_test = [tr("On the test file, the recommended tree scores {score}.", score=score)]
    if not summary.beats_baseline(best, metric):
        return [
            tr("No tree beats the baseline, so none should be relied on."),
            *baseline,
            *sentences,
            *on_test,
        ]
    if not summary.beats_baseline(chosen, metric):
        sentences.append(tr("The recommended tree does not beat the baseline."))
    elif summary.baseline_in_interval(chosen, metric):
        baseline.append(
            tr("That is inside the recommended tree's interval, so it may be no better.")
        )
    return [*sentences, *baseline, *on_test]


def _estimate(score: Score, metric: MetricName) -> str:
    interval = score.interval(metric)
    ends = interval_text(metric, interval) if interval else None
    return with_interval(score_text(metric, score.value(metric)), ends)


def _size(score: Score) -> str:
    return ngettext("{n:,} leaf", "{n:,} leaves", score.leaves or 0)


def _baseline(summary: Summary, metric: MetricName) -> list[str]:
    if metric not in summary.baseline:
        return []
    score = score_text(metric, summary.baseline[metric])
    if summary.task == "regression":
        return [tr("Always answering the mean scores {score}.", score=score)]
    if summary.costs:
        return [tr("Always answering the cheapest class scores {score}.", score=score)]
    return [tr("Always answering the largest class scores {score}.", score=score)]


def conclusion_on_one(summary: Summary, design: Design) -> list[str]:
    """Who scored best on one dataset, and what follows from it."""
    metric, dataset = design.metric_on(summary), summary.name
    title = METRICS[metric].title
    if not (leaders := summary.leaders(metric)):
        return [
            tr("No algorithm has a score for {title} on {dataset}.", title=title, dataset=dataset)
        ]
    names = [score.algorithm for score in leaders]
    score = score_text(metric, leaders[0].value(metric))
    baseline = score_text(metric, summary.baseline.get(metric))
    if not summary.beats_baseline(leaders[0], metric):
        first = tr(
            "On the dataset {dataset}, no algorithm beats the baseline's {title} of "
            "{baseline}: the best is {score}, by {names}.",
            dataset=dataset,
            title=title,
            baseline=baseline,
            score=score,
            names=listed(names),
        )
    elif metric in summary.baseline:
        first = tr(
            "On the dataset {dataset}, the best {title} is {score}, by {names}, against "
            "a baseline of {baseline}.",
            dataset=dataset,
            title=title,
            score=score,
            names=listed(names),
            baseline=baseline,
        )
    else:
        first = tr(
            "On the dataset {dataset}, the best {title} is {score}, by {names}.",
            dataset=dataset,
            title=title,
            score=score,
            names=listed(names),
        )
    if len(summary.values(metric)) == 1:
        return [first]
    return [first, *_optimism(names, design), *_standing_on_one(summary, leaders[0], design)]


def _standing_on_one(summary: Summary, leader: Score, design: Design) -> list[str]:
    metric = design.metric_on(summary)
    intervals = {
        other.algorithm: interval
        for other in summary.scores
        if other is not leader and (interval := difference(leader.measured, other.measured, metric))
    }
    if intervals:
        beaten = [name for name, each in intervals.items() if not each.low <= 0 <= each.high]
        unsure = [name for name in intervals if name not in beaten]
        return _claims(leader.algorithm, beaten, unsure, tr("the 95% intervals of the differences"))
    if pairs := fold_pairs(summary, design):
        tests = tr("corrected t tests with Holm's correction at the {alpha:.0%} level", alpha=ALPHA)
        return _standing(leader.algorithm, pairs, tests)
    return [tr("Without intervals, one dataset cannot show that any algorithm is really better.")]


def fold_pairs(summary: Summary, design: Design) -> tuple[Pair, ...]:
    """Only algorithms that share the study's folds can be paired."""
    evaluation, apart = design.evaluation, design.own_evaluations
    scores = [each for each in summary.scores if each.status == "ok"]
    folds = {each.algorithm: each.measured.folds for each in scores if each.algorithm not in apart}
    return compare_folds(folds, design.metric_on(summary), evaluation.repeats)


def conclusion_on_many(comparison: Comparison, design: Design) -> list[str]:
    """Who ranks best over the datasets of one task, and what follows from it."""
    ranks, metric = comparison.mean_ranks, METRICS[comparison.metric]
    task = tr(TASKS[metric.task])
    if not ranks:
        return [
            tr("No {task} dataset has a score for every algorithm, so none is ranked.", task=task)
        ]
    n = len(comparison.datasets)
    datasets = (
        ngettext("{n:,} regression dataset", "{n:,} regression datasets", n)
        if metric.task == "regression"
        else ngettext("{n:,} classification dataset", "{n:,} classification datasets", n)
    )
    if len(ranks) == 1:
        return [
            tr(
                "Only {ranks} was scored on the {datasets}, so nothing is compared.",
                ranks=listed([*ranks]),
                datasets=datasets,
            )
        ]
    best = min(ranks.values())
    leaders = [name for name, rank in ranks.items() if rank == best]
    first = tr(
        "Over {datasets}, the best mean rank by {title} is {best:.2f} among "
        "{n_ranks} algorithms, by {leaders}.",
        datasets=datasets,
        title=metric.title,
        best=best,
        n_ranks=len(ranks),
        leaders=listed(leaders),
    )
    if comparison.too_few_datasets:
        standing = [
            tr(
                "That is too few datasets to conclude that any algorithm is better: with "
                "{n_ranks} algorithms, no pairwise test can reach the {alpha:.0%} level on "
                "fewer than {datasets_needed}.",
                n_ranks=len(ranks),
                alpha=ALPHA,
                datasets_needed=comparison.datasets_needed,
            )
        ]
    else:
        tests = tr("Wilcoxon tests with Holm's correction at the {alpha:.0%} level", alpha=ALPHA)
        standing = _standing(leaders[0], comparison.pairs, tests)
    return [first, *_optimism(leaders, design), *standing]


def _standing(leader: str, pairs: Sequence[Pair], tests: str) -> list[str]:
    if not any(pair.differs for pair in pairs):
        return [
            tr(
                "By {tests}, no two algorithms could be told apart, which does not show that "
                "they are equal.",
                tests=tests,
            )
        ]
    own = [pair for pair in pairs if leader in (pair.first, pair.second)]
    beaten = [pair.second for pair in own if pair.differs and pair.first == leader]
    unsure = [p.second if p.first == leader else p.first for p in own if not p.differs]
    sentences = _claims(leader, beaten, unsure, tests)
    if better := [pair.first for pair in own if pair.differs and pair.second == leader]:
        sentences.append(
            tr(
                "By {tests}, {leader} is worse than {better}.",
                tests=tests,
                leader=leader,
                better=listed(better),
            )
        )
    elif not beaten:
        sentences.append(
            tr("By {tests}, some pairs without {leader} do differ.", tests=tests, leader=leader)
        )
    return sentences


def _claims(leader: str, beaten: Sequence[str], unsure: Sequence[str], evidence: str) -> list[str]:
    if beaten and unsure:
        return [
            tr(
                "By {evidence}, {leader} is better than {beaten}, and could not be told "
                "apart from {unsure}, which does not show that they are equal.",
                evidence=evidence,
                leader=leader,
                beaten=listed(beaten),
                unsure=listed(unsure),
            )
        ]
    if unsure:
        return [
            tr(
                "By {evidence}, {leader} could not be told apart from {unsure}, which does "
                "not show that they are equal.",
                evidence=evidence,
                leader=leader,
                unsure=listed(unsure),
            )
        ]
    return (
        [
            tr(
                "By {evidence}, {leader} is better than {beaten}.",
                evidence=evidence,
                leader=leader,
                beaten=listed(beaten),
            )
        ]
        if beaten
        else []
    )


def _optimism(leaders: Sequence[str], design: Design) -> list[str]:
    gridded = {entry.name for entry in design.entries if entry.grid}
    return [tr("The best of a grid is optimistic.")] if gridded.issuperset(leaders) else []
