"""The trees, figures and leave-one-out predictions of the textbooks."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec
from dtree.export.nested import to_dict
from dtree.learn.explain import explain
from dtree.learn.fit import fit
from dtree.learn.leave_one_out import leave_one_out
from dtree.learn.options import Options
from dtree.tree.model import most_probable
from dtree.tree.predict import predict

DATA = Path(__file__).parents[2] / "config" / "data"
SPECS = {
    "watermelon": {"classes": ["是", "否"]},
    "loan": {"classes": ["是", "否"]},
    "fish": {"nominal": ["no surfacing", "flippers"]},
    "vertebrates": {},
}
TEXTBOOK_C45 = {"algorithm": "c45", "prune": "none", "min_samples_leaf": 1, "ties": "last"}


def load(name):
    return prepare(DatasetSpec(path=str(DATA / f"{name}.csv"), **SPECS[name])).dataset


def published(corpus, name, **keys):
    path = corpus / "reference" / "published" / f"watermelon-{name}.csv"
    return prepare(DatasetSpec(path=str(path), classes=["是", "否"], **keys)).dataset


def labels(dataset, shares):
    return [dataset.schema.target.values[at] for at in most_probable(shares)]


def working(dataset, node=0, **chosen):
    options = Options(**chosen)
    return explain(dataset, options, fit(dataset, options), [node])[node]


def figures(working, name):
    return [getattr(offer.best, name) for offer in working.candidates]


@pytest.mark.parametrize("case", range(9))
def test_trees_and_left_out_predictions_equal_an_independent_programs(corpus, case):
    expected = json.loads((corpus / "textbook" / "expected.json").read_text("utf-8"))[case]
    dataset, options = load(expected["dataset"]), Options(**expected["options"])
    assert to_dict(fit(dataset, options)) == expected["tree"]
    assert labels(dataset, leave_one_out(dataset, options)) == expected["leave_one_out"]


def test_watermelon_figures():
    dataset = load("watermelon")
    root = working(dataset, **TEXTBOOK_C45)
    assert root.impurity == pytest.approx(0.9975, abs=5e-5)
    for name, values in {
        "gain": [0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060],
        "split_information": [1.5799, 1.4021, 1.3328, 1.4466, 1.5486, 0.8740],
        "gain_ratio": [0.0684, 0.1018, 0.1056, 0.2631, 0.1867, 0.0069],
    }.items():
        assert figures(root, name) == pytest.approx(values, abs=5e-5)
    gini = figures(working(dataset, splits="multiway"), "impurity")
    assert gini == pytest.approx([0.4275, 0.4223, 0.4235, 0.2771, 0.3445, 0.4941], abs=5e-5)


def test_loan_figures():
    dataset = load("loan")
    root = working(dataset, **TEXTBOOK_C45)
    assert root.impurity == pytest.approx(0.9710, abs=5e-5)
    assert figures(root, "gain") == pytest.approx([0.0830, 0.3237, 0.4200, 0.3630], abs=5e-5)
    assert figures(root, "gain_ratio") == pytest.approx([0.0524, 0.3524, 0.4325, 0.2319], abs=5e-5)
    root = working(dataset, splits="one_vs_rest")
    assert figures(root, "impurity") == pytest.approx([0.44, 0.32, 0.2667, 0.32], abs=5e-5)
    by_value = {
        dataset.schema.features[feature].values[each.test.groups[0][0]]: each.impurity
        for feature in (0, 3)
        for each in root.candidates[feature].each_value
    }
    expected = {
        "青年": 0.44,
        "中年": 0.48,
        "老年": 0.44,
        "一般": 0.32,
        "好": 0.4741,
        "非常好": 0.3636,
    }
    assert by_value == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "row", "expected"),
    [
        ("watermelon", "青绿 蜷缩 沉闷 稍糊 稍凹 硬滑", "否"),
        ("loan", "中年 是 是 非常好", "是"),
        ("loan", "老年 是 否 好", "是"),
        ("loan", "中年 否 否 一般", "否"),
    ],
)
def test_worked_predictions(name, row, expected):
    dataset = load(name)
    pairs = zip(dataset.schema.features, row.split(), strict=True)
    cells = np.array([[column.values.index(value)] for column, value in pairs], float)
    assert labels(dataset, predict(fit(dataset, Options(algorithm="id3")), cells)) == [expected]


@pytest.mark.parametrize(
    ("chosen", "features", "group", "depth"),
    [
        ({}, "temperature water cover", (1, {"true"}), 3),
        ({"ties": "last"}, "cover water cover", (0, {"none", "scale"}), 3),
        ({"ties": "last", "reuse_features": False}, "cover water hibernate leg", (1, {"true"}), 4),
    ],
)
def test_binary_cart_on_the_vertebrates(chosen, features, group, depth):
    dataset = load("vertebrates")
    tree, columns = fit(dataset, Options(**chosen)), dataset.schema.features
    tests = [node.tests[0] for node in map(tree.node, range(len(tree))) if node.tests]
    assert [columns[test.feature].name for test in tests] == features.split()
    assert (tree.depth, tree.n_leaves) == (depth, depth + 1)
    test = tests[group[0]]
    assert group[1] in [{columns[test.feature].values[at] for at in side} for side in test.groups]


def test_temperature_and_cover_tie_at_the_root_of_the_vertebrates():
    root = working(load("vertebrates"))
    assert [offer.feature for offer in root.candidates if offer.tied_for_best] == [0, 1]
    assert figures(root, "impurity")[:2] == pytest.approx([0.4038] * 2, abs=5e-5)
    assert "ties with cover" in root.verdict


def test_zhous_figures(corpus):
    table = pd.read_csv(corpus / "reference/published/watermelon-figures.tsv", sep="\t", dtype=str)
    assert len(table) == 25
    for data, rows, figure, name, printed, recomputed in table.itertuples(index=False):
        dataset = published(corpus, data, **({"nominal": ["编号"]} if name == "编号" else {}))
        names = [column.name for column in dataset.schema.features]
        if rows == "色泽 known":
            dataset = dataset.take(~np.isnan(dataset.cells[0]))
        elif rows != "all":
            dataset = dataset.take(
                dataset.cells[3] == dataset.schema.features[3].values.index("清晰")
            )
        root = working(dataset, algorithm="id3")
        if figure == "entropy":
            value = root.impurity
        else:
            best = root.candidates[names.index(name)].best
            value = getattr(best.test if figure == "threshold" else best, figure.replace(" ", "_"))
        assert value == pytest.approx(float(printed), abs=1e-3)
        assert value == pytest.approx(float(recomputed), abs=1e-6)


def test_zhous_pruning_example(corpus):
    dataset = published(corpus, "2.0")
    navel_first = [4, 0, 1, 2, 3, 5]
    schema = replace(
        dataset.schema, features=tuple(dataset.schema.features[at] for at in navel_first)
    )
    dataset = replace(dataset, schema=schema, cells=dataset.cells[navel_first])
    aside = np.isin(np.arange(1, 18), [4, 5, 8, 9, 11, 12, 13])

    def n_right(tree):
        return (most_probable(predict(tree, dataset.cells)) == dataset.targets)[aside].sum()

    grown = [fit(dataset.take(~aside), Options(algorithm="id3", max_depth=d)) for d in (None, 0, 1)]
    assert list(map(n_right, grown)) == [3, 3, 5]
    pruned = fit(dataset, Options(algorithm="id3", prune="reduced_error"), validation=aside)
    assert n_right(pruned) == 5
    kept = {"色泽": {"乌黑": "是", "浅白": "是", "青绿": "是"}}
    root = {"根蒂": {"硬挺": "是", "稍蜷": kept, "蜷缩": "否"}}
    assert to_dict(pruned) == {"脐部": {"凹陷": "是", "平坦": "否", "稍凹": root}}
