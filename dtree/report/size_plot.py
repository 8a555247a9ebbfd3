"""What a smaller tree would score: the score against the number of leaves, like rpart's plotcp."""

import math
from collections.abc import Iterator

from dtree.evaluate.scores import SizeCurve
from dtree.evaluate.settings import METRICS, MetricName
from dtree.language import ngettext, sentences, tr
from dtree.report.blocks import Chart
from dtree.report.charts import Axis, Series, plot
from dtree.report.inputs import Score, Summary, is_best
from dtree.report.wording import on_axis, score_text

MARGIN = 0.25


def size_plot(summary: Summary, recommended: Score, metric: MetricName) -> Iterator[Chart]:
    """The recommended tree's own curve, or else the first that there is."""
    score = next((each for each in (recommended, *summary.scores) if each.measured.by_size), None)
    if not (score and (curve := score.measured.by_size)):
        return
    # Leave-one-out has no AUC, and the Brier score judges the same probabilities.
    metric = "brier" if metric == "auc" else metric
    values = {size: each[metric] for size, each in curve.metrics.items() if metric in each}
    if len(values) < 2:
        return
    scale, title = on_axis(metric)
    series = [Series(score.algorithm, [(math.log2(n), scale * y) for n, y in values.items()])]
    best = next(size for size, value in values.items() if is_best(metric, value, values.values()))
    said = [_method(score.algorithm, curve, metric)]
    size, top = _at_most(best), score_text(metric, values[best])
    said.append(tr("It is best with {size}, at {top}.", size=size, top=top))

    last = math.ceil(math.log2(max(*values, recommended.leaves or 1)))
    if error := score.standard_error(metric):
        sign = METRICS[metric].sign
        limit = values[best] - sign * error
        line = [(x, scale * limit) for x in (-MARGIN, last + MARGIN)]
        series.append(Series(tr("one standard error from the best"), line, marked=False))
        least = next(size for size, value in values.items() if sign * value >= sign * limit)
        if least < best:
            size, near = _at_most(least), score_text(metric, values[least])
            said.append(
                tr("With {size} it scores {near}, within one standard error.", size=size, near=near)
            )
    said.append(tr("The best point is optimistic, since the same rows chose it."))
    if recommended.leaves and (value := recommended.value(metric)) is not None:
        point = math.log2(recommended.leaves), scale * value
        series.append(Series(tr("the recommended tree"), [point], joined=False, ringed=True))
    across = Axis(
        tr("leaves"), -MARGIN, last + MARGIN, {float(x): f"{2**x:,}" for x in range(last + 1)}
    )
    up = Axis.spanning(title, [y for each in series for _, y in each.points])
    yield Chart("sizes.svg", plot(across, up, series), sentences(said))


def _at_most(size: int) -> str:
    return ngettext("at most {n:,} leaf", "at most {n:,} leaves", size)


def _method(algorithm: str, curve: SizeCurve, metric: MetricName) -> str:
    method = tr("{folds} grouped folds", folds=curve.folds) if curve.folds else tr("leave-one-out")
    return tr(
        "The {title} of {algorithm} by {method}, under each limit on its leaves.",
        title=METRICS[metric].title,
        algorithm=algorithm,
        method=method,
    )
