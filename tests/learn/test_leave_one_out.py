"""The shared descent against n refits."""

import time
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from dtree.errors import DtreeError
from dtree.learn.fit import fit
from dtree.learn.grow import grower
from dtree.learn.grow.descent import descend
from dtree.learn.leave_one_out import leave_one_out, leave_one_out_each
from dtree.learn.options import Options
from dtree.learn.split import workspace
from dtree.learn.stability import leave_one_out_with_stability
from dtree.tree.predict import predict
from dtree.tree.storage import to_json
from tests.learn.peers import LARGE, load
from tests.learn.tables import (
    any_options,
    problems,
    quick,
    random_table,
    table,
    tables,
    tuned_options,
)


def assert_equals_refits(dataset, options, most=None, threads=1):
    rows = np.random.default_rng(0).permutation(len(dataset))[:most]
    shared = leave_one_out(dataset, options, threads=threads)
    for row in rows:
        tree = fit(dataset.take(np.arange(len(dataset)) != row), options)
        refit = predict(tree, dataset.cells[:, [row]])[0]
        np.testing.assert_allclose(shared[row], refit, rtol=1e-9, atol=1e-12, err_msg=f"row {row}")


def check(problem, most):
    try:
        assert_equals_refits(*problem, most)
    except DtreeError as error:
        if "set every row aside" not in str(error):
            raise
        reject()


@quick(250)
@given(problems(tables(), any_options))
def test_every_option_on_small_tables(problem):
    check(problem, 8 if problem[1].cp == "cv" else None)


@quick(50)
@given(problems(tables(most_rows=400), any_options))
def test_every_option_where_most_cuts_are_ruled_out(problem):
    check(problem, 5 if problem[1].cp == "cv" else 40)


@quick(60)
@given(problems(tables(most_rows=200, classes=[2]), any_options))
def test_two_classes_whose_cuts_are_ruled_out_in_runs(problem):
    check(problem, 5 if problem[1].cp == "cv" else 60)


@quick(150)
@given(problems(tables(most_rows=120), tuned_options))
def test_tuning_inside_every_fold(problem):
    check(problem, 6)


@pytest.mark.parametrize("n_classes", [0, 2, 6])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_feature_whose_many_values_change_sides(n_classes, missing):
    random = np.random.default_rng(n_classes)
    cells = np.array([np.floor(70 * random.random(200) ** 2), random.normal(size=200)])
    signal = random.normal(size=70)[cells[0].astype(int)] + cells[1] + random.normal(size=200)
    cells[random.random(cells.shape) < missing] = np.nan
    targets = np.floor(signal) % n_classes if n_classes else signal
    assert_equals_refits(table(cells, targets, [70], n_classes), Options())


@quick(60)
@given(problems(tables(most_rows=300, classes=[12, 30]), any_options))
def test_many_classes_whose_cuts_are_bounded_together(problem):
    check(problem, 4 if problem[1].cp == "cv" else 30)


@pytest.mark.parametrize("n_values", [5, 13, 60])
@pytest.mark.parametrize("weights", [[1], [1, 2, 3], [0.5, 1.7, 1, 1, 1, 1, 40_000]])
@pytest.mark.parametrize("criterion", ["gini", "gain"])
def test_many_classes_whose_divisions_are_scored_again(n_values, weights, criterion):
    random = np.random.default_rng(n_values)
    cells = np.floor(n_values * random.random((2, 90)) ** 3)
    targets = (cells[0] + random.integers(9, size=90)) % 25
    cells[random.random(cells.shape) < 0.05] = np.nan
    dataset = table(cells, targets, [n_values] * 2, 25)
    dataset = replace(dataset, weights=random.choice(np.array(weights, float), 90))
    assert_equals_refits(dataset, Options(criterion=criterion))


@pytest.mark.parametrize("threads", [1, 2])
def test_large_batches_in_turn_give_what_one_gives(monkeypatch, threads):
    dataset = random_table(5, 3000, 3, 0, "equal")
    expected = leave_one_out(dataset, Options())
    monkeypatch.setattr("dtree.learn.batches.MOST_TREES_OF_ONE_LEAF", 900)
    monkeypatch.setattr("dtree.learn.leave_one_out.MOST_TREES", 100)
    assert leave_one_out(dataset, Options(), threads=threads).tobytes() == expected.tobytes()


@pytest.mark.parametrize("name", LARGE)
@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_a_sample_of_rows_of_the_large_sets(corpus, name, algorithm):
    assert_equals_refits(load(corpus, name), Options(algorithm=algorithm), most=12, threads=2)


@pytest.mark.parametrize(
    "chosen", [{}, {"prune": "cost_complexity", "cp": "cv"}, {"algorithm": "compact"}]
)
@pytest.mark.parametrize("name", ["abalone", "autoMpg", "hypothyroid"])
def test_regression_and_inner_folds_on_real_sets(corpus, name, chosen):
    assert_equals_refits(load(corpus, name), Options(**chosen), most=10, threads=2)


def test_an_outlier_leaves_no_trace_in_its_own_tree():
    dataset = random_table(3, 60, 0, 0, "equal")
    dataset.targets[7] = 1e14
    assert_equals_refits(dataset, Options(min_samples_leaf=3))


def test_a_class_of_one_row_keeps_its_column():
    shares = leave_one_out(table([[1, 2, 5, 6, 9]], [0, 0, 1, 1, 2], n_classes=3), Options())
    assert shares.tolist() == [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 1, 0]]


@pytest.mark.parametrize("algorithm", ["c45", "cart"])
def test_threads_change_nothing(algorithm):
    dataset, options = random_table(11, 2500, 3, 0.05, "equal"), Options(algorithm=algorithm)
    results = [leave_one_out(dataset, options, threads=threads) for threads in (1, 2, 5)]
    assert results[0].tobytes() == results[1].tobytes() == results[2].tobytes()


def test_progress_is_reported():
    dataset, shares = random_table(1, 300, 2, 0, "equal"), []
    leave_one_out(dataset, Options(), progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1


def test_a_descent_that_is_told_to_stop_leaves_its_trees_unfinished(monkeypatch):
    entered, told, left = Event(), Event(), []

    def descend_once_told(descent, visit):
        entered.set()
        told.wait(10)
        while not descent.work.stop[0]:
            time.sleep(0.001)
        left.extend(descend(descent, visit))
        return left

    def interrupt(_):
        if entered.is_set():
            told.set()
            raise KeyboardInterrupt

    monkeypatch.setattr(grower, "descend", descend_once_told)
    with pytest.raises(KeyboardInterrupt):
        leave_one_out(random_table(1, 300, 2, 0, "equal"), Options(), progress=interrupt)
    assert [visit.depth for visit in left] == [0]


@quick(60)
@given(problems(tables(most_rows=120), any_options), st.sampled_from([1, 3]))
def test_running_out_of_room_changes_nothing(problem, threads):
    dataset, options = problem
    try:
        expected = leave_one_out(dataset, options).tobytes(), to_json(fit(dataset, options))
    except DtreeError:
        reject()
    with pytest.MonkeyPatch.context() as patch:
        for name in ("ROOM_PER_ROW", "ROOM_PER_TREE", "ROOM_PER_LEAF"):
            patch.setattr(grower, name, 0 * getattr(grower, name))
        patch.setattr(grower, "LEAST_HANDED_OFF", 5)
        patch.setattr(workspace, "ROUTES_PER_VALUE", 1)
        patch.setattr("dtree.learn.fit.MOST_UNWATCHED_ROWS", 0)
        assert leave_one_out(dataset, options, threads=threads).tobytes() == expected[0]
        assert to_json(fit(dataset, options, threads=threads)) == expected[1]


@pytest.mark.parametrize("missing", [0, 0.05])
@pytest.mark.parametrize("room", [0, 1])
def test_pruning_on_several_threads_changes_nothing(monkeypatch, missing, room):
    dataset, options = random_table(11, 1100, 3, missing, "equal"), Options(algorithm="c45")
    expected = leave_one_out(dataset, options).tobytes(), to_json(fit(dataset, options))
    for name in ("ROOM_PER_ROW", "ROOM_PER_TREE"):
        monkeypatch.setattr(grower, name, room * getattr(grower, name))
    monkeypatch.setattr(grower, "LEAST_HANDED_OFF", 5)
    monkeypatch.setattr("dtree.learn.fit.MOST_UNWATCHED_ROWS", 0)
    assert leave_one_out(dataset, options, threads=8).tobytes() == expected[0]
    assert to_json(fit(dataset, options, threads=8)) == expected[1]


@quick(40)
@given(problems(tables(most_rows=60), any_options))
def test_variants_that_share_descents_give_what_each_gives_alone(problem):
    dataset, options = problem
    changes = [{"max_depth": 1}, {"max_depth": None}, {"max_leaf_nodes": 3}, {"shrinkage": 2}]
    changes += [{"min_samples_split": 9}, {"min_impurity": 0.4}, {"min_samples_leaf": 2}]
    variants = [Options(**options.chosen() | change) for change in changes]
    try:
        alone = [leave_one_out(dataset, each) for each in variants]
    except DtreeError:
        reject()
    np.testing.assert_allclose(leave_one_out_each(dataset, variants), alone, rtol=1e-9, atol=1e-12)


def test_a_weight_that_would_swamp_the_sums_is_refused():
    with pytest.raises(DtreeError, match="times the median"):
        leave_one_out(table([[1, 2, 3]], [0, 1, 1], n_classes=2, weights=[1, 1, 1e15]), Options())


def test_one_row_is_refused():
    with pytest.raises(DtreeError, match="at least two rows"):
        leave_one_out(table([[1]], [0], n_classes=2), Options())


def with_memos(dataset, options, are_used):
    """The predictions and the stability, and how many nodes they took."""
    tree, descend, n_nodes = fit(dataset, options), grower.Grower._descend, []

    def counted(self, trees, *more):
        needs = trees.needs._replace(recurring=trees.needs.recurring and are_used)
        made = descend(self, replace(trees, needs=needs), *more)
        n_nodes.append(len(made.nodes))
        return made

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grower.Grower, "_descend", counted)
        outputs, stability = leave_one_out_with_stability(dataset, options, tree)
    return (outputs.tobytes(), stability), sum(n_nodes)


@pytest.mark.parametrize("missing", [0, 0.02])
@pytest.mark.parametrize(
    "chosen",
    [
        {"algorithm": "c45"},
        {"algorithm": "c45", "reuse_features": False, "thresholds": "midpoint"},
        {"prune": "cost_complexity", "cp": "cv"},
        {"prune": "reduced_error"},
        {"algorithm": "id3", "prune": "collapse", "min_samples_leaf": 3},
        {"algorithm": "compact"},
        {"tune": {"max_depth": [3, 5, None]}},
    ],
)
def test_subtrees_that_recur_are_shared_and_change_nothing(chosen, missing):
    random = np.random.default_rng(5)
    cells = random.integers(0, 12, (5, 500)).astype(float)
    targets = (cells.sum(axis=0) + random.normal(0, 3, 500)) // 5 % 3
    cells[0, random.random(500) < missing] = np.nan
    weights = random.choice([1, 1.1, 1.7], 500)  # whose sums round by their order
    dataset, options = table(cells, targets, n_classes=3, weights=weights), Options(**chosen)
    (shared, n_shared), (apart, n_apart) = (
        with_memos(dataset, options, on) for on in (True, False)
    )
    assert shared == apart
    assert n_shared < n_apart


@quick(80)
@given(problems(tables(most_rows=300, missing=(0, 0.02)), any_options))
def test_the_memos_change_no_digit(problem):
    """Each thread has its own, so otherwise results would depend on the threads."""
    try:
        assert with_memos(*problem, True)[0] == with_memos(*problem, False)[0]
    except DtreeError:
        reject()
