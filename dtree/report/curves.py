"""Plots of held-out predictions: ROC, calibration, and predicted against actual."""

from collections.abc import Iterator, Sequence

from dtree.report.blocks import Chart
from dtree.report.charts import Axis, Series, plot
from dtree.report.inputs import Score

DIAGONAL = [(0.0, 0.0), (1.0, 1.0)]


def probability_plots(scores: Sequence[Score], positive: str) -> Iterator[Chart]:
    curves = [
        Series(f"{score.algorithm} ({auc:.3f})", score.measured.roc, marked=False)
        for score in scores
        if score.measured.roc and (auc := score.value("auc")) is not None
    ]
    if curves:
        axes = _shares("1 − specificity"), _shares("sensitivity")
        caption = f"ROC curves for the class {positive}, with each one's AUC in brackets."
        yield Chart("roc.svg", plot(*axes, curves, [DIAGONAL]), caption)
    curves = [
        Series(score.algorithm, [(each.predicted, each.observed) for each in bins])
        for score in scores
        if (bins := score.measured.calibration)
    ]
    if curves:
        axes = _shares("predicted probability"), _shares("observed share")
        caption = f"Calibration for the class {positive}. True probabilities lie on the diagonal."
        yield Chart("calibration.svg", plot(*axes, curves, [DIAGONAL]), caption)


def _shares(title: str) -> Axis:
    return Axis.spanning(title, [0, 1])


def scatter_plots(scores: Sequence[Score], target: str) -> Iterator[Chart]:
    """A plot for each of these algorithms, all on one scale."""
    scores = [score for score in scores if score.measured.scatter]
    values = [value for score in scores for point in score.measured.scatter for value in point]
    for number, score in enumerate(scores, 1):
        across = Axis.spanning(f"actual {target}", values)
        up = Axis.spanning(f"predicted {target}", values)
        points = Series(score.algorithm, score.measured.scatter, joined=False)
        picture = plot(across, up, [points], [[(up.low, up.low), (up.high, up.high)]])
        caption = f"Held-out predictions of {score.algorithm} for {len(points.points):,} rows."
        yield Chart(f"predicted-{number}.svg", picture, caption)
