"""`cart` under `costs` against rpart's stored trees under the same loss matrices."""

import numpy as np
import pytest

from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.tree.predict import final_nodes, predict_classes
from tests.learn.stored.comparing import RPART, differences
from tests.learn.stored.datasets import load, stored


def name_of(result):
    return f"{result['dataset']}-{np.sum(result['loss']):g}-{result['cp']}"


RESULTS = stored("rpart_costs")
# By rpart's node, where docs/methods.md says that the trees may part.
KNOWN = {f"breast_cancer-6-{cp}": {30: "tied splits"} for cp in (0, 0.01)}


def fitted(result):
    dataset = load(result["dataset"])
    classes = dataset.schema.target.values
    costs = {
        actual: {other: cost for other, cost in zip(classes, row, strict=True) if other != actual}
        for actual, row in zip(classes, result["loss"], strict=True)
    }
    return fit(dataset, Options(algorithm="cart", cp=result["cp"], costs=costs, **RPART)), dataset


@pytest.mark.parametrize("result", RESULTS, ids=name_of)
def test_cart_gives_rparts_tree_under_a_loss_matrix(result):
    assert differences(*fitted(result), result).items() <= KNOWN.get(name_of(result), {}).items()


@pytest.mark.parametrize("result", RESULTS, ids=name_of)
def test_a_leaf_predicts_the_class_of_least_cost_on_its_rows(result):
    tree, dataset = fitted(result)
    leaves, predicted = final_nodes(tree, dataset.cells), predict_classes(tree, dataset.cells)
    costs = np.array(result["loss"])[dataset.targets.astype(int)]
    for leaf in np.unique(leaves):
        assert set(predicted[leaves == leaf]) == {costs[leaves == leaf].sum(axis=0).argmin()}
