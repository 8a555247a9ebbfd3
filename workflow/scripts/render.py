"""The tree, drawn by Graphviz."""

from dtree.study.work import Files, Work
from dtree.tree.storage import load_tree


def render(work: Work) -> Files:
    from dtree.report.drawing import draw

    tree = load_tree(work.folder / "tree.json")
    return draw(tree, work.prepared().dataset, work.stability(work.folder))
