"""The few SVG elements that trees and charts are made of. The viewer supplies the glyphs."""

import re
from collections.abc import Iterable

from dtree.report.html import escape

Position = tuple[float, float]

INK, FAINT, RULE = "#1f2328", "#59636e", "#d8dee4"
START, END = 'text-anchor="start"', 'text-anchor="end"'
CHINESE_FONTS = "'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC'"
FONTS = f"Helvetica, Arial, 'Liberation Sans', {CHINESE_FONTS}, sans-serif"
# A journal's column and page, in points: 85 mm, and 174 by 230 mm.
COLUMN, PAGE = 241, (493, 652)
FONT_SIZE, GOOD_POINTS, MOST_POINTS = 12, 7, 9
# The corners of a circle (none), a square, a triangle and a diamond.
_SHAPES: tuple[tuple[Position, ...], ...] = (
    (),
    ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    ((0, -1.3), (1.2, 0.9), (-1.2, 0.9)),
    ((0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)),
)


def picture(width: float, height: float, elements: Iterable[str], scale: float = 1) -> str:
    size = f'width="{scale * width:.0f}" height="{scale * height:.0f}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:.0f} {height:.0f}" '
        f'font-family="{FONTS}" font-size="{FONT_SIZE}" fill="{INK}" text-anchor="middle">\n'
        + "\n".join([rect(-2, -2, width + 4, height + 4, "white"), *elements, "</svg>\n"])
    )


def points_per_pixel(width: float, height: float) -> float:
    """The scale for paper: a column's width if the type is then large enough, else a page."""
    scale = COLUMN / width if FONT_SIZE * COLUMN / width >= GOOD_POINTS else PAGE[0] / width
    return min(scale, PAGE[1] / height, MOST_POINTS / FONT_SIZE)


def resized(picture: str, unit: str) -> str:
    """The picture, as many units wide and high as it is points on paper."""

    def size(found: re.Match[str]) -> str:
        width, height = float(found[2]), float(found[3])
        scale = points_per_pixel(width, height)
        return f'width="{scale * width:.0f}{unit}" height="{scale * height:.0f}{unit}" {found[1]}'

    return re.sub(r'width="\d+" height="\d+" (viewBox="0 0 (\d+) (\d+)")', size, picture, count=1)


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def rect(x: float, y: float, width: float, height: float, fill: str, style: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}"'
    return f'<rect {place} fill="{fill}" {style}/>'


def line(
    points: Iterable[Position], colour: str = INK, thickness: float = 1, dash: str = ""
) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    stroke = f'stroke="{colour}" stroke-width="{thickness}" stroke-linecap="round"'
    dashes = f' stroke-dasharray="{dash}"' if dash else ""
    return f'<polyline points="{path}" fill="none" {stroke}{dashes}/>'


def marker(x: float, y: float, colour: str, style: int = 0, *, small: bool = False) -> str:
    """The styles go round the shapes, solid and then hollow. A `small` one lets others show."""
    paint = f'fill="white" stroke="{colour}"' if style // len(_SHAPES) % 2 else f'fill="{colour}"'
    size, paint = (1.8, f'{paint} fill-opacity="0.5"') if small else (3.5, paint)
    if not (corners := _SHAPES[style % len(_SHAPES)]):
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{size}" {paint}/>'
    outline = " ".join(f"{x + size * dx:.1f},{y + size * dy:.1f}" for dx, dy in corners)
    return f'<polygon points="{outline}" {paint}/>'


def ring(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="7" fill="none" stroke="{INK}"/>'
