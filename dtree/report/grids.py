"""A grid's best setting, its scores, and plots of them against each of its options."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from dtree.evaluate.settings import METRICS, MetricName
from dtree.language import N_, ngettext, sentences, tr
from dtree.report.blocks import Block, Chart, Details, Heading, Paragraph, Strong, Table, Text
from dtree.report.charts import Axis, Series, plot
from dtree.report.inputs import Entry, Summary, is_best
from dtree.report.svg import Position
from dtree.report.wording import note, on_axis, score_text, settings_text

OPEN_ROWS = 16
OPTIMISM = N_(
    "The best score in a grid is optimistic, because the same rows chose it and "
    "scored it. To estimate a tuned model use tune, which chooses inside each "
    "fold."
)


def grid_plots(
    entries: Sequence[Entry],
    summaries: Sequence[Summary],
    metric: MetricName,
    stem: str,
    level: int,
) -> list[Block]:
    """Mean scores over the datasets on which a whole grid ran."""
    grids: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.grid:
            grids[entry.grid].append(entry)
    # Errors in different units have no meaningful mean.
    if METRICS[metric].in_target_units and len(summaries) > 1:
        metric = "r2" if METRICS[metric].task == "regression" else "balanced_accuracy"
    tables = [summary.values(metric) for summary in summaries]
    blocks: list[Block] = []
    numbers = count(1)
    for grid, points in grids.items():
        points = [point for point in points if any(point.name in table for table in tables)]
        whole = [table for table in tables if all(point.name in table for point in points)]
        if not (points and whole):
            continue
        means = {p.name: sum(table[p.name] for table in whole) / len(whole) for p in points}
        blocks += _means(grid, points, means, metric, len(whole) if tables[1:] else 0)
        title = METRICS[metric].title
        scale, axis = on_axis(metric)
        scaled = {name: scale * mean for name, mean in means.items()}
        for option, picture in _plots(points, scaled, axis):
            caption = tr("{grid}: {title} against {option}.", grid=grid, title=title, option=option)
            blocks.append(Chart(f"{stem}-{next(numbers)}.svg", picture, caption))
    return [Heading(tr("Grids"), level), note(tr(OPTIMISM)), *blocks] if blocks else []


def _means(
    grid: str,
    points: Sequence[Entry],
    means: Mapping[str, float],
    metric: MetricName,
    n_datasets: int,
) -> Iterator[Block]:
    """The best point in a sentence, and every point's score. One dataset's are not means."""
    best = [each for each in points if is_best(metric, means[each.name], means.values())]
    title, score = METRICS[metric].title, score_text(metric, means[best[0].name])
    settings = settings_text(best[0].point)
    said = [
        tr(
            "In the grid {grid}, the best {title} is {score}, at {settings}.",
            grid=grid,
            title=title,
            score=score,
            settings=settings,
        )
    ]
    if tied := len(best) - 1:
        said.append(
            ngettext(
                "{n:,} other setting scores the same.", "{n:,} other settings score the same.", tied
            )
        )
    if n_datasets:
        said.append(
            tr(
                "Each score is a mean over {datasets}.",
                datasets=ngettext("{n:,} dataset", "{n:,} datasets", n_datasets),
            )
        )
    yield Paragraph(sentences(said))
    rows: list[list[Text]] = []
    for each in points:
        score = score_text(metric, means[each.name])
        rows.append(
            [*map(settings_text, each.point.values()), Strong(score) if each in best else score]
        )
    table = Table([*points[0].point, title], rows, "r")
    yield (
        table
        if len(rows) <= OPEN_ROWS
        else Details(tr("The scores of the grid {grid}", grid=grid), [table])
    )


def _plots(
    points: Sequence[Entry], scores: Mapping[str, float], title: str
) -> Iterator[tuple[str, str]]:
    """For each option that varies, a plot with a line per combination of the others."""
    for option in points[0].point:
        values = list(dict.fromkeys(settings_text(entry.point[option]) for entry in points))
        lines: dict[str, list[Position]] = defaultdict(list)
        for entry in points:
            others = settings_text({k: v for k, v in entry.point.items() if k != option})
            place = values.index(settings_text(entry.point[option]))
            lines[others].append((place, scores[entry.name]))
        if len(values) > 1:
            series = [Series(name, sorted(line)) for name, line in lines.items()]
            across, up = Axis.naming(option, values), Axis.spanning(title, scores.values())
            yield option, plot(across, up, series)
