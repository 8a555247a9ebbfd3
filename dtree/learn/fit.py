"""Fitting one tree."""

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Dataset
from dtree.errors import DtreeError
from dtree.learn.descent.harvest import first_tree
from dtree.learn.descent.walk import ROWS
from dtree.learn.learner import NOTHING, Learner
from dtree.learn.options import Options
from dtree.learn.sample import find_basis, take_sample
from dtree.learn.training import lay_out
from dtree.threads import Progress, ThreadPool
from dtree.tree.model import Tree

# A fit of fewer cells is over too soon to be worth a thread. Regression trees grow far larger.
LEAST_THREADED_CELLS = {"classification": 250_000, "regression": 20_000}
# However few its cells, a fit of more rows may be deep, and must be open to Ctrl-C.
MOST_UNWATCHED_ROWS = 15_000


def fit(
    dataset: Dataset,
    options: Options,
    *,
    validation: NDArray[np.bool_] | None = None,
    threads: int = 1,
    progress: Progress | None = None,
) -> Tree:
    """Learn a tree. `validation` marks the rows that reduced-error pruning sets aside."""
    options = options.for_task(dataset.schema.task)
    if validation is not None and options.prune != "reduced_error":
        raise DtreeError("validation rows have no effect without prune: reduced_error")
    if validation is not None and "validation_share" in options.model_fields_set:
        raise DtreeError("validation_share has no effect when the validation rows are given")
    brief = dataset.cells.size < LEAST_THREADED_CELLS[dataset.schema.task]
    pool = ThreadPool(0 if brief and len(dataset) <= MOST_UNWATCHED_ROWS else threads, progress)
    sample, basis = take_sample(dataset, options, validation), find_basis(dataset, options)
    learner = Learner(sample, lay_out(sample.dataset, pool), basis, options)
    learner.rule["whole_trees"] = learner.rule["all_surrogates"] = True
    grower = learner.grower(pool)
    pool.share_done = lambda: float(grower.done[ROWS]) / learner.n_passes / len(sample.dataset)
    return first_tree(dataset.schema, learner.rule, learner.learn(grower, NOTHING), basis.unit)
