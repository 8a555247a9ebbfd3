"""`dtree.leave_one_out_trees` against n refits."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_diabetes

import dtree
from tests.learn.tables import any_options, problems, quick, tables, tuned_options


def frame(schema, cells):
    columns = {}
    for column, own in zip(schema.features, cells, strict=True):
        codes = np.nan_to_num(own, nan=-1).astype(int)
        columns[column.name] = (
            pd.Categorical.from_codes(codes, column.values) if column.values else own
        )
    return pd.DataFrame(columns)


def check_against_refits(problem, new_rows_have_missing):
    dataset, options = problem
    classes, n_rows, random = dataset.schema.target.values, len(dataset), np.random.default_rng(0)
    X, y = frame(dataset.schema, dataset.cells), dataset.targets
    if classes:
        y = pd.Categorical.from_codes(y.astype(int), classes)
    # Each column is shuffled, so that new rows go where no training row did.
    cells = random.permuted(np.nan_to_num(dataset.cells), axis=1)
    cells[random.random(cells.shape) < 0.2 * new_rows_have_missing] = np.nan
    new, model = (
        frame(dataset.schema, cells),
        dtree.TreeClassifier if classes else dtree.TreeRegressor,
    )
    model = model(**options.chosen())
    try:
        trees = dtree.leave_one_out_trees(model, X, y, dataset.weights)
    except dtree.DtreeError:
        reject()
    others = [np.arange(n_rows) != row for row in range(n_rows)]
    refits = [clone(model).fit(X[rest], y[rest], dataset.weights[rest]) for rest in others]
    expected = np.column_stack([each.predict(new) for each in refits])
    full, actual = model.fit(X, y, dataset.weights), np.asarray(y)
    if classes:
        assert trees.predict(new).tolist() == expected.tolist()
        costs = 1 - np.eye(len(classes)) if full.tree_.costs is None else full.tree_.costs

        def loss(predicted):
            return np.mean(
                [
                    costs[classes.index(a), classes.index(p)]
                    for a, p in zip(actual, predicted, strict=True)
                ]
            )
    else:
        np.testing.assert_allclose(trees.predict(new), expected, rtol=1e-9, atol=1e-12)

        def loss(predicted):
            return np.mean((predicted - actual) ** 2)

    influence = [loss(column) - loss(full.predict(new)) for column in expected.T]
    np.testing.assert_allclose(trees.influence(new, actual), influence, atol=1e-7)


@quick(70)
@given(problems(tables(most_rows=20), any_options), st.booleans())
def test_predictions_and_influence_are_those_of_refits(problem, new_rows_have_missing):
    check_against_refits(problem, new_rows_have_missing)


@quick(10)
@given(problems(tables(most_rows=16), tuned_options), st.booleans())
def test_with_tuning_too(problem, new_rows_have_missing):
    check_against_refits(problem, new_rows_have_missing)


def test_a_threshold_that_only_the_left_out_row_supplied():
    random = np.random.default_rng(0)
    X, new = random.normal(size=(60, 2)), random.normal(size=(400, 2))
    y, model = X.sum(axis=1) + random.normal(size=60) / 2 > 0, dtree.TreeClassifier(algorithm="c45")
    expected = [
        clone(model).fit(np.delete(X, row, 0), np.delete(y, row)).predict(new) for row in range(60)
    ]
    assert (expected == dtree.leave_one_out_trees(model, X, y).predict(new).T).all()


@pytest.mark.parametrize("level", [0.5, 0.9, 0.95])
@pytest.mark.parametrize("chosen", [{}, {"max_leaf_nodes": 4, "shrinkage": 10}])
def test_the_interval_is_jackknife_plus(level, chosen):
    X, y = load_diabetes(return_X_y=True)
    (X, new), y, model = np.split(X, [39]), y[:39], dtree.TreeRegressor(**chosen)
    refits = [clone(model).fit(np.delete(X, row, 0), np.delete(y, row)) for row in range(39)]
    residuals = np.abs([each.predict(X[[row]])[0] - y[row] for row, each in enumerate(refits)])
    predicted = np.column_stack([each.predict(new) for each in refits])
    low = np.sort(predicted - residuals)[:, math.floor(round((1 - level) * 40, 9)) - 1]
    high = np.sort(predicted + residuals)[:, math.ceil(round(level * 40, 9)) - 1]
    trees = dtree.leave_one_out_trees(model, X, y)
    np.testing.assert_allclose(trees.interval(new, level), np.column_stack([low, high]))
    assert np.isinf(trees.interval(new, 0.99)).all()


def test_what_an_interval_cannot_be_given_for_is_refused():
    X, y = np.arange(8.0)[:, None], np.arange(8) % 2
    with pytest.raises(dtree.DtreeError, match="numeric target"):
        dtree.leave_one_out_trees(dtree.TreeClassifier(), X, y).interval(X)
    with pytest.raises(dtree.DtreeError, match="same weight"):
        dtree.leave_one_out_trees(dtree.TreeRegressor(), X, y, y + 1).interval(X)
    with pytest.raises(dtree.DtreeError, match="level"):
        dtree.leave_one_out_trees(dtree.TreeRegressor(), X, y).interval(X, 90)
