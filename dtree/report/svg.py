"""The few SVG elements that trees and charts are made of. The viewer supplies the glyphs."""

from collections.abc import Iterable

from dtree.report.html import escape

INK, FAINT, RULE = "#1f2328", "#59636e", "#d8dee4"
START, END = 'text-anchor="start"', 'text-anchor="end"'
_FONTS = "Helvetica, Arial, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"


def picture(width: float, height: float, elements: Iterable[str], scale: float = 1) -> str:
    size = f'width="{scale * width:.0f}" height="{scale * height:.0f}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:.0f} {height:.0f}" '
        f'font-family="{_FONTS}" font-size="12" fill="{INK}" text-anchor="middle">\n'
        + "\n".join([rect(0, 0, width, height, "white"), *elements, "</svg>\n"])
    )


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def rect(x: float, y: float, width: float, height: float, fill: str, style: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}"'
    return f'<rect {place} fill="{fill}" {style}/>'


def line(points: Iterable[tuple[float, float]], colour: str = INK, thickness: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    stroke = f'stroke="{colour}" stroke-width="{thickness}" stroke-linecap="round"'
    return f'<polyline points="{path}" fill="none" {stroke}/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{colour}"/>'
