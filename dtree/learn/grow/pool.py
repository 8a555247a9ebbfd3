"""The node pool: the trees of one descent, sharing each subtree that lacks their left-out rows."""

from typing import Any, NamedTuple

import numpy as np

from dtree._numba.arrays import IndexMatrix, Indices, Int32, Int32s, Record, Records, Vector
from dtree._numba.jit import by_reference, kernel, step
from dtree.tree.model import Route, TestRecord

NONE = -1


class GrownNode(Record):
    """A node of one or more trees. Its rows are those of its summary, less what is `removed`."""

    split: Int32  # NONE in a leaf
    first_link: Int32
    summary: Int32  # where that starts
    waiting: Int32  # in best-first growth, the visit that would make its children, or NONE
    target: float  # of the row that is left out
    removed: float  # that row's weight in the summary
    removed_validation: float
    weight: float
    risk: float  # its training error as a leaf: the cost of its mistakes, or its squared error
    gain: float  # of its split, when that was chosen
    expected_errors: float  # of its subtree, in a copy that error-based pruning makes


class Split(Record):
    """A test, then its surrogates."""

    first_test: Int32
    n_tests: Int32
    n_branches: Int32
    fallback: Int32
    has_surrogates: bool  # whether they have been searched for
    key: np.uint64  # equal for equal splits of one search
    low: float  # the values on either side of a numeric cut
    high: float
    # Under mdl, where just one row has the threshold as its value: the next value down. Else NaN.
    level_below: float


class ValidationTarget(Record):
    """A validation row's residual, with the totals of its node's rows up to and including it."""

    residual: float
    weight: float
    weighted_sum: float


# The columns of `NodePool.space`, one for each array, and its rows.
NODES, LINKS, SUMMARIES, SPLITS, TESTS, ROUTES, VALIDATION_TARGETS = range(7)
NEXT, END, OVERFLOWED = range(3)


class NodePool(NamedTuple):
    """Arrays that are filled from the front."""

    nodes: Records[GrownNode]
    links: Int32s  # per branch, a node, or NONE where none was needed
    summaries: Vector
    splits: Records[Split]
    tests: Records[TestRecord]
    routes: Records[Route]
    validation_targets: Records[ValidationTarget]
    space: IndexMatrix  # for each array, its next free item, its end, and whether it ran out


CACHE_LINE = 64
ITEM_TYPES = (GrownNode, np.int32, np.float64, Split, TestRecord, Route, ValidationTarget)
ITEM_SIZES = np.array([np.dtype(kind).itemsize for kind in ITEM_TYPES])


def make_pool(sizes: Indices) -> NodePool:
    """In one block, which the allocator keeps for the next fit. Fresh pages are slow to touch."""
    ends = np.cumsum((sizes * ITEM_SIZES // CACHE_LINE + 1) * CACHE_LINE).tolist()
    block = np.empty(ends[-1], np.uint8)
    arrays: list[Any] = [
        np.ndarray(size, kind, block, start)
        for size, kind, start in zip(sizes.tolist(), ITEM_TYPES, [0, *ends], strict=False)
    ]
    return NodePool._make([*arrays, np.outer([0, 1, 0], sizes)])


def resized(pool: NodePool, sizes: Indices) -> NodePool:
    """A pool with the same content, and other room."""
    other = make_pool(sizes)
    for name, used in zip(pool._fields[:-1], pool.space[NEXT], strict=True):
        old, new = getattr(pool, name), getattr(other, name)
        # As bytes, since NumPy would copy records field by field.
        new[:used].view(np.uint8)[...] = old[:used].view(np.uint8)
    other.space[NEXT] = pool.space[NEXT]
    return other


@step
def claim(space: IndexMatrix, array: int, count: int) -> int:
    """The first of `count` fresh items, or NONE. An array that runs out is left past its end."""
    first = space[NEXT, array]
    space[NEXT, array] += count
    return int(first) if first + count <= space[END, array] else NONE


@step
def is_full(space: IndexMatrix) -> bool:
    full = False
    for array in range(space.shape[1]):
        full |= space[NEXT, array] > space[END, array]
    return full


@step
def links_of(pool: NodePool, node: GrownNode) -> range:
    """Where in `links` a node's children are."""
    n_branches = 0 if node.split == NONE else pool.splits[node.split].n_branches
    return range(np.intp(node.first_link), np.intp(node.first_link + n_branches))


@kernel
def sort_parents_first(pool: NodePool, nodes: Indices, order: Indices) -> None:
    pool, n_parents, end = by_reference(pool), np.zeros(pool.space[NEXT, NODES], np.int32), 0
    for index in nodes:
        for link in links_of(pool, pool.nodes[index]):
            if pool.links[link] != NONE:
                n_parents[pool.links[link]] += 1
    for index in nodes:
        if not n_parents[index]:
            order[end], end = index, end + 1
    for turn in range(len(order)):
        for link in links_of(pool, pool.nodes[order[turn]]):
            child = pool.links[link]
            if child != NONE:
                n_parents[child] -= 1
                if not n_parents[child]:
                    order[end], end = child, end + 1
