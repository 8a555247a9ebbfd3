from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as oracle
from sklearn.calibration import calibration_curve

from dtree.evaluate.metrics import (
    as_predictions,
    baseline,
    class_scores,
    confusion_matrix,
    measure,
    positive_class,
)
from dtree.evaluate.roc import Fold, calibration, mean_auc, mean_roc
from tests.trees import dataset_of


@pytest.mark.filterwarnings("ignore:y_pred contains")
@pytest.mark.parametrize("seed", range(5))
def test_classification_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    # One class is never predicted, one has no rows, and one is only declared.
    actual, predicted = random.integers(3, size=60), random.integers(1, 4, size=60)
    weights = random.random(60)
    dataset = replace(dataset_of([actual], actual, "abcde"), weights=weights)
    given = {"y_true": actual, "y_pred": predicted, "sample_weight": weights}
    assert measure(
        dataset, np.column_stack([predicted, np.full((60, 5), np.nan)])
    ) == pytest.approx(
        {
            "accuracy": oracle.accuracy_score(**given),
            "balanced_accuracy": oracle.balanced_accuracy_score(**given),
            "macro_f1": oracle.f1_score(**given, average="macro"),
            "kappa": oracle.cohen_kappa_score(actual, predicted, sample_weight=weights),
        }
    )
    precision, recall, _, _ = oracle.precision_recall_fscore_support(**given, zero_division=np.nan)
    ours = [(c.precision, c.recall) for c in class_scores(confusion_matrix(dataset, predicted))]
    np.testing.assert_allclose(np.array(ours[:4], float).T, [precision, recall])


def test_regression_metrics_equal_scikit_learns_at_any_offset():
    actual, predicted, weights = np.random.default_rng(0).integers(1, 99, (3, 40)) / 64
    expected = {
        "rmse": oracle.root_mean_squared_error(actual, predicted, sample_weight=weights),
        "mae": oracle.mean_absolute_error(actual, predicted, sample_weight=weights),
        "r2": oracle.r2_score(actual, predicted, sample_weight=weights),
    }
    for offset in (0, 1e9):
        dataset = replace(dataset_of([actual], actual + offset), weights=weights)
        assert measure(dataset, predicted[:, None] + offset) == pytest.approx(expected, rel=1e-12)


def test_auc_equals_scikit_learns_with_ties_and_weights():
    random = np.random.default_rng(0)
    actual, weights = random.integers(3, size=80), random.random(80)
    shares = random.multinomial(4, [1 / 3] * 3, 80) / 4
    dataset = replace(dataset_of([actual], actual, "abc"), weights=weights)
    expected = oracle.roc_auc_score(actual, shares, multi_class="ovr", sample_weight=weights)
    predictions = as_predictions(dataset, shares)
    assert mean_auc([Fold.of(dataset, predictions)], None) == pytest.approx({"auc": expected})
    assert not mean_auc([Fold.of(dataset.take(actual == 0), predictions[actual == 0])], None)


def two_classes(seed, size=90):
    random = np.random.default_rng(seed)
    risks = (random.integers(20, size=size) + 0.5) / 20
    dataset = dataset_of([risks], random.random(size) < risks, "ab")
    dataset = replace(dataset, weights=random.random(size))
    return dataset, as_predictions(dataset, np.column_stack([1 - risks, risks]))


@pytest.mark.parametrize("positive", [0, 1])
def test_the_positive_classs_metrics_equal_scikit_learns(positive):
    dataset, predictions = two_classes(0)
    actual, predicted, weights = dataset.targets, predictions[:, 0], dataset.weights
    given = {"y_true": actual, "y_pred": predicted, "sample_weight": weights}
    paid = np.where(actual == predicted, 0, np.where(actual == 1, 5, 1))
    expected = {
        "sensitivity": oracle.recall_score(**given, pos_label=positive),
        "specificity": oracle.recall_score(**given, pos_label=1 - positive),
        "ppv": oracle.precision_score(**given, pos_label=positive),
        "npv": oracle.precision_score(**given, pos_label=1 - positive),
        "brier": oracle.brier_score_loss(actual, predictions[:, 2], sample_weight=weights),
        "cost": np.average(paid, weights=weights),
    }
    ours = measure(dataset, predictions, positive, np.array([[0, 1], [5, 0]]))
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


def test_the_area_under_the_mean_curve_is_the_mean_auc():
    folds = [Fold.of(*two_classes(seed, 20 + seed)) for seed in range(7)]
    areas = [
        oracle.roc_auc_score(targets, predictions[:, 2], sample_weight=weights)
        for targets, weights, predictions in folds
    ]
    false, true = np.transpose(mean_roc(folds, 1))
    assert oracle.auc(false, true) == pytest.approx(np.mean(areas), abs=1e-11)
    assert mean_auc(folds, 1)["auc"] == pytest.approx(np.mean(areas))
    assert np.diff(true).min() > -1e-11


def test_calibration_equals_scikit_learns():
    dataset, predictions = two_classes(1)
    bins = calibration([Fold(dataset.targets, np.ones(90), predictions)], 1)
    expected = calibration_curve(dataset.targets, predictions[:, 2], n_bins=10)
    np.testing.assert_allclose([(b.observed, b.predicted) for b in bins], np.transpose(expected))


def test_the_class_is_that_of_least_expected_cost():
    shares, costs = np.array([[0.84, 0.16], [0.83, 0.17]]), np.array([[0, 1], [5, 0]])
    assert as_predictions(dataset_of([[0]], [0], "ab"), shares, costs)[:, 0].tolist() == [0, 1]


def test_the_positive_class_is_the_rarer_of_two_that_have_rows():
    assert positive_class(dataset_of([[1, 2, 3]], [0, 2, 2], "abc")) == 0
    assert positive_class(dataset_of([[1, 2]], [0, 1], "ab")) == 1
    assert positive_class(dataset_of([[1, 2, 3]], [0, 1, 2], "abc")) is None
    assert positive_class(dataset_of([[1, 2, 3]], [0, 1, 1], "ab"), 1) == 1


def test_undefined_metrics_are_left_out():
    assert "kappa" not in measure(dataset_of([[1, 2]], [0, 0], "ab"), np.zeros((2, 3)))
    assert "r2" not in measure(dataset_of([[1, 2, 3]], [0.1] * 3), np.zeros((3, 1)))


def test_the_baseline_is_the_largest_class_or_the_mean():
    assert baseline(dataset_of([[1, 2, 3, 4]], [0, 1, 1, 1], "ab"))["accuracy"] == 0.75
    costly = baseline(dataset_of([[1, 2, 3, 4]], [0, 1, 1, 1], "ab"), 0, np.array([[0, 9], [1, 0]]))
    assert (costly["cost"], costly["sensitivity"], costly["auc"]) == (0.75, 1, 0.5)
    assert baseline(dataset_of([[1, 2]], [1, 5])) == {"rmse": 2, "mae": 2, "r2": 0}
