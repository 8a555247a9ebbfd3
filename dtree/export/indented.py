"""A tree as indented text."""

from dtree.export.phrases import leaf_labels
from dtree.export.traversal import walk
from dtree.tree.model import Tree


def to_text(tree: Tree) -> str:
    leaves = leaf_labels(tree)
    lines = [
        "|   " * (step.depth - 1) + step.condition + f": {leaves[step.node]}" * step.is_leaf
        for step in walk(tree)
    ]
    return "\n".join(lines or leaves) + "\n"
