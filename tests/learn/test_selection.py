"""Best-first growth, shrinkage and tuning, each against its definition."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from pydantic import ValidationError
from sklearn.datasets import load_diabetes, make_classification
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtree.evaluate.metrics import as_predictions, measure, positive_class
from dtree.evaluate.settings import METRICS
from dtree.learn.fit import fit
from dtree.learn.grow.grower import Grower
from dtree.learn.leave_one_out import leave_one_out_each
from dtree.learn.options import Options
from dtree.learn.select.guides import GUIDES
from dtree.learn.training import TrainingSet
from dtree.tree.predict import predict
from dtree.tree.storage import from_json, to_json
from tests.learn.tables import (
    any_options,
    inner_folds,
    problems,
    quick,
    random_table,
    table,
    tables,
)


@pytest.mark.parametrize("n_leaves", [2, 5, 12, 20])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_max_leaf_nodes_gives_scikit_learns_tree(criterion, n_leaves):
    if criterion == "squared_error":
        (X, y), peer, n_classes = load_diabetes(return_X_y=True), DecisionTreeRegressor, 0
    else:
        X, y = make_classification(900, 6, n_informative=4, n_classes=3, random_state=0)
        peer, n_classes = DecisionTreeClassifier, 3
    chosen = {"max_leaf_nodes": n_leaves, "min_samples_leaf": 5}
    peer = peer(criterion=criterion, random_state=0, **chosen).fit(X, y)
    options = Options(criterion=criterion.replace("entropy", "gain"), **chosen)
    tree = fit(table(X.T, y, n_classes=n_classes), options)
    assert tree.n_leaves == n_leaves
    expected = peer.predict_proba(X) if n_classes else peer.predict(X)[:, None]
    np.testing.assert_allclose(predict(tree, X.T), expected)


@quick(80)
@given(problems(tables(most_rows=80, weights=["equal", "counts"]), any_options))
def test_a_limited_and_shrunk_tree_is_the_top_of_the_plain_one(problem):
    dataset, options = problem
    if options.sets_rows_aside:
        return
    plain = fit(dataset, Options(**options.chosen() | {"max_leaf_nodes": None, "shrinkage": 0}))
    tree = fit(dataset, Options(**options.chosen() | {"max_leaf_nodes": 6, "shrinkage": 9}))
    assert tree.n_leaves <= 6 and (plain.n_leaves > 6 or len(tree) == len(plain))
    pairs = [(0, 0, np.array(plain.node(0).prediction))]
    for index, counterpart, estimate in pairs:
        node, whole = tree.node(index), plain.node(counterpart)
        assert node.observed == whole.observed and node.tests in ((), whole.tests)
        np.testing.assert_allclose(node.prediction, estimate, atol=1e-12)
        for child, other in zip(node.children, whole.children, strict=False):
            change = np.subtract(plain.node(other).prediction, whole.prediction)
            pairs.append((child, other, estimate + change / (1 + 9 / whole.weight)))


def chosen_by_refits(dataset, options):
    """The first of the best combinations, by the metric of all the folds' predictions together."""
    folds, scores = list(inner_folds(dataset, options, 4)), []
    rows = folds[0][0]
    pooled = replace(
        rows.take(np.tile(np.arange(len(rows)), len(folds))),
        weights=np.concatenate([aside.weights for _, aside in folds]),
    )
    for _, each in options.untuned():
        trees = [fit(rest, each) for rest, _ in folds]
        outputs = np.concatenate([predict(tree, rows.cells) for tree in trees])
        predictions = as_predictions(pooled, outputs, trees[0].costs)
        metrics = measure(pooled, predictions, positive_class(dataset), trees[0].costs)
        sign = METRICS[options.tune_metric].sign
        scores.append(sign * metrics.get(options.tune_metric, -sign * np.inf))
    return options.untuned()[np.argmax(np.array(scores) >= max(scores) - 1e-9)][0]


@pytest.mark.parametrize("metric", GUIDES)
@pytest.mark.parametrize(
    "tune",
    [
        {"max_depth": [1, 2, 4, None], "min_samples_leaf": [1, 6]},
        {"max_leaf_nodes": [2, 4, 9, None], "shrinkage": [30, 0], "min_samples_split": [25, 2]},
    ],
)
def test_tuning_chooses_as_explicit_refits_do(tune, metric):
    n_classes = 0 if GUIDES[metric].task == "regression" else 2 if GUIDES[metric].of_positive else 3
    costs = {"v1": 4} if metric == "cost" else None
    for seed in range(3):
        dataset = random_table(seed, 150, n_classes, 0.05, "counts")
        options = Options(tune=tune, tune_folds=4, tune_metric=metric, costs=costs)
        tree, expected = fit(dataset, options), chosen_by_refits(dataset, options)
        assert tree.best_params == expected == from_json(to_json(tree)).best_params
        refit = fit(dataset, options.at(expected))
        np.testing.assert_allclose(predict(tree, dataset.cells), predict(refit, dataset.cells))


@pytest.mark.parametrize("seed", range(6))
def test_tuning_confidence_and_depth_under_pruning(seed):
    dataset = random_table(seed, 200, 3, 0, "equal")
    tune = {"confidence": [0.01, 0.25, 0.5], "max_depth": [2, None]}
    chosen = {"algorithm": "c45", "thresholds": "midpoint", "criterion": "gain"}
    options = Options(**chosen, tune=tune, tune_folds=4, tune_metric="brier")
    assert fit(dataset, options).best_params == chosen_by_refits(dataset, options)


def test_variants_that_differ_only_in_selection_share_one_descent(monkeypatch):
    calls, grow = [], Grower.grow
    monkeypatch.setattr(Grower, "grow", lambda *given: calls.append(1) or grow(*given))
    variants = [Options(max_depth=2), Options(shrinkage=5), Options(min_samples_split=9)]
    variants += [Options(prune="cost_complexity", cp=cp) for cp in (0.1, 0.01)]
    leave_one_out_each(random_table(0, 100, 2, 0, "equal"), variants)
    assert len(calls) == 1


@pytest.mark.parametrize(
    "chosen",
    [{"algorithm": "compact"}, {"prune": "reduced_error"}, {"tune": {"max_depth": [1, 2]}}],
)
def test_a_group_is_never_on_both_sides_of_an_inner_fold(chosen, monkeypatch):
    dataset, groups, sides = (
        table([np.arange(120)], np.arange(120) % 7 > 2, n_classes=2),
        np.arange(120) % 17,
        [],
    )
    weigh = TrainingSet.weigh

    def watched(training, *given, **more):
        rows, trees = weigh(training, *given, **more)
        own = groups[training.sample.dataset.cells[0].astype(int)]
        sides.append([set(own[rows[name] > 0]) for name in ("weight", "validation_weight")])
        return rows, trees

    monkeypatch.setattr(TrainingSet, "weigh", watched)
    fit(dataset, Options(**chosen), groups=groups)
    assert sides[0][1] and all(
        not kept & aside and len(kept | aside) == 17 for kept, aside in sides
    )


@pytest.mark.parametrize(
    ("chosen", "reason"),
    [
        ({"tune": {"cp": [0.1]}}, "cp has no effect"),
        ({"tune": {"max_depth": [1]}, "max_depth": 2}, "set in two places"),
        ({"tune": {"max_depth": [-1]}}, "greater than or equal to 0"),
        ({"tune": {"depth": [1]}}, "Extra inputs"),
        ({"tune": {"tune_folds": [2]}}, "cannot be tuned"),
        ({"tune_folds": 3}, "no effect without tune"),
    ],
)
def test_a_wrong_tune_is_refused(chosen, reason):
    with pytest.raises(ValidationError, match=reason):
        Options(**chosen)
