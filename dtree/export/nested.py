"""A tree as nested dictionaries, the form that textbooks print."""

from typing import Any

from dtree.export.phrases import branch_labels, outcomes
from dtree.tree.model import Tree


def to_dict(tree: Tree) -> Any:
    """`{feature: {branch: subtree or class}}`. A tree of one leaf is just its class or mean."""
    subtrees: list[Any] = outcomes(tree)
    for index in tree.nodes["n_children"].nonzero()[0][::-1].tolist():
        node = tree.node(index)
        labels = branch_labels(tree.schema, node.tests[0])
        branches = zip(labels, (subtrees[child] for child in node.children), strict=True)
        subtrees[index] = {tree.schema.features[node.tests[0].feature].name: dict(branches)}
    return subtrees[0]
