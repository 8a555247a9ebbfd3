import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from dtree.data.schema import Column
from dtree.errors import DtreeError
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Resampler, Tuned
from dtree.evaluate.scores import Scores
from dtree.evaluate.scoring import choose, count_refits, evaluate
from dtree.evaluate.settings import Evaluation
from dtree.learn.leave_one_out import leave_one_out
from dtree.learn.options import Options
from tests.trees import dataset_of

RANDOM = np.random.default_rng(0)
CELLS = RANDOM.normal(size=(3, 60))
NOISY = dataset_of(CELLS, CELLS[0] + RANDOM.normal(size=60) > 0, "ab")
K_FOLD = Evaluation(method="k_fold", folds=4, repeats=2)
BARE = Evaluation(intervals=False)
FOREST = Estimator("sklearn.ensemble.RandomForestClassifier", {"n_estimators": 3})
LOGISTIC = Estimator("sklearn.linear_model.LogisticRegression")
DEPTHS = Tuned((Options(max_depth=0), Options(max_depth=1), Options()), folds=3)


class Witness(ClassifierMixin, BaseEstimator):
    """Fails if it is asked about a value of the first feature that it learned from."""

    fits = 0

    def fit(self, table, _):
        Witness.fits += 1
        self.seen_ = table[:, 0]
        return self

    def predict(self, table):
        assert not np.isin(table[:, 0], self.seen_).any()
        return np.zeros(len(table))


WITNESS = Estimator(f"{__name__}.Witness")


def test_leave_one_out_keeps_every_class_and_pools_its_predictions():
    dataset = dataset_of([[1, 2, 11, 12, 99]], [0, 0, 1, 1, 2], "abc")
    outcome = evaluate(dataset, Options(), Evaluation())
    assert outcome.predictions.to_dict("list") == {
        "row": [0, 1, 2, 3, 4],
        "actual": list("aabbc"),
        "predicted": list("aabbb"),
        "probability_a": [1, 1, 0, 0, 0],
        "probability_b": [0, 0, 1, 1, 1],
        "probability_c": [0, 0, 0, 0, 0],
    }
    assert outcome.scores.confusion == [[2, 0, 0], [0, 2, 0], [0, 1, 0]]
    assert Scores.model_validate_json(outcome.scores.model_dump_json()) == outcome.scores
    perfect = evaluate(dataset.take(np.arange(4)), Options(), Evaluation())
    assert perfect.scores.metrics["macro_f1"] == 1


def test_as_many_folds_as_rows_is_leave_one_out():
    shared = evaluate(NOISY, Options(), Evaluation()).predictions
    in_hand = leave_one_out(NOISY, Options())
    assert evaluate(NOISY, WITNESS, BARE, left_out=in_hand).predictions.equals(shared)
    refitted = evaluate(NOISY, Options(), Evaluation(method="k_fold", folds=60)).predictions
    pd.testing.assert_frame_equal(refitted[shared.columns], shared)


@pytest.mark.parametrize("learner", [Options(), FOREST, DEPTHS], ids=["tree", "estimator", "tuned"])
def test_the_folds_are_everyones_and_threads_change_nothing(learner):
    shares = []
    one = evaluate(NOISY, learner, K_FOLD, seed=1, progress=shares.append)
    three = evaluate(NOISY, learner, K_FOLD, seed=1, threads=3)
    assert one.predictions.equals(three.predictions)
    assert one.scores == three.scores
    assert shares == sorted(shares)
    assert shares[0] <= 0.5
    assert shares[-1] == 1
    folds = [evaluate(NOISY, WITNESS, K_FOLD, seed=seed).predictions.fold for seed in (1, 2)]
    assert [one.predictions.fold.equals(each) for each in folds] == [True, False]


def test_an_estimator_scores_as_in_scikit_learns_own_cross_validation():
    incomplete = replace(NOISY, cells=np.where(CELLS > 1, np.nan, CELLS))
    outcome = evaluate(incomplete, Estimator("sklearn.linear_model.LogisticRegression"), K_FOLD)
    model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression())
    for _, rows in outcome.predictions.groupby("repeat"):
        folds = PredefinedSplit(rows.fold)
        shares = cross_val_predict(
            model, incomplete.cells.T, incomplete.targets, cv=folds, method="predict_proba"
        )
        np.testing.assert_allclose(rows[["probability_a", "probability_b"]], shares)
    by_fold = outcome.predictions.groupby(["repeat", "fold"])
    areas = [roc_auc_score(rows.actual, rows.probability_b) for _, rows in by_fold]
    assert [fold["auc"] for fold in outcome.scores.folds] == pytest.approx(areas)
    assert outcome.scores.metrics["auc"] == pytest.approx(np.mean(areas))
    assert np.sum(outcome.scores.confusion) == 60


def test_a_regressor_gets_nominal_values_as_columns_and_the_rows_weights():
    codes, weights = np.arange(12) % 3, np.arange(1.0, 13)
    dataset = replace(dataset_of([codes], CELLS[0, :12]), weights=weights)
    schema = replace(dataset.schema, features=(Column("x", "nominal", tuple("pqr")),))
    ridge = Estimator("sklearn.linear_model.Ridge")
    table = evaluate(replace(dataset, schema=schema), ridge, Evaluation()).predictions
    given = {"cv": LeaveOneOut(), "params": {"sample_weight": weights}}
    expected = cross_val_predict(Ridge(), np.eye(3)[codes], dataset.targets, **given)
    np.testing.assert_allclose(table.predicted, expected)


def test_an_estimator_meets_absent_classes_and_class_weights_by_name():
    dataset = dataset_of([[0, 0, 0, 0]], [0, 2, 2, 2], "abc")
    learner = Estimator("sklearn.linear_model.LogisticRegression", {"class_weight": {"a": 99}})
    table = evaluate(dataset, learner, Evaluation()).predictions
    assert table.predicted.tolist() == list("caaa")
    assert not table.probability_b.any()


def test_an_estimator_without_probabilities_has_no_auc():
    outcome = evaluate(NOISY, Estimator("sklearn.svm.LinearSVC"), K_FOLD)
    assert outcome.predictions.probability_a.isna().all()
    assert not {"auc", "brier"} & set(outcome.scores.metrics)
    assert set(outcome.scores.intervals) == set(outcome.scores.metrics) > {"sensitivity"}


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (Estimator("builtins.print"), "not a scikit-learn"),
        (Estimator("pathlib.Path"), "not a scikit-learn"),
        (Estimator("sklearn.impute.SimpleImputer"), "not a scikit-learn"),
        (Estimator("sklearn.svm.Nothing"), "cannot import"),
        (Estimator("sklearn.svm.SVC", {"depth": 1}), "depth"),
        (Estimator("sklearn.svm.SVR"), "does not do classification"),
    ],
)
def test_only_a_fitting_estimator_is_accepted(learner, message):
    with pytest.raises(DtreeError, match=message):
        evaluate(NOISY, learner, Evaluation())


def test_groups_stay_apart_in_tuning_too_and_the_refits_are_counted():
    groups = np.arange(60) // 4
    dataset, tuned = dataset_of([groups], NOISY.targets, "ab"), Tuned((WITNESS, WITNESS), 2)
    grouped = K_FOLD.model_copy(update={"group": "patient"})
    Witness.fits = 0
    scores = evaluate(dataset, tuned, grouped, groups=groups).scores
    assert count_refits(tuned, grouped, 60) == 40
    # A block's fold that holds one class needs no fit.
    assert 0.9 * scores.interval_refits < Witness.fits - 40 <= scores.interval_refits
    assert evaluate(dataset, tuned, Evaluation(), groups=groups).scores.groups == 15
    with pytest.raises(AssertionError):
        evaluate(dataset, tuned, K_FOLD)
    assert [count_refits(each, Evaluation(), 60) for each in (Options(), FOREST)] == [0, 60]


def test_tuning_picks_by_the_metric_and_the_first_wins_a_tie():
    steps = np.repeat([0, 1], 10)
    for classes in ("ab", ""):
        assert (
            choose(Resampler(dataset_of([steps], steps, classes)), DEPTHS, Evaluation()).max_depth
            == 1
        )
    by_auc = Evaluation(method="k_fold", metric="auc")
    assert choose(Resampler(dataset_of([steps], steps, "ab")), DEPTHS, by_auc).max_depth == 1


def test_a_tuned_prediction_owes_nothing_to_the_rows_own_label():
    dataset = NOISY.take(np.arange(14))
    before = evaluate(dataset, DEPTHS, BARE).predictions.probability_a
    for row in range(4):
        flipped = replace(dataset, targets=abs(dataset.targets - (np.arange(14) == row)))
        assert evaluate(flipped, DEPTHS, BARE).predictions.probability_a[row] == before[row]


def test_an_interruption_stops_the_work():
    def interrupt(share):
        assert threading.current_thread() is caller
        raise KeyboardInterrupt

    caller, Witness.fits = threading.current_thread(), 0
    with pytest.raises(KeyboardInterrupt):
        evaluate(NOISY, Tuned((WITNESS,) * 500), Evaluation(), threads=2, progress=interrupt)
    assert Witness.fits < 2500


def test_many_values_stay_sparse_and_give_the_same_answers(monkeypatch):
    dataset = dataset_of([np.arange(60) % 20], NOISY.targets, "ab")
    schema = replace(dataset.schema, features=(Column("x", "nominal", tuple(range(20))),))
    dataset = replace(dataset, schema=schema)
    learners = [Estimator(f"sklearn.naive_bayes.{name}NB") for name in ("Bernoulli", "Gaussian")]
    dense = [evaluate(dataset, learner, BARE).scores.confusion for learner in learners]
    monkeypatch.setattr("dtree.evaluate.estimator.MOST_DENSE_CELLS", 0)
    assert [evaluate(dataset, learner, BARE).scores.confusion for learner in learners] == dense


def test_auc_under_leave_one_out_is_a_half_for_a_constant_feature():
    scores = evaluate(dataset_of([np.ones(40)], np.arange(40) < 13, "ab"), Options(), BARE).scores
    assert (scores.metrics["auc"], scores.auc_folds, scores.positive) == (0.5, 10, 1)
    np.testing.assert_allclose(*np.transpose(scores.roc), atol=0.003)


@pytest.mark.parametrize("evaluation", [Evaluation(metric="auc"), K_FOLD])
def test_the_curve_encloses_the_tables_auc(evaluation):
    scores = evaluate(NOISY, Options(max_depth=2), evaluation).scores
    false, true = np.transpose(scores.roc)
    assert np.trapezoid(true, false) == pytest.approx(scores.metrics["auc"], abs=1e-11)
    assert sum(each.weight for each in scores.calibration) == pytest.approx(60)


def test_leave_one_out_leaves_out_whole_groups():
    groups = np.arange(60) % 20
    visits = dataset_of(CELLS[:, groups], CELLS[0, 20 + groups] > 0, "ab")
    assert evaluate(visits, Options(), BARE).scores.metrics["accuracy"] == 1
    grouped = evaluate(visits, Options(), Evaluation(), groups=groups).scores
    patients = evaluate(visits.take(np.arange(20)), Options(), BARE).scores
    assert grouped.metrics["accuracy"] == patients.metrics["accuracy"] < 0.8
    assert grouped.metrics["auc"] < 0.8


@pytest.mark.parametrize("learner", [Options(max_depth=1), LOGISTIC], ids=["tree", "estimator"])
def test_costs_decide_the_class_and_are_scored(learner):
    outcome = evaluate(NOISY, learner, BARE, costs=np.array([[0.0, 1], [5, 0]]))
    table = outcome.predictions
    assert (
        (table.predicted == "b") == (5 * table.probability_b > table.probability_a + 1e-9)
    ).all()
    wrong = table.actual[table.actual != table.predicted]
    assert outcome.scores.metrics["cost"] == pytest.approx(wrong.map({"a": 1, "b": 5}).sum() / 60)


def test_a_test_set_is_scored_by_the_model_of_all_the_rows():
    training, test = NOISY.take(np.arange(35)), NOISY.take(np.arange(35, 60))
    scores = evaluate(training, LOGISTIC, BARE, test=test, positive=1).scores.test
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(training.cells.T, training.targets)
    risks = model.predict_proba(test.cells.T)[:, 1]
    assert scores.metrics["accuracy"] == pytest.approx(model.score(test.cells.T, test.targets))
    assert scores.metrics["auc"] == pytest.approx(roc_auc_score(test.targets, risks))
    assert scores.rows == 25
    assert scores.intervals.keys() == scores.metrics.keys()


def test_an_estimators_warnings_are_kept_and_its_numbers_standardised():
    stretched = replace(NOISY, cells=CELLS * [[1e-6], [1e6], [1]] + 100)
    plain, scores = (evaluate(each, LOGISTIC, BARE).scores for each in (NOISY, stretched))
    assert scores.metrics == pytest.approx(plain.metrics)
    assert not scores.warnings
    hurried = Estimator(LOGISTIC.estimator, {"max_iter": 1})
    assert "ConvergenceWarning" in evaluate(NOISY, hurried, BARE, threads=2).scores.warnings[0]
    counts = replace(NOISY, cells=abs(CELLS))
    assert evaluate(counts, Estimator("sklearn.naive_bayes.MultinomialNB"), BARE).scores.metrics


def test_an_estimators_class_weights_are_relative():
    shares, counts = (
        evaluate(NOISY, Estimator(LOGISTIC.estimator, {"class_weight": weights}), BARE).predictions
        for weights in ({"a": 0.3, "b": 0.7}, {"a": 3, "b": 7})
    )
    pd.testing.assert_frame_equal(shares, counts)


def test_liblinear_gives_one_result_at_any_number_of_threads():
    cells = RANDOM.normal(size=(40, 600))
    noise = dataset_of(cells, RANDOM.random(600) < 0.5, "ab")
    learner = Estimator("sklearn.svm.LinearSVC", {"dual": True, "max_iter": 200, "C": 100})
    k_fold = Evaluation(method="k_fold", intervals=False)
    one, four = (evaluate(noise, learner, k_fold, threads=n).scores for n in (1, 4))
    assert one == four


def test_intervals_are_left_out_with_a_reason():
    def reason(dataset, learner, evaluation=K_FOLD):
        scores = evaluate(dataset, learner, evaluation).scores
        assert not scores.intervals
        return scores.no_intervals

    assert reason(NOISY, Options(), BARE) == "switched_off"
    assert reason(NOISY.take(np.arange(7)), Options()) == "too_few_rows"
    neighbours = Estimator("sklearn.neighbors.KNeighborsClassifier", {"n_neighbors": 35})
    assert reason(NOISY, neighbours) == "too_few_rows"
    assert reason(NOISY, Tuned((Options(),) * 4)) == "too_many_refits"


def test_tuning_goes_by_cost_where_there_are_costs():
    # Under these costs the split is worth making, though it makes more mistakes.
    dataset = dataset_of([np.arange(100) < 30], np.arange(100) < 12, "ab")
    whole = Resampler(dataset, costs=np.array([[0.0, 1], [5, 0]]))
    assert choose(whole, DEPTHS, Evaluation()).max_depth == 1
    assert choose(whole, DEPTHS, Evaluation(metric="accuracy")).max_depth == 0
