"""A page's files for the screen."""

from dtree.report.blocks import Chart, Document
from dtree.report.html import to_html
from dtree.report.inputs import Texts
from dtree.report.markdown import to_markdown


def page_files(document: Document, stem: str = "report") -> Texts:
    """Markdown and HTML from the same content, and the charts."""
    charts = {each.path: each.svg for each in document.blocks if isinstance(each, Chart)}
    return {f"{stem}.md": to_markdown(document), f"{stem}.html": to_html(document), **charts}
