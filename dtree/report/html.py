"""Blocks as one HTML file that needs no other."""

import html
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from urllib.parse import quote

from dtree.export.typeset import visible
from dtree.report.blocks import (
    Block,
    Bullets,
    Count,
    Figure,
    Fold,
    Heading,
    Link,
    Note,
    Paragraph,
    Strong,
    Table,
    Text,
)

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
{style}</style>
<main>
{body}
</main>
<script>
{script}</script>
</html>
"""


def to_html(title: str, blocks: Iterable[Block]) -> str:
    return _PAGE.format(
        title=escape(title),
        style=_asset("page.css"),
        body=_blocks(blocks),
        script=_asset("page.js"),
    )


@lru_cache(maxsize=2**14)
def escape(text: str) -> str:
    """Text as it must stand in HTML or SVG."""
    return html.escape(visible(text))


@cache
def _asset(name: str) -> str:
    return files("dtree.report").joinpath(name).read_text(encoding="utf-8")


def _blocks(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level, anchor):
            return f"<h{level}{_id(anchor)}>{escape(text)}</h{level}>"
        case Paragraph(text, role):
            return f'<p class="{role}">{_text(text)}</p>'
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_text(item)}</li>' for item in items)}</ul>"
        case Table():
            return _table(block)
        case Figure(_, svg, description, nodes):
            link = f' data-nodes="{nodes}"' if nodes else ""
            return f'<figure aria-label="{escape(description)}"{link}><div>{svg}</div></figure>'
        case Fold(summary, blocks, anchor):
            opening = f"<details{_id(anchor)}><summary>{escape(summary)}</summary>"
            return f"{opening}\n{_blocks(blocks)}</details>"


def _id(anchor: str) -> str:
    return f' id="{anchor}"' if anchor else ""


def _table(table: Table) -> str:
    # A cell's end tag is optional, and tables are most of a page's size.
    row = "<tr>" + "".join("<td class=l>{}" if side == "l" else "<td>{}" for side in table.sides)
    # The names of a grid's entries are long, and have no spaces to break at.
    titles = (re.sub(r"\b[,=]\b", r"\g<0><wbr>", escape(title)) for title in table.header)
    head = row.replace("<td", "<th").format(*titles)
    body = "\n".join([row.format(*map(_text, cells)) for cells in table.rows])
    return f'<div class="table"><table><thead>{head}<tbody>\n{body}</table></div>'


@lru_cache(maxsize=2**16)
def _text(text: Text) -> str:
    match text:
        case str():
            return escape(text)
        case Strong(words):
            return f"<b>{escape(words)}</b>"
        case Note(words):
            return f"<small>{escape(words)}</small>"
        case Count(words, share, correct):
            kind = "right" if correct else "wrong"
            return f'<span class="{kind}" style="--share:{share:.2f}">{escape(words)}</span>'
        case Link(words, path, anchor):
            page = path.removesuffix(".md") + ".html" if path.endswith(".md") else path
            return f'<a href="{quote(page)}{anchor and "#"}{anchor}">{escape(words)}</a>'
        case _:
            return "".join(map(_text, text))
