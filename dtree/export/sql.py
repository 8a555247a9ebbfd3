"""A tree as one SQL expression that gives what `predict` gives.

Most rows follow one path, through a CASE. Databases limit nesting (older SQLite to about twenty
levels), so the CASE runs flat along each node's most involved branch and nests only for the
others: any tree then needs a depth of at most log2 of its leaves.

A row that is shared out over branches gets NULL from that CASE, and falls through to a query that
mixes the leaves which the row reaches.
"""

import numpy as np

from dtree.data.schema import Column
from dtree.errors import DtreeError
from dtree.export.phrases import outcomes
from dtree.export.sql_conditions import Conditions
from dtree.export.sql_dialects import Dialect
from dtree.export.sql_mixture import Exits, mixture
from dtree.export.typeset import visible
from dtree.tree.model import Kind, Tree

HEADER = """\
-- For {dialect}.
-- Use as: SELECT <this expression> AS predicted FROM your_table
-- A missing value must be NULL. A row gets NULL if one of these columns is not as described.
"""


def to_sql(tree: Tree, dialect: Dialect | None = None) -> str:
    dialect = dialect or Dialect()
    features = np.unique(tree.tests["feature"]).tolist()
    used = {feature: Conditions(tree.schema.features[feature], dialect) for feature in features}
    _check_names([each.column for each in used.values()], dialect)
    splits = tree.nodes["n_children"].nonzero()[0].tolist()
    exits = {node: _exits(tree, node, used) for node in splits}
    answers = [dialect.literal(outcome) for outcome in outcomes(tree)]
    expression = _case(0, exits, answers, _flattest(exits), "")
    if any(None in each for each in exits.values()):
        expression = f"COALESCE({expression}, {mixture(tree, exits, dialect)})"
    if guards := [f"WHEN {fault} THEN NULL\n" for x in used.values() if (fault := x.is_invalid)]:
        expression = f"CASE\n{''.join(guards)}ELSE {expression} END"
    comments = "".join(
        f"-- {visible(each.name)}: {visible(each.requirement)}\n" for each in used.values()
    )
    return HEADER.format(dialect=dialect.title) + comments + expression + "\n"


def _check_names(columns: list[Column], dialect: Dialect) -> None:
    seen: dict[bytes, str] = {}
    for column in columns:
        if not column.name:
            raise DtreeError("SQL cannot refer to a column without a name; export to python")
        if (other := seen.setdefault(dialect.name_key(column.name), column.name)) != column.name:
            raise DtreeError(
                f"SQL cannot tell the columns {other!r} and {column.name!r} apart; "
                "rename one, or export to python"
            )


def _exits(tree: Tree, index: int, used: dict[int, Conditions]) -> Exits:
    node = tree.node(index)
    if node.tests[0].kind != Kind.MULTIWAY:
        answers = [used[test.feature].takes_first_branch(test) for test in node.tests]
        if node.fallback is not None:
            answers.append("TRUE" if node.fallback == 0 else "FALSE")
        first = f"COALESCE({', '.join(answers)})" if len(answers) > 1 else answers[0]
        shared: Exits = {None: f"({first}) IS NULL"} if node.fallback is None else {}
        return shared | {node.children[0]: first, node.children[1]: f"NOT ({first})"}

    # An empty branch answers as this node does, so it needs no condition of its own.
    as_here = (tree.predictions[node.children] == node.prediction).all(axis=1)
    filled = np.flatnonzero((tree.nodes["weight"][node.children] > 0) | ~as_here).tolist()
    column = used[node.tests[0].feature]
    exits: Exits = {None: column.is_missing, index: f"NOT ({column.is_among(filled)})"}
    return exits | {node.children[branch]: column.is_among([branch]) for branch in filled}


def _flattest(exits: dict[int, Exits]) -> dict[int, int]:
    """For each split, the exit whose subtree needs the deepest nesting; the last, in a tie."""
    nesting: dict[int | None, int] = {}
    chosen = {}
    for node in reversed(exits):
        *others, (deepest, chosen[node]) = sorted(
            (nesting.get(to, 0), to) for to in exits[node] if to is not None
        )
        nesting[node] = max(deepest, others[-1][0] + 1)
    return chosen


def _case(
    node: int, exits: dict[int, Exits], answers: list[str], flat: dict[int, int], indent: str
) -> str:
    lines = []
    while node in exits:
        for to, condition in exits[node].items():
            if to is None or to == node:
                lines.append(f"WHEN {condition} THEN {'NULL' if to is None else answers[to]}")
            elif to != flat[node]:
                subtree = _case(to, exits, answers, flat, indent + "  ")
                lines.append(f"WHEN {condition} THEN {subtree}")
        node = flat[node]
    if not lines:
        return answers[node]
    return f"\n{indent}  ".join(["CASE", *lines, f"ELSE {answers[node]}"]) + f"\n{indent}END"
