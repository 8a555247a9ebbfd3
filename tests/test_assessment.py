import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import recall_score, root_mean_squared_error
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import dtree

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"age": RANDOM.normal(size=48), "ward": list("pqr") * 16}, index=range(90, 42, -1))
RISK = X.age + RANDOM.normal(size=48)
# Declared in another order than scikit-learn's.
Y = pd.Series(pd.Categorical(np.where(RISK > 0.5, "died", "lived"), ["lived", "died"]))
PATIENT = [f"P{row % 16}" for row in range(48)]


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_leave_one_out_by_groups_equals_refitting(method):
    model = dtree.TreeClassifier(max_depth=2)
    expected = cross_val_predict(model, X, Y, groups=PATIENT, cv=LeaveOneGroupOut(), method=method)
    np.testing.assert_array_equal(
        dtree.leave_one_out(model, X, Y, method, groups=PATIENT), expected
    )


def test_a_tree_is_assessed_by_its_leave_one_out():
    model = dtree.TreeClassifier(max_depth=1)
    table = dtree.assess(model, X, Y)
    assert table.columns.tolist() == ["estimate", "low", "high"]
    assert table.attrs["positive"] == "died"
    assert table.estimate["accuracy"] == (dtree.leave_one_out(model, X, Y) == Y).mean()
    assert ((table.low <= table.estimate) & (table.estimate <= table.high)).all()
    assert {"auc", "sensitivity", "brier"} < set(table.index)
    swapped = dtree.assess(model, X, Y, positive="lived")
    assert swapped.estimate["sensitivity"] == table.estimate["specificity"]
    assert not hasattr(model, "tree_")


def test_a_pipeline_gets_the_callers_own_columns():
    encoder = make_column_transformer((OneHotEncoder(), ["ward"]), remainder="passthrough")
    model, bare = make_pipeline(encoder, LogisticRegression()), {"intervals": False}
    table = dtree.assess(model, X, Y, PATIENT, test=(X[:20], Y[:20]), evaluation=bare).estimate
    predicted = cross_val_predict(model, X, Y, groups=PATIENT, cv=LeaveOneGroupOut())
    assert table["sensitivity"] == recall_score(Y, predicted, pos_label="died")
    assert table["test_accuracy"] == model.fit(X, Y).score(X[:20], Y[:20])
    assert table["auc"] > 0.6


def test_a_regressor_is_assessed_on_an_array():
    ages = X[["age"]].to_numpy()
    table = dtree.assess(Ridge(), ages, RISK, test=(ages[:9], RISK[:9]))
    predicted = cross_val_predict(Ridge(), ages, RISK, cv=LeaveOneOut())
    assert table.index.tolist() == ["rmse", "mae", "r2", "test_rmse", "test_mae", "test_r2"]
    assert table.estimate["rmse"] == pytest.approx(root_mean_squared_error(RISK, predicted))
    assert table.notna().all(axis=None)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"groups": PATIENT[1:]}, "a key for each of the 48 rows"),
        ({"groups": [None, *PATIENT[1:]]}, "position 0 is missing"),
        ({"groups": [1] * 48}, "two groups"),
        ({"positive": "dead"}, "no class 'dead'"),
        ({"costs": {"died": -1}}, "costs"),
        ({"test": (X, ["left"] * 48)}, "'left'"),
        ({"test": X}, "a pair"),
        ({"evaluation": {"folds": 5}}, "no effect"),
    ],
)
def test_a_mistake_is_named(given, message):
    with pytest.raises(dtree.DtreeError, match=message):
        dtree.assess(dtree.TreeClassifier(), X, Y, **given)
