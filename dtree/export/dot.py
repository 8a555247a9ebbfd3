"""A tree in Graphviz's DOT language."""

import html
from collections.abc import Sequence

import graphviz

from dtree.export.cards import Card, make_cards
from dtree.export.typeset import visible, width
from dtree.tree.model import Tree

BAR_POINTS = 80


def to_dot(tree: Tree, cards: Sequence[Card] = ()) -> str:
    """The whole tree, or these cards of it."""
    font = {"fontname": "Helvetica", "fontsize": "11"}
    graph = graphviz.Digraph(
        "tree",
        graph_attr={"ordering": "out"},
        node_attr={"shape": "box", "style": "rounded", "color": "#8c959f", **font},
        edge_attr={"arrowhead": "none", "color": "#8c959f", **font},
    )
    # Written as lines, because Digraph.node takes several times as long as the rest together.
    for card in cards or make_cards(tree, range(len(tree)), {}):
        rows = [*(_row(line, "<b>{}</b>") for line in card.title), *map(_row, card.lines)]
        style = ' style="rounded,dashed"' if card.kind in ("folded", "rest") else ""
        graph.body.append(f"\t{card.node} [label=<{_table([*rows, _bar(card)])}>{style}]\n")
        if card.parent >= 0:
            label = _table([_row(line) for line in card.branch])
            graph.body.append(f"\t{card.parent} -> {card.node} [label=<{label}>]\n")
    return str(graph.source)


def _table(rows: Sequence[str]) -> str:
    return f'<table border="0" cellspacing="0" cellpadding="1">{"".join(rows)}</table>'


def _row(line: str, markup: str = "{}") -> str:
    """With its width stated, which Graphviz gets wrong for characters that it has no font for."""
    # Graphviz expands \N and its like even here, and refuses an empty <b>.
    words = markup.format(html.escape(visible(line)).replace("\\", "\\\\") or " ")
    return f'<tr><td width="{11 * width(line):.0f}">{words}</td></tr>'


def _bar(card: Card) -> str:
    size = 'height="6" fixedsize="true"'
    cells = "".join(
        f'<td bgcolor="{colour}" width="{points}" {size}></td>'
        for colour, share in card.bar
        if (points := round(share * BAR_POINTS))
    )
    bar = f'<table border="0" cellspacing="0" cellpadding="0"><tr>{cells}</tr></table>'
    return f"<tr><td>{bar}</td></tr>" if cells else ""
