"""A tree as a Mermaid flowchart."""

import re

from dtree.export.phrases import branch_labels, leaf_labels
from dtree.export.traversal import split_at
from dtree.tree.model import Tree


def to_mermaid(tree: Tree) -> str:
    lines, leaves = ["flowchart TD"], leaf_labels(tree)
    for node, first_child in enumerate(tree.nodes["first_child"].tolist()):
        if not tree.nodes["n_children"][node]:
            lines.append(f"n{node}([{_quoted(leaves[node])}])")
            continue
        test = split_at(tree, node)
        lines.append(f"n{node}[{_quoted(tree.schema.features[test.feature].name)}]")
        for child, label in enumerate(branch_labels(tree.schema, test), first_child):
            lines.append(f"n{node} -->|{_quoted(label)}| n{child}")
    return "\n    ".join(lines) + "\n"


def _quoted(text: str) -> str:
    """Mermaid reads HTML, Markdown, formulas and icons in a label, but not in entity codes."""
    risky = r"[^\w ,.(){}=/\x80-\U0010ffff]|_|(?<=\d)[.)](?= )|^ "
    return '"' + re.sub(risky, lambda found: f"#{ord(found[0])};", text or " ") + '"'
