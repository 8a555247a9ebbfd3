"""A tree's picture. Graphviz places the cards, and they are painted here.

Graphviz is given only empty boxes. It would measure text in whatever fonts the machine has, which
makes Chinese labels overflow where it has none, and makes the file differ between machines.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Self

from dtree.data.schema import Dataset
from dtree.evaluate.bootstrap import ResampledSplit
from dtree.export.cards import GREY, Card, legend, make_cards, readable_part
from dtree.export.dot import to_dot
from dtree.export.typeset import width
from dtree.language import ngettext, sentences, tr
from dtree.report import svg
from dtree.report.blocks import Drawing
from dtree.report.inputs import Texts
from dtree.report.shortening import Shortener
from dtree.tree.model import Tree

LINE, MARGIN, RANKSEP, LEAST_WIDTH, POINTS_PER_INCH = 15, 12, 30, 240, 72
# The smallest type on paper: for a whole tree, and for one that is cut short anyway.
WHOLE_POINTS, PART_POINTS, PLAIN_MARGIN = 5, 6, 4
# A tree that is wider than this from the top down runs from left to right, if that is narrower.
PAGE_WIDTH = 1150
EDGE = "#8c959f"

_graphviz_lock = Lock()


def draw(
    tree: Tree, dataset: Dataset | None = None, resampled: Mapping[int, ResampledSplit] = {}
) -> Texts:
    """tree.dot and tree.svg. Given the training rows, thresholds lose their needless digits."""
    shown = readable_part(tree)
    if dataset is not None:
        short = Shortener(dataset)
        tree, resampled = short.tree(tree, shown), short.resampled(tree, resampled)
    cards = make_cards(tree, shown, resampled)
    return {"tree.dot": to_dot(tree, cards), "tree.svg": _paint(tree, cards)}


def draw_plain(tree: Tree, dataset: Dataset | None = None) -> str:
    """The picture for a paper, in black and grey: as much as can be read on one page."""
    shown = readable_part(tree)
    while True:
        short = tree if dataset is None else Shortener(dataset).tree(tree, shown)
        cards = make_cards(short, shown, {}, numbered=False)
        cards = [replace(card, bar=(), colour=GREY) for card in cards]
        points, picture = _paint_plain(tree, cards, sideways=False)
        if points < svg.GOOD_POINTS:
            points, picture = max((points, picture), _paint_plain(tree, cards, sideways=True))
        if points >= (WHOLE_POINTS if len(shown) == len(tree) else PART_POINTS) or len(shown) == 1:
            return picture
        shown = readable_part(tree, len(shown) - 1)


def _paint_plain(tree: Tree, cards: Sequence[Card], *, sideways: bool) -> tuple[float, str]:
    """The size of the type on paper, and the picture."""
    boxes = {card.node: _Box.around(card, plain=True) for card in cards}
    total_width = _arrange(tree, cards, boxes, sideways) + 2 * PLAIN_MARGIN
    for box in boxes.values():
        box.x, box.y = box.x + PLAIN_MARGIN, box.y + PLAIN_MARGIN
    height = max(box.bottom for box in boxes.values()) + PLAIN_MARGIN
    picture = svg.picture(total_width, height, _shapes(cards, boxes, sideways, plain=True))
    return svg.FONT_SIZE * svg.points_per_pixel(total_width, height), picture


def drawing_block(
    name: str, tree: Tree, dataset: Dataset, picture: str, folder: str = ""
) -> Drawing:
    """`folder` is where the algorithm's files are, from the page."""
    leaves = ngettext("{n:,} leaf", "{n:,} leaves", tree.n_leaves)
    caption = tr(
        "The {name} tree, fitted to all rows: {leaves}, depth {depth}.",
        name=name,
        leaves=leaves,
        depth=tree.depth,
    )
    if len(readable_part(tree)) < len(tree):
        caption = sentences([caption, tr("A dashed node stands for a part too large to draw.")])
    plain = partial(draw_plain, tree, dataset)
    return Drawing(f"{folder}tree.svg", picture, caption, plain, f"{folder}report.md")


@dataclass
class _Box:
    """Room for a card and, above it, the label of its branch. (x, y) is its top centre."""

    width: float
    label_height: float
    card_height: float
    x: float = 0
    y: float = 0

    @classmethod
    def around(cls, card: Card, *, plain: bool = False) -> Self:
        sizes = ((card.branch, 12), (card.title, 13.6), (card.lines, 12 if plain else 10.5))
        widest = max(size * width(line) for lines, size in sizes for line in lines)
        height = LINE * len(card.title) + 13 * len(card.lines) + (20 if card.bar else 11)
        return cls(round(widest) + 14, LINE * len(card.branch) + 3, height)

    @property
    def top(self) -> float:
        return self.y + self.label_height

    @property
    def bottom(self) -> float:
        return self.top + self.card_height

    @property
    def middle(self) -> float:
        """Where an edge meets the card's side."""
        return max((self.y + self.bottom) / 2, self.top + 4)


def _paint(tree: Tree, cards: Sequence[Card]) -> str:
    boxes = {card.node: _Box.around(card) for card in cards}
    sideways = _suits_sideways(tree, cards, boxes)
    tree_width = _arrange(tree, cards, boxes, sideways)
    total_width = max(tree_width + 2 * MARGIN, LEAST_WIDTH)
    keys, legend_height = _legend(tree, total_width)
    for box in boxes.values():
        box.x, box.y = box.x + (total_width - tree_width) / 2, box.y + legend_height
    parts = [*keys, *_shapes(cards, boxes, sideways, plain=False)]
    height = max(box.bottom for box in boxes.values()) + MARGIN
    return svg.picture(total_width, height, parts, min(max(PAGE_WIDTH / total_width, 1), 1.25))


def _shapes(
    cards: Sequence[Card], boxes: Mapping[int, _Box], sideways: bool, *, plain: bool
) -> list[str]:
    edges = "".join(
        _edge(boxes[card.parent], boxes[card.node], card, sideways) for card in cards[1:]
    )
    lines = f'<path d="{edges}" fill="none" stroke="{svg.INK if plain else EDGE}"/>'
    return [lines, *(_card(card, boxes[card.node], plain) for card in cards)]


def _levels(tree: Tree, boxes: Mapping[int, _Box]) -> list[list[_Box]]:
    levels: list[list[_Box]] = [[] for _ in range(tree.depths[max(boxes)] + 1)]
    for node, box in boxes.items():
        levels[tree.depths[node]].append(box)
    return levels


def _suits_sideways(tree: Tree, cards: Sequence[Card], boxes: Mapping[int, _Box]) -> bool:
    # From the top down, a tree is wider than its widest level, and at most as wide as its ends.
    levels, parents = _levels(tree, boxes), {card.parent for card in cards}
    ends = sum(box.width + 10 for node, box in boxes.items() if node not in parents)
    widest_level = max(sum(box.width + 10 for box in level) for level in levels)
    across = sum(max(box.width for box in level) + RANKSEP for level in levels)
    return (ends + widest_level) / 2 > max(PAGE_WIDTH, across)


def _arrange(tree: Tree, cards: Sequence[Card], boxes: Mapping[int, _Box], sideways: bool) -> float:
    """Line the boxes up by level, and return the width of them all."""
    levels = _levels(tree, boxes)
    for level in levels:
        widest = max(box.width for box in level)
        tallest = max(box.label_height for box in level)
        for box in level:
            if sideways:
                box.width = widest
            else:
                box.label_height = tallest
    total_width = _place(cards, boxes, sideways)
    for level in [] if sideways else levels:
        highest = min(box.y for box in level)
        for box in level:
            box.y = highest
    return total_width


def _place(cards: Sequence[Card], boxes: Mapping[int, _Box], sideways: bool) -> float:
    """Set each box's place, and return the width of them all."""
    import pygraphviz

    source = [
        'digraph { ordering=out; splines=none; node [shape=box fixedsize=true label=""];',
        f"rankdir={'LR' if sideways else 'TB'}; nodesep=0.14;",
        f"ranksep={RANKSEP / POINTS_PER_INCH:.2f};",
    ]
    for node, box in boxes.items():
        size = box.width / POINTS_PER_INCH, (box.bottom - box.y) / POINTS_PER_INCH
        source.append("{} [width={:.3f} height={:.3f}];".format(node, *size))
    # Sideways, each first child is held level with its parent, so that the root is at the top.
    firsts = {card.parent: card.node for card in reversed(cards)}
    for card in cards[1:]:
        weight = 100 if sideways and firsts[card.parent] == card.node else 1
        source.append(f"{card.parent} -> {card.node} [weight={weight}];")
    with _graphviz_lock:
        graph = pygraphviz.AGraph(string="".join([*source, "}"]))
        layout = graph.draw(format="plain", prog="dot").decode()
        graph.close()
    (_, _, total_width, total_height), *rows = map(str.split, layout.splitlines())
    for _, name, x, y, _, height, *_ in rows[: len(boxes)]:
        box = boxes[int(name)]
        box.x = POINTS_PER_INCH * float(x)
        box.y = POINTS_PER_INCH * (float(total_height) - float(y) - float(height) / 2)
    return POINTS_PER_INCH * float(total_width)


def _edge(parent: _Box, child: _Box, card: Card, sideways: bool) -> str:
    if sideways:
        x1, y1 = parent.x + parent.width / 2, parent.middle
        x2, y2 = child.x - child.width / 2, child.middle
        return f"M{x1:.0f} {y1:.0f}H{(x1 + x2) / 2:.0f}V{y2:.0f}H{x2:.0f}"
    end = child.top - LINE * len(card.branch) - 3
    return f"M{parent.x:.0f} {parent.bottom:.0f}V{child.y - 13:.0f}H{child.x:.0f}V{end:.0f}"


def _card(card: Card, box: _Box, plain: bool) -> str:
    left, y = box.x - box.width / 2, box.top + 2
    fill, outline = "white", f'class="card" rx="5" stroke="{svg.INK if plain else EDGE}"'
    small = "" if plain else f'font-size="10.5" fill="{svg.FAINT}"'
    if card.kind == "leaf":
        fill, outline = card.colour, f'{outline} fill-opacity="{0.35 if plain else 0.16}"'
    elif card.kind != "split":
        outline += ' stroke-dasharray="4 3"'
    parts = [svg.rect(left, box.top, box.width, box.card_height, fill, outline)]
    for place, line in enumerate(card.branch, 1 - len(card.branch)):
        parts.append(svg.text(box.x, box.top - 5 + LINE * place, line))
    for line in card.title:
        y += LINE
        parts.append(svg.text(box.x, y, line, 'font-size="13" font-weight="bold"'))
    for line in card.lines:
        y += 13
        parts.append(svg.text(box.x, y + 1, line, small))
    left += 6
    for colour, share in card.bar:
        parts.append(svg.rect(left, y + 7, share * (box.width - 12), 6, colour))
        left += share * (box.width - 12)
    link = "" if card.kind == "rest" else f' data-node="{card.node}"'
    return f"<g{link}>{''.join(parts)}</g>"


def _legend(tree: Tree, total_width: float) -> tuple[list[str], float]:
    (title, _), *keys = legend(tree)
    parts = [svg.text(MARGIN, 20, title, f'{svg.START} fill="{svg.FAINT}"')]
    x, y = MARGIN + 12 * width(title) + 10, 20
    for name, colour in keys:
        if x + 14 + 12 * width(name) > total_width:
            x, y = MARGIN, y + 18
        parts += [svg.rect(x, y - 9, 10, 10, colour), svg.text(x + 14, y, name, svg.START)]
        x += 26 + 12 * width(name)
    return parts, y + 12
