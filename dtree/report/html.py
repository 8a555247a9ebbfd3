"""Blocks as one HTML file that needs no other."""

import html
import json
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from urllib.parse import quote

from dtree.export.cards import Card
from dtree.export.typeset import visible
from dtree.language import TAGS, current_language, tr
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

_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
{style}</style>
{navigation}
<main>
{body}
</main>
<script>
{script}</script>
</html>
"""
_EXPLORER = """<section class="explorer">
<div class="tools">
{buttons}
<small>{help}</small>
</div>
<p class="legend">{legend}</p>
<div class="canvas"><ul role="tree" aria-label="{caption}"></ul></div>
<aside aria-live="polite" tabindex="0"><h3>{node} <span></span></h3><ol></ol><div></div></aside>
<template><section class="paper workings"><h2>{working}</h2></section></template>
<script type="application/json">{data}</script>
</section>
<div class="still">{drawing}</div>"""
# A table of so few columns fits the paper by wrapping its words.
FEW_COLUMNS = 6


def to_html(document: Document) -> str:
    explores = any(isinstance(block, Explorer) for block in document.blocks)
    parts = ["page", "explorer"] if explores else ["page"]
    return _PAGE.format(
        language=TAGS[current_language()],
        title=escape(document.title),
        style="".join(_asset(f"{part}.css") for part in parts),
        navigation=_navigation(document),
        body=_blocks([Heading(document.title, 1), *document.blocks]),
        script="".join(_asset(f"{part}.js") for part in parts),
    )


@lru_cache(maxsize=2**14)
def escape(text: str) -> str:
    """Text as it must stand in HTML or SVG."""
    return html.escape(visible(text))


@cache
def _asset(name: str) -> str:
    return files("dtree.report").joinpath("static", name).read_text(encoding="utf-8")


def _navigation(document: Document) -> str:
    trail = "".join(f"<span>{_text(link)}</span>" for link in document.trail)
    siblings = " ".join(map(_text, document.siblings))
    return f"<nav>{trail}<div>{siblings}</div></nav>" if trail else ""


def _blocks(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Paragraph(text, role):
            return f"<p class={role}>{_text(text)}</p>"
        case Table():
            parts = block.for_paper() if len(block.header) > FEW_COLUMNS else []
            if not parts[1:]:
                return _table(block)
            paper = "".join(map(_table, parts))
            return f"<div class=screen>{_table(block)}</div><div class=paper>{paper}</div>"
        case Heading(text, level, anchor):
            return f"<h{level}{_id(anchor)}>{escape(text)}</h{level}>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_text(item)}</li>' for item in items)}</ul>"
        case Chart(_, svg, caption):
            return _figure(svg, caption, "class=chart")
        case Drawing(_, svg, caption, page=page):
            return _figure(svg, caption, f'class=drawing data-page="{_address(page)}"')
        case Explorer():
            return _explorer(block)
        case Details(summary, blocks):
            return f"<details><summary>{escape(summary)}</summary>\n{_blocks(blocks)}</details>"


def _figure(svg: str, caption: str, attributes: str) -> str:
    return (
        f"<figure {attributes}><div>{svg}</div><figcaption>{escape(caption)}</figcaption></figure>"
    )


def _explorer(explorer: Explorer) -> str:
    """The nodes travel as data, and the script makes elements of only those that are unfolded."""
    nodes = [
        (card.node, card.parent, _card(card), escape(condition), _blocks(working))
        for card, condition, working in explorer.nodes
    ]
    # Users' text is escaped by now, so nothing in the data can end its element.
    data = {"nodes": nodes, "unfolded": explorer.unfolded}
    buttons = {
        "unfold": tr("Unfold all"),
        "fold": tr("Fold all"),
        "diagram": tr("Diagram"),
        "outline": tr("Outline"),
    }
    return _EXPLORER.format(
        buttons="".join(
            f'<button value="{key}">{words}</button>' for key, words in buttons.items()
        ),
        help=tr("Click a node for its working, and + or − to fold it. Or use the arrow keys."),
        node=tr("Node"),
        caption=escape(explorer.drawing.caption),
        legend=" ".join(
            f"<span><i style=color:{colour}></i>{escape(name)}</span>" if colour else escape(name)
            for name, colour in explorer.legend
        ),
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")),
        drawing=_block(explorer.drawing),
        working=escape(explorer.working.summary),
    )


def _card(card: Card) -> str:
    branch, title = " <br>".join(map(escape, card.branch)), " <br>".join(map(escape, card.title))
    lines = "</small><small>".join(map(escape, card.lines))
    bar = "".join([f"<i style=flex:{share:.3f};color:{colour}></i>" for colour, share in card.bar])
    tint = f" style=--tint:{card.colour}29" if card.kind == "leaf" else ""
    return (
        f"<span class=branch>{branch}</span><span class={card.kind}{tint}><b>{title}</b>"
        f"<small>{lines}</small><span class=bar>{bar}</span></span>"
    )


def _address(path: str) -> str:
    return quote(path.removesuffix(".md") + ".html" if path.endswith(".md") else path)


def _id(anchor: str) -> str:
    return f' id="{anchor}"' if anchor else ""


def _table(table: Table) -> str:
    head, row = _templates(tuple(table.header), table.sides)
    body = "".join([row.format(*map(_text, cells)) for cells in table.rows])
    return f"<div class=table><table><thead>{head}<tbody>{body}</table></div>"


@lru_cache(maxsize=64)
def _templates(header: tuple[str, ...], sides: str) -> tuple[str, str]:
    """A table's header, and the format of its rows."""
    # A cell's end tag is optional, and tables are most of a page's size.
    row = "<tr>" + "".join("<td class=l>{}" if side == "l" else "<td>{}" for side in sides)
    # The names of a grid's entries are long, and have no spaces to break at.
    titles = (re.sub(r"\b=\b|\+(?=\w+=)", r"\g<0><wbr>", escape(title)) for title in header)
    return row.replace("<td", "<th").format(*titles), row


@lru_cache(maxsize=2**16)
def _text(text: Text) -> str:
    match text:
        case str():
            return escape(text)
        case Strong(words):
            return f"<b>{escape(words)}</b>"
        case Note(words):
            return f"<small>{escape(words)}</small>"
        case Aside(words):
            return f" <small class=aside>{escape(words)}</small>"
        case ConfusionCount(words, share, correct):
            kind = "right" if correct else "wrong"
            return f'<span class="{kind}" style="--share:{share:.2f}">{escape(words)}</span>'
        case Link(words, path, anchor):
            return f'<a href="{_address(path)}{anchor and "#"}{anchor}">{escape(words)}</a>'
        case NodeLink(words, node):
            return f'<a href="#node-{node}">{escape(words)}</a>'
        case _:
            return "".join(map(_text, text))
