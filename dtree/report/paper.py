"""Figures and Word files, which are written only when they are asked for."""

from pathlib import PurePosixPath
from typing import cast

from dtree.data.schema import Dataset
from dtree.errors import DtreeError
from dtree.report.blocks import Chart, Document
from dtree.report.config import FigureFormat, ReportSettings
from dtree.report.drawing import draw_plain
from dtree.report.figures import for_paper
from dtree.tree.model import Tree


def tree_figure(tree: Tree, to: str, dialect: str | None = None) -> bytes:
    """For `dtree export`, which has no training rows."""
    if dialect is not None:
        raise DtreeError(f"a dialect goes with the format sql, not {to}")
    return for_paper(draw_plain(tree), cast(FigureFormat, to))


def tree_figures(tree: Tree, dataset: Dataset, settings: ReportSettings) -> dict[str, bytes]:
    """tree.png and tree.pdf."""
    return _figures("tree.svg", draw_plain(tree, dataset), settings)


def paper_files(document: Document, settings: ReportSettings) -> dict[str, bytes]:
    """report.docx, and each chart beside its SVG."""
    files: dict[str, bytes] = {}
    for block in document.blocks:
        if isinstance(block, Chart):
            files |= _figures(block.path, block.svg, settings)
    if settings.word:
        from dtree.report.word import to_word

        files["report.docx"] = to_word(document)
    return files


def _figures(path: str, picture: str, settings: ReportSettings) -> dict[str, bytes]:
    stem = PurePosixPath(path).with_suffix("")
    return {f"{stem}.{to}": for_paper(picture, to) for to in settings.paper_figures}
