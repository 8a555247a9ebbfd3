"""Split stability against n refits."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given

from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.learn.stability import leave_one_out_with_stability
from dtree.tree.model import Kind
from tests.learn.tables import any_options, problems, quick, random_table, table, tables


def sides(test, cells):
    """Each row's branch, or -1."""
    column = cells[test.feature]
    if test.kind == Kind.AT_MOST:
        branches = column > test.threshold
    elif test.kind == Kind.MULTIWAY:
        branches = column
    elif test.kind == Kind.SUBSET:
        branches = np.select([np.isin(column, group) for group in test.groups], [0, 1], -1)
    else:
        branches = ~np.isin(column, test.groups[0])
    return np.where(np.isnan(column), -1, branches)


def walk(full, refit, index, counterpart, cells, counts, departures):
    """Follow a refit for as long as it divides the rows as the full tree does."""
    node, other = full.node(index), refit.node(counterpart)
    if not node.children:
        return
    test, own = node.tests[0], other.tests[0] if other.children else None
    if own and own.feature == test.feature:
        expected, found = sides(test, cells), sides(own, cells)
        mirrored = (
            test.kind == Kind.SUBSET and (expected == np.where(found < 0, -1, 1 - found)).all()
        )
        same_value = test.kind != Kind.ONE_VS_REST or test.groups == own.groups
        if mirrored or ((expected == found).all() and same_value):
            counts[index] += 1
            for branch, child in enumerate(node.children):
                rows = cells[:, expected == branch]
                walk(
                    full,
                    refit,
                    child,
                    other.children[branch ^ int(mirrored)],
                    rows,
                    counts,
                    departures,
                )
            return
    departures[index, own] += 1


def assert_agrees_with_refits(dataset, options):
    tree, counts, departures = fit(dataset, options), Counter(), Counter()
    lacking = defaultdict(list)
    for row in range(len(dataset)):
        rest = dataset.take(np.arange(len(dataset)) != row)
        own = Counter()
        walk(tree, fit(rest, options), 0, 0, rest.cells[:, rest.weights > 0], counts, own)
        departures += own
        for index, _ in own:
            lacking[index].append(row)
    found = leave_one_out_with_stability(dataset, options, tree)[1]
    assert list(found) == np.flatnonzero(tree.nodes["n_children"]).tolist()
    for index, stability in found.items():
        assert stability.share == pytest.approx(counts[index] / len(dataset))
        assert stability.n_departures == len(lacking[index])
        assert list(stability.rows) == lacking[index][:20]
        if options.thresholds != "mdl":
            most = max([count for key, count in departures.items() if key[0] == index], default=0)
            assert stability.alternative_share == pytest.approx(most / len(dataset))
            assert departures[index, stability.alternative] == most


@quick(150)
@given(problems(tables(most_rows=50, missing=[0]), any_options))
def test_shares_and_alternatives_are_those_of_refits(problem):
    dataset, options = problem
    # These can leave known values that a subset cannot place, which `walk` does not follow.
    assume(options.prune != "reduced_error")
    assume(
        options.prune != "error_based" or options.splits != "subset" or not options.subtree_raising
    )
    assume(options.cp != "cv" or len(dataset) < 20)
    assert_agrees_with_refits(dataset, options)


@pytest.mark.parametrize("seed", range(12))
def test_subtree_raising(seed):
    random = np.random.default_rng(seed)
    cells = random.integers(0, [[6], [30], [30]], (3, 70))
    targets = (cells[0] * 5 + cells[1] + random.integers(0, 25, 70)) // 27
    assert_agrees_with_refits(table(cells, targets, n_classes=3), Options(algorithm="c45"))


def test_a_raised_split_is_judged_on_all_the_rows_that_now_reach_it():
    dataset = prepare(DatasetSpec(path=Path(__file__).with_name("raised_split.parquet"))).dataset
    tree = fit(dataset, options := Options(algorithm="c45"))
    found = leave_one_out_with_stability(dataset, options, tree)[1]
    assert (found[0].share, found[2].share) == (22 / 38, 21 / 38)
    assert_agrees_with_refits(dataset, options)


@quick(15)
@given(tables(most_rows=40, missing=[0]))
def test_a_tuned_tree(dataset):
    assert_agrees_with_refits(dataset, Options(algorithm="compact", tune_folds=2))


@quick(40)
@given(tables(most_rows=80, missing=[0]))
def test_a_deep_tree_in_which_rows_fall_between_their_neighbours(dataset):
    assert_agrees_with_refits(dataset, Options())


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_threads_change_nothing(algorithm):
    random = np.random.default_rng(0)
    dataset = table(random.normal(size=(3, 3000)), random.integers(2, size=3000), n_classes=2)
    tree = fit(dataset, options := Options(algorithm=algorithm))
    one, three = (leave_one_out_with_stability(dataset, options, tree, threads=n) for n in (1, 3))
    assert one[0].tobytes() == three[0].tobytes()
    assert one[1] == three[1]


@quick(60)
@given(problems(tables(most_rows=40, missing=[0.15]), any_options))
def test_with_missing_values_no_more_trees_agree_than_ask_the_same_features(problem):
    dataset, options = problem
    assume(options.prune != "reduced_error" and options.splits == "multiway")
    tree, same_features, same_tests = fit(dataset, options), Counter(), Counter()
    for row in range(len(dataset)):
        refit = fit(dataset.take(np.arange(len(dataset)) != row), options)
        pending = [(0, 0, True)]
        for index, counterpart, identical in pending:
            node, other = tree.node(index), refit.node(counterpart)
            if node.tests and other.tests and node.tests[0].feature == other.tests[0].feature:
                identical &= node.tests[0] == other.tests[0]
                same_features[index] += 1
                same_tests[index] += identical
                pending += [
                    (*pair, identical) for pair in zip(node.children, other.children, strict=True)
                ]
    for index, stability in leave_one_out_with_stability(dataset, options, tree)[1].items():
        assert same_tests[index] <= round(stability.share * len(dataset)) <= same_features[index]


def test_the_top_of_a_large_tree_with_missing_values_is_as_stable_as_in_the_whole(monkeypatch):
    dataset, options = random_table(5, 300, 3, 0.15, "equal"), Options(algorithm="id3")
    tree = fit(dataset, options)
    outputs, whole = leave_one_out_with_stability(dataset, options, tree)
    monkeypatch.setattr("dtree.learn.stability.MOST_NODES_REGROWN", 0)
    monkeypatch.setattr("dtree.learn.stability.DEEPEST_REGROWN", 2)
    own_outputs, top = leave_one_out_with_stability(dataset, options, tree)
    assert top == {index: each for index, each in whole.items() if tree.depths[index] <= 2}
    assert 3 < len(top) < len(whole)
    np.testing.assert_allclose(own_outputs, outputs, atol=1e-12)
