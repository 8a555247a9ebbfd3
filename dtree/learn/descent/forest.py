"""The trees of one descent. They share every subtree that does not hold their own left-out row."""

from typing import NamedTuple

import numpy as np

from dtree.jit import Array, Record, step
from dtree.tree.model import ROUTE, TEST

NONE = -1

GROWN = np.dtype(
    [
        ("split", "i4"),  # NONE in a leaf
        ("first_link", "i4"),
        ("summary", "i4"),
        ("row", "i4"),  # the row that is left out of that summary, or NONE
        ("removed", "f8"),  # its weight there
        ("removed_check", "f8"),
        ("weight", "f8"),
        ("risk", "f8"),  # its training error as a leaf: misclassified weight, or squared error
        ("cost", "f8"),  # what the pruner at work makes of its subtree
        ("stopped", "i8"),  # why it was not searched, if it was not
    ],
    align=True,
)
SPLIT = np.dtype(
    [
        ("first_test", "i4"),
        ("n_tests", "i4"),
        ("n_branches", "i4"),
        ("fallback", "i4"),
        ("key", "u8"),  # equal for equal splits of one search
        ("low", "f8"),  # the values on either side of a numeric cut
        ("high", "f8"),
        ("difference", "i4"),  # scratch, for comparing it with another
        ("first_witness", "u4"),  # two positions at which it last differed from one
        ("second_witness", "u4"),
        ("lone", "?"),  # whether its threshold is a value that just one row has
    ],
    align=True,
)
# The columns of `Forest.space`, one per pool, and its rows.
NODES, LINKS, SUMMARIES, SPLITS, TESTS, ROUTES = range(6)
NEXT, END = range(2)


class Forest(NamedTuple):
    """Pools that are filled from the front. A node comes before its children."""

    nodes: Array
    links: Array  # per branch, a node, or NONE where none was needed
    summaries: Array
    splits: Array
    tests: Array
    routes: Array
    space: Array


def make_forest(sizes: Array, summary_width: int) -> Forest:
    """Pages that are never written take no memory, so the sizes can be generous."""
    return Forest(
        np.empty(sizes[NODES], GROWN),
        np.empty(sizes[LINKS], np.int32),
        np.empty((sizes[SUMMARIES], summary_width)),
        np.empty(sizes[SPLITS], SPLIT),
        np.empty(sizes[TESTS], TEST),
        np.empty(sizes[ROUTES], ROUTE),
        np.array([np.zeros_like(sizes), sizes]),
    )


@step
def claim(space: Array, pool: int, count: int) -> int:
    """The first of `count` fresh items, or NONE. A pool that runs out is left past its end."""
    first = space[NEXT, pool]
    space[NEXT, pool] += count
    return int(first) if first + count <= space[END, pool] else NONE


@step
def is_full(space: Array) -> bool:
    full = False
    for pool in range(space.shape[1]):
        full |= space[NEXT, pool] > space[END, pool]
    return full


@step
def children(forest: Forest, node: Record) -> range:
    """Where in `links` a node's children are."""
    n_branches = 0 if node.split == NONE else forest.splits[node.split].n_branches
    return range(np.intp(node.first_link), np.intp(node.first_link + n_branches))
