"""What `dtree export` can write. A format's module is imported only when it is asked for."""

import pkgutil
from typing import TYPE_CHECKING

from dtree.errors import DtreeError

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
# The formats that dtree.report draws.
FIGURES = ("svg", "png", "pdf")
DIALECTS = {
    "sqlite": "dtree.export.sql_dialects:SQLite",
    "duckdb": "dtree.export.sql_dialects:DuckDB",
    "postgres": "dtree.export.sql_dialects:PostgreSQL",
    "mysql": "dtree.export.sql_dialects:MySQL",
}


def export(tree: "Tree", to: str, dialect: str | None = None) -> str:
    if to not in FORMATS:
        formats = ", ".join([*FORMATS, *FIGURES])
        raise DtreeError(f"cannot export to {to!r}; the formats are {formats}")
    write = pkgutil.resolve_name(FORMATS[to])
    if dialect is None:
        return str(write(tree))
    if to != "sql":
        raise DtreeError(f"a dialect goes with the format sql, not {to}")
    if dialect not in DIALECTS:
        raise DtreeError(f"there is no dialect {dialect!r}; the dialects are {', '.join(DIALECTS)}")
    return str(write(tree, pkgutil.resolve_name(DIALECTS[dialect])()))
