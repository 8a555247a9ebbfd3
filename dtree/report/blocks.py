"""A page's content, which markdown.py and html.py both write.

Every string here is plain text. The writers escape all of it, so no other module has to.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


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
class Note:
    """Text that matters less than its neighbours."""

    text: str


@dataclass(frozen=True, slots=True)
class Count:
    """A cell of a confusion matrix, which holds this share of its row."""

    text: str
    share: float
    correct: bool


Text = str | Strong | Link | Note | Count | tuple["Text", ...]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: Text
    role: Literal["body", "lead", "note", "alert"] = "body"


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


@dataclass(frozen=True)
class Figure:
    """An SVG picture. Markdown refers to its file, and HTML holds it.

    A tree's figure has `nodes`: node 3 opens the fold whose anchor is that prefix and then 3.
    """

    path: str
    svg: str
    description: str
    nodes: str = ""


@dataclass(frozen=True)
class Fold:
    summary: str
    blocks: Sequence["Block"]
    anchor: str = ""


Block = Heading | Paragraph | Bullets | Table | Figure | Fold
