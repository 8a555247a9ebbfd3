import numpy as np
import pytest

from dtree.evaluate.resample import Resampler
from dtree.evaluate.settings import Evaluation
from dtree.evaluate.shared import Trained, descend_together
from dtree.evaluate.sizes import size_curve
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.learn.stability import leave_one_out_with_stability
from tests.trees import dataset_of

CELLS = np.random.default_rng(0).normal(size=(3, 40))
NUMBERS = dataset_of(CELLS[:2], CELLS.sum(axis=0))
COMPACT = Options(algorithm="compact")


def test_the_curve_is_that_of_scikit_learns_refits():
    from sklearn.model_selection import LeaveOneOut, cross_val_predict
    from sklearn.tree import DecisionTreeRegressor

    curve = size_curve(Resampler(dataset_of(CELLS[:1], NUMBERS.targets)), Options())
    for size in (2, 5, 12):
        peer = DecisionTreeRegressor(max_leaf_nodes=size)
        predicted = cross_val_predict(peer, CELLS[:1].T, NUMBERS.targets, cv=LeaveOneOut())
        assert curve.metrics[size]["mae"] == pytest.approx(abs(predicted - NUMBERS.targets).mean())


def test_the_curve_ends_at_the_full_tree():
    steps = np.arange(30) // 10
    assert list(size_curve(Resampler(dataset_of([steps], steps)), Options()).metrics) == [1, 2, 3]


def test_compacts_curve_is_that_of_tuned_refits_and_changes_nothing_else():
    whole, tree = Resampler(NUMBERS), fit(NUMBERS, COMPACT)
    [found] = descend_together(whole, [Trained(COMPACT, COMPACT, tree)], Evaluation(), True)
    outputs, stability = leave_one_out_with_stability(NUMBERS, COMPACT, tree)
    np.testing.assert_allclose(found.left_out, outputs)
    assert found.stability == stability
    of_four = Options(algorithm="compact", tune={"max_leaf_nodes": [4]})
    refitted = whole.measure(whole.cross_predict(of_four, np.arange(40)))
    assert found.by_size.metrics[4] == pytest.approx(refitted)
