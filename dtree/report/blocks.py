"""A page's content, which markdown.py, html.py and word.py all write.

Every string here is plain text. The writers escape all of it, so no other module has to.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dtree.export.cards import Card
from dtree.export.typeset import width

# The width of a table that fits A4 or Letter paper, and the most that a wrapped column needs.
PAPER_EMS, WRAPPED_EMS = 58, 12


@dataclass(frozen=True, slots=True)
class Strong:
    text: str


@dataclass(frozen=True, slots=True)
class Link:
    """`path` is relative to the page, and `anchor` is that of a heading there."""

    text: str
    path: str = ""
    anchor: str = ""


@dataclass(frozen=True, slots=True)
class NodeLink:
    """Text that lights the path to a node, where the page's tree can be explored."""

    text: str
    node: int


@dataclass(frozen=True, slots=True)
class Note:
    """Text that matters less than its neighbours."""

    text: str


@dataclass(frozen=True, slots=True)
class Aside:
    """Text in brackets after a figure, such as its interval. HTML sets it underneath."""

    text: str


@dataclass(frozen=True, slots=True)
class ConfusionCount:
    """A cell of a confusion matrix, which holds this share of its row."""

    text: str
    share: float
    correct: bool


Text = str | Strong | Link | NodeLink | Note | Aside | ConfusionCount | tuple["Text", ...]


def plain(text: Text) -> str:
    if isinstance(text, tuple):
        return "".join(map(plain, text))
    if isinstance(text, Aside):
        return f" ({text.text})"
    return text if isinstance(text, str) else text.text


def _ems(text: Text) -> float:
    """The width of the longest line, where an aside has its own, in smaller type."""
    if isinstance(text, tuple) and isinstance(text[-1], Aside):
        return max(_ems(text[0]), 0.9 * width(plain(text[-1])))
    return width(plain(text))


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    """One of `links` only leads elsewhere, and so is left off paper.

    A `key` explains a drawing's figures, which its plain version lacks.
    """

    text: Text
    role: Literal["body", "lead", "note", "alert", "links", "key"] = "body"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


@dataclass(frozen=True)
class Table:
    """`align` has an l or an r per column, and its last letter serves for the rest."""

    header: Sequence[str]
    rows: Sequence[Sequence[Text]]
    align: str = "lr"

    @property
    def sides(self) -> str:
        return self.align.ljust(len(self.header), self.align[-1])[: len(self.header)]

    def column_ems(self) -> list[float]:
        """The width that each column needs, if headers and words may wrap and numbers may not."""
        widths = []
        for at, (title, side) in enumerate(zip(self.header, self.sides, strict=True)):
            heading = max(map(width, title.replace("-", "- ").split()), default=0)
            body = max((_ems(row[at]) for row in self.rows), default=0)
            body = min(body, WRAPPED_EMS) if side == "l" else body
            widths.append(max(body, min(heading, WRAPPED_EMS)) + 1)
        return widths

    def for_paper(self) -> list["Table"]:
        """The table in parts that each fit the paper's width, and repeat the first column."""
        widths, sides = self.column_ems(), self.sides
        parts = _parts(widths, limit := PAPER_EMS)
        # As even as they can be, so that no column is left by itself.
        while parts[1:] and limit and len(narrower := _parts(widths, limit - 1)) == len(parts):
            parts, limit = narrower, limit - 1
        return [
            Table(
                [self.header[at] for at in part],
                [[row[at] for at in part] for row in self.rows],
                "".join(sides[at] for at in part),
            )
            for part in parts
        ]


def _parts(widths: Sequence[float], limit: float) -> list[list[int]]:
    """The columns of each part."""
    parts, used = [[0]], widths[0]
    for at, ems in enumerate(widths[1:], 1):
        if used + ems > limit and parts[-1][1:]:
            parts, used = [*parts, [0]], widths[0]
        parts[-1].append(at)
        used += ems
    return parts


@dataclass(frozen=True)
class Chart:
    """An SVG picture that is written beside the page. Markdown refers to it, and HTML holds it."""

    path: str
    svg: str
    caption: str


@dataclass(frozen=True)
class Drawing:
    """A tree's SVG picture, whose file another job writes.

    Its nodes lead to `page`, where the tree can be explored. `plain` draws it for a paper.
    """

    path: str
    svg: str
    caption: str
    plain: Callable[[], str]
    page: str = ""


@dataclass(frozen=True)
class Details:
    summary: str
    blocks: Sequence["Block"]


class ExploredNode(NamedTuple):
    """`condition` is the step from the node's parent, in full."""

    card: Card
    condition: str
    working: Sequence["Block"]


@dataclass(frozen=True)
class Explorer:
    """A whole tree, whose nodes fold and unfold. Each node comes after its parent.

    A format that cannot fold shows `drawing`, and `working` for the nodes that are drawn there.
    """

    nodes: Sequence[ExploredNode]
    unfolded: Sequence[int]
    legend: Sequence[tuple[str, str]]
    drawing: Drawing
    working: Details


Block = Heading | Paragraph | Bullets | Table | Chart | Drawing | Explorer | Details


@dataclass(frozen=True)
class Document:
    """A page. `trail` is the way back to the study's page, and `siblings` are pages like it."""

    title: str
    blocks: Sequence[Block]
    trail: Sequence[Link] = ()
    siblings: Sequence[Link | Strong] = ()
