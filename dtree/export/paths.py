"""The way that each row takes through a tree, in words."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Floats, Schema
from dtree.export.phrases import set_label
from dtree.export.traversal import Edge, split_at, steps_from, with_ancestors
from dtree.language import pgettext, tr
from dtree.tree.model import Kind, Tree

# The nodes whose split could not place a row, each with whether a missing value was the cause.
Unplaced = tuple[tuple[int, bool], ...]
Ends = NDArray[np.integer]
MOST_VALUES_LISTED = 12
MOST_PATHS_KEPT = 100_000


def path_finder(tree: Tree) -> Callable[[Floats, Ends], list[str]]:
    """A function that gives each row's conditions, from the root to the node where it ends.

    A step that the row's own value did not decide says so, as does an end that is not a leaf. The
    words are remembered from one batch of rows to the next.
    """

    @cache
    def conditions_below(node: int) -> dict[int, str]:
        return {step.node: _brief(tree.schema, step) for step in steps_from(tree, node)}

    @cache
    def reason(node: int, is_missing: bool) -> str:
        name = tree.schema.features[split_at(tree, node).feature].name
        return (
            tr("{name} is missing", name=name)
            if is_missing
            else tr("{name} has an unseen value", name=name)
        )

    @lru_cache(MOST_PATHS_KEPT)
    def path(end: int, unplaced_at: Unplaced) -> str:
        steps, missing, node = [], dict(unplaced_at), 0
        for child in with_ancestors(tree, [end])[1:]:
            step = conditions_below(node)[child]
            if node in missing:
                why = reason(node, missing[node])
                step = tr("{why}, taken as {step}", why=why, step=step)
            steps.append(step)
            node = child
        if end in missing:
            stops = not missing[end] and split_at(tree, end).kind == Kind.MULTIWAY
            why = reason(end, missing[end])
            steps.append(
                tr("{why}, so it stops", why=why)
                if stops
                else tr("{why}, so branches mix", why=why)
            )
        return pgettext("between clauses", "; ").join(steps)

    def paths(cells: Floats, ends: Ends) -> list[str]:
        unplaced_at = _unplaced_at(tree, cells, ends)
        return [path(end, unplaced_at.get(row, ())) for row, end in enumerate(ends.tolist())]

    return paths


def _brief(schema: Schema, step: Edge) -> str:
    """A step's condition. A long list of values is cut short: it would be repeated in every row."""
    group = step.test.groups[step.branch] if step.test.kind == Kind.SUBSET else ()
    if len(group) <= MOST_VALUES_LISTED:
        return step.condition
    column = schema.features[step.test.feature]
    first = tr("{names} and {n:,} more", names=set_label(column, group[:3])[1:-1], n=len(group) - 3)
    return tr("{name} in {values}", name=column.name, values="{" + first + "}")


def _unplaced_at(tree: Tree, cells: Floats, ends: Ends) -> dict[int, Unplaced]:
    """Where each row was not placed by a split. All rows climb to the root together."""
    unplaced_at: dict[int, Unplaced] = defaultdict(tuple)
    # Each route as one number, from the place of its test's first route and its value.
    firsts = np.unique(tree.tests["first_route"][tree.tests["n_routes"] > 0])
    owners = firsts[firsts.searchsorted(np.arange(len(tree.routes)), "right") - 1]
    routed = np.sort(owners * 2.0**26 + tree.routes["value"])
    stopped = tree.nodes["n_children"][ends] > 0
    rows, nodes = np.arange(len(ends)), np.where(stopped, ends, tree.parents[ends])
    while (below_root := nodes >= 0).any():
        rows, nodes = rows[below_root], nodes[below_root]
        splits = tree.nodes["first_test"][nodes]
        values = cells[tree.tests["feature"][splits], rows]
        unplaced = np.isnan(values) | (nodes == ends[rows])
        subset = tree.tests["kind"][splits] == Kind.SUBSET
        keys = tree.tests["first_route"][splits[subset]] * 2.0**26 + values[subset]
        unplaced[subset] |= routed.take(routed.searchsorted(keys), mode="clip") != keys
        found = (each[unplaced].tolist() for each in (rows, nodes, np.isnan(values)))
        for row, node, is_missing in zip(*found, strict=True):
            unplaced_at[row] += ((node, is_missing),)
        nodes = tree.parents[nodes]
    return unplaced_at
