"""A page's files."""

from collections.abc import Sequence

from dtree.report.blocks import Block, Figure, Heading
from dtree.report.html import to_html
from dtree.report.inputs import Files
from dtree.report.markdown import to_markdown


def page(title: str, blocks: Sequence[Block], stem: str = "report") -> Files:
    """Markdown and HTML from the same content, and the charts. Trees have their own job."""
    blocks = [Heading(title, 1), *blocks]
    charts = {each.path: each.svg for each in blocks if isinstance(each, Figure) and not each.nodes}
    return {f"{stem}.md": to_markdown(blocks), f"{stem}.html": to_html(title, blocks), **charts}
