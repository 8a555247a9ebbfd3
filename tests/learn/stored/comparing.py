"""A tree of ours beside one of rpart's, node by node."""

import numpy as np
import pytest

from dtree.tree.model import Kind

# With a cp of 0.01, these are rpart's defaults.
RPART = {"min_samples_split": 20, "min_samples_leaf": 7, "prune": "cost_complexity"}


def sides(test, cells):
    """1 for each row that a test of ours sends down the first branch, -1 the second, 0 neither."""
    values = cells[test.feature]
    if test.kind == Kind.SUBSET:
        return 1 * np.isin(values, test.groups[0]) - np.isin(values, test.groups[1])
    if test.kind == Kind.ONE_VS_REST:
        return np.where(values == test.groups[0][0], 1, -1) * ~np.isnan(values)
    below = 1 * (values <= test.threshold) - (values > test.threshold)
    return below if test.kind == Kind.AT_MOST else -below


def rows_by_branch(node, cells):
    """Which rows a node with surrogates sends down each branch."""
    taken = np.zeros(cells.shape[1])
    for test in node.tests:
        taken = np.where(taken, taken, sides(test, cells))
    taken[taken == 0] = 1 - 2 * node.fallback
    return taken > 0, taken < 0


def rpart_sides(test, cells):
    """The same as `sides`, for a stored test: 1 is left."""
    values = cells[test[0]]
    if len(test) == 3:
        return (1 * (values < test[1]) - (values >= test[1])) * (1 if test[2] == "<" else -1)
    left, right = ([at for at, side in enumerate(test[1]) if side == each] for each in "LR")
    return 1 * np.isin(values, left) - np.isin(values, right)


def gini_gain(dataset, taken, loss):
    """The fall in weighted Gini impurity, where a class weighs the sum of its row of losses."""

    def impurity(rows):
        weights = np.bincount(dataset.targets[rows].astype(int), minlength=len(loss)) * loss.sum(1)
        return weights.sum() - weights @ weights / weights.sum()

    return impurity(taken != 0) - impurity(taken > 0) - impurity(taken < 0)


def differences(tree, dataset, result):
    """Asserts that a tree is rpart's, down to the nodes where a known difference parts them.

    Returns those nodes, by rpart's numbers, each with its cause.
    """
    theirs = {node["node"]: node for node in result["nodes"]}
    loss = np.array(result["loss"] or 1 - np.eye(len(dataset.schema.target.values)))
    pairs, causes = [(0, 1, dataset)], {}
    for index, number, rows in pairs:
        node, peer = tree.node(index), theirs[number]
        assert node.weight == pytest.approx(peer["rows"]) == len(rows), number
        if loss.size:
            risks = node.weight * np.array(node.prediction) @ loss
            found = (risks.min(), np.argmax(risks <= risks.min() + 1e-9))
        else:
            found = (node.weight * node.impurity, node.prediction[0])
        assert found == pytest.approx((peer["risk"], peer["predicted"])), number
        assert bool(node.children) == bool(peer["tests"]), number
        if not node.children:
            continue

        ours = [sides(test, rows.cells) for test in node.tests]
        peers = [rpart_sides(test, rows.cells) for test in peer["tests"]]
        flip = 1 if ours[0] @ peers[0] > 0 else -1
        if node.tests[0].feature != peer["tests"][0][0] or (ours[0] * flip != peers[0]).any():
            gains = [gini_gain(rows, each[0], loss) for each in (ours, peers)]
            assert gains[0] == pytest.approx(gains[1], rel=1e-9), number
            causes[number] = "tied splits"
            continue
        if len(peer["tests"][0]) == 3:
            assert node.tests[0].threshold == pytest.approx(peer["tests"][0][1]), number

        # rpart discards a nominal surrogate that disagrees on fewer than two rows.
        kept = [
            (test.feature, (each * ours[0] > 0).sum())
            for test, each in zip(node.tests[1:], ours[1:], strict=True)
            if test.kind != Kind.SUBSET or (each * ours[0] < 0).sum() >= 2
        ]
        listed = zip(peer["tests"][1:], peers[1:], strict=True)
        expected = [(test[0], (each * peers[0] > 0).sum()) for test, each in listed]
        # With five surrogates, ours may have had no room for rpart's last.
        assert kept == (expected[: len(kept)] if len(ours) == 6 else expected), number

        branches = rows_by_branch(node, rows.cells)
        taken = np.zeros(len(rows))
        for each in peers:
            taken = np.where(taken, taken, each)
        taken[taken == 0] = np.sign(peers[0].sum())
        if (np.where(branches[0], flip, -flip) != taken).any():
            # The surrogates are equally good, but part on rows that the split cannot place.
            causes[number] = "surrogates" if taken.all() else "equal sides"
            continue
        numbers = (2 * number, 2 * number + 1)[::flip]
        pairs += zip(node.children, numbers, map(rows.take, branches), strict=True)
    return causes
