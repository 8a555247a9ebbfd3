import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest

from dtree.data.schema import Column, Dataset, Schema
from dtree.evaluate.bootstrap import ResampledSplit
from dtree.export.dot import to_dot
from dtree.export.typeset import wrapped
from dtree.report.drawing import draw
from dtree.tree import model
from dtree.tree.model import Kind, Node
from tests.trees import from_nodes

X = Column("x", "numeric")
TWO_CLASSES = Column("y", "nominal", ("a", "b"))


def fan(feature, values):
    """One multiway split, with a class for each value, and more rows for the later ones."""
    size = len(values)
    schema = Schema((Column(feature, "nominal", tuple(values)),), Column("y", "nominal", values))
    weights = np.arange(1.0, size + 1)
    split = (model.Test(0, Kind.MULTIWAY),)
    root = Node(weights.sum(), 1, tuple(weights / weights.sum()), split, range(1, size + 1))
    leaves = [
        Node(weight, 0, tuple(row)) for weight, row in zip(weights, np.eye(size), strict=True)
    ]
    return from_nodes(schema, [root, *leaves])


def binary(n_splits, *, chain=False, threshold=0.5):
    """A balanced tree, or one in which only each left child splits."""
    splits = [0, *range(1, 2 * n_splits - 1, 2)] if chain else range(n_splits)
    nodes = [Node(1, 0, (1, 0))] * (2 * n_splits + 1)
    for order, index in reversed(list(enumerate(splits))):
        children = range(2 * order + 1, 2 * order + 3)
        weight = sum(nodes[child].weight for child in children)
        split = (model.Test(0, Kind.AT_MOST, threshold),)
        nodes[index] = Node(weight, 0.5, (0.6, 0.4), split, children)
    return from_nodes(Schema((X,), TWO_CLASSES), nodes)


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def cards(svg):
    """Each card's left, top, right and bottom, by node."""
    found = {}
    for group in ElementTree.fromstring(svg).findall("{*}g[@data-node]"):
        x, y, width, height = (float(group[0].get(key)) for key in ("x", "y", "width", "height"))
        found[int(group.get("data-node"))] = (x, y, x + width, y + height)
    return found


def through_graphviz(source):
    return pygraphviz.AGraph(string=source).draw(format="svg", prog="dot").decode()


def test_users_text_is_shown_as_typed_in_svg_and_dot(awkward):
    for word in (word for word in awkward if len(word) < 20):
        files = draw(fan(word, (word, "other")))
        assert texts(files["tree.svg"]).count(word) == 4
        assert texts(through_graphviz(files["tree.dot"])).count(word) == 3


def test_control_characters_and_blank_values_are_drawn():
    files = draw(fan("a\nb", ("\x00", "", " ")))
    for svg in (files["tree.svg"], through_graphviz(files["tree.dot"])):
        assert {"a␊b", "␀"} <= set(texts(svg))


def test_a_chinese_label_has_room_without_any_font(tmp_path):
    name = "有没有自己的房子和车子"
    tree = fan(name, ("是", "否"))
    left, _, right, _ = cards(draw(tree)["tree.svg"])[0]
    assert right - left > 13 * len(name)

    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    script = "import pygraphviz as g; g.AGraph(string=open(0).read()).draw('a.plain', prog='dot')"
    environment = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf"), "PYTHONUTF8": "1"}
    command = [sys.executable, "-c", script]
    subprocess.run(command, input=to_dot(tree).encode(), env=environment, cwd=tmp_path, check=True)
    inches = float((tmp_path / "a.plain").read_bytes().splitlines()[1].split()[4])
    assert 72 * inches > 11 * len(name)


@pytest.mark.parametrize(
    "tree",
    [binary(0), binary(4), binary(31), binary(2500), binary(2400, chain=True)],
    ids=["leaf", "small", "whole", "large", "deep"],
)
def test_cards_do_not_overlap_and_account_for_every_leaf(tree):
    svg = draw(tree)["tree.svg"]
    root, boxes = ElementTree.fromstring(svg), cards(svg)
    width, height = map(float, root.get("viewBox").split()[2:])
    assert width < 1300
    assert all(0 < a < c < width and 0 < b < d < height for a, b, c, d in boxes.values())
    for one, other in combinations(boxes.values(), 2):
        assert one[2] < other[0] or other[2] < one[0] or one[3] < other[1] or other[3] < one[1]
    drawn = sum(not tree.node(index).children for index in boxes)
    summarised = sum(int(n.replace(",", "")) for n in re.findall(r"\+ ([\d,]+) leaves", svg))
    assert drawn + summarised == tree.n_leaves
    assert (summarised == 0) == (len(tree) <= 63)


def test_a_500_way_split_shows_its_largest_branches_and_classes():
    shown = texts(draw(fan("city", tuple(f"v{at}" for at in range(500))))["tree.svg"])
    assert {"v499", "v488", "488 smaller branches", "488 more", "n = 119316"} <= set(shown)
    assert "v487" not in shown


def test_export_has_the_whole_tree():
    graph = pygraphviz.AGraph(string=to_dot(binary(2400, chain=True)))
    assert (graph.number_of_nodes(), graph.number_of_edges()) == (4801, 4800)


def test_thresholds_have_no_needless_digits():
    tree = binary(1, threshold=(0.36 + 0.403) / 2 + 1e-16)
    dataset = Dataset(tree.schema, np.array([[0.36, 0.403]]), np.arange(2.0), np.ones(2))
    assert {"≤ 0.3815", "> 0.3815"} <= set(texts(draw(tree, dataset)["tree.svg"]))


def test_resamples_are_drawn_and_never_rounded_up_to_certainty():
    resampled = {
        0: ResampledSplit(0.999, 50, 0.25, 3),
        1: ResampledSplit(0.7, 50, 0.5, 0.5),
        2: ResampledSplit(0.04, 50, 1, 2),
    }
    shown = texts(draw(binary(3), None, resampled)["tree.svg"])
    assert [text for text in shown if text.startswith(("resamples", "cut"))] == [
        *("resamples >99%", "cut 0.25 to 3", "resamples 70%", "cut at 0.5", "resamples 4%")
    ]


def test_no_resamples_are_drawn_below_an_unstable_split():
    resampled = {node: ResampledSplit(share, 30) for node, share in enumerate([0.4, 0.1, 0])}
    shown = texts(draw(binary(3), None, resampled)["tree.svg"])
    assert [text for text in shown if text.startswith("resamples")] == ["resamples 40%"]


def test_threads_draw_the_same_bytes():
    with ThreadPoolExecutor(4) as pool:
        assert all(files == draw(binary(20)) for files in pool.map(draw, [binary(20)] * 8))


def test_a_long_name_is_broken_at_its_underscores():
    name = "Two_Story_1946_and_Newer_All_Styles"
    *lines, last = wrapped(name, 13)
    assert "".join([*lines, last]) == name
    assert {line[-1] for line in lines} == {"_"}
