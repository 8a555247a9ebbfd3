"""Rows' weights, classes' weights and costs, and size limits given as shares."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.tree import DecisionTreeRegressor

import dtree
from dtree.errors import DtreeError
from dtree.learn.fit import fit
from dtree.learn.options import ALGORITHMS, Options
from dtree.tree.predict import final_nodes, predict, predict_classes
from tests.learn.tables import inner_folds, table

random = np.random.default_rng(0)
CELLS = random.normal(size=(4, 400))
NOISY = table(CELLS, CELLS[0] + CELLS[1] + random.normal(size=400) > 1, n_classes=2)
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def leaf_sizes(tree):
    return np.unique(final_nodes(tree, CELLS), return_counts=True)[1]


@every_algorithm
def test_class_weights_are_relative(algorithm):
    small, large = (
        fit(NOISY, Options(algorithm=algorithm, class_weight={"v0": 3 * unit, "v1": 7 * unit}))
        for unit in (0.1, 1)
    )
    assert small.n_leaves == large.n_leaves > 2
    np.testing.assert_allclose(predict(small, CELLS), predict(large, CELLS))


@every_algorithm
@pytest.mark.parametrize(
    "chosen", [{"class_weight": "balanced"}, {"class_weight": {"v1": 9}}, {"costs": {"v1": 9}}]
)
def test_classes_weigh_nothing_in_sizes_and_shares(algorithm, chosen):
    tree = fit(NOISY, Options(algorithm=algorithm, min_samples_leaf=20, **chosen))
    ends = final_nodes(tree, CELLS)
    assert tree.node(0).weight == 400 and leaf_sizes(tree).min() >= 20
    for leaf in np.unique(ends):
        assert tree.node(leaf).weight == (ends == leaf).sum()
        assert tree.node(leaf).observed[1] == pytest.approx(NOISY.targets[ends == leaf].mean())


def test_costs_decide_the_class_and_leave_the_probabilities_true():
    tree = fit(NOISY, Options(min_samples_leaf=30, costs={"v1": 5}))
    shares = predict(tree, CELLS)[:, 1]
    assert shares.mean() == pytest.approx(NOISY.targets.mean())
    assert ((shares > 1 / 6 + 1e-9) == predict_classes(tree, CELLS)).all()
    assert ((shares > 1 / 6) & (shares < 1 / 2)).any()


@pytest.mark.parametrize("keyword", ["class_weight", "costs"])
def test_a_named_class_may_be_absent_from_a_fold(keyword):
    X, y = np.arange(7.0)[:, None], np.array([*"aaabbbc"])
    model = dtree.TreeClassifier(**{keyword: {"a": 1, "b": 1, "c": 3}})
    assert cross_val_predict(model, X, y, cv=LeaveOneOut())[-1] == "b"
    with pytest.warns(UserWarning, match="'B', which is not a class"):
        dtree.TreeClassifier(**{keyword: {"B": 3}}).fit(X, y)


@every_algorithm
@pytest.mark.parametrize("weight", [0.999, 0.25, 0.2499, 1 / 400, 1e-30])
def test_equal_weights_under_one_are_no_weights(algorithm, weight):
    options = Options(algorithm=algorithm, min_samples_leaf=10)
    tree = fit(replace(NOISY, weights=NOISY.weights * weight), options)
    np.testing.assert_allclose(predict(tree, CELLS), predict(fit(NOISY, options), CELLS))
    assert tree.node(0).weight == pytest.approx(400 * weight)


def test_one_tiny_weight_leaves_the_size_limits_on():
    weights = np.append(1e-12, np.full(399, 1 / 399))
    tree = fit(replace(NOISY, weights=weights), Options(min_samples_leaf=20))
    assert leaf_sizes(tree).min() >= 20 and tree.n_leaves > 10


def test_a_weight_of_two_is_a_repeated_row_among_light_ones():
    weights = np.where(np.arange(400) < 130, 2, np.linspace(0.1, 0.5, 400))
    repeated = replace(NOISY, weights=weights.clip(max=1)).take(np.r_[:400, :130])
    once, twice = (
        fit(rows, Options(min_samples_leaf=8))
        for rows in (replace(NOISY, weights=weights), repeated)
    )
    np.testing.assert_allclose(predict(once, CELLS), predict(twice, CELLS))


def test_weights_too_great_to_count_are_refused():
    with pytest.raises(DtreeError, match="may add up to 9e"):
        fit(replace(NOISY, weights=NOISY.weights * 1e50), Options())


@pytest.mark.parametrize("chosen", [{"min_samples_leaf": 0.05}, {"min_samples_split": 0.2}])
def test_a_limit_under_one_is_a_share_as_in_scikit_learn(chosen):
    X, y = load_diabetes(return_X_y=True)
    peer = DecisionTreeRegressor(random_state=0, **chosen).fit(X, y)
    tree = fit(table(X.T, y), Options(**chosen))
    np.testing.assert_allclose(predict(tree, X.T)[:, 0], peer.predict(X))


def test_weights_that_are_not_counts_do_not_put_a_row_on_both_sides_of_an_inner_fold():
    sizes = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        weights = random.lognormal(sigma=0.5, size=400)
        noise = table(CELLS, random.integers(2, size=400), n_classes=2, weights=weights)
        for kept, aside in inner_folds(noise, Options(algorithm="compact"), 5):
            assert not (kept.weights * aside.weights).any()
        sizes.append(fit(noise, Options(algorithm="compact")).n_leaves)
    assert np.median(sizes) == 1
