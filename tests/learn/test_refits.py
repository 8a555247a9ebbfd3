"""Trees of parts of an encoded table, against those of each part as a table of its own."""

import numpy as np
from hypothesis import given, reject
from hypothesis import strategies as st

from dtree.errors import DtreeError
from dtree.learn.fit import fit
from dtree.learn.leave_one_out import leave_one_out
from dtree.learn.options import Options
from dtree.learn.refits import Refits
from dtree.tree.predict import predict
from tests.learn.tables import any_options, problems, quick, table, tables, tuned_options

PROBLEMS = st.one_of(problems(tables(most_rows=150), each) for each in (any_options, tuned_options))


def draw_rows(seed, n_rows):
    """A fold's training rows, or a bootstrap resample."""
    random = np.random.default_rng(seed)
    return random.integers(0, n_rows, n_rows) if seed % 2 else random.permutation(n_rows)[::2]


@quick(250)
@given(PROBLEMS, st.integers(0, 1000), st.booleans())
def test_predictions_for_the_other_rows(problem, seed, grouped):
    dataset, options = problem
    rows, every = draw_rows(seed, len(dataset)), np.arange(len(dataset))
    groups = every // 3 if grouped else None
    try:
        tree = fit(dataset.take(rows), options, groups=groups[rows] if grouped else None)
    except DtreeError:
        reject()
    refits, expected = Refits(dataset, [options], groups), predict(tree, dataset.cells)
    for new in (every, every[seed % 3 :: 7]):
        np.testing.assert_allclose(refits.predict(rows, new)[0], expected[new], 1e-9, 1e-12)
    np.testing.assert_allclose(refits.fit(rows).predictions, tree.predictions, 1e-9, 1e-12)


@quick(100)
@given(PROBLEMS, st.integers(0, 1000))
def test_leave_one_out_within_a_part(problem, seed):
    dataset, options = problem
    rows = draw_rows(seed, len(dataset))
    try:
        expected = leave_one_out(dataset.take(rows), options)
    except DtreeError:
        reject()
    found = Refits(dataset, [options]).leave_one_out(rows)[0]
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


def test_a_held_out_value_is_never_a_threshold_of_c45():
    dataset = table([[1, 2, 3, 4, 9, 10, 11]], [0, 0, 0, 0, 1, 1, 1], n_classes=2)
    refits, rows = Refits(dataset, [Options(algorithm="c45")]), np.array([0, 1, 2, 4, 5, 6])
    assert refits.fit(rows).node(0).tests[0].threshold == 3
    assert refits.predict(rows, np.array([3])).tolist() == [[[0, 1]]]


def test_variants_keep_their_order():
    dataset = table([range(12)], [0, 0, 0, 1, 1, 0, 1, 1, 1, 0, 0, 1], n_classes=2)
    variants = [Options(max_depth=1), Options(class_weight="balanced", max_depth=0), Options()]
    rows, new = np.arange(2, 11), np.array([0, 1, 11])
    alone = [predict(fit(dataset.take(rows), each), dataset.cells[:, new]) for each in variants]
    np.testing.assert_allclose(Refits(dataset, variants).predict(rows, new), alone)
