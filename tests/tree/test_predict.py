"""Prediction against a plain walk down the nodes."""

import numpy as np
import pytest
from hypothesis import assume, given

from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.tree.model import Kind, most_probable
from dtree.tree.predict import ROWS_PER_JOB, predict, predict_classes
from tests.learn.tables import any_options, problems, quick, random_table, table, tables


def branch(test, cell):
    if np.isnan(cell):
        return None
    if test.kind in (Kind.AT_MOST, Kind.ABOVE):
        return int((cell <= test.threshold) == (test.kind == Kind.ABOVE))
    if test.kind == Kind.MULTIWAY:
        return int(cell)
    if cell in test.groups[0]:
        return 0
    return 1 if test.kind == Kind.ONE_VS_REST or cell in test.groups[1] else None


def walk(tree, cells, index=0):
    node = tree.node(index)
    answers = [*(branch(test, cells[test.feature]) for test in node.tests), node.fallback]
    taken = next((answer for answer in answers if answer is not None), None)
    if not node.children or (taken or 0) >= len(node.children):
        return np.array(node.prediction)
    if taken is not None:
        return walk(tree, cells, node.children[taken])
    return sum(tree.node(at).weight * walk(tree, cells, at) for at in node.children) / node.weight


@quick(100)
@given(problems(tables(most_rows=60), any_options))
def test_new_rows_with_gaps_and_unseen_values(problem):
    dataset, options = problem
    assume(options.prune != "reduced_error")
    random, tree = np.random.default_rng(0), fit(dataset, options)
    cells = random.permuted(dataset.cells, axis=1)
    for column, feature in zip(cells, dataset.schema.features, strict=True):
        column[random.random(len(column)) < 0.15] = np.nan
        column[random.random(len(column)) < 0.15] = len(feature.values)
    np.testing.assert_allclose(
        predict(tree, cells), [walk(tree, row) for row in cells.T], atol=1e-12
    )


@pytest.mark.parametrize(
    ("algorithm", "expected"), [("id3", [0.4, 0.6]), ("c45", [0.4, 0.6]), ("cart", [0, 1])]
)
def test_an_unseen_value_stops_at_a_multiway_split_and_joins_the_larger_group(algorithm, expected):
    tree = fit(table([[0, 0, 1, 1, 1]], [0, 0, 1, 1, 1], [2], 2), Options(algorithm=algorithm))
    assert predict(tree, np.array([[2.0]])).tolist() == [expected]


@pytest.mark.parametrize("order", ["C", "F"])
def test_many_rows_on_several_threads(order):
    dataset = random_table(2, 100, 3, 0.1, "equal")
    tree, repeats = fit(dataset, Options(algorithm="id3")), ROWS_PER_JOB // 40
    expected = np.tile(predict(tree, dataset.cells), (repeats, 1))
    cells = np.asarray(np.tile(dataset.cells, repeats), order=order)
    assert (predict(tree, cells, threads=3) == expected).all()
    assert (predict_classes(tree, cells, threads=3) == most_probable(expected)).all()
