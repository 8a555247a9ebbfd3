"""The tree, drawn by Graphviz."""

from pathlib import Path

from dtree.data.prepared import load_prepared
from dtree.evaluate.output_files import RESAMPLED, load_by_node
from dtree.study.results import Files
from dtree.tree.storage import load_tree


def render(prepared: Path, tree: Path, resampled: Path | None = None) -> Files:
    from dtree.report.drawing import draw

    return draw(
        load_tree(tree), load_prepared(prepared).dataset, load_by_node(RESAMPLED, resampled)
    )
