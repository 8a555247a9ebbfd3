"""A fitted tree: flat arrays for the kernels, and plain views of them for everything else.

A row at a node takes the branch given by the first of the node's tests that can place it: the
split, then its surrogates. If none can, it takes the node's `fallback` branch, or, where there is
none, every branch in proportion to the children's weights.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Floats, Schema

NO_BRANCH = -1
# Class shares this close to the greatest are tied, so that the order of summation decides nothing.
CLASS_TIE = 1e-9

Records = NDArray[np.void]
NODE = np.dtype(
    [
        ("first_test", "i4"),
        ("n_tests", "i4"),
        ("first_child", "i4"),
        ("n_children", "i4"),
        ("fallback", "i4"),
        ("weight", "f8"),
        ("impurity", "f8"),
    ],
    align=True,
)
TEST = np.dtype(
    [
        ("feature", "i4"),
        ("kind", "i4"),
        ("first_route", "i4"),
        ("n_routes", "i4"),
        ("threshold", "f8"),
    ],
    align=True,
)
# A test's routes are sorted by value.
ROUTE = np.dtype([("value", "i4"), ("branch", "i4")], align=True)
# A node's split, if it is a threshold, packed for predicting. Any other node's threshold is NaN.
HOP = np.dtype([("threshold", "f8"), ("feature", "u4"), ("first_child", "u4")], align=True)


class Kind(IntEnum):
    """How a test turns a cell into a branch. No test can place a gap."""

    AT_MOST = 0  # branch 0 if the cell is at most the threshold, else branch 1
    ABOVE = 1  # the reverse, which only surrogates use
    MULTIWAY = 2  # the value's position; a value outside the schema stops at this node
    SUBSET = 3  # the group that holds the value; a value in neither cannot be placed
    ONE_VS_REST = 4  # branch 0 for the one value in the first group, branch 1 for any other


@dataclass(frozen=True)
class Test:
    """A question about one feature. `groups` holds, per branch, positions among its values."""

    feature: int
    kind: Kind
    threshold: float = 0.0
    groups: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def from_record(cls, test: np.void, routes: Records) -> Self:
        feature, kind, first_route, n_routes, threshold = test.item()
        if not n_routes:
            return cls(feature, Kind(kind), threshold)
        pairs = routes[first_route : first_route + n_routes].tolist()
        sides = (tuple(value for value, branch in pairs if branch == side) for side in (0, 1))
        return cls(feature, Kind(kind), threshold, tuple(sides))


@dataclass(frozen=True)
class Node:
    """One node. `prediction` is its class shares or its mean; an empty leaf has its parent's."""

    weight: float
    impurity: float
    prediction: tuple[float, ...]
    tests: tuple[Test, ...] = ()
    children: range = range(0)
    fallback: int | None = None


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered breadth first, from the root at 0, so siblings are neighbours."""

    schema: Schema
    nodes: Records
    tests: Records
    routes: Records
    predictions: Floats

    def __len__(self) -> int:
        return len(self.nodes)

    def node(self, index: int) -> Node:
        first_test, n_tests, first_child, n_children, fallback, weight, impurity = self.nodes[
            index
        ].item()
        tests = self.tests[first_test : first_test + n_tests]
        return Node(
            weight,
            impurity,
            tuple(self.predictions[index].tolist()),
            tuple(Test.from_record(test, self.routes) for test in tests),
            range(first_child, first_child + n_children),
            None if fallback == NO_BRANCH else fallback,
        )

    @cached_property
    def parents(self) -> NDArray[np.intp]:
        """Each node's parent; -1 for the root."""
        return np.append(-1, np.repeat(np.arange(len(self)), self.nodes["n_children"]))

    @cached_property
    def depths(self) -> NDArray[np.intp]:
        depths = [0]
        for parent in self.parents[1:].tolist():
            depths.append(depths[parent] + 1)
        return np.array(depths)

    @cached_property
    def hops(self) -> Records:
        hops, splits = np.zeros(len(self), HOP), self.nodes["n_children"] > 0
        tests = self.tests[self.nodes["first_test"][splits]]
        hops["threshold"], hops["first_child"] = np.nan, self.nodes["first_child"] * splits
        hops["threshold"][splits] = np.where(
            tests["kind"] == Kind.AT_MOST, tests["threshold"], np.nan
        )
        hops["feature"][splits] = tests["feature"]
        return hops

    @cached_property
    def leaf_classes(self) -> NDArray[np.intp]:
        """Each leaf's class; -1 for a node that splits."""
        return np.where(self.nodes["n_children"], -1, most_probable(self.predictions))

    @property
    def n_leaves(self) -> int:
        """Empty leaves count, as they do in Weka."""
        return int((self.nodes["n_children"] == 0).sum())

    @property
    def depth(self) -> int:
        return int(self.depths[-1])

    def importances(self) -> Floats:
        """Each feature's share of the fall in weighted impurity over the tree's splits."""
        costs = self.nodes["weight"] * self.nodes["impurity"]
        falls = costs - np.bincount(self.parents[1:], costs[1:], len(self))
        splits = self.nodes["n_children"] > 0
        features = self.tests["feature"][self.nodes["first_test"][splits]]
        totals = np.bincount(features, falls[splits].clip(0), len(self.schema.features))
        return np.asarray(totals / (totals.sum() or 1.0), np.float64)


def most_probable(shares: Floats) -> NDArray[np.intp]:
    """The position of each row's predicted class. The first class wins a tie."""
    tied = shares >= shares.max(axis=-1, keepdims=True) - CLASS_TIE
    return np.asarray(tied.argmax(axis=-1))


def starts(counts: NDArray[Any]) -> NDArray[np.int64]:
    """Where runs of these lengths start, if they lie end to end."""
    return np.asarray(counts.cumsum(dtype=np.int64) - counts)


def gather_runs(records: Records, firsts: NDArray[Any], counts: NDArray[Any]) -> Records:
    """The runs of records that start at `firsts`, end to end."""
    places = np.repeat(firsts - starts(counts), counts) + np.arange(counts.sum())
    return np.asarray(records.take(places))
