"""Coefficients, against fits to the unscaled columns with a reference level dropped."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model

from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.scores import Scores
from dtree.report.algorithm import algorithm_page
from dtree.report.inputs import Design, Entry, Result, Score

EXACT = {"C": np.inf, "tol": 1e-10, "max_iter": 5000}
LOGISTIC = Estimator("sklearn.linear_model.LogisticRegression", EXACT)
random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "stage": random.choice(["a", "b", "c"], 300),
        "age": random.normal(60, 10, 300).round(1),
        "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 30, 300), "D"),
    }
)
DAYS = (X.seen - pd.Timestamp("2024-01-01")).dt.days
PLAIN = np.column_stack([X.stage == "b", X.stage == "c", X.age, DAYS]).astype(float)
SIGNAL = PLAIN @ [0.5, 1, 0.05, 0.02] - 4 + random.logistic(size=300)


@pytest.fixture
def prepared_with(tmp_path):
    def prepared_with(y, **keys):
        X.assign(y=y).to_csv(tmp_path / "d.csv", index=False)
        return prepare(DatasetSpec(path=tmp_path / "d.csv", **keys))

    return prepared_with


def slopes(model):
    reference, *others = (term.slopes for term in model.terms)
    assert not any(reference)
    return np.transpose(others)


@pytest.mark.parametrize("positive", [0, 1])
def test_logistic_coefficients_are_for_the_positive_class_in_own_units(prepared_with, positive):
    dataset = prepared_with(np.where(SIGNAL > 0, "yes", "no")).dataset
    found = LOGISTIC.coefficients(dataset, 0, positive)
    plain = linear_model.LogisticRegression(solver="newton-cholesky", **EXACT)
    plain.fit(PLAIN, dataset.targets == positive)
    assert (found.link, found.classes, found.reference) == ("logit", [positive], 1 - positive)
    np.testing.assert_allclose(slopes(found), plain.coef_, rtol=1e-4)


@pytest.mark.parametrize("rarer", ["no", "yes"])
def test_the_odds_are_of_the_rarer_class_if_none_is_named(prepared_with, rarer):
    dataset = prepared_with(np.where((SIGNAL > 1.5) == (rarer == "yes"), "yes", "no")).dataset
    [place] = LOGISTIC.coefficients(dataset, 0, None).classes
    assert dataset.schema.target.values[place] == rarer


def test_more_classes_are_each_against_the_first(prepared_with):
    dataset = prepared_with(pd.cut(SIGNAL, [-99, -1, 1, 99], labels=[*"xyz"])).dataset
    plain = linear_model.LogisticRegression(solver="newton-cholesky", **EXACT)
    expected = plain.fit(PLAIN, dataset.targets).coef_
    found = LOGISTIC.coefficients(dataset, 0, None)
    np.testing.assert_allclose(slopes(found), expected[1:] - expected[0], atol=1e-4)
    assert Estimator("sklearn.svm.SVC", {"kernel": "linear"}).coefficients(dataset, 0, None) is None


def test_least_squares_and_its_intercept(prepared_with):
    found = Estimator("sklearn.linear_model.LinearRegression").coefficients(
        prepared_with(SIGNAL).dataset, 0, None
    )
    since_1970 = PLAIN + np.array([0, 0, 0, 19_723])
    expected = np.linalg.lstsq(np.column_stack([np.ones(300), since_1970]), SIGNAL)[0]
    np.testing.assert_allclose([*found.intercepts, *slopes(found)[0]], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "link"), [("linear_model.PoissonRegressor", "log"), ("svm.SVR", None)]
)
def test_a_model_is_linear_only_if_its_coefficients_give_its_outputs(
    prepared_with, estimator, link
):
    dataset = prepared_with(np.exp(SIGNAL / 3)).dataset
    found = Estimator(f"sklearn.{estimator}").coefficients(dataset, 0, None)
    assert (found and found.link) == link


def test_the_page_has_odds_ratios(prepared_with):
    prepared = prepared_with(np.where(SIGNAL > 0, "yes", "no"))
    dataset = prepared.dataset
    found = LOGISTIC.coefficients(dataset, 0, dataset.schema.target.values.index("yes"))
    scores = Scores(metrics={}, coefficients=found, confusion=[[0, 0], [0, 0]])
    result = Result(replace(Score("lr"), measured=scores), ["yes"] * 300)
    page = algorithm_page("d", prepared, result, Design([Entry("lr")]))["report.md"]
    [age] = found.terms[3].slopes
    assert f"| age | +1 | {age:#.4g} | {np.exp(age):.3f} |" in page
    assert "| stage | a | reference |" in page
    assert "those of yes against no" in page
