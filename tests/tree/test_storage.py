import json
import re

import numpy as np
import pytest

from dtree.errors import DtreeError
from dtree.tree.storage import from_json, load_tree, to_json
from tests.trees import CLASSES, NUMBER, chain, random_tree


def described(tree):
    return tree.schema, [tree.node(index) for index in range(len(tree))]


@pytest.mark.parametrize("target", [CLASSES, NUMBER])
def test_a_tree_comes_back_exactly(target):
    for tree in (random_tree(seed, target, size=4 * seed) for seed in range(20)):
        text = to_json(tree)
        assert described(from_json(text)) == described(tree)
        assert to_json(from_json(text)) == text


def test_a_very_deep_tree_comes_back():
    assert from_json(to_json(chain(2399))).depth == 2399


def test_a_file_saved_again_by_an_editor_opens(tmp_path):
    tree = random_tree(0)
    text = json.dumps(json.loads(to_json(tree)), indent=2, sort_keys=True, ensure_ascii=False)
    (tmp_path / "t.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert described(load_tree(tmp_path / "t.json")) == described(tree)


def test_a_newer_version_is_named_whatever_else_has_changed():
    with pytest.raises(DtreeError, match=r"version 3, .* upgrade"):
        from_json('{"format": "dtree-tree", "version": 3, "nodes": "new"}')


@pytest.mark.parametrize("text", [b"", b"[]", b"{}", b"\x80\x04\x95", b"[" * 9999, b"a,b\n1,2"])
def test_other_files_are_refused_in_one_line(text):
    with pytest.raises(DtreeError, match=r"\Atree\.json is damaged.*\Z"):
        from_json(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DtreeError, match=r"cannot read .*absent\.json"):
        load_tree(tmp_path / "absent.json")


def test_damage_is_refused_or_leaves_a_tree_whose_every_index_is_in_bounds():
    text, random, n_refused = to_json(random_tree(1, size=15)), np.random.default_rng(0), 0
    numbers = list(re.finditer(r"-?\d[\d.e-]*", text))
    for number in numbers * 3:
        wrong = random.choice(
            ["-2", "-1", "0", "1", "2", "3", "4", "7", "4294967297", "NaN", "0,0"]
        )
        try:
            tree = from_json(text[: number.start()] + wrong + text[number.end() :])
        except DtreeError:
            n_refused += 1
            continue
        for index, node in enumerate(described(tree)[1]):
            assert all(index < child < len(tree) for child in node.children)
            assert node.fallback is None or 0 <= node.fallback < len(node.children)
            for test in node.tests:
                values = tree.schema.features[test.feature].values
                assert len(node.children) == (len(values) if test.kind.name == "MULTIWAY" else 2)
                assert all(0 <= value < len(values) for group in test.groups for value in group)
    assert len(numbers) < n_refused < 3 * len(numbers)


def test_a_node_cannot_be_its_own_descendant():
    file = json.loads(to_json(chain(1)))
    file["nodes"] |= {"n_children": [0, 2, 0], "n_tests": [0, 1, 0], "fallback": [-1] * 3}
    with pytest.raises(DtreeError, match="does not descend"):
        from_json(json.dumps(file))
