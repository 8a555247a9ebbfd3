"""SQL for the rows that a missing value shares out over several branches."""

import numpy as np

from dtree.export.sql_dialects import Dialect
from dtree.tree.model import CLASS_TIE, Tree, relative_costs

# A node's conditions by where each leads: to None if the row is shared out, which is asked first,
# to the node itself if the row stops there, or to a child. A row meets just one of the last kinds.
Exits = dict[int | None, str]

RECURSIVE = """(
  -- Rows that a missing value shares out over several branches.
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
NESTED = """(
  -- Rows that a missing value shares out over several branches.
  SELECT {answer} FROM ({outputs}) AS {_}outputs
  WHERE ({total}) >= (
    SELECT MAX({total}) FROM ({outputs}) AS {_}outputs
  ) - {tie}
)"""


def mixture(tree: Tree, exits: dict[int, Exits], dialect: Dialect) -> str:
    # The query's own names must not hide the table's.
    prefix = "t_"
    while any(column.name.lower().startswith(prefix) for column in tree.schema.features):
        prefix += "_"
    shares = np.append(1.0, tree.nodes["weight"][1:] / tree.nodes["weight"][tree.parents[1:]])
    classes = enumerate(map(dialect.literal, tree.schema.target.values))
    naming = " ".join(f"WHEN {position} THEN {value}" for position, value in classes)
    # The greatest sum wins, so costs become savings, which are all above 0.
    savings = tree.predictions
    if tree.costs is not None:
        savings = savings @ (2 - relative_costs(tree.costs))
    # A row can end at a leaf, or at a split that it stops at. A share of 0 cannot win; a mean can.
    ends = {
        node: {at: dialect.literal(each) for at, each in enumerate(amounts) if each or not naming}
        for node, amounts in enumerate(savings.tolist())
        if node in exits.get(node, [node])
    }
    write = _recursive if dialect.correlates_recursion else _nested
    winner = naming and f"CASE MIN({prefix}output) {naming} END"
    return write(tree, exits, [*map(dialect.literal, shares.tolist())], ends, winner, prefix)


def _recursive(
    tree: Tree,
    exits: dict[int, Exits],
    shares: list[str],
    ends: dict[int, dict[int, str]],
    winner: str,
    prefix: str,
) -> str:
    """A query that walks the tree as a table, and so needs no nesting."""
    branches = zip(tree.parents.tolist(), range(len(tree)), shares, strict=True)
    moves = (
        f"WHEN {node} THEN CASE "
        + " ".join(f"WHEN {when} THEN {'NULL' if to is None else to}" for to, when in each.items())
        + " END"
        for node, each in exits.items()
    )
    return RECURSIVE.format(
        _=prefix,
        branches=",\n    ".join(f"({a}, {b}, {share})" for a, b, share in branches),
        ends=",\n    ".join(f"({a}, {b}, {x})" for a in ends for b, x in ends[a].items()),
        moves="\n      ".join(moves),
        answer=winner or f"MIN({prefix}sum)",
        tie=CLASS_TIE,
    )


def _nested(
    tree: Tree,
    exits: dict[int, Exits],
    shares: list[str],
    ends: dict[int, dict[int, str]],
    winner: str,
    prefix: str,
) -> str:
    """A sum over each node's branches, nested as deep as the tree."""

    def amount(node: int) -> str:
        if not winner:
            return ends[node][0]
        cases = " ".join(f"WHEN {output} THEN {each}" for output, each in ends[node].items())
        return f"CASE {prefix}output {cases} ELSE 0 END"

    totals = {node: amount(node) for node in ends}
    for node in reversed(exits):
        shared, terms = exits[node].get(None, "FALSE"), []
        for to, when in exits[node].items():
            if to is None:
                continue
            share, reaches = shares[to], f"({shared}) OR ({when})"
            if to == node:
                # Empty branches have no share, and answer as this node does.
                share, reaches = "0", when
            weight = f"IF({shared}, {share}, 1)"
            terms.append(f"IF({reaches}, {weight} * ({totals.pop(to)}), 0)")
        totals[node] = "\n    + ".join(terms)
    if not winner:
        return totals[0]
    outputs = " UNION ALL ".join(
        f"SELECT {output} AS {prefix}output" for output in range(tree.predictions.shape[1])
    )
    return NESTED.format(_=prefix, answer=winner, outputs=outputs, total=totals[0], tie=CLASS_TIE)
