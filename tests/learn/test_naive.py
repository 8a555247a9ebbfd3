"""The learner against a short one written from the definitions."""

import numpy as np
import pytest
from hypothesis import assume, given

from dtree.learn.explain import explain
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.tree.model import Kind
from tests.learn import naive
from tests.learn.tables import growing_options, problems, quick, random_table, table, tables

TABLES = tables(weights=("equal", "counts", "any"))


def rows_of(dataset):
    rows = zip(dataset.cells.T.tolist(), dataset.targets, dataset.weights, strict=True)
    return [row for row in rows if row[2] > 0]


def assert_same(tree, index, expected):
    node = tree.node(index)
    if not isinstance(expected, tuple):
        assert not node.children and node.prediction == pytest.approx(expected)
        return
    feature, question, subtrees = expected
    test = node.tests[0]
    assert test.feature == feature
    if test.kind == Kind.AT_MOST:
        assert test.threshold == pytest.approx(question)
    elif test.kind == Kind.ONE_VS_REST:
        assert test.groups[0] == question
    for child, subtree in zip(node.children, subtrees, strict=True):
        assert_same(tree, child, subtree)


@quick(500)
@given(problems(TABLES, growing_options))
def test_unpruned_trees(problem):
    assert_as_naive(problem)


@quick(25)
@given(problems(tables(150, weights=["any"], classes=[2]), growing_options))
def test_two_classes_whose_cuts_are_ruled_out_in_runs(problem):
    assert_as_naive(problem)


def assert_as_naive(problem):
    dataset, options = problem
    if options.splits == "subset":  # equally good subsets may differ, so they have their own test
        options = Options(**options.chosen() | {"splits": "multiway"})
    assume(dataset.weights.sum() >= 2)
    expected = naive.grow(rows_of(dataset), dataset.schema, options, dataset.weights.sum())
    assert_same(fit(dataset, options), 0, expected)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("seed", range(25))
def test_subsets_are_the_best_of_all(seed, n_classes):
    dataset = random_table(seed, 14, n_classes, 0.1, "counts")
    options = Options(max_depth=1).for_task(dataset.schema.task)
    expected = {
        offer[2]: offer[0] for offer in naive.offers(rows_of(dataset), dataset.schema, options)
    }
    root = explain(dataset, options, fit(dataset, options), [0])[0]
    gains = {offer.feature: offer.best.gain for offer in root.candidates if offer.best}
    assert gains == pytest.approx(expected if np.ptp(dataset.targets[dataset.weights > 0]) else {})


def greedy_division(counts):
    """The best cut in the order of any class's share, then single moves. Rows are values."""

    def purity(first):
        sides = [counts[first].sum(axis=0), counts[~first].sum(axis=0)]
        return sum(side @ side / side.sum() for side in sides) if 0 < first.mean() < 1 else 0

    best = np.zeros(len(counts), bool)
    for shares in (counts / counts.sum(axis=1, keepdims=True)).T[counts.any(axis=0)]:
        ranks = shares.argsort(kind="stable").argsort()
        for cut in range(1, len(counts)):
            best = ranks < cut if purity(ranks < cut) > purity(best) + 1e-9 else best
    for move in np.tile(np.eye(len(counts), dtype=bool), (8, 1)):
        best = best ^ move if purity(best ^ move) > purity(best) + 1e-9 else best
    return best == best[0]


@pytest.mark.parametrize("n_classes", [4, 40])
@pytest.mark.parametrize("seed", range(8))
def test_many_values_are_divided_by_orders_and_single_moves(seed, n_classes):
    random = np.random.default_rng(seed)
    values, targets = np.arange(120) % 30, random.integers(0, n_classes, 120)
    weights = random.choice([1, 2, 300], 120, p=[0.7, 0.29, 0.01])
    np.add.at(counts := np.zeros((30, n_classes)), (values, targets), weights)
    tree = fit(table([values], targets, [30], n_classes, weights), Options(max_depth=1))
    assert np.array_equal(tree.routes["branch"] == 0, greedy_division(counts))
