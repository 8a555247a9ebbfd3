"""The tree, drawn by Graphviz."""

from dtree.study.work import Files, Work


def render(work: Work) -> Files:
    from dtree.report.drawing import draw

    tree, _ = work.tree(work.folder)
    return draw(tree, work.prepared().dataset, work.stability(work.folder))
