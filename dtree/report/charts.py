"""The critical-difference diagram, and the plot of a score against an option."""

import math
from collections.abc import Mapping, Sequence

from dtree.export.cards import COLOURS, GREY
from dtree.export.typeset import shortened, width
from dtree.report import svg
from dtree.report.svg import END, START


def critical_difference(ranks: Mapping[str, float], groups: Sequence[Sequence[str]]) -> str:
    """Mean ranks on an axis, with a bar through each group that no test told apart."""
    names = sorted(ranks, key=ranks.__getitem__)
    labels = [f"{shortened(name, 26)} ({ranks[name]:.2f})" for name in names]
    margin, length, axis = 13 * max(map(width, labels)) + 35, 440, 45
    half, below_bars = math.ceil(len(names) / 2), axis + 25 + 11 * len(groups)

    def x(rank: float) -> float:
        return margin + length * (rank - 1) / (len(names) - 1)

    parts = [
        svg.text(margin + length / 2, 15, "mean rank (1 is best)", f'fill="{svg.FAINT}"'),
        svg.line([(margin, axis), (margin + length, axis)]),
    ]
    for rank in range(1, len(names) + 1, math.ceil(len(names) / 20)):
        parts += [
            svg.line([(x(rank), axis), (x(rank), axis - 5)]),
            svg.text(x(rank), axis - 10, str(rank)),
        ]
    for place, (name, label) in enumerate(zip(names, labels, strict=True)):
        y = below_bars + 20 * (place if place < half else len(names) - 1 - place)
        edge, gap, side = (
            (margin - 15, -5, END) if place < half else (margin + length + 15, 5, START)
        )
        parts += [
            svg.line([(x(ranks[name]), axis), (x(ranks[name]), y), (edge, y)], svg.FAINT),
            svg.text(edge + gap, y + 4, label, f'font-size="13" {side}'),
        ]
    for place, group in enumerate(groups):
        y, members = axis + 14 + 11 * place, sorted(x(ranks[name]) for name in group)
        parts.append(svg.line([(members[0], y), (members[-1], y)], COLOURS[0], 3))
        parts += [svg.dot(member, y, COLOURS[0]) for member in members]
    return svg.picture(2 * margin + length, below_bars + 20 * half, parts)


def score_plot(
    option: str, values: Sequence[str], metric: str, lines: Mapping[str, Mapping[str, float]]
) -> str:
    """A line per name in `lines`, through its score at each value. Values are evenly spaced."""
    left, right, top, bottom = 70, 550, 30, 240
    ticks = _ticks([score for scores in lines.values() for score in scores.values()])
    step = (right - left) / len(values)
    x = {value: left + step * (place + 0.5) for place, value in enumerate(values)}

    def y(score: float) -> float:
        return bottom - (bottom - top) * (score - ticks[0]) / (ticks[-1] - ticks[0])

    parts = [
        svg.text(10, 15, metric, f'fill="{svg.FAINT}" {START}'),
        svg.text((left + right) / 2, bottom + 38, option, f'fill="{svg.FAINT}"'),
    ]
    for tick in ticks:
        parts += [
            svg.line([(left, y(tick)), (right, y(tick))], svg.RULE),
            svg.text(left - 6, y(tick) + 4, f"{tick:.6g}", END),
        ]
    labels = [shortened(value, 12) for value in values]
    every = math.ceil((12 * max(map(width, labels)) + 8) / step)
    parts += [
        svg.text(x[value], bottom + 18, label)
        for value, label in zip(values[::every], labels[::every], strict=True)
    ]
    named = 1 < len(lines) <= len(COLOURS)
    for place, (name, scores) in enumerate(lines.items()):
        colour = COLOURS[place] if len(lines) <= len(COLOURS) else GREY
        points = [(x[value], y(scores[value])) for value in values if value in scores]
        parts += [svg.line(points, colour, 2), *(svg.dot(*point, colour) for point in points)]
        if named:
            parts += [
                svg.dot(right + 20, top + 18 * place, colour),
                svg.text(right + 30, top + 18 * place + 4, name, START),
            ]
    legend = 30 + 12 * max(map(width, lines)) if named else 0
    return svg.picture(right + 10 + legend, bottom + 48, parts)


def _ticks(scores: Sequence[float]) -> list[float]:
    """A few round numbers that span the scores."""
    low, high = min(scores), max(scores)
    rough = max(high - low, abs(high) / 100) / 5 or 0.1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return [step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)]
