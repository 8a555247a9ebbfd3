"""Each pruner against its definition."""

from dataclasses import replace

import numpy as np
import pytest

from dtree.errors import DtreeError
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.learn.select.grid import CP_GRID
from dtree.tree.model import most_probable
from dtree.tree.predict import final_nodes, predict
from tests.learn.naive_c45 import NaiveC45
from tests.learn.tables import inner_folds, random_table, table

N_FOLDS = 10


def risk(tree, index):
    node = tree.node(index)
    return node.weight * (1 - max(node.prediction) if tree.schema.target.values else node.impurity)


def prunings(tree, index=0):
    """For each number of leaves, the least risk of any way to prune the tree to that many."""
    best = {1: risk(tree, index)}
    if children := tree.node(index).children:
        left, right = (prunings(tree, child) for child in children)
        for n_left, n_right in ((a, b) for a in left for b in right):
            total = left[n_left] + right[n_right]
            best[n_left + n_right] = min(total, best.get(n_left + n_right, np.inf))
    return best


def total_error(tree, dataset):
    outputs = predict(tree, dataset.cells)
    if dataset.schema.target.values:
        return dataset.weights @ (most_probable(outputs) != dataset.targets)
    return dataset.weights @ (outputs[:, 0] - dataset.targets) ** 2


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("seed", range(10))
def test_cost_complexity_gives_the_smallest_best_subtree(seed, n_classes):
    dataset = random_table(seed, 120, n_classes, 0.05, "counts")
    risks = prunings(fit(dataset, Options()))
    for cp in [0, 0.002, 0.01, 0.03, 0.1, 1]:
        costs = {n: risks[n] + cp * risks[1] * n for n in risks}
        expected = min(n for n in costs if costs[n] <= min(costs.values()) + 1e-13 * risks[1])
        tree = fit(dataset, Options(prune="cost_complexity", cp=cp))
        assert tree.n_leaves == expected
        assert total_error(tree, dataset) == pytest.approx(risks[expected], abs=1e-6)


@pytest.mark.parametrize("one_se", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("seed", range(4))
def test_cp_is_chosen_as_explicit_refits_choose_it(seed, n_classes, one_se):
    dataset = random_table(seed, 150, n_classes, 0.05, "counts")
    options = Options(prune="cost_complexity", cp="cv", one_se=one_se)
    folds = list(inner_folds(dataset, options, N_FOLDS))
    sizes = np.array([aside.weights.sum() for _, aside in folds])
    assert sizes.sum() == dataset.weights.sum()
    grid = [Options(prune="cost_complexity", cp=cp) for cp in CP_GRID]
    errors = np.array([[total_error(fit(rest, o), aside) for rest, aside in folds] for o in grid])
    totals = errors.sum(axis=1)
    best = np.argmax(totals <= totals.min() + 1e-9)
    excess = errors[best] - totals[best] * sizes / sizes.sum()
    limit = totals[best] + 1e-9 + one_se * excess.std(ddof=1) * N_FOLDS**0.5
    limit = limit if n_classes else max(limit, 1.01 * totals[best])
    expected, tree = fit(dataset, grid[np.argmax(totals <= limit)]), fit(dataset, options)
    assert tree.nodes["weight"].tolist() == expected.nodes["weight"].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_cross_validation_stops_where_the_error_levels_off(seed):
    random = np.random.default_rng(seed)
    cells = random.random((5, 1000))
    dataset = table(cells, cells.sum(axis=0) + random.normal(0, 0.02, 1000), n_classes=0)
    assert 100 < fit(dataset, Options(prune="cost_complexity", cp="cv")).n_leaves < 600


def test_copies_fall_into_the_inner_folds_as_distinct_rows_would():
    dataset = table([np.arange(200).repeat(50)], np.zeros(10_000), n_classes=2)
    folds = inner_folds(dataset, Options(prune="cost_complexity", cp="cv"), N_FOLDS)
    counts = np.array([aside.weights for _, aside in folds])
    assert (counts.sum(axis=0) == 50).all()
    assert counts.var() == pytest.approx(50 * 0.1 * 0.9, rel=0.1)


def test_every_copy_of_a_heavy_row_is_in_one_inner_fold():
    weights = np.array([999, 1000, 1001, 1234.5, 1e9])
    dataset = replace(table([np.arange(5)], np.zeros(5), n_classes=2), weights=weights)
    folds = list(inner_folds(dataset, Options(), N_FOLDS))
    assert sorted(sum(aside.weights for _, aside in folds)) == weights.tolist()
    assert all(sorted(rest.weights + aside.weights) == weights.tolist() for rest, aside in folds)


@pytest.mark.parametrize("seed", range(20))
def test_error_based_pruning_and_raising(seed):
    random = np.random.default_rng(seed)
    cells = random.integers(0, 4, (4, 300))
    dataset = table(cells, (cells[:3].sum(axis=0) + random.integers(0, 3, 300)) // 4, n_classes=3)
    naive, tree = NaiveC45(dataset, "error_based", False), fit(dataset, Options(algorithm="c45"))
    assert len(tree) == len(naive.thresholds(naive.tree)) + 1
    assert most_probable(predict(tree, dataset.cells)).tolist() == list(map(naive.predict, cells.T))


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("seed", range(8))
def test_reduced_error_gives_the_least_validation_error_of_any_pruning(seed, n_classes):
    dataset, aside = random_table(seed, 90, n_classes, 0.05, "equal"), np.arange(90) % 3 == 0
    grown, checks = fit(dataset.take(~aside), Options()), dataset.take(aside)
    ends = final_nodes(grown, checks.cells)

    def least(index):
        node = grown.node(index)
        below = [least(child) for child in node.children]
        targets = np.concatenate([checks.targets[ends == index], *(part for _, part in below)])
        guess = most_probable(np.array(node.prediction)) if n_classes else node.prediction[0]
        as_leaf = (targets != guess).sum() if n_classes else ((targets - guess) ** 2).sum()
        return min(as_leaf, sum(error for error, _ in below) if below else np.inf), targets

    pruned = fit(dataset, Options(prune="reduced_error"), validation=aside)
    assert total_error(pruned, checks) == pytest.approx(least(0)[0])


def test_the_seed_decides_which_share_is_set_aside():
    dataset = table([np.arange(3000)], np.arange(3000) // 1000, n_classes=3)
    grown_on = [
        fit(dataset, Options(prune="reduced_error", validation_share=0.2, random_state=seed)).node(
            0
        )
        for seed in (0, 0, 1)
    ]
    assert grown_on[0] == grown_on[1] != grown_on[2]
    assert grown_on[0].weight == pytest.approx(2400, abs=80)


def test_validation_rows_are_never_ignored():
    dataset, aside = table([[1, 2, 3]], [0, 1, 1], n_classes=2), np.array([True, False, False])
    with pytest.raises(DtreeError, match="without prune: reduced_error"):
        fit(dataset, Options(), validation=aside)
    with pytest.raises(DtreeError, match="none to grow on"):
        fit(dataset, Options(prune="reduced_error"), validation=aside | True)
