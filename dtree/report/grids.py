"""Plots of a grid's scores against each of its options."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from dtree.evaluate.settings import METRICS, MetricName
from dtree.export.typeset import counted
from dtree.report.blocks import Block, Chart, Heading
from dtree.report.charts import Axis, Series, plot
from dtree.report.inputs import Entry, Summary
from dtree.report.svg import Point
from dtree.report.wording import PERCENTAGES, note, settings_text

OPTIMISM = (
    "The best score in a grid is optimistic, because the same rows chose it and scored it. "
    "To estimate a tuned model use tune, which chooses inside each fold."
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
    scale, unit = (100, " (%)") if metric in PERCENTAGES else (1, "")
    tables = [summary.values(metric) for summary in summaries]
    figures: list[Block] = []
    for grid, points in grids.items():
        points = [point for point in points if any(point.name in table for table in tables)]
        whole = [table for table in tables if all(point.name in table for point in points)]
        if not (points and whole):
            continue
        means = {p.name: scale * sum(table[p.name] for table in whole) / len(whole) for p in points}
        title = METRICS[metric].title
        for option, picture in _plots(points, means, f"{title}{unit}"):
            caption = f"{grid}: {title} against {option}."
            if len(tables) > 1:
                caption += f" Each point is a mean over {counted(len(whole), 'dataset')}."
            figures.append(Chart(f"{stem}-{len(figures) + 1}.svg", picture, caption))
    return [Heading("Grids", level), note(OPTIMISM), *figures] if figures else []


def _plots(
    points: Sequence[Entry], scores: Mapping[str, float], title: str
) -> Iterator[tuple[str, str]]:
    """For each option that varies, a plot with a line per combination of the others."""
    for option in points[0].point:
        values = list(dict.fromkeys(settings_text(entry.point[option]) for entry in points))
        lines: dict[str, list[Point]] = defaultdict(list)
        for entry in points:
            others = settings_text({k: v for k, v in entry.point.items() if k != option})
            place = values.index(settings_text(entry.point[option]))
            lines[others].append((place, scores[entry.name]))
        if len(values) > 1:
            series = [Series(name, sorted(line)) for name, line in lines.items()]
            across, up = Axis.naming(option, values), Axis.spanning(title, scores.values())
            yield option, plot(across, up, series)
