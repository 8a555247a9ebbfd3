"""What `dtree export` can write. A format's module is imported only when it is asked for."""

import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dtree.tree.model import Tree

FORMATS = {
    "text": "dtree.export.indented:to_text",
    "rules": "dtree.export.rules:to_rules",
    "sql": "dtree.export.sql:to_sql",
    "python": "dtree.export.python:to_python",
    "dot": "dtree.export.dot:to_dot",
    "mermaid": "dtree.export.mermaid:to_mermaid",
}


def export(tree: "Tree", name: str) -> str:
    return str(pkgutil.resolve_name(FORMATS[name])(tree))
