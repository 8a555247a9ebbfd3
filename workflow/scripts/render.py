"""The tree, drawn by Graphviz."""

from pathlib import Path

from dtree.study.results import Files
from dtree.study.saved import RESAMPLED, load_by_node, load_prepared
from dtree.tree.storage import load_tree


def render(prepared: Path, tree: Path, resampled: Path | None = None) -> Files:
    from dtree.report.drawing import draw

    return draw(
        load_tree(tree), load_prepared(prepared).dataset, load_by_node(RESAMPLED, resampled)
    )
