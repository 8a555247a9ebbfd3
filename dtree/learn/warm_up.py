"""Using every kernel once, on a few rows. Run as a program, it uses all but the descent."""

import numpy as np

from dtree.data.schema import Column, Dataset, Schema
from dtree.learn.content import hash_rows
from dtree.learn.descent.forest import NEXT, NONE
from dtree.learn.descent.harvest import Trees, first_tree, predict_own_rows
from dtree.learn.descent.pruning import collapse, reduce_error
from dtree.learn.explain import explain
from dtree.learn.fit import fit
from dtree.learn.hearing import Hearing, write_offers
from dtree.learn.learner import Learner
from dtree.learn.options import Options
from dtree.learn.sample import find_basis, take_sample
from dtree.learn.stability import compare, leave_one_out_with_stability
from dtree.learn.training import lay_out
from dtree.threads import ThreadPool
from dtree.tree.predict import predict

SCHEMA = Schema((Column("x", "numeric"),) * 2, Column("y", "nominal", ("a", "b")))
ROWS = Dataset(SCHEMA, np.tile(np.arange(20.0), (2, 1)), np.arange(20.0) // 10, np.ones(20))


def use_all() -> None:
    for prune in ("error_based", "cost_complexity", "reduced_error"):
        options = Options(prune=prune)
        tree = fit(ROWS, options)
        predict(tree, ROWS.cells)
        explain(ROWS, options, tree, [0])
        leave_one_out_with_stability(ROWS, options, tree)


def use_all_but_the_descent() -> None:
    """Use them on a forest of one empty leaf, which needs no descent to make."""
    options = Options()
    layout, basis = lay_out(ROWS, ThreadPool(0)), find_basis(ROWS, options)
    learner = Learner(take_sample(ROWS, options), layout, basis, options)
    data, hearing, root = learner.data, Hearing(learner), np.zeros(1, np.intp)
    forest, none = hearing.forest, root[:0]
    forest.space[NEXT], forest.nodes[0], forest.nodes["split"] = 1, 0, NONE
    trees = Trees(forest, root, hearing.queries[:0], root, np.zeros(1))
    hash_rows(ROWS.cells, ROWS.targets)
    collapse(forest, none)
    reduce_error(2, data.targets, forest, none)
    learner.prune_at(trees, np.zeros((1, 1)), validating=False)
    predict_own_rows(data, 2, trees, np.zeros((0, 2)))
    write_offers(data, learner.rule, forest, hearing.bench, none)
    tree = first_tree(SCHEMA, learner.rule, trees, 1.0)
    compare(trees, none, 0.0, tree.nodes, tree.tests, tree.routes, np.zeros((3, 1), np.int64))
    predict(tree, ROWS.cells)
    predict(tree, np.asfortranarray(ROWS.cells))


if __name__ == "__main__":
    use_all_but_the_descent()
