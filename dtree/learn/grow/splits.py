"""Turning winning candidates into the pool's splits."""

import numpy as np

from dtree._numba.arrays import Int32s, Vector
from dtree._numba.jit import step
from dtree.learn.encode.hashing import hashed
from dtree.learn.grow.pool import NEXT, NONE, ROUTES, SPLITS, TESTS, NodePool, claim, is_full
from dtree.learn.grow.visits import Descent
from dtree.learn.split.workspace import Candidate
from dtree.tree.model import NO_BRANCH
from dtree.tree.predict import MULTIWAY

# A midpoint can round to just below a value that equals it in decimal.
MIDPOINT_ROUNDING = 1e-15


@step
def key_with(key: np.uint64, candidate: Candidate) -> np.uint64:
    key = hashed(
        key,
        int(
            np.int64(candidate.feature) << 32
            | np.int64(candidate.first_route) << 3
            | candidate.kind
        ),
    )
    return hashed(key, int(np.int64(candidate.low) << 32 | candidate.high))


@step
def find_split(pool: NodePool, first: int, key: np.uint64) -> int:
    """The split with this key among those made since `first`, or NONE."""
    for index in range(first, min(pool.space[NEXT, SPLITS], len(pool.splits))):
        if pool.splits[index].key == key:
            return index
    return NONE


@step
def midpoint(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@step
def level_below_midpoint(levels: Vector, low: int, high: int) -> int:
    """C4.5's threshold: the greatest value in the training set that the midpoint is not below."""
    limit = midpoint(levels[low], levels[high])
    limit += MIDPOINT_ROUNDING * max(abs(levels[low]), abs(levels[high]))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if levels[middle] <= limit else (low, middle)
    return low


@step
def held_level(holders: Int32s, level: int) -> int:
    """The nearest level, from this one down, that a training row has."""
    while not holders[level]:
        level -= 1
    return level


@step
def write_test(descent: Descent, candidate: Candidate, index: int) -> None:
    data, pool, routes = descent.data, descent.pool, descent.work.routes
    feature, test = data.features[candidate.feature], pool.tests[index]
    first_route = claim(pool.space, ROUTES, candidate.n_routes)
    test.feature, test.kind, test.threshold = candidate.feature, candidate.kind, 0.0
    test.first_route, test.n_routes = first_route, candidate.n_routes
    if first_route != NONE:
        for route in range(candidate.n_routes):
            pool.routes[first_route + route] = routes[candidate.first_route + route]
    if not feature.nominal:
        levels = data.levels[feature.first_level :]
        test.threshold = midpoint(levels[candidate.low], levels[candidate.high])


@step
def add_split(descent: Descent, candidate: Candidate, key: np.uint64) -> int:
    """A new split of one test, or NONE if the pool is full."""
    data, pool = descent.data, descent.pool
    index, first_test = claim(pool.space, SPLITS, 1), claim(pool.space, TESTS, 1)
    if is_full(pool.space):
        return NONE
    write_test(descent, candidate, first_test)
    split, feature = pool.splits[index], data.features[candidate.feature]
    split.first_test, split.n_tests, split.key, split.level_below = first_test, 1, key, np.nan
    split.n_branches = feature.n_codes if candidate.kind == MULTIWAY else 2
    split.fallback, split.has_surrogates = 0 if descent.parameters.surrogates else NO_BRANCH, False
    if not feature.nominal:
        low, high = feature.first_level + candidate.low, feature.first_level + candidate.high
        split.low, split.high = data.levels[low], data.levels[high]
        if descent.parameters.mdl:
            level = held_level(data.holders, level_below_midpoint(data.levels, low, high))
            pool.tests[first_test].threshold = data.levels[level]
            if data.holders[level] == 1 and level > low:
                split.level_below = data.levels[held_level(data.holders, level - 1)]
    return NONE if is_full(pool.space) else index
