"""What must hold of every tree, and the inputs on which other tools go wrong."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from pydantic import ValidationError
from sklearn.datasets import load_diabetes, load_wine
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtree.errors import DtreeError
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.tree.model import most_probable
from dtree.tree.predict import predict
from tests.learn.tables import any_options, problems, quick, random_table, table, tables

ALGORITHMS = [Options(algorithm=name) for name in ("id3", "c45", "cart")]


def nodes(tree):
    return [tree.node(index) for index in range(len(tree))]


def fit_if_possible(dataset, options):
    try:
        return fit(dataset, options)
    except DtreeError as error:
        assume("set every row aside" not in str(error))
        raise


@quick(150)
@given(problems(tables(most_rows=80), any_options))
def test_row_order_changes_not_one_bit(problem):
    dataset, options = problem
    shuffled = dataset.take(np.random.default_rng(0).permutation(len(dataset)))
    assert nodes(fit_if_possible(dataset, options)) == nodes(fit(shuffled, options))


@quick(150)
@given(problems(tables(most_rows=80, weights=["counts"]), any_options))
def test_a_weight_of_two_is_a_repeated_row(problem):
    dataset, options = problem
    repeated = dataset.take(np.repeat(np.arange(len(dataset)), dataset.weights.astype(int)))
    repeated = replace(repeated, weights=np.ones(len(repeated)))
    expected = predict(fit_if_possible(repeated, options), dataset.cells)
    np.testing.assert_allclose(predict(fit(dataset, options), dataset.cells), expected, atol=1e-12)


@quick(150)
@given(problems(tables(most_rows=80), any_options))
def test_scaling_columns_by_a_power_of_two_changes_no_prediction(problem):
    dataset, options = problem
    factors = np.array([[1 if column.values else 2.0**-40] for column in dataset.schema.features])
    scaled = replace(dataset, cells=dataset.cells * factors)
    expected = predict(fit_if_possible(dataset, options), dataset.cells)
    np.testing.assert_allclose(predict(fit(scaled, options), scaled.cells), expected, atol=1e-12)


@pytest.mark.parametrize("options", [*ALGORITHMS, Options(prune="cost_complexity", cp="cv")])
def test_threads_change_not_one_bit(options):
    dataset = random_table(11, 20_000, 3, 0.05, "equal")
    assert nodes(fit(dataset, options, threads=1)) == nodes(fit(dataset, options, threads=3))


@pytest.mark.parametrize(
    ("load", "peer", "chosen"),
    [
        (load_wine, DecisionTreeClassifier(max_depth=2), {}),
        (
            load_wine,
            DecisionTreeClassifier(max_depth=2, criterion="entropy"),
            {"criterion": "gain"},
        ),
        (load_wine, DecisionTreeClassifier(max_depth=2, class_weight="balanced"), {}),
        (load_diabetes, DecisionTreeRegressor(max_depth=3), {}),
    ],
)
def test_predictions_and_importances_are_scikit_learns(load, peer, chosen):
    rows, targets = load(return_X_y=True)
    peer.set_params(random_state=0).fit(rows, targets)
    dataset = table(rows.T, targets, n_classes=getattr(peer, "n_classes_", 0))
    tree = fit(dataset, Options(max_depth=peer.max_depth, class_weight=peer.class_weight, **chosen))
    expected = peer.predict_proba(rows) if load is load_wine else peer.predict(rows)[:, None]
    np.testing.assert_allclose(predict(tree, dataset.cells), expected)
    np.testing.assert_allclose(tree.importances(), peer.feature_importances_)


@pytest.mark.parametrize("criterion", ["gini", "gain", "gain_ratio"])
def test_without_size_limits_a_class_weight_is_a_weight_on_each_of_its_rows(criterion):
    dataset = random_table(5, 100, 2, 0, "equal")
    weighted = fit(replace(dataset, weights=1 + 2 * dataset.targets), Options(criterion=criterion))
    tree = fit(dataset, Options(criterion=criterion, class_weight={"v1": 3}))
    assert [node.tests[:1] for node in nodes(tree)] == [node.tests[:1] for node in nodes(weighted)]
    np.testing.assert_allclose(tree.predictions, weighted.predictions)
    with pytest.raises(DtreeError, match="class_weight: there is no class 'v7'"):
        fit(dataset, Options(class_weight={"v7": 3}))


def test_a_large_offset_costs_no_accuracy():
    random = np.random.default_rng(0)
    dataset = table(random.random((3, 500)), random.integers(0, 4096, 500) / 2**20)
    options = Options(min_samples_leaf=4)
    plain, offset = (
        fit(dataset, options),
        fit(replace(dataset, targets=dataset.targets + 1e9), options),
    )
    assert [node.tests for node in nodes(plain)] == [node.tests for node in nodes(offset)]
    np.testing.assert_allclose(offset.predictions - 1e9, plain.predictions, atol=1.2e-7)
    np.testing.assert_allclose(offset.nodes["impurity"], plain.nodes["impurity"], rtol=1e-9)


@pytest.mark.parametrize("options", ALGORITHMS)
@pytest.mark.parametrize(
    "pair",
    [(20240100, 20240101), (1e-8, 2e-8), (1, np.nextafter(1, 2)), (1e308, 1.7e308), (-5e-324, 0)],
)
def test_close_or_extreme_values_are_told_apart(options, pair):
    dataset = table([pair * 4], [0, 1] * 4, n_classes=2)
    assert predict(fit(dataset, options), dataset.cells[:, :2]).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("options", ALGORITHMS)
@pytest.mark.parametrize(
    ("column", "targets"),
    [
        ([1, 1, 1, 1], [0, 1, 0, 1]),
        ([1, 2, 3, 4], [1] * 4),
        ([np.nan] * 4, [0, 1, 0, 1]),
        ([1], [0]),
    ],
)
def test_nothing_to_split_gives_one_leaf(options, column, targets):
    assert len(fit(table([column], targets, n_classes=2), options)) == 1


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_targets_that_cannot_be_squared_are_refused(size):
    with pytest.raises(DtreeError, match="rescale"):
        fit(table([[1, 2]], [0, size]), Options())


def test_only_cart_fits_xor():
    dataset = table([[0, 0, 1, 1] * 3, [0, 1] * 6], [0, 1, 1, 0] * 3, [2, 2], 2)
    assert [fit(dataset, options).n_leaves for options in ALGORITHMS] == [1, 1, 4]


def test_a_very_deep_tree():
    dataset = table([np.arange(2400)], np.arange(2400) % 2, n_classes=2)
    tree = fit(dataset, Options())
    assert tree.depth == 2399
    assert (most_probable(predict(tree, dataset.cells)) == dataset.targets).all()


def test_a_feature_of_500_values_and_10_classes_gets_a_good_split():
    random = np.random.default_rng(0)
    values, groups = random.integers(0, 500, 20_000), random.integers(0, 2, 500)
    dataset = table([values], groups[values] * 5 + random.integers(0, 5, 20_000), [500], 10)
    [test] = fit(dataset, Options(max_depth=1)).node(0).tests
    assert [set(groups[list(side)]) for side in test.groups] in ([{0}, {1}], [{1}, {0}])


@pytest.mark.parametrize(
    ("chosen", "reason"),
    [
        ({"cp": 0.1}, "cp has no effect without prune: cost_complexity"),
        ({"algorithm": "id3", "confidence": 0.1}, "without prune: error_based"),
        ({"prune": "cost_complexity", "one_se": True}, "without cp: cv"),
        ({"thresholds": "mdl"}, "charges bits"),
        ({"algorithm": "c45", "missing": "surrogate"}, "two-way splits"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(chosen, reason):
    with pytest.raises(ValidationError, match=reason):
        Options(**chosen)


@pytest.mark.parametrize(
    "chosen", [{"algorithm": "id3"}, {"prune": "collapse"}, {"class_weight": "balanced"}]
)
def test_options_that_need_classes_are_refused_in_regression(chosen):
    with pytest.raises(DtreeError, match="this target is numeric"):
        fit(table([[1, 2]], [1, 2]), Options(**chosen))
