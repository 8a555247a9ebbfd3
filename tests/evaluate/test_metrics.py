from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as oracle

from dtree.evaluate.metrics import (
    area_under_curve,
    baseline,
    class_scores,
    confusion_matrix,
    measure,
)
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
    assert measure(dataset, predicted) == pytest.approx(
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
        assert measure(dataset, predicted + offset) == pytest.approx(expected, rel=1e-12)


def test_auc_equals_scikit_learns_with_ties_and_weights():
    random = np.random.default_rng(0)
    actual, weights = random.integers(3, size=80), random.random(80)
    shares = random.multinomial(4, [1 / 3] * 3, 80) / 4
    dataset = replace(dataset_of([actual], actual, "abc"), weights=weights)
    expected = oracle.roc_auc_score(actual, shares, multi_class="ovr", sample_weight=weights)
    assert area_under_curve(dataset, shares) == pytest.approx(expected)
    assert area_under_curve(dataset.take(actual == 0), shares[actual == 0]) is None


def test_undefined_metrics_are_left_out():
    assert "kappa" not in measure(dataset_of([[1, 2]], [0, 0], "ab"), np.zeros(2))
    assert "r2" not in measure(dataset_of([[1, 2, 3]], [0.1] * 3), np.zeros(3))


def test_the_baseline_is_the_largest_class_or_the_mean():
    assert baseline(dataset_of([[1, 2, 3, 4]], [0, 1, 1, 1], "ab"))["accuracy"] == 0.75
    assert baseline(dataset_of([[1, 2]], [1, 5])) == {"rmse": 2, "mae": 2, "r2": 0}
