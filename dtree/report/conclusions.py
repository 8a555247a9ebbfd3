"""What the scores show, in sentences: which tree to use, and which algorithm is better."""

from collections.abc import Sequence

from dtree.evaluate.compare import ALPHA, Comparison, Pair, compare_folds
from dtree.evaluate.intervals import difference
from dtree.evaluate.settings import METRICS, MetricName
from dtree.export.typeset import counted
from dtree.report.inputs import Design, Score, Summary
from dtree.report.wording import listed, score_text


def recommendation(summary: Summary, metric: MetricName) -> list[str]:
    """Which tree to use and why, if any tree has a score."""
    chosen, best = summary.recommended(metric), summary.best_tree(metric)
    if not (chosen and best):
        return []
    title, name, size = METRICS[metric].title, chosen.algorithm, _size(chosen)
    score = score_text(metric, chosen.value(metric))
    sentences = [f"The recommended tree is {name}, with {size} and a held-out {title} of {score}."]
    if chosen is not best:
        top = score_text(metric, best.value(metric))
        error = score_text(metric, best.standard_error(metric))
        sentences.append(
            f"It is the smallest tree within one standard error ({error}) of the best, "
            f"{best.algorithm}, which scores {top} with {_size(best)}."
        )
    elif not any(each.leaves and each is not best for each in summary.scores):
        sentences.append("It is the only tree with a score.")
    elif best.leaves == min(each.leaves for each in summary.scores if each.leaves):
        sentences.append("No tree scores better, and none is smaller.")
    elif best.standard_error(metric) is None:
        sentences.append("No tree scores better, and no smaller one scores as well.")
    else:
        sentences.append("No tree scores better, and no smaller one is within one standard error.")
    baseline = _baseline(summary, metric)
    if not summary.beats_baseline(best, metric):
        return ["No tree beats the baseline, so none should be relied on.", *baseline, *sentences]
    if not summary.beats_baseline(chosen, metric):
        sentences.append("The recommended tree does not beat the baseline.")
    elif summary.baseline_in_interval(chosen, metric):
        baseline.append("That is inside the recommended tree's interval, so it may be no better.")
    return [*sentences, *baseline]


def _size(score: Score) -> str:
    return counted(score.leaves or 0, "leaf", "leaves")


def _baseline(summary: Summary, metric: MetricName) -> list[str]:
    if metric not in summary.baseline:
        return []
    score = score_text(metric, summary.baseline[metric])
    if summary.task == "regression":
        return [f"Always answering the mean scores {score}."]
    if summary.costs:
        return [f"Always answering the cheapest class scores {score}."]
    return [f"Always answering the largest class scores {score}."]


def conclusion_on_one(summary: Summary, design: Design) -> list[str]:
    """Who scored best on one dataset, and what follows from it."""
    metric, dataset = design.metric_on(summary), summary.name
    title = METRICS[metric].title
    if not (leaders := summary.leaders(metric)):
        return [f"No algorithm has a score for {title} on {dataset}."]
    names = [score.algorithm for score in leaders]
    score = score_text(metric, leaders[0].value(metric))
    baseline = score_text(metric, summary.baseline.get(metric))
    if not summary.beats_baseline(leaders[0], metric):
        first = (
            f"On the dataset {dataset}, no algorithm beats the baseline's {title} of {baseline}: "
            f"the best is {score}, by {listed(names)}."
        )
    elif metric in summary.baseline:
        first = (
            f"On the dataset {dataset}, the best {title} is {score}, by {listed(names)}, against "
            f"a baseline of {baseline}."
        )
    else:
        first = f"On the dataset {dataset}, the best {title} is {score}, by {listed(names)}."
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
        return _claims(leader.algorithm, beaten, unsure, "the 95% intervals of the differences")
    if pairs := fold_pairs(summary, design):
        tests = f"corrected t tests with Holm's correction at the {ALPHA:.0%} level"
        return _standing(leader.algorithm, pairs, tests)
    return ["Without intervals, one dataset cannot show that any algorithm is really better."]


def fold_pairs(summary: Summary, design: Design) -> tuple[Pair, ...]:
    """Only algorithms that share the study's folds can be paired."""
    evaluation, apart = design.evaluation, design.own_evaluations
    scores = [each for each in summary.scores if each.status == "ok"]
    folds = {each.algorithm: each.measured.folds for each in scores if each.algorithm not in apart}
    return compare_folds(folds, design.metric_on(summary), evaluation.repeats)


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
        f"Over {datasets}, the best mean rank by {metric.title} is {best:.2f} among {len(ranks)} "
        f"algorithms, by {listed(leaders)}."
    )
    if comparison.too_few_datasets:
        standing = [
            "That is too few datasets to conclude that any algorithm is better: with "
            f"{len(ranks)} algorithms, no pairwise test can reach the {ALPHA:.0%} level on fewer "
            f"than {comparison.datasets_needed}."
        ]
    else:
        tests = f"Wilcoxon tests with Holm's correction at the {ALPHA:.0%} level"
        standing = _standing(leaders[0], comparison.pairs, tests)
    return [first, *_optimism(leaders, design), *standing]


def _standing(leader: str, pairs: Sequence[Pair], tests: str) -> list[str]:
    if not any(pair.differs for pair in pairs):
        return [
            f"By {tests}, no two algorithms could be told apart, which does not show that they "
            "are equal."
        ]
    own = [pair for pair in pairs if leader in (pair.first, pair.second)]
    beaten = [pair.second for pair in own if pair.differs and pair.first == leader]
    unsure = [p.second if p.first == leader else p.first for p in own if not p.differs]
    sentences = _claims(leader, beaten, unsure, tests)
    if better := [pair.first for pair in own if pair.differs and pair.second == leader]:
        sentences.append(f"By {tests}, {leader} is worse than {listed(better)}.")
    elif not beaten:
        sentences.append(f"By {tests}, some pairs without {leader} do differ.")
    return sentences


def _claims(leader: str, beaten: Sequence[str], unsure: Sequence[str], evidence: str) -> list[str]:
    if beaten and unsure:
        return [
            f"By {evidence}, {leader} is better than {listed(beaten)}, and could not be told apart "
            f"from {listed(unsure)}, which does not show that they are equal."
        ]
    if unsure:
        return [
            f"By {evidence}, {leader} could not be told apart from {listed(unsure)}, which does "
            "not show that they are equal."
        ]
    return [f"By {evidence}, {leader} is better than {listed(beaten)}."] if beaten else []


def _optimism(leaders: Sequence[str], design: Design) -> list[str]:
    gridded = {entry.name for entry in design.entries if entry.grid}
    return ["The best of a grid is optimistic."] if gridded.issuperset(leaders) else []
