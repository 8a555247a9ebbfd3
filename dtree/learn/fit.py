"""Fitting one tree."""

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Dataset
from dtree.errors import DtreeError
from dtree.learn.descent.harvest import first_tree
from dtree.learn.learner import N_FOLDS, NOTHING, Learner
from dtree.learn.options import Options
from dtree.learn.sample import find_basis, take_sample
from dtree.learn.training import lay_out
from dtree.threads import Crew, Progress
from dtree.tree.model import Tree

# A fit of fewer cells is over too soon to be worth a thread.
LEAST_THREADED_CELLS = 200_000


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
    crew = Crew(threads if dataset.cells.size >= LEAST_THREADED_CELLS else 0, progress)
    sample, basis = take_sample(dataset, options, validation), find_basis(dataset, options)
    learner = Learner(sample, lay_out(sample.dataset, crew), basis, options)
    learner.rule["whole_trees"] = learner.rule["all_surrogates"] = True
    grower = learner.grower(crew)
    n_rows = len(sample.dataset) * (1 + N_FOLDS * (options.cp == "cv"))
    crew.share_done = lambda: float(grower.rows_in_leaves[0]) / n_rows
    return first_tree(dataset.schema, learner.rule, learner.learn(grower, NOTHING), basis.unit)
