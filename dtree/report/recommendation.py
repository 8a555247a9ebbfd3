"""Which tree to use on a dataset, and why."""

from dtree.evaluate.settings import METRICS, MetricName
from dtree.export.typeset import counted
from dtree.report.inputs import Score, Summary
from dtree.report.wording import is_best, score_text


def recommendation(summary: Summary, metric: MetricName) -> list[str]:
    """A few sentences, or none if no tree has a score."""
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
    elif best.standard_error(metric) is None:
        sentences.append("No tree scores better, and no smaller one scores as well.")
    else:
        sentences.append("No tree scores better, and no smaller one is within one standard error.")
    if (baseline := summary.baseline.get(metric)) is None:
        return sentences

    def beats_baseline(tree: Score) -> bool:
        return not is_best(metric, baseline, [baseline, tree.value(metric) or 0])

    base = score_text(metric, baseline)
    if summary.classes:
        meaning = f"Always answering the largest class scores {base}."
    else:
        meaning = f"Always answering the mean scores {base}."
    if not beats_baseline(best):
        return ["No tree beats the baseline, so none should be relied on.", meaning, *sentences]
    if not beats_baseline(chosen):
        return [*sentences, "The recommended tree does not beat the baseline.", meaning]
    return [*sentences, meaning]


def _size(score: Score) -> str:
    return counted(score.leaves or 0, "leaf", "leaves")
