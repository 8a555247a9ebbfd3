"""`compact` on tables whose truth is known, and its choice against explicit refits."""

from itertools import product

import numpy as np
import pytest

from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.learn.select.grid import SHRINKAGES
from dtree.tree.predict import predict
from tests.learn.tables import inner_folds, table

COMPACT = Options(algorithm="compact")
# By kind: each feature's number of values, or 0 for a numeric one.
FEATURES = {"few": [0] * 4, "many": [0] * 40, "many-valued": [3, 20, 40], "yes or no": [2] * 8}


def noise(seed, n_rows, n_values, n_classes, share=0.5):
    random = np.random.default_rng([seed, n_rows])
    cells = [random.integers(0, n, n_rows) if n else random.random(n_rows) for n in n_values]
    targets = random.random(n_rows) < share if n_classes else random.normal(size=n_rows)
    return table(cells, targets, n_values, n_classes)


def four_leaves(seed, n_rows, n_classes):
    random = np.random.default_rng(seed)
    x = random.random((8, n_rows)).round(2)
    means = np.where(x[0] > 0.5, np.where(x[1] > 0.5, 0.9, 0.6), np.where(x[2] > 0.5, 0.4, 0.1))
    targets = random.random(n_rows) < means if n_classes else random.normal(means, 0.3)
    return table(x, targets, n_classes=n_classes)


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("kind", FEATURES)
def test_noise_nearly_always_gets_one_leaf(kind, n_classes):
    sizes = [50] * 20 + [400] * 15 + [5000] * 5
    tables = (noise(seed, n, FEATURES[kind], n_classes) for seed, n in enumerate(sizes))
    assert sum(fit(dataset, COMPACT).n_leaves > 1 for dataset in tables) <= 4


@pytest.mark.parametrize("chosen", [{}, {"class_weight": "balanced"}, {"costs": {"v1": 10}}])
def test_so_does_noise_with_a_rare_class(chosen):
    options = Options(algorithm="compact", **chosen)
    tables = (noise(seed, 600, FEATURES["few"], 2, 0.05) for seed in range(40))
    assert sum(fit(dataset, options).n_leaves > 1 for dataset in tables) <= 4


@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_true_tree_is_found_with_few_leaves_more(n_classes):
    sizes = [fit(four_leaves(seed, 2000, n_classes), COMPACT).n_leaves for seed in range(20)]
    assert min(sizes) == np.median(sizes) == 4
    assert np.mean(sizes) < 5


def test_a_rule_without_noise_is_learned_exactly():
    cells = np.random.default_rng(0).integers(0, 3, (3, 200))
    dataset = table(cells, (cells[0] > 0) & (cells[1] > 1), n_classes=2)
    tree = fit(dataset, COMPACT)
    assert tree.n_leaves == 3
    assert predict(tree, dataset.cells)[:, 1].tolist() == dataset.targets.tolist()


def test_a_rare_class_is_ranked_and_with_costs_predicted():
    random = np.random.default_rng(0)
    x = random.random((5, 4000)).round(2)
    at_risk = x[0] > 0.9
    dataset = table(x, random.random(4000) < np.where(at_risk, 0.2, 0.005), n_classes=2)
    risks = predict(fit(dataset, COMPACT), dataset.cells)[:, 1]
    assert risks[at_risk].mean() > 10 * risks[~at_risk].mean()
    tree = fit(dataset, Options(algorithm="compact", costs={"v1": 20}))
    assert (tree.decide(predict(tree, dataset.cells)) == at_risk).mean() > 0.98


def squared_error(tree, dataset):
    n_classes, targets = len(dataset.schema.target.values), dataset.targets
    actual = np.eye(n_classes)[targets.astype(int)] if n_classes else targets[:, None]
    return dataset.weights @ ((predict(tree, dataset.cells) - actual) ** 2).sum(axis=1)


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("seed", range(3))
def test_size_and_shrinkage_are_chosen_as_explicit_refits_choose_them(seed, n_classes):
    dataset = four_leaves(seed, 100, n_classes)
    options = Options(algorithm="compact", max_leaf_nodes=6)
    folds = list(inner_folds(dataset, options, 5))
    errors = {}
    for size, shrinkage in product(range(1, 7), SHRINKAGES):
        fixed = Options(max_leaf_nodes=size, shrinkage=shrinkage, min_samples_leaf=2)
        errors[size, shrinkage] = sum(squared_error(fit(a, fixed), b) for a, b in folds)
    per_row = min(errors.values()) / len(dataset)
    size, shrinkage = min(
        errors, key=lambda key: round(errors[key] + per_row * (key[0] / 4 + 7 * (key[0] > 1)), 9)
    )
    assert fit(dataset, options).best_params == {"max_leaf_nodes": size, "shrinkage": shrinkage}
