"""Our trees against the results of Weka, rpart and scikit-learn that stored/make.py wrote."""

import re

import numpy as np
import pytest

from dtree.learn.fit import fit
from dtree.learn.leave_one_out import leave_one_out
from dtree.learn.options import Options
from dtree.tree.model import most_probable
from tests.learn.stored.comparing import RPART, differences
from tests.learn.stored.datasets import load, stored

WEKA = {
    "J48": Options(algorithm="c45"),
    "J48 -U": Options(algorithm="c45", prune="collapse"),
    "Id3": Options(algorithm="id3"),
}
BRANCH = re.compile(r"([| ]*)(x\d+) (=|<=|>) ([^:]+)(?:: (\w+)(?: \(([\d.]+)(?:/([\d.]+))?\))?)?")


def each_result(results, *keys):
    names = ["-".join(result[key] for key in ("dataset", *keys)) for result in results]
    return pytest.mark.parametrize("result", results, ids=names)


def branches(tree, index=0, depth=0):
    """In the order that Weka prints them: depth, feature, relation, value and the node below."""
    node = tree.node(index)
    for branch, child in enumerate(node.children):
        column = tree.schema.features[node.tests[0].feature]
        if column.values:
            yield depth, column.name, "=", column.values[branch], tree.node(child)
        else:
            yield depth, column.name, ("<=", ">")[branch], node.tests[0].threshold, tree.node(child)
        yield from branches(tree, child, depth + 1)


@each_result(stored("weka"), "learner")
def test_wekas_trees(result):
    tree = fit(load(result["dataset"]), WEKA[result["learner"]])
    for (*ours, node), line in zip(branches(tree), result["tree"], strict=True):
        bars, feature, relation, value, label, weight, errors = BRANCH.fullmatch(line).groups()
        # J48 prints thresholds to six decimals, and weights to two.
        value = value if relation == "=" else pytest.approx(float(value), abs=5.1e-7)
        assert ours == [bars.count("|"), feature, relation, value]
        if label in (None, "null"):
            assert node.weight == 0 if label else node.children
        else:
            assert not node.children
            assert label == f"v{most_probable(np.array(node.prediction))}"
        if weight:
            sizes = (node.weight, node.weight * (1 - max(node.prediction)))
            assert sizes == pytest.approx((float(weight), float(errors or 0)), abs=0.0051)


@each_result([result for result in stored("weka") if result["left_out"]], "learner")
def test_wekas_left_out_predictions(result):
    ours = most_probable(leave_one_out(load(result["dataset"]), WEKA[result["learner"]]))
    pairs = enumerate(zip(ours, result["left_out"], strict=True))
    # Id3 leaves a row in an empty branch unclassified.
    assert [row for row, (own, theirs) in pairs if theirs not in ("?", str(own))] == []


@each_result(stored("rpart"))
def test_rparts_trees_and_surrogates(result):
    dataset = load(result["dataset"])
    tree = fit(dataset, Options(algorithm="cart", cp=result["cp"], **RPART))
    assert differences(tree, dataset, result) == {}


@each_result(stored("sklearn"), "criterion")
def test_scikit_learns_node_sizes_and_impurities(result):
    criterion = result["criterion"].replace("entropy", "gain")
    options = Options(algorithm="cart", criterion=criterion, max_depth=4, min_samples_leaf=10)
    tree = fit(load(result["dataset"]), options)
    nodes = sorted((node.weight, node.impurity) for node in map(tree.node, range(len(tree))))
    np.testing.assert_allclose(nodes, result["nodes"], atol=1e-8)
