"""A fitted tree: flat arrays for the kernels, and plain views of them for everything else.

A row at a node takes the branch given by the first of the node's tests that can place it: the
split, then its surrogates. If none can, it takes the node's `fallback` branch, or, where there is
none, every branch in proportion to the children's weights.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from dtree._numba.arrays import Int32, Item, Record, Records, UInt32, taken
from dtree.data.schema import Floats, Schema

NO_BRANCH = -1
# Class shares this close to the greatest are tied, so that the order of summation decides nothing.
CLASS_TIE = 1e-9


class NodeRecord(Record):
    first_test: Int32
    n_tests: Int32
    first_child: Int32
    n_children: Int32
    fallback: Int32
    weight: float
    impurity: float


class TestRecord(Record):
    feature: Int32
    kind: Int32
    first_route: Int32
    n_routes: Int32
    threshold: float


class Route(Record):
    """The branch of one nominal value. A test's routes are sorted by value."""

    value: Int32
    branch: Int32


class Hop(Record):
    """A node's split, if it is a threshold, packed for predicting. Else its threshold is NaN."""

    threshold: float
    feature: UInt32
    first_child: UInt32


class Kind(IntEnum):
    """How a test turns a cell into a branch. No test can place a missing value."""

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
    def from_record(cls, tests: Records[TestRecord], index: int, routes: Records[Route]) -> Self:
        feature, kind, first_route, n_routes, threshold = tests.item(index)
        if not n_routes:
            return cls(feature, Kind(kind), threshold)
        pairs = routes[first_route : first_route + n_routes].tolist()
        sides = (tuple(value for value, branch in pairs if branch == side) for side in (0, 1))
        return cls(feature, Kind(kind), threshold, tuple(sides))


@dataclass(frozen=True)
class Node:
    """One node. An empty leaf has its parent's `prediction` and `observed`."""

    weight: float
    impurity: float
    prediction: tuple[float, ...]
    tests: tuple[Test, ...] = ()
    children: range = range(0)
    fallback: int | None = None
    observed: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered breadth first, from the root at 0, so siblings are neighbours.

    `predictions` has each node's class probabilities or its number. Where shrinkage or class
    weights make those differ from its rows' own class shares or mean, `observed` has the latter.
    """

    schema: Schema
    nodes: Records[NodeRecord]
    tests: Records[TestRecord]
    routes: Records[Route]
    predictions: Floats
    observed: Floats | None = None
    costs: Floats | None = None  # by actual and predicted class
    class_factors: Floats | None = None  # what a row of each class counts for in the impurity
    best_params: Mapping[str, JsonValue] = field(default_factory=dict)  # what tuning chose

    def __setstate__(self, state: dict[str, object]) -> None:
        # joblib may map the arrays read-only, and kernels are compiled for plain ones.
        for name, value in state.items():
            self.__dict__[name] = np.array(value) if isinstance(value, np.ndarray) else value

    def __len__(self) -> int:
        return len(self.nodes)

    def node(self, index: int) -> Node:
        first_test, n_tests, first_child, n_children, fallback, weight, impurity = self.nodes.item(
            index
        )
        tests = range(first_test, first_test + n_tests)
        return Node(
            weight,
            impurity,
            tuple(self.predictions[index].tolist()),
            tuple(Test.from_record(self.tests, test, self.routes) for test in tests),
            range(first_child, first_child + n_children),
            None if fallback == NO_BRANCH else fallback,
            tuple(self.means[index].tolist()),
        )

    def children(self, index: int) -> range:
        first, count = self.nodes.item(index)[2:4]
        return range(first, first + count)

    def first_test(self, index: int) -> Test | None:
        """Quicker than the whole node, with its surrogates."""
        first, count = self.nodes.item(index)[:2]
        return Test.from_record(self.tests, first, self.routes) if count else None

    @property
    def means(self) -> Floats:
        """Each node's real class shares, or its rows' mean."""
        return self.predictions if self.observed is None else self.observed

    def decide(self, probabilities: Floats) -> NDArray[np.intp]:
        return decide(probabilities, self.costs)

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
    def hops(self) -> Records[Hop]:
        hops, splits = Hop.zeros(len(self)), self.nodes["n_children"] > 0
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
        return np.where(self.nodes["n_children"], -1, self.decide(self.predictions))

    @property
    def n_leaves(self) -> int:
        """Empty leaves count, as they do in Weka."""
        return int((self.nodes["n_children"] == 0).sum())

    @property
    def depth(self) -> int:
        return int(self.depths[-1])

    def importances(self) -> Floats:
        """Each feature's share of the fall in weighted impurity over the tree's splits."""
        totals = self.nodes["weight"] * self.nodes["impurity"]
        if self.class_factors is not None:
            totals *= (self.means * self.class_factors).sum(axis=1)
        falls = totals - np.bincount(self.parents[1:], totals[1:], len(self))
        splits = self.nodes["n_children"] > 0
        features = self.tests["feature"][self.nodes["first_test"][splits]]
        totals = np.bincount(features, falls[splits].clip(0), len(self.schema.features))
        return np.asarray(totals / (totals.sum() or 1.0), np.float64)


def most_probable(shares: Floats) -> NDArray[np.intp]:
    """The position of each row's predicted class. The first class wins a tie."""
    # NumPy is slow to find the greatest along a short axis, but quick to find its place.
    greatest = np.take_along_axis(shares, shares.argmax(axis=-1, keepdims=True), -1)
    tied = shares >= greatest - CLASS_TIE
    return np.asarray(tied.argmax(axis=-1))


def relative_costs(costs: Floats) -> Floats:
    """With the greatest as 1, which is the scale of CLASS_TIE."""
    return np.asarray(costs / (costs.max() or 1))


def decide(probabilities: Floats, costs: Floats | None) -> NDArray[np.intp]:
    """The position of each row's class of least expected cost: without costs, the most probable."""
    if costs is None:
        return most_probable(probabilities)
    return most_probable(-np.einsum("...a,ap->...p", probabilities, relative_costs(costs)))


def starts(counts: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where runs of these lengths start, if they lie end to end."""
    return np.asarray(counts.cumsum(dtype=np.int64) - counts)


def gather_runs(
    records: Records[Item], firsts: NDArray[np.integer], counts: NDArray[np.integer]
) -> Records[Item]:
    """The runs of records that start at `firsts`, end to end."""
    places = np.repeat(firsts - starts(counts), counts) + np.arange(counts.sum())
    return taken(records, places)
