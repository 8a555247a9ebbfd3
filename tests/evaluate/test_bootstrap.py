from dataclasses import replace

import numpy as np
import pytest

from dtree.data.schema import Column
from dtree.evaluate.bootstrap import Bootstrap
from dtree.evaluate.resample import Resampler
from dtree.learn.fit import fit
from dtree.learn.options import Options
from tests.trees import dataset_of

CELLS = np.random.default_rng(0).normal(size=(4, 120))
STUMP = Options(max_depth=1)


def figures(dataset, options, **given):
    tree = fit(dataset, options)
    return Bootstrap(Resampler(dataset, **given)).splits(options, tree, range(len(tree)))


def test_the_roots_figures_are_those_of_scikit_learns_bagged_stumps():
    from sklearn.ensemble import RandomForestRegressor

    dataset = dataset_of(CELLS[:3], CELLS[0] + 0.7 * CELLS[1] + CELLS[3])
    bagged = RandomForestRegressor(500, max_depth=1, random_state=0).fit(
        CELLS[:3].T, dataset.targets
    )
    feature = fit(dataset, STUMP).node(0).tests[0].feature
    cuts = [each.tree_.threshold[0] for each in bagged if each.tree_.feature[0] == feature]
    root = figures(dataset, STUMP)[0]
    assert 0.3 < len(cuts) / 500 < 0.85
    assert root.share == pytest.approx(len(cuts) / 500, abs=0.15)
    assert np.mean((root.low <= np.array(cuts)) & (cuts <= np.array(root.high))) > 0.8


def test_a_clear_split_always_holds_and_noise_below_it_does_not():
    dataset = dataset_of(CELLS[:3], 20 * (CELLS[0] > 0) + CELLS[3])
    found = figures(dataset, Options(max_depth=2))
    assert found[0].share == 1
    assert -0.1 < found[0].low < found[0].high < 0.1
    assert found[1].share + found[2].share < 1.5
    assert found == figures(dataset, Options(max_depth=2), threads=3)
    assert found != figures(dataset, Options(max_depth=2), seed=1)


def test_repeated_visits_add_nothing_when_patients_are_resampled():
    patients = dataset_of(CELLS[:3], CELLS[0] + 0.7 * CELLS[1] + CELLS[3])
    groups = np.arange(120).repeat(10)
    visits = patients.take(groups)
    assert figures(visits, STUMP, groups=groups) == figures(patients, STUMP)
    assert figures(visits, STUMP)[0].share > figures(patients, STUMP)[0].share


def test_sides_are_matched_by_their_values():
    # The first value is rare and goes to either side, which can mirror the split.
    codes = np.append([0, 0], 1 + np.arange(118) % 2)
    targets = 50.0 * (codes == 2) + 9 * (np.where(codes == 2, CELLS[0], CELLS[1]) > 0)
    targets[:2] = 0, 55
    dataset = dataset_of([codes, *CELLS[:2]], targets)
    features = (Column("x", "nominal", tuple("pqr")), *dataset.schema.features[1:])
    dataset = replace(dataset, schema=replace(dataset.schema, features=features))
    found = figures(dataset, Options(max_depth=2))
    assert found[0].low is None
    assert min(each.share for each in found.values()) > 0.8


def test_a_single_leaf_has_no_figures():
    assert figures(dataset_of([[1, 2]], [0, 0], "ab"), Options()) == {}
