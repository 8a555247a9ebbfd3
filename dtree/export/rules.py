"""A tree as if-then rules, in which all that a path says of one feature is one condition."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from dtree.data.schema import Column
from dtree.export.labels import has_value, leaf_labels, operators, set_label, threshold_label
from dtree.export.walk import lineage, split_at, walk
from dtree.tree.model import Kind, Test, Tree


class _Limits(NamedTuple):
    """What is known of a feature: low < x <= high, or the values that it may and may not have."""

    low: float = -inf
    high: float = inf
    allowed: frozenset[int] | None = None
    barred: frozenset[int] = frozenset()

    def narrowed(self, test: Test, branch: int) -> "_Limits":
        if test.kind in (Kind.AT_MOST, Kind.ABOVE):
            if (test.kind == Kind.AT_MOST) == (branch == 0):
                return _Limits(self.low, min(self.high, test.threshold))
            return _Limits(max(self.low, test.threshold), self.high)
        if test.kind == Kind.ONE_VS_REST and branch == 1:
            return self._replace(barred=self.barred.union(test.groups[0]))
        values = frozenset([branch] if test.kind == Kind.MULTIWAY else test.groups[branch])
        return self._replace(allowed=values if self.allowed is None else values & self.allowed)

    def condition(self, column: Column) -> str:
        if column.kind == "nominal":
            values = sorted(self.barred if self.allowed is None else self.allowed - self.barred)
            if len(values) != 1:
                verb = "not in" if self.allowed is None else "in"
                return f"{column.name} {verb} {set_label(column, values)}"
            if self.allowed is None:
                return f"{column.name} != {column.values[values[0]]}"
            return has_value(column, values[0])
        low, above = threshold_label(column, self.low), operators(column, self.low)[1]
        if self.high == inf:
            return f"{column.name} {above} {low}"
        high, below = threshold_label(column, self.high), operators(column, self.high)[0]
        start = "" if self.low == -inf else f"{low} {above.replace('>', '<')} "
        return f"{start}{column.name} {below} {high}"


# By feature, in the order first tested: its limits, and those in words.
_Known = dict[int, tuple[_Limits, str]]


def _learn(tree: Tree, known: _Known, test: Test, branch: int) -> _Known:
    limits = known.get(test.feature, (_Limits(),))[0].narrowed(test, branch)
    return known | {test.feature: (limits, limits.condition(tree.schema.features[test.feature]))}


def rule_of(tree: Tree, node: int) -> list[str]:
    """The merged conditions that lead to one node."""
    known: _Known = {}
    for child in lineage(tree, node):
        parent = tree.parents[child]
        branch = child - int(tree.nodes["first_child"][parent])
        known = _learn(tree, known, split_at(tree, parent), branch)
    return [words for _, words in known.values()]


def rules(tree: Tree) -> Iterator[tuple[int, list[str]]]:
    """Every leaf with its merged conditions, in reading order."""
    if len(tree) == 1:
        yield 0, []
    trail: list[_Known] = [{}]
    for step in walk(tree):
        trail[step.depth :] = [_learn(tree, trail[step.depth - 1], step.test, step.branch)]
        if step.is_leaf:
            yield step.node, [words for _, words in trail[-1].values()]


def to_rules(tree: Tree) -> str:
    leaves, target = leaf_labels(tree), tree.schema.target.name
    return "".join(
        f"IF {' AND '.join(conditions) or 'true'} THEN {target} = {leaves[leaf]}\n"
        for leaf, conditions in rules(tree)
    )
