"""A tree in reading order. It is walked with a stack, so any depth will do."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dtree.export.phrases import conditions
from dtree.tree.model import Test, Tree


class Edge(NamedTuple):
    """The way into `node` from its parent: the parent's split, and which branch of it."""

    node: int
    depth: int
    is_leaf: bool
    test: Test
    branch: int
    condition: str


def split_at(tree: Tree, node: int) -> Test:
    return Test.from_record(tree.tests, tree.nodes["first_test"][node], tree.routes)


def steps_from(tree: Tree, node: int) -> list[Edge]:
    first, count = int(tree.nodes["first_child"][node]), int(tree.nodes["n_children"][node])
    if not count:
        return []
    test, depth = split_at(tree, node), int(tree.depths[node]) + 1
    n_below = tree.nodes["n_children"][first : first + count].tolist()
    return [
        Edge(first + branch, depth, not n_below[branch], test, branch, condition)
        for branch, condition in enumerate(conditions(tree.schema, test))
    ]


def walk(tree: Tree) -> Iterator[Edge]:
    """The step into every node but the root, each before the steps below it."""
    pending = steps_from(tree, 0)[::-1]
    while pending:
        step = pending.pop()
        yield step
        if not step.is_leaf:
            pending += steps_from(tree, step.node)[::-1]


def with_ancestors(tree: Tree, nodes: Iterable[int]) -> list[int]:
    """These nodes and all above them, each after its parent."""
    found: set[int] = set()
    for node in nodes:
        while node >= 0 and node not in found:
            found.add(node)
            node = tree.parents.item(node)
    return sorted(found)
