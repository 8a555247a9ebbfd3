"""Charts: `plot` draws any series on two axes, and the critical-difference diagram has its own."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from dtree.export.cards import COLOURS, GREY
from dtree.export.typeset import shortened, width
from dtree.language import tr
from dtree.report import svg
from dtree.report.svg import END, START, Position

# A chart is as wide as a journal's column. These are the edges of the area between its axes.
WIDTH, RIGHT, TOP, HEIGHT = 400, 385, 10, 240
# With its marker, a dash tells a series from the others in greyscale.
DASHES = ("", "7 4", "1 4", "9 4 1 4", "3 4", "14 4", "7 4 1 4 1 4")


@dataclass(frozen=True)
class Axis:
    """It runs from `low` to `high`, and `ticks` has the label at each of some values."""

    title: str
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def spanning(cls, title: str, values: Iterable[float]) -> Self:
        """From one round number to another, with a few between."""
        low, *_, high = sorted([*values] * 2)
        rough = max(high - low, abs(high) / 1000) / 5 or 0.1
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step)
        ticks = [step * at for at in range(first, max(math.ceil(high / step), first + 1) + 1)]
        return cls(title, ticks[0], ticks[-1], {tick: f"{tick:,.12g}" for tick in ticks})

    @classmethod
    def naming(cls, title: str, names: Sequence[str]) -> Self:
        """Names at 0, 1, 2 and so on."""
        ticks = {float(at): shortened(name, 12) for at, name in enumerate(names)}
        return cls(title, -0.5, len(names) - 0.5, ticks)

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Series:
    """Points that are `joined` by a line, or `marked`, or both; or that stand out, `ringed`."""

    name: str
    points: Sequence[Position]
    joined: bool = True
    marked: bool = True
    ringed: bool = False


def plot(
    across: Axis, up: Axis, series: Sequence[Series], guides: Sequence[Sequence[Position]] = ()
) -> str:
    """The series, with a legend if there are several. `guides` are thin lines to compare with."""
    left, bottom = 32 + 12 * max(map(width, up.ticks.values())), TOP + HEIGHT

    def place(x: float, y: float) -> Position:
        return left + (RIGHT - left) * across.share(x), bottom - HEIGHT * up.share(y)

    turned = f'transform="rotate(-90 14 {TOP + HEIGHT // 2})"'
    parts = [
        svg.text(14, TOP + HEIGHT // 2, shortened(up.title, 21), turned),
        svg.text((left + RIGHT) / 2, bottom + 36, shortened(across.title, 27)),
    ]
    for tick, label in up.ticks.items():
        _, y = place(across.low, tick)
        parts += [
            svg.line([(left, y), (RIGHT, y)], svg.RULE),
            svg.text(left - 6, y + 4, label, END),
        ]
    room = (RIGHT - left) / len(across.ticks)
    every = math.ceil((12 * max(map(width, across.ticks.values())) + 4) / room)
    for tick, label in [*across.ticks.items()][::every]:
        x, _ = place(tick, up.low)
        inside = min(x, WIDTH - 6 * width(label))
        parts += [svg.line([(x, bottom), (x, bottom + 4)]), svg.text(inside, bottom + 18, label)]
    parts.append(svg.line([(left, TOP), (left, bottom), (RIGHT, bottom)]))
    parts += [svg.line([place(*point) for point in guide], svg.FAINT) for guide in guides]

    named = 1 < len(series) <= len(COLOURS)
    x, y = 10.0, bottom + 58
    for at, each in enumerate(series):
        style = at if len(series) <= len(COLOURS) else None
        points = [place(*point) for point in each.points]
        parts += _shapes(each, style, points, points)
        if named:
            name = shortened(each.name, 28)
            if x + 36 + 12 * width(name) > WIDTH:
                x, y = 10, y + 18
            parts += _shapes(each, style, [(x, y - 4), (x + 30, y - 4)], [(x + 15, y - 4)])
            parts.append(svg.text(x + 36, y, name, START))
            x += 50 + 12 * width(name)
    return svg.picture(WIDTH, y + 8 if named else bottom + 44, parts)


def _shapes(
    series: Series, style: int | None, line: Sequence[Position], marks: Sequence[Position]
) -> Iterator[str]:
    """Series that are too many to tell apart have no `style`."""
    colour, style = GREY if style is None else COLOURS[style], style or 0
    if series.joined:
        yield svg.line(line, colour, 1.8, DASHES[style % len(DASHES)])
    if series.ringed:
        yield from (svg.ring(x, y) for x, y in marks)
    elif series.marked:
        yield from (svg.marker(x, y, colour, style, small=len(marks) > 100) for x, y in marks)


def critical_difference(ranks: Mapping[str, float], groups: Sequence[Sequence[str]]) -> str:
    """Mean ranks on an axis, with a bar through each group that no test told apart."""
    names = sorted(ranks, key=ranks.__getitem__)
    labels = [f"{shortened(name, 26)} ({ranks[name]:.2f})" for name in names]
    margin, length, axis = 13 * max(map(width, labels)) + 25, 300, 45
    half, below_bars = math.ceil(len(names) / 2), axis + 25 + 11 * len(groups)

    def x(rank: float) -> float:
        return margin + length * (rank - 1) / (len(names) - 1)

    parts = [
        svg.text(margin + length / 2, 15, tr("mean rank (1 is best)"), f'fill="{svg.FAINT}"'),
        svg.line([(margin, axis), (margin + length, axis)]),
    ]
    for rank in range(1, len(names) + 1, math.ceil(len(names) / 15)):
        parts += [
            svg.line([(x(rank), axis), (x(rank), axis - 5)]),
            svg.text(x(rank), axis - 10, str(rank)),
        ]
    for place, (name, label) in enumerate(zip(names, labels, strict=True)):
        y = below_bars + 20 * (place if place < half else len(names) - 1 - place)
        edge, offset, side = (
            (margin - 15, -5, END) if place < half else (margin + length + 15, 5, START)
        )
        parts += [
            svg.line([(x(ranks[name]), axis), (x(ranks[name]), y), (edge, y)], svg.FAINT),
            svg.text(edge + offset, y + 4, label, f'font-size="13" {side}'),
        ]
    for place, group in enumerate(groups):
        y, members = axis + 14 + 11 * place, sorted(x(ranks[name]) for name in group)
        parts.append(svg.line([(members[0], y), (members[-1], y)], COLOURS[0], 3))
        parts += [svg.marker(member, y, COLOURS[0]) for member in members]
    return svg.picture(2 * margin + length, below_bars + 20 * half, parts)
