"""The descent's units of work."""

from typing import NamedTuple

import numpy as np

from dtree.jit import Array, step

# One tree's interest in a node. The tree leaves out part or all of one row, or nothing.
QUERY = np.dtype(
    [
        ("node", "i4"),  # where the answer goes
        ("template", "i4"),  # the node whose split it must copy, if it is not to search
        ("row", "i4"),  # or NONE
        ("position", "i4"),  # the row's place among the node's rows, or NONE
        ("weight", "f8"),  # what it takes from that row
        ("check", "f8"),
        ("ask", "i4"),
        ("branch", "i4"),  # where its tree would send the row to predict it
        ("trial", "i4"),  # the node that tries its heaviest branch in its place
        ("twinless", "?"),  # whether its tree is trained on no copy of the row
        ("marked", "?"),
    ],
    align=True,
)
# What a walk is for: to grow trees, to prune copies of them, or just to pass rows through copies.
GROW, PRUNE, TRY = range(3)
# What is next at a node.
EXAMINE, DIVIDE, SETTLE, DECIDE = range(4)


class Task(NamedTuple):
    """A node's rows, and the trees that have those rows there, each less its own."""

    purpose: int
    stage: int
    depth: int
    rows: Array
    order: Array  # the entries of each sorted feature
    barred: Array  # by feature, whether it has been used up
    queries: Array
    notes: Array  # in DIVIDE each row's branch, in DECIDE the space used before the trials


@step
def gather_marked(queries: Array, spare: Array) -> int:
    """Move the marked queries to the front, keeping their order, and count them."""
    n_marked = n_others = 0
    for index in range(len(queries)):
        if queries[index].marked:
            queries[n_marked] = queries[index]
            n_marked += 1
        else:
            spare[n_others] = queries[index]
            n_others += 1
    for index in range(n_others):
        queries[n_marked + index] = spare[index]
    return n_marked
