"""A tree as one SQL expression that gives what `predict` gives.

Most rows follow one path, through a CASE. Databases limit nesting (older SQLite to about twenty
levels), so the CASE runs flat along each node's most involved branch and nests only for the
others: any tree then needs a depth of at most log2 of its leaves.

A row that is shared out over branches gets NULL from that CASE, and falls through to a recursive
query, which walks the tree as a table and mixes the leaves that the row reaches.
"""

import math
from decimal import Decimal

import numpy as np

from dtree.data.labels import are_numbers
from dtree.data.schema import Column, Value
from dtree.errors import DtreeError
from dtree.export.labels import last_moment, outcomes
from dtree.tree.model import CLASS_TIE, Kind, Test, Tree

# A node's conditions, of which a row meets exactly one, by where each leads: to a child, to the
# node itself if the row stops there, or to None if the row is shared out.
Exits = dict[int | None, str]

HEADER = """\
-- Use as: SELECT <this expression> AS predicted FROM your_table
-- Gaps must be NULL, numbers must be stored as numbers, and dates as dates or ISO text.
-- A row with text or NaN in place of a number gets NULL.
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
    _check_names(used)
    exits = {node: _exits(tree, node) for node in tree.nodes["n_children"].nonzero()[0].tolist()}
    answers = [_literal(outcome) for outcome in outcomes(tree)]
    expression = _case(0, exits, answers, _flattest(exits), "")
    if any(None in each for each in exits.values()):
        expression = f"COALESCE({expression}, {_mixture(tree, exits, used)})"
    # SQLite would compare text with a threshold letter by letter; `+` makes it the greater instead.
    numbers = [_name(column) for column in used if column.kind == "numeric" or column.edges]
    guards = "".join(f"WHEN +{name} > 1.7e308 THEN NULL\n" for name in numbers)
    return HEADER + (f"CASE\n{guards}ELSE {expression} END\n" if guards else f"{expression}\n")


def _exits(tree: Tree, index: int) -> Exits:
    node = tree.node(index)
    column = tree.schema.features[node.tests[0].feature]
    if node.tests[0].kind != Kind.MULTIWAY:
        opinions = [_takes_first_branch(tree.schema.features[t.feature], t) for t in node.tests]
        if node.fallback is not None:
            opinions.append(_literal(node.fallback == 0))
        first = f"COALESCE({', '.join(opinions)})" if len(opinions) > 1 else opinions[0]
        shared: Exits = {None: f"({first}) IS NULL"} if node.fallback is None else {}
        return shared | {node.children[0]: first, node.children[1]: f"NOT ({first})"}

    cell = _cell(column)
    if node.fallback is not None:
        cell = f"COALESCE({cell}, {_literal(column.values[node.fallback])})"
    exits: Exits = {None: f"{cell} IS NULL"} if node.fallback is None else {}
    # An empty branch answers as this node does, so it needs no condition of its own.
    as_here = (tree.predictions[node.children] == node.prediction).all(axis=1)
    is_empty = (tree.nodes["weight"][node.children] == 0) & as_here
    values = {node.children[i]: _literal(column.values[i]) for i in np.flatnonzero(~is_empty)}
    exits[index] = f"{cell} NOT IN ({', '.join(values.values())})"
    return exits | {child: f"{cell} = {value}" for child, value in values.items()}


def _takes_first_branch(column: Column, test: Test) -> str:
    """A condition that is NULL where the test cannot place the row."""
    cell = _cell(column)
    if column.kind == "nominal":
        first, second = (", ".join(_literal(column.values[i]) for i in g) for g in test.groups)
        if test.kind == Kind.ONE_VS_REST:
            return f"{cell} = {first}"
        return f"CASE WHEN {cell} IN ({first}) THEN TRUE WHEN {cell} IN ({second}) THEN FALSE END"
    is_date = column.kind == "date"
    limit = last_moment(test.threshold).isoformat(" ", "microseconds") if is_date else None
    return (
        f"{cell} {'<=' if test.kind == Kind.AT_MOST else '>'} {_literal(limit or test.threshold)}"
    )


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
    naming = " ".join(f"WHEN {position} THEN {_literal(value)}" for position, value in classes)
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
        + " ".join(f"WHEN {when} THEN {to}" for to, when in each.items() if to is not None)
        + " END"
        for node, each in exits.items()
    )
    return MIXTURE.format(
        _=prefix,
        branches=",\n    ".join(f"({a}, {b}, {_literal(share)})" for a, b, share in branches),
        ends=",\n    ".join(f"({a}, {b}, {_literal(amount)})" for a, b, amount in ends),
        moves="\n      ".join(moves),
        answer=f"CASE MIN({prefix}output) {naming} END" if naming else f"MIN({prefix}sum)",
        tie=CLASS_TIE,
    )


def _cell(column: Column) -> str:
    """The column as the tree reads it: with the study's words for a gap as NULL, and in bins."""
    name = _name(column)
    if column.kind == "date":
        name = f"REPLACE(CAST({name} AS TEXT), 'T', ' ')"
    holds_numbers = column.kind != "date" and (bool(column.edges) or are_numbers(column.values))
    for word in column.notation.missing_values:
        if are_numbers([word]) or not holds_numbers:
            is_number = column.kind == "numeric" or column.edges
            name = f"NULLIF({name}, {_literal(float(word) if is_number else word)})"
    if not column.edges:
        return name
    tests = [f"<= {_literal(edge)}" for edge in column.edges] + [f"> {_literal(column.edges[-1])}"]
    bins = zip(tests, map(_literal, column.values), strict=True)
    return f"CASE {' '.join(f'WHEN {name} {test} THEN {value}' for test, value in bins)} END"


def _name(column: Column) -> str:
    return _quoted(column.name, '"')


def _literal(value: Value) -> str:
    if isinstance(value, str):
        return _quoted(value, "'")
    if not isinstance(value, float):
        return str(value).upper()
    text = repr(value)
    # SQLite can misread digits that lie almost halfway between two floats.
    if abs(Decimal(text) - Decimal(value)) > 0.49 * math.ulp(math.nextafter(value, 0)):
        text = f"{value:.17g}"
    # Without an exponent, DuckDB would read a decimal and not a float.
    return text if "e" in text else text.removesuffix(".0") + "e0"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise DtreeError(f"SQL cannot hold the null character in {text!r}; export to python")
    return mark + text.replace(mark, mark * 2) + mark


def _check_names(columns: list[Column]) -> None:
    seen: dict[bytes, str] = {}
    for column in columns:
        if not column.name:
            raise DtreeError("SQL cannot refer to a column without a name; export to python")
        if (twin := seen.setdefault(column.name.encode().lower(), column.name)) != column.name:
            raise DtreeError(
                f"SQL cannot tell the columns {twin!r} and {column.name!r} apart; "
                "rename one, or export to python"
            )
