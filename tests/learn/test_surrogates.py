"""Surrogates against a search that tries every split of every other feature."""

from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given

from dtree.learn.fit import fit
from dtree.learn.grow import grower
from dtree.learn.grow.pool import NEXT, SPLITS
from dtree.learn.options import Options
from dtree.learn.select.extract import extract
from tests.learn.stored.comparing import rows_by_branch, sides
from tests.learn.tables import problems, quick, table, tables

MOST_SURROGATES = 5
LEAST_SIDE = 2


def every_split(values, column, weights):
    """The sides that each possible surrogate gives the rows."""
    known = np.unique(values[~np.isnan(values) & (weights > 0)])
    if not column.values:
        for threshold in known[:-1]:
            below = 1 * (values <= threshold) - (values > threshold)
            if min(weights[below > 0].sum(), weights[below < 0].sum()) >= LEAST_SIDE:
                yield from (below, -below)
    elif len(known):
        choices = np.array(list(product((1, -1), repeat=len(known))))
        yield from choices @ (values == known[:, None])


def naive_surrogates(rows, split):
    """The features that beat the larger side, best first, with the weight that they agree on."""
    taken = sides(split, rows.cells)
    weights = rows.weights * (taken != 0)
    larger = max(weights[taken > 0].sum(), weights[taken < 0].sum())
    found = []
    for feature, column in enumerate(rows.schema.features):
        candidates = np.reshape(
            [*every_split(rows.cells[feature], column, weights)], (-1, len(rows))
        )
        best = ((candidates == taken) @ weights).max(initial=0)
        if feature != split.feature and best > larger:
            found.append((feature, best))
    return sorted(found, key=lambda pair: -pair[1])[:MOST_SURROGATES]


def check_surrogates(dataset, options, threads=1):
    """Checks every split of the fitted tree, and returns how many surrogates each has."""
    tree, counts = fit(dataset, options, threads=threads), []
    pending = [(0, dataset)]
    for index, rows in pending:
        node = tree.node(index)
        assert node.weight == rows.weights.sum()
        if not node.children:
            continue
        split, *surrogates = node.tests
        taken = sides(split, rows.cells)
        agreements = [
            rows.weights[sides(each, rows.cells) * taken > 0].sum() for each in surrogates
        ]
        found = [
            (each.feature, weight) for each, weight in zip(surrogates, agreements, strict=True)
        ]
        assert found == naive_surrogates(rows, split)
        assert node.fallback == (rows.weights @ taken < 0)
        pending += zip(node.children, map(rows.take, rows_by_branch(node, rows.cells)), strict=True)
        counts.append(len(surrogates))
    return counts


def with_surrogates(pick, _):
    splits = pick(["subset", "one_vs_rest"])
    selection = pick([{}, {"prune": "cost_complexity", "cp": 0.05}])
    selection["max_leaf_nodes"] = pick([None, 4])
    return Options(algorithm="cart", splits=splits, min_samples_leaf=pick([1, 3]), **selection)


@quick(150)
@given(problems(tables(40, weights=("equal", "counts")), with_surrogates))
def test_surrogates_are_those_of_a_naive_search(problem):
    check_surrogates(*problem)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "chosen",
    [
        {"prune": "cost_complexity", "cp": 0.004},
        {"prune": "cost_complexity", "cp": 0.001, "max_leaf_nodes": 9},
        {"prune": "error_based", "subtree_raising": False},
        {"max_leaf_nodes": 9},
    ],
)
def test_only_the_nodes_that_are_kept_are_searched(monkeypatch, chosen, threads):
    random = np.random.default_rng(0)
    cause = random.normal(size=1500)
    cells = np.digitize(cause + random.normal(size=(4, 1500)), [-1, -0.4, 0, 0.4, 1])
    dataset = table(cells, cause + random.normal(size=1500) > 0, [6], n_classes=2)
    monkeypatch.setattr(grower, "LEAST_HANDED_OFF", 5)
    monkeypatch.setattr("dtree.learn.fit.MOST_UNWATCHED_ROWS", 0)
    with patch("dtree.learn.fit.extract", side_effect=extract) as extracted:
        counts = check_surrogates(dataset, Options(**chosen), threads)
    pool = extracted.call_args.args[1].subtrees.trees.pool
    assert len(counts) > 5 and any(counts)
    if threads == 1:  # more would leave gaps in the pool
        splits = pool.splits[: pool.space[NEXT, SPLITS]]
        assert splits["has_surrogates"].sum() == len(counts) < (~splits["has_surrogates"]).sum()


def test_the_best_five_of_many_are_kept():
    random = np.random.default_rng(0)
    cause = random.normal(size=150)
    cells = np.digitize(cause + random.normal(scale=0.5, size=(9, 150)), [-1, -0.4, 0, 0.4, 1])
    cells = np.where(random.random(cells.shape) < 0.1, np.nan, cells)
    dataset = table(cells, cause + random.normal(size=150) > 0, [6, 0, 6, 0, 6], n_classes=2)
    counts = check_surrogates(dataset, Options(algorithm="cart"))
    assert {0, MOST_SURROGATES} < set(counts)
