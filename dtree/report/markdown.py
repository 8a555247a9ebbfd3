"""Blocks as GitHub's Markdown."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from dtree.export.typeset import visible
from dtree.report.blocks import (
    Aside,
    Block,
    Bullets,
    Chart,
    ConfusionCount,
    Details,
    Document,
    Drawing,
    Explorer,
    Heading,
    Link,
    NodeLink,
    Note,
    Paragraph,
    Strong,
    Table,
    Text,
)

# An underscore within a word is inert, and names are easier to search for with it left alone.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|!$")
_BLOCK_MARKER = re.compile(r"^\s*(\d+(?=[.)](?:\s|$))|(?=[-+=>]))")


def to_markdown(document: Document) -> str:
    trail = " / ".join(map(_text, document.trail))
    siblings = " · ".join(map(_text, document.siblings))
    way_back = " / ".join(filter(None, [trail, siblings]))
    body = _blocks([Heading(document.title, 1), *document.blocks])
    return f"{way_back}\n\n{body}" if way_back else body


def _blocks(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level, anchor):
            target = f'<a id="{anchor}"></a>\n\n' if anchor else ""
            return f"{target}{'#' * level} {_escape(text)}"
        case Paragraph(text, role):
            return ("> " if role == "alert" else "") + _line(text)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Table(header, rows):
            rule = "".join("|:--" if side == "l" else "|--:" for side in block.sides) + "|"
            return "\n".join([_row(header), rule, *map(_row, rows)])
        case Chart(path, _, caption) | Drawing(path, _, caption):
            return f"![{_escape(caption)}]({quote(path)})"
        case Explorer(drawing=drawing, working=working):
            return f"{_block(drawing)}\n\n{_block(working)}"
        case Details(summary, blocks):
            opening = f"<details><summary>{html.escape(visible(summary))}</summary>"
            return f"{opening}\n\n{_blocks(blocks)}\n</details>"


def _row(cells: Iterable[Text]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _line(text: Text) -> str:
    """Text at the start of a line, where "- " or "1. " would begin a list."""
    return _BLOCK_MARKER.sub(lambda found: found[1] + "\\", _text(text)).lstrip()


@lru_cache(maxsize=2**16)
def _text(text: Text) -> str:
    match text:
        case str():
            return _escape(text)
        case Strong(words) | ConfusionCount(words, _, True):
            return f"**{_escape(words.strip())}**" if words.strip() else ""
        case Note(words) | ConfusionCount(words) | NodeLink(words):
            return _escape(words)
        case Aside(words):
            return f" ({_escape(words)})"
        case Link(words, path, anchor):
            return f"[{_escape(words)}]({quote(path)}{anchor and '#'}{anchor})"
        case _:
            return "".join(map(_text, text))


@lru_cache(maxsize=2**14)
def _escape(text: str) -> str:
    escaped = _MARKUP.sub(lambda found: "\\" + found[0], visible(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;")
