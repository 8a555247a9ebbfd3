"""Turning winning offers into the forest's splits."""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.descent.forest import NEXT, NONE, ROUTES, SPLITS, TESTS, Forest, claim, is_full
from dtree.learn.training import Training
from dtree.tree.model import NO_BRANCH
from dtree.tree.predict import MULTIWAY

# A midpoint can round to just below a value that equals it in decimal.
MIDPOINT_ROUNDING = 1e-15


@step
def stirred(key: np.uint64, number: int) -> np.uint64:
    """A running 64-bit hash, with one more number in it."""
    key = (key ^ np.uint64(number)) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(1)
    key = (key ^ (key >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(32))


@step
def key_with(key: np.uint64, offer: Record) -> np.uint64:
    key = stirred(key, offer.feature << 32 | offer.first_route << 3 | offer.kind)
    return stirred(key, offer.low << 32 | offer.high)


@step
def find_split(forest: Forest, first: int, key: np.uint64) -> int:
    """The split with this key among those made since `first`, or NONE."""
    for index in range(first, min(forest.space[NEXT, SPLITS], len(forest.splits))):
        if forest.splits[index].key == key:
            return index
    return NONE


@step
def midpoint(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@step
def level_below_midpoint(levels: Array, low: int, high: int) -> int:
    """C4.5's threshold: the greatest value in the training set that the midpoint is not below."""
    limit = midpoint(levels[low], levels[high])
    limit += MIDPOINT_ROUNDING * max(abs(levels[low]), abs(levels[high]))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if levels[middle] <= limit else (low, middle)
    return low


@step
def write_test(data: Training, forest: Forest, routes: Array, offer: Record, index: int) -> None:
    feature, test = data.features[offer.feature], forest.tests[index]
    first_route = claim(forest.space, ROUTES, offer.n_routes)
    test.feature, test.kind, test.threshold = offer.feature, offer.kind, 0.0
    test.first_route, test.n_routes = first_route, offer.n_routes
    for route in range(0 if first_route == NONE else offer.n_routes):
        forest.routes[first_route + route] = routes[offer.first_route + route]
    if not feature.nominal:
        levels = data.levels[feature.first_level :]
        test.threshold = midpoint(levels[offer.low], levels[offer.high])


@step
def add_split(
    data: Training, rules: Record, forest: Forest, routes: Array, offer: Record, key: np.uint64
) -> int:
    """A new split of one test, or NONE if the forest is full."""
    index, first_test = claim(forest.space, SPLITS, 1), claim(forest.space, TESTS, 1)
    if is_full(forest.space):
        return NONE
    write_test(data, forest, routes, offer, first_test)
    split, feature = forest.splits[index], data.features[offer.feature]
    split.first_test, split.n_tests, split.key, split.lone = first_test, 1, key, False
    split.first_witness, split.second_witness = 0, 1
    split.n_branches = feature.n_codes if offer.kind == MULTIWAY else 2
    split.fallback = 0 if rules.surrogates else NO_BRANCH
    if not feature.nominal:
        low, high = feature.first_level + offer.low, feature.first_level + offer.high
        split.low, split.high = data.levels[low], data.levels[high]
        if rules.mdl:
            level = level_below_midpoint(data.levels, low, high)
            forest.tests[first_test].threshold, split.lone = data.levels[level], data.lone[level]
    return NONE if is_full(forest.space) else index
