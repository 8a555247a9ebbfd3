"""The exports that people read."""

import operator
import re
from dataclasses import replace

import numpy as np
import pytest

from dtree.data.labels import intervals
from dtree.data.schema import Column, Schema
from dtree.export.exporters import FORMATS, export
from dtree.export.nested import to_dict
from dtree.export.paths import path_finder
from dtree.export.phrases import branch_labels, outcome_labels
from dtree.export.rules import rules_of
from dtree.export.safe_csv import as_text
from dtree.report.shortening import Shortener
from dtree.tree.model import Kind, Node
from dtree.tree.model import Test as Question
from tests.trees import NOON, NUMBER, chain, dataset_of, from_nodes

SCHEMA = Schema(
    (Column("x", "numeric"), Column("sky", "nominal", ("fog", "rain", "snow", "sun"))),
    Column("play", "nominal", ("yes", "no")),
)
YES, NO = Node(2, 0, (1, 0)), Node(4, 0, (0.25, 0.75))


def split(test, first_child, n_children=2, fallback=None):
    children = range(first_child, first_child + n_children)
    return Node(9, 0, (0.5, 0.5), (test,), children, fallback)


TREE = from_nodes(
    SCHEMA,
    [
        split(Question(0, Kind.AT_MOST, 5.0), 1),
        split(Question(1, Kind.SUBSET, groups=((0, 1), (3,))), 3, fallback=1),
        split(Question(1, Kind.MULTIWAY), 5, 4),
        split(Question(1, Kind.ONE_VS_REST, groups=((0,), ())), 9),
        split(Question(0, Kind.AT_MOST, 1.5), 11),
        *[YES, NO] * 4,
    ],
)


def test_text():
    assert export(TREE, "text").splitlines()[:9] == [
        "x <= 5",
        "|   sky in {fog, rain}",
        "|   |   sky = fog: yes (2)",
        "|   |   sky != fog: no (4/1)",
        "|   sky = sun",
        "|   |   x <= 1.5: yes (2)",
        "|   |   x > 1.5: no (4/1)",
        "x > 5",
        "|   sky = fog: yes (2)",
    ]


def test_rules_say_one_thing_of_each_feature():
    assert export(TREE, "rules").splitlines()[:5] == [
        "IF x <= 5 AND sky = fog THEN play = yes (2)",
        "IF x <= 5 AND sky = rain THEN play = no (4/1)",
        "IF x <= 1.5 AND sky = sun THEN play = yes (2)",
        "IF 1.5 < x <= 5 AND sky = sun THEN play = no (4/1)",
        "IF x > 5 AND sky = fog THEN play = yes (2)",
    ]
    first, second = (Question(1, Kind.ONE_VS_REST, groups=((value,), ())) for value in (3, 0))
    tree = from_nodes(SCHEMA, [split(first, 1), YES, split(second, 3), YES, NO])
    assert rules_of(tree, [4, 2]) == {4: ["sky not in {fog, sun}"], 2: ["sky != sun"]}


def test_bins_read_as_intervals():
    age = Column("age", "nominal", intervals((18.0, 40.0)), (18.0, 40.0))
    nodes = [split(Question(0, Kind.MULTIWAY), 1, 3), YES, NO, YES]
    tree = from_nodes(replace(SCHEMA, features=(age,)), nodes)
    assert [rule for (rule,) in rules_of(tree, [1, 2, 3]).values()] == [
        "age ≤ 18",
        "age in (18, 40]",
        "age > 40",
    ]


def test_dict():
    low = {"{fog, rain}": {"sky": {"= fog": "yes", "!= fog": "no"}}}
    low["{sun}"] = {"x": {"<= 1.5": "yes", "> 1.5": "no"}}
    high = {"fog": "yes", "rain": "no", "snow": "yes", "sun": "no"}
    assert to_dict(TREE) == {"x": {"<= 5": {"sky": low}, "> 5": {"sky": high}}}


def test_paths_own_up_to_steps_that_the_value_did_not_decide():
    cells = np.array([[1, 3], [1, np.nan], [1, 2], [np.nan, 0], [9, 4]]).T
    assert path_finder(TREE)(cells, np.array([11, 11, 11, 0, 2])) == [
        "x <= 5; sky = sun; x <= 1.5",
        "x <= 5; sky is missing, taken as sky = sun; x <= 1.5",
        "x <= 5; sky has an unseen value, taken as sky = sun; x <= 1.5",
        "x is missing, so branches mix",
        "x > 5; sky has an unseen value, so it stops",
    ]


def test_a_path_cuts_long_lists_of_values_short():
    schema = replace(SCHEMA, features=(Column("shop", "nominal", tuple(range(50))),))
    test = Question(0, Kind.SUBSET, groups=((0, 1), tuple(range(2, 50))))
    tree = from_nodes(schema, [split(test, 1), YES, NO])
    paths = path_finder(tree)(np.array([[0.0, 9.0]]), np.array([1, 2]))
    assert paths == ["shop in {0, 1}", "shop in {2, 3, 4 and 45 more}"]


def test_a_tree_of_one_leaf():
    tree = from_nodes(SCHEMA, [NO])
    assert (to_dict(tree), export(tree, "text")) == ("no", "no (4/1)\n")
    assert export(tree, "rules") == "IF true THEN play = no (4/1)\n"
    assert path_finder(tree)(np.zeros((2, 1)), np.zeros(1, int)) == [""]


@pytest.mark.parametrize("name", FORMATS)
def test_a_very_deep_tree_is_exported_whole(name):
    assert "2398.5" in export(chain(2399), name)


def test_a_very_deep_tree_becomes_a_dict():
    subtree = to_dict(chain(2399))
    for x in range(2399):
        subtree = subtree["x"][f"> {x}.5"]
    assert subtree == "odd"


def test_printed_midpoints_are_short_and_place_every_value_as_the_tree_does():
    signs = {"<": operator.lt, "<=": operator.le}
    for low in range(1, 900):
        threshold = (low / 1000 + (low + 42) / 1000) / 2
        sign, text = branch_labels(SCHEMA, Question(0, Kind.AT_MOST, threshold))[0].split()
        assert float(text) == (low + 21) / 1000
        assert signs[sign](float(text), float(text)) == (float(text) <= threshold)


@pytest.mark.parametrize(
    ("kind", "threshold", "values", "exact", "short"),
    [
        ("numeric", 20240100.5, [20240100, 20240101], "20240100.5", "20240100"),
        ("numeric", 1.5e-8, [1e-8, 2e-8], "1.5e-08", "1.5e-08"),
        ("numeric", 1 / 3, [0.3, 0.4], "0.3333333333333333", "0.3333"),
        ("numeric", 1 / 3, [0.333331, 0.4], "0.3333333333333333", "0.333333"),
        ("date", NOON, [NOON - 43_200, NOON + 43_200], "2024-01-03 12:00:00", "2024-01-03"),
    ],
)
def test_thresholds_shorten_only_as_far_as_the_data_allow(kind, threshold, values, exact, short):
    schema = replace(SCHEMA, features=(Column("x", kind),))
    tree = from_nodes(schema, [split(Question(0, Kind.AT_MOST, threshold), 1), YES, NO])
    assert rules_of(tree, [1])[1] == [f"x <= {exact}"]
    dataset = replace(dataset_of([[*values, np.nan]], [0, 1, 0]), schema=schema)
    shown = Shortener(dataset).tree(tree, [0])
    assert rules_of(shown, [1])[1] == [f"x <= {short}"]


def test_means_keep_their_differences_at_any_offset():
    tree = replace(chain(1), schema=Schema(SCHEMA.features, NUMBER))
    tree = replace(tree, predictions=1e9 + np.array([[1 / 3], [0], [1]]))
    assert outcome_labels(tree) == ["1000000000.333", "1000000000", "1000000001"]


def test_mermaid_labels_hold_no_markup():
    name = '"] <b>&amp; `a` $$x$$ *c* #35; fa:fa-car\n%%{init}%%'
    tree = replace(chain(1), schema=replace(SCHEMA, features=(Column(name, "numeric"),)))
    label = export(tree, "mermaid").splitlines()[1].removeprefix('    n0["').removesuffix('"]')
    assert not re.search(r'["<>&`$*:%\]]', label)
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == name


def test_only_formulas_are_guarded_in_a_spreadsheet():
    for formula in ("=1+1", "+A1", "-2+3", "-$A$1", "-1 A1", "@SUM(A1)", " =1", "\t1", "-inf"):
        assert as_text(formula) == f"'{formula}"
    for text in ("yes", "-1", "+1", "-1.5e-3", "-1.029,78 €", "-$5", "+", "-", "<=50K", ""):
        assert as_text(text) == text
