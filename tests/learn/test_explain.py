"""A node's working."""

import pytest
from hypothesis import assume, given

from dtree.learn.explain import explain
from dtree.learn.fit import fit
from dtree.learn.options import Options
from tests.learn.tables import any_options, problems, quick, random_table, table, tables


def workings(dataset, most=None, **chosen):
    tree = fit(dataset, Options(**chosen))
    return explain(dataset, Options(**chosen), tree, range(len(tree)), most)


@quick(150)
@given(problems(tables(most_rows=60), any_options))
def test_the_working_arrives_at_the_trees_own_split(problem):
    dataset, options = problem
    assume(options.prune != "reduced_error" or len(dataset) > 20)
    tree = fit(dataset, options)
    for index, working in explain(dataset, options, tree, range(len(tree))).items():
        tests = tree.node(index).tests
        if "raised" in working.verdict:
            assert options.prune == "error_based" and options.subtree_raising
        elif tests:
            tied = [offer for offer in working.candidates if offer.tied_for_best]
            assert tied[0 if options.ties == "first" else -1].best.test == tests[0]


def test_identical_columns_tie_and_the_first_wins():
    root = workings(table([[1, 2, 3, 4]] * 2 + [[7] * 4], [0, 0, 1, 1], n_classes=2))[0]
    assert [offer.tied_for_best for offer in root.candidates] == [True, True, False]
    assert root.verdict.startswith("x0 has") and "ties with x1" in root.verdict
    assert root.candidates[2].remark == "no two values here"


@pytest.mark.parametrize(
    ("chosen", "reason"),
    [
        ({"max_depth": 0}, "max_depth (0)"),
        ({"min_samples_split": 9}, "min_samples_split (9)"),
        ({"min_samples_leaf": 3}, "It has too few rows for two branches of min_samples_leaf (3)."),
        ({"min_impurity": 0.5}, "min_impurity (0.5)"),
        ({"min_gain": 0.9}, "min_gain (0.9)"),
        ({"prune": "cost_complexity", "cp": 2}, "x0 could split it, but it was pruned"),
    ],
)
def test_a_leaf_says_why_it_is_one(chosen, reason):
    assert reason in workings(table([[1, 2, 3, 4]], [0, 0, 1, 1], n_classes=2), **chosen)[0].verdict


def test_only_the_best_offers_are_kept_when_asked():
    dataset = random_table(0, 80, 2, 0, "equal")
    every, two = workings(dataset)[0].candidates, workings(dataset, most=2)[0].candidates
    assert len(every) > 2
    assert set(two) == set(sorted(every, key=lambda offer: -offer.best.gain)[:2])


def test_the_charge_for_a_cut_and_the_average_gain_are_shown():
    cells = [range(8), [0, 0, 0, 1, 0, 1, 1, 1]]
    dataset = table(cells, [0] * 4 + [1] * 4, n_values=[0, 2], n_classes=2)
    numeric, nominal = workings(dataset, algorithm="c45")[0].candidates
    # Five cuts leave two rows a side, and log2(5) / 8 = 0.2902. 1 - H(1/4) = 0.1887.
    assert numeric.remark == "1.0000 less 0.2902 for 5 cuts"
    assert nominal.remark == "gain below the average (0.4492)"
