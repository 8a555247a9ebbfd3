"""`c45` against J48, and `id3` against Weka's Id3."""

from dataclasses import replace

import numpy as np
import pytest

from dtree.learn.fit import fit
from dtree.learn.leave_one_out import leave_one_out
from dtree.learn.options import Options
from dtree.tree.model import most_probable
from tests.learn.naive_c45 import NaiveC45
from tests.learn.peers import CLASSIFICATION, SMALL, lines, load, weka_tree

PRUNING = {"j48": "error_based", "j48-unpruned": "collapse"}
# Where J48's absolute tolerances on feature values change the tree, or a left-out row's prediction.
BLURRED_TREES = ["glass", "segment"]
BLURRED = {
    ("j48", "glass"): [31, 41, 67, 182, 202],
    ("j48-unpruned", "glass"): [41, 67, 153],
    ("j48", "segment"): [190, 451, 2276],
}
LEFT_OUT = [(peer, name) for peer in PRUNING for name in [*SMALL, "car", "kr-vs-kp", "hypothyroid"]]


def as_weka_prints(tree, index=0, depth=0):
    node = tree.node(index)
    for branch, at in enumerate(node.children):
        test, child = node.tests[0], tree.node(at)
        column = tree.schema.features[test.feature]
        condition = (
            ("=", column.values[branch]) if column.values else (["<=", ">"][branch], test.threshold)
        )
        if child.children:
            yield depth, column.name, *condition, None
            yield from as_weka_prints(tree, at, depth + 1)
        else:
            label = tree.schema.target.values[most_probable(np.array(child.prediction))]
            errors = child.weight * (1 - max(child.prediction))
            yield depth, column.name, *condition, label, child.weight, errors


def c45(peer):
    return Options(algorithm="c45", prune=PRUNING[peer])


def left_out_labels(dataset, options):
    return np.array(dataset.schema.target.values)[most_probable(leave_one_out(dataset, options))]


@pytest.mark.parametrize("peer", PRUNING)
@pytest.mark.parametrize(
    "name", sorted({*CLASSIFICATION, "zoo+id", "splice+id"} - set(BLURRED_TREES))
)
def test_c45_gives_j48s_tree(corpus, name, peer):
    ours = as_weka_prints(fit(load(corpus, name), c45(peer)))
    for own, theirs in zip(ours, weka_tree(corpus, peer, name), strict=True):
        # J48 prints thresholds to six decimals, and weights to two.
        assert own[:5] == theirs[:5] or own[:5] == pytest.approx(theirs[:5], abs=5.1e-7)
        assert all(abs(a - b) <= 0.0051 for a, b in zip(own[5:], theirs[5:], strict=True))


@pytest.mark.parametrize(("peer", "name"), [*LEFT_OUT, ("j48", "segment")])
def test_c45_gives_j48s_left_out_predictions(corpus, name, peer):
    dataset, theirs = load(corpus, name), lines(corpus, f"loo/{peer}/{name}.txt")[1:]
    ours = left_out_labels(dataset, c45(peer))
    differing = np.flatnonzero(ours != theirs).tolist()
    assert differing == BLURRED.get((peer, name), [])
    for row in differing:
        rest = dataset.take(np.arange(len(dataset)) != row)
        for like_j48, expected in ((True, theirs), (False, ours)):
            predicted = NaiveC45(rest, PRUNING[peer], like_j48).predict(dataset.cells[:, row])
            assert dataset.schema.target.values[predicted] == expected[row]


@pytest.mark.parametrize("peer", PRUNING)
@pytest.mark.parametrize("name", BLURRED_TREES)
def test_j48s_tolerances_are_why_some_trees_differ(corpus, name, peer):
    dataset = load(corpus, name)
    ours = [branch[3] for branch in as_weka_prints(fit(dataset, c45(peer)))]
    theirs = [branch[3] for branch in weka_tree(corpus, peer, name)]
    assert ours != pytest.approx(theirs, abs=5.1e-7)
    for like_j48, expected in ((True, theirs), (False, ours)):
        naive = NaiveC45(dataset, PRUNING[peer], like_j48)
        assert naive.thresholds(naive.tree) == pytest.approx(expected, abs=5.1e-7)


@pytest.mark.parametrize(
    "name",
    ["car", "contact-lenses", "kr-vs-kp", "nursery", "splice", "tic-tac-toe", "weather.nominal"],
)
def test_id3_gives_wekas_tree(corpus, name):
    ours = as_weka_prints(fit(load(corpus, name), Options(algorithm="id3")))
    unlabelled = [(*own[:4], "null" if own[4] and not own[5] else own[4]) for own in ours]
    assert unlabelled == weka_tree(corpus, "id3", name)


@pytest.mark.parametrize("name", ["car", "contact-lenses", "tic-tac-toe", "weather.nominal"])
def test_id3_gives_wekas_left_out_predictions_where_it_makes_one(corpus, name):
    theirs = np.array(lines(corpus, f"loo/id3/{name}.txt")[1:])
    dataset, options = load(corpus, name), Options(algorithm="id3")
    differing = np.flatnonzero((left_out_labels(dataset, options) != theirs) & (theirs != "?"))
    assert differing.tolist() == ([318] if name == "tic-tac-toe" else [])
    for row in differing:
        # Rounding gave an exact tie to the seventh column in Weka. Moved up, it wins here too.
        reordered = replace(dataset, cells=dataset.cells[[0, 6, 1, 2, 3, 4, 5, 7, 8]])
        assert left_out_labels(reordered, options)[row] == theirs[row]
