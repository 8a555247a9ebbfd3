"""`cart` with rpart's default settings against rpart."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dtree.learn.explain import explain
from dtree.learn.fit import fit
from dtree.learn.leave_one_out import leave_one_out
from dtree.learn.options import Options
from dtree.tree.model import Kind, most_probable
from dtree.tree.predict import final_nodes
from tests.learn.peers import CLASSIFICATION, REGRESSION, lines, load, rpart_tree

RPART = Options(min_samples_split=20, min_samples_leaf=7, prune="cost_complexity", cp=0.01)
# Where rounding gave a tie to a later column. Below these nodes the trees are free to differ.
TIES = {"soybean": [29]}
# Where rpart discards a nominal surrogate because it disagrees on fewer than two rows.
DISCARDS = ["soybean", "zoo"]


def as_rpart_sees(corpus, name):
    dataset = load(corpus, name)
    return dataset.take(~np.isnan(dataset.cells).all(axis=0))


def first_branch_is_left(tree, test, condition):
    column = tree.schema.features[test.feature]
    if test.kind == Kind.AT_MOST:
        assert test.threshold == pytest.approx(float(condition.lstrip("<>= ")), rel=1e-6)
        return condition.startswith("<")
    groups = [{column.values[value] for value in group} for group in test.groups]
    return groups.index(set(condition.removeprefix("=").split(","))) == 0


def pair_nodes(corpus, name):
    """Our tree, rpart's number for each node down to the first ties, and the numbers of those."""
    dataset, theirs = as_rpart_sees(corpus, name), rpart_tree(corpus, name)
    tree, pairs, ties = fit(dataset, RPART), [(0, 1)], []
    for index, number in pairs:
        node, (_, n_rows, error, is_leaf) = tree.node(index), theirs[number]
        rate = 1 - max(node.prediction) if dataset.schema.target.values else node.impurity
        assert (node.weight, not node.children) == (n_rows, is_leaf)
        assert node.weight * rate == pytest.approx(error, rel=1e-5)
        if is_leaf:
            continue
        condition, names = (
            theirs[2 * number][0],
            [column.name for column in dataset.schema.features],
        )
        feature = names.index(max(filter(condition.startswith, names), key=len))
        if feature != node.tests[0].feature:
            assert explain(dataset, RPART, tree, [index])[index].candidates[feature].tied_for_best
            ties.append(number)
            continue
        left = first_branch_is_left(tree, node.tests[0], condition.removeprefix(names[feature]))
        pairs += zip(node.children[:: 1 if left else -1], (2 * number, 2 * number + 1), strict=True)
    return tree, [pair for pair in pairs if pair[1] not in ties], ties


@pytest.mark.parametrize("name", CLASSIFICATION + REGRESSION)
def test_cart_gives_rparts_tree(corpus, name):
    assert pair_nodes(corpus, name)[2] == TIES.get(name, [])


def rows_below(tree, dataset, index):
    ends, inside = final_nodes(tree, dataset.cells), np.arange(len(tree)) == index
    for node in range(1, len(tree)):
        inside[node] |= inside[tree.parents[node]]
    return dataset.cells[:, inside[ends]]


def n_disagreements(cells, split, surrogate):
    def sides(test):
        column = cells[test.feature]
        if test.kind == Kind.AT_MOST:
            return 1.0 * (column <= test.threshold) - (column > test.threshold)
        return 1.0 * np.isin(column, test.groups[0]) - np.isin(column, test.groups[1])

    return (sides(split) * sides(surrogate) < 0).sum()


@pytest.mark.parametrize("name", [n for n in CLASSIFICATION + REGRESSION if "weather" not in n])
def test_surrogates_are_rparts_but_for_the_near_perfect_ones_that_it_discards(corpus, name):
    table = pd.read_csv(corpus / f"reference/rpart/default/{name}.splits.tsv", sep="\t", quoting=3)
    (tree, pairs, _), n_discarded = pair_nodes(corpus, name), 0
    for index, number in pairs:
        if not (tests := tree.node(index).tests):
            continue
        cells = rows_below(tree, as_rpart_sees(corpus, name), index)
        kept = [
            tree.schema.features[test.feature].name
            for test in tests[1:]
            if test.kind != Kind.SUBSET or n_disagreements(cells, tests[0], test) >= 2
        ]
        theirs = table.variable[(table.node == number) & (table.role == "surrogate")].tolist()
        # With five kept, ours may have had no room for rpart's last.
        assert kept == (theirs[: len(kept)] if len(tests) == 6 else theirs), number
        n_discarded += len(tests) - 1 - len(kept)
    assert (n_discarded > 0) == (name in DISCARDS)


@pytest.mark.parametrize("name", ["iris", "weather.nominal", "contact-lenses", "ecoli"])
def test_left_out_predictions_are_rparts(corpus, name):
    dataset = load(corpus, name)
    # rpart tests with `<`, which is `<=` on the negated values.
    signs = np.array([[1 if column.values else -1] for column in dataset.schema.features])
    shares = leave_one_out(replace(dataset, cells=dataset.cells * signs), RPART)
    ours = np.array(dataset.schema.target.values)[most_probable(shares)]
    assert ours.tolist() == lines(corpus, f"loo/rpart/{name}.txt")[1:]
