"""Plots of held-out predictions: ROC, calibration, and predicted against actual."""

from collections.abc import Iterable, Iterator, Sequence

from dtree.evaluate.scores import CalibrationBin, Scores
from dtree.language import sentences, tr
from dtree.report.blocks import Chart
from dtree.report.charts import Axis, Series, plot
from dtree.report.inputs import Score

DIAGONAL = [(0.0, 0.0), (1.0, 1.0)]
LEAST_BIN_ROWS, LEAST_BIN_SHARE = 25, 0.03


def probability_plots(scores: Sequence[Score], positive: str) -> Iterator[Chart]:
    curves = [
        Series(f"{score.algorithm} ({auc:.3f})", score.measured.roc, marked=False)
        for score in scores
        if score.measured.roc and (auc := score.value("auc")) is not None
    ]
    if curves:
        axes = _shares(tr("1 − specificity")), _shares(tr("sensitivity"))
        caption = tr(
            "ROC curves for the class {positive}, with each one's AUC in brackets.",
            positive=positive,
        )
        yield Chart("roc.svg", plot(*axes, curves, [DIAGONAL]), caption)
    curves = [
        Series(
            score.algorithm, [(each.predicted, each.observed) for each in _merged(score.measured)]
        )
        for score in scores
        if score.measured.calibration
    ]
    if curves:
        axes = _shares(tr("predicted probability")), _shares(tr("observed share"))
        caption = tr(
            "Calibration for the class {positive}. True probabilities lie on the "
            "diagonal. Bins of few rows are merged.",
            positive=positive,
        )
        yield Chart("calibration.svg", plot(*axes, curves, [DIAGONAL]), caption)


def on_test_file(charts: Iterable[Chart]) -> Iterator[Chart]:
    """Plots of the test file's scores, named apart from those of the dataset's own rows."""
    for chart in charts:
        caption = sentences([tr("On the test file."), chart.caption])
        yield Chart(f"test-{chart.path}", chart.svg, caption)


def _merged(scores: Scores) -> list[CalibrationBin]:
    """The share observed in a few rows is noise, so their bin joins its nearer neighbour."""
    bins = list(scores.calibration)
    least = sum(each.weight for each in bins) * max(LEAST_BIN_ROWS / scores.rows, LEAST_BIN_SHARE)
    while len(bins) > 2 and (small := min(bins, key=lambda each: each.weight)).weight < least:
        bins.remove(small)
        other = min(bins, key=lambda each: abs(each.predicted - small.predicted))
        weight = small.weight + other.weight
        bins[bins.index(other)] = CalibrationBin(
            (small.predicted * small.weight + other.predicted * other.weight) / weight,
            (small.observed * small.weight + other.observed * other.weight) / weight,
            weight,
        )
    return bins


def _shares(title: str) -> Axis:
    return Axis.spanning(title, [0, 1])


def scatter_plots(scores: Sequence[Score], target: str) -> Iterator[Chart]:
    """A plot for each of these algorithms, all on one scale."""
    scores = [score for score in scores if score.measured.scatter]
    values = [value for score in scores for point in score.measured.scatter for value in point]
    for number, score in enumerate(scores, 1):
        across = Axis.spanning(tr("actual {target}", target=target), values)
        up = Axis.spanning(tr("predicted {target}", target=target), values)
        points = Series(score.algorithm, score.measured.scatter, joined=False)
        picture = plot(across, up, [points], [[(up.low, up.low), (up.high, up.high)]])
        caption = tr(
            "Held-out predictions of {algorithm} for {n_points:,} rows.",
            algorithm=score.algorithm,
            n_points=len(points.points),
        )
        yield Chart(f"predicted-{number}.svg", picture, caption)
