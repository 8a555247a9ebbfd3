"""The tree, drawn by Graphviz."""

from pathlib import Path

from dtree.language import Language, in_language
from dtree.study.results import Files
from dtree.study.saved import load_prepared, load_resampled
from dtree.tree.storage import load_tree


def render(prepared: Path, tree: Path, language: Language, resampled: Path | None = None) -> Files:
    from dtree.report.drawing import draw

    with in_language(language):
        return draw(load_tree(tree), load_prepared(prepared).dataset, load_resampled(resampled))
