"""A tree as a Python module: standalone.py, with its tables filled in.

Tables and a loop, unlike nested ifs, can share a row out over branches and have no limit of depth.
"""

import re
from importlib.resources import files
from typing import Any

from dtree.data.infer.numerals import MISSING_WORDS
from dtree.data.labels import are_numbers
from dtree.data.schema import Column, Schema
from dtree.tree.model import CLASS_TIE, Kind, Test, Tree


def to_python(tree: Tree) -> str:
    used = [tree.schema.features[index] for index in sorted(set(tree.tests["feature"].tolist()))]
    tables = {
        "CLASSES": repr(list(tree.schema.target.values)),
        "CLASS_TIE": repr(CLASS_TIE),
        "COSTS": repr([] if tree.costs is None else tree.costs.T.tolist()),
        "MISSING_WORDS": repr(sorted(MISSING_WORDS)),
        "COLUMNS": _lines({column.name: _column(column) for column in used}),
        "NODES": _lines({index: _node(tree, index) for index in range(len(tree))}),
    }
    template = (files("dtree.export") / "standalone.py").read_text("utf-8")
    return re.sub(r"(?m)^([A-Z_]+)\b.* = .*$", lambda at: f"{at[1]} = {tables[at[1]]}", template)


def _lines(table: dict[Any, Any]) -> str:
    return "{\n" + "".join(f"    {key!r}: {row!r},\n" for key, row in table.items()) + "}"


def _column(column: Column) -> tuple[Any, ...]:
    kind: str = "numeric" if column.edges else column.kind
    if kind == "nominal":
        kind = "codes" if are_numbers(column.values) else "text"
    return kind, ("", "?", "？", *column.notation.missing_values), column.values, column.edges


def _node(tree: Tree, index: int) -> tuple[Any, ...]:
    node = tree.node(index)
    outputs = {position: output for position, output in enumerate(node.prediction) if output}
    tests = [_test(tree.schema, test) for test in node.tests]
    return node.weight, outputs, tests, list(node.children), node.fallback


def _test(schema: Schema, test: Test) -> tuple[str, str, Any]:
    column = schema.features[test.feature]
    groups = [[column.values[position] for position in group] for group in test.groups]
    match test.kind:
        case Kind.AT_MOST:
            return column.name, "<=", test.threshold
        case Kind.ABOVE:
            return column.name, ">", test.threshold
        case Kind.MULTIWAY:
            return column.name, "by value", None
        case Kind.SUBSET:
            return column.name, "in", groups
        case Kind.ONE_VS_REST:
            return column.name, "==", groups[0][0]
