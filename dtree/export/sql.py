"""A tree as one SQL expression that gives what `predict` gives.

Most rows follow one path, through a CASE. Databases limit nesting (older SQLite to about twenty
levels), so the CASE runs flat along each node's most involved branch and nests only for the
others: any tree then needs a depth of at most log2 of its leaves.

A row that is shared out over branches gets NULL from that CASE, and falls through to a recursive
query, which walks the tree as a table and mixes the leaves that the row reaches.
"""

import numpy as np

from dtree.data.schema import Column
from dtree.export.phrases import outcomes
from dtree.export.sql_conditions import (
    check_names,
    is_among,
    is_gap,
    is_unfit,
    literal,
    name,
    takes_first_branch,
)
from dtree.export.typeset import visible
from dtree.tree.model import CLASS_TIE, Kind, Tree

# A node's conditions by where each leads: to None if the row is shared out, which is asked first,
# to the node itself if the row stops there, or to a child. A row meets just one of the last kinds.
Exits = dict[int | None, str]

HEADER = """\
-- Use as: SELECT <this expression> AS predicted FROM your_table
-- A gap must be NULL. A row gets NULL if any cell of these columns is not as described.
"""
MIXTURE = """(
  -- Rows that a gap shares out over several branches.
  WITH RECURSIVE {_}branches({_}parent, {_}child, {_}share) AS (VALUES
    {branches}
  ), {_}ends({_}end, {_}output, {_}amount) AS (VALUES
    {ends}
  ), {_}walk({_}node, {_}weight, {_}next) AS (
    SELECT -1, CAST(1 AS DOUBLE PRECISION), 0
    UNION ALL
    SELECT {_}child, {_}weight * CASE WHEN {_}next IS NULL THEN {_}share ELSE 1 END, CASE {_}child
      {moves}
      ELSE {_}child END
    FROM {_}walk JOIN {_}branches ON {_}parent = {_}node
    WHERE COALESCE({_}next, {_}child) = {_}child
  )
  SELECT {answer} FROM (
    SELECT {_}output, SUM({_}weight * {_}amount) AS {_}sum,
      MAX(SUM({_}weight * {_}amount)) OVER () AS {_}most
    FROM {_}walk JOIN {_}ends ON {_}end = {_}node WHERE {_}next = {_}node GROUP BY {_}output
  ) AS {_}sums WHERE {_}sum >= {_}most - {tie}
)"""


def to_sql(tree: Tree) -> str:
    used = [tree.schema.features[feature] for feature in np.unique(tree.tests["feature"])]
    check_names(used)
    exits = {node: _exits(tree, node) for node in tree.nodes["n_children"].nonzero()[0].tolist()}
    answers = [literal(outcome) for outcome in outcomes(tree)]
    expression = _case(0, exits, answers, _flattest(exits), "")
    if any(None in each for each in exits.values()):
        expression = f"COALESCE({expression}, {_mixture(tree, exits, used)})"
    needs = "".join(f"-- {visible(name(column))}: {_need(column)}\n" for column in used)
    guards = "".join(f"WHEN {unfit} THEN NULL\n" for column in used if (unfit := is_unfit(column)))
    return (
        HEADER + needs + (f"CASE\n{guards}ELSE {expression} END" if guards else expression) + "\n"
    )


def _need(column: Column) -> str:
    if column.kind == "date":
        return "a date, or text such as 2024-01-31"
    if column.kind == "numeric" or column.edges:
        return "a number, not text (12% is 0.12)"
    return "a label, not padded with spaces"


def _exits(tree: Tree, index: int) -> Exits:
    node = tree.node(index)
    column = tree.schema.features[node.tests[0].feature]
    if node.tests[0].kind != Kind.MULTIWAY:
        opinions = [takes_first_branch(tree.schema.features[t.feature], t) for t in node.tests]
        if node.fallback is not None:
            opinions.append(literal(node.fallback == 0))
        first = f"COALESCE({', '.join(opinions)})" if len(opinions) > 1 else opinions[0]
        shared: Exits = {None: f"({first}) IS NULL"} if node.fallback is None else {}
        return shared | {node.children[0]: first, node.children[1]: f"NOT ({first})"}

    # An empty branch answers as this node does, so it needs no condition of its own.
    as_here = (tree.predictions[node.children] == node.prediction).all(axis=1)
    filled = np.flatnonzero((tree.nodes["weight"][node.children] > 0) | ~as_here).tolist()
    exits: Exits = {None: is_gap(column), index: f"NOT ({is_among(column, filled)})"}
    return exits | {node.children[branch]: is_among(column, [branch]) for branch in filled}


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


def _mixture(tree: Tree, exits: dict[int, Exits], used: list[Column]) -> str:
    # The query's own names must not hide the table's.
    prefix = "t_"
    while any(column.name.lower().startswith(prefix) for column in used):
        prefix += "_"
    shares = tree.nodes["weight"][1:] / tree.nodes["weight"][tree.parents[1:]]
    branches = zip(tree.parents.tolist(), range(len(tree)), [1.0, *shares.tolist()], strict=True)
    classes = enumerate(tree.schema.target.values)
    naming = " ".join(f"WHEN {position} THEN {literal(value)}" for position, value in classes)
    # A row can end at a leaf, or at a split that it stops at. A share of 0 cannot win; a mean can.
    ends = [
        (node, output, amount)
        for node, amounts in enumerate(tree.predictions.tolist())
        if node in exits.get(node, [node])
        for output, amount in enumerate(amounts)
        if amount or not naming
    ]
    moves = (
        f"WHEN {node} THEN CASE "
        + " ".join(f"WHEN {when} THEN {'NULL' if to is None else to}" for to, when in each.items())
        + " END"
        for node, each in exits.items()
    )
    return MIXTURE.format(
        _=prefix,
        branches=",\n    ".join(f"({a}, {b}, {literal(share)})" for a, b, share in branches),
        ends=",\n    ".join(f"({a}, {b}, {literal(amount)})" for a, b, amount in ends),
        moves="\n      ".join(moves),
        answer=f"CASE MIN({prefix}output) {naming} END" if naming else f"MIN({prefix}sum)",
        tie=CLASS_TIE,
    )
