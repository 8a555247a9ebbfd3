import numpy as np
import pytest

from dtree.errors import DtreeError
from dtree.evaluate.folds import assign_folds
from dtree.evaluate.settings import Evaluation
from tests.trees import dataset_of

TARGETS = np.random.default_rng(0).choice(3, 203, p=[0.7, 0.27, 0.03])
DATASET = dataset_of([TARGETS], TARGETS, "abc")


def test_folds_differ_by_at_most_one_row_in_all_and_in_each_class():
    folds = assign_folds(DATASET, 10, (0,))
    for rows in (folds, *(folds[position == TARGETS] for position in range(3))):
        assert np.ptp(np.bincount(rows, minlength=10)) <= 1


def test_regression_folds_each_span_the_targets_and_change_with_the_seed():
    dataset = dataset_of([range(100)], range(100))
    first, again, second = (assign_folds(dataset, 5, (seed,)) for seed in (0, 0, 1))
    assert (np.sort(first.reshape(20, 5)) == range(5)).all()
    assert (first == again).all()
    assert len(set(zip(first, second, strict=True))) > 5


def test_a_group_is_never_divided_and_the_folds_stay_stratified():
    groups = np.random.default_rng(1).integers(60, size=203).astype(str)
    folds = assign_folds(DATASET, 5, (0,), groups)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    for fold in range(5):
        assert np.bincount(TARGETS[folds == fold])[:2] == pytest.approx([27, 12], abs=6)
    assert len(set(zip(folds, assign_folds(DATASET, 5, (1,), groups), strict=True))) > 5


def test_with_few_rows_or_groups_each_is_a_fold():
    assert sorted(assign_folds(DATASET.take(np.arange(4)), 10, (0,))) == [0, 1, 2, 3]
    assert sorted(assign_folds(dataset_of([[1, 2, 3]], [1, 2, 3]), 10, (0,))) == [0, 1, 2]
    assert set(assign_folds(DATASET, 10, (0,), TARGETS)) == {0, 1, 2}
    with pytest.raises(DtreeError, match="two groups"):
        assign_folds(DATASET, 10, (0,), np.zeros(203))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"folds": 5}, "folds has no effect"),
        ({"metric": ["kappa", "accuracy"]}, "at most one"),
    ],
)
def test_settings_that_would_mislead_are_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        Evaluation(**keys)


def test_a_metric_is_chosen_for_each_task():
    evaluation = Evaluation(metric="mae")
    assert evaluation.metric_for("regression") == "mae"
    assert evaluation.metric_for("classification") == "accuracy"
