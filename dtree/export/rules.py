"""A tree as if-then rules, in which all that a path says of one feature is one condition."""

from collections.abc import Collection
from functools import cache, partial
from math import inf
from typing import NamedTuple

from dtree.data.schema import Column
from dtree.export.phrases import has_values, leaf_labels, operators, set_label, threshold_label
from dtree.export.traversal import split_at, walk, with_ancestors
from dtree.language import tr
from dtree.tree.model import Kind, Test, Tree


class _Limits(NamedTuple):
    """What is known of a feature: low < x <= high, or the values that it may and may not have."""

    low: float = -inf
    high: float = inf
    allowed: frozenset[int] | None = None
    excluded: frozenset[int] = frozenset()

    def narrowed(self, test: Test, branch: int) -> "_Limits":
        if test.kind in (Kind.AT_MOST, Kind.ABOVE):
            if (test.kind == Kind.AT_MOST) == (branch == 0):
                return _Limits(self.low, min(self.high, test.threshold))
            return _Limits(max(self.low, test.threshold), self.high)
        if test.kind == Kind.ONE_VS_REST and branch == 1:
            return self._replace(excluded=self.excluded.union(test.groups[0]))
        values = frozenset([branch] if test.kind == Kind.MULTIWAY else test.groups[branch])
        return self._replace(allowed=values if self.allowed is None else values & self.allowed)

    def condition(self, column: Column) -> str:
        if column.kind == "nominal":
            if self.allowed is not None:
                return has_values(column, sorted(self.allowed - self.excluded))
            if len(self.excluded) == 1:
                return f"{column.name} != {column.values[min(self.excluded)]}"
            values = set_label(column, sorted(self.excluded))
            return tr("{name} not in {values}", name=column.name, values=values)
        low, above = threshold_label(column, self.low), operators(column, self.low)[1]
        if self.high == inf:
            return f"{column.name} {above} {low}"
        high, below = threshold_label(column, self.high), operators(column, self.high)[0]
        start = "" if self.low == -inf else f"{low} {above.replace('>', '<')} "
        return f"{start}{column.name} {below} {high}"


# By feature, in the order first tested: its limits, and those in words.
_Known = dict[int, tuple[_Limits, str]]


def _narrowed(tree: Tree, known: _Known, test: Test, branch: int) -> _Known:
    limits = known.get(test.feature, (_Limits(),))[0].narrowed(test, branch)
    return known | {test.feature: (limits, limits.condition(tree.schema.features[test.feature]))}


def rules_of(tree: Tree, nodes: Collection[int]) -> dict[int, list[str]]:
    """The merged conditions that lead to each of these nodes."""
    known: dict[int, _Known] = {0: {}}
    split, firsts = cache(partial(split_at, tree)), tree.nodes["first_child"]
    for node in with_ancestors(tree, nodes)[1:]:
        parent = tree.parents.item(node)
        known[node] = _narrowed(tree, known[parent], split(parent), node - firsts.item(parent))
    return {node: [words for _, words in known[node].values()] for node in nodes}


def to_rules(tree: Tree) -> str:
    labels, target = leaf_labels(tree), tree.schema.target.name
    leaves = [step.node for step in walk(tree) if step.is_leaf] or [0]
    return "".join(
        f"IF {' AND '.join(conditions) or 'true'} THEN {target} = {labels[leaf]}\n"
        for leaf, conditions in rules_of(tree, leaves).items()
    )
