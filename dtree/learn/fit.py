"""Fitting one tree."""

import weakref
from dataclasses import replace

from dtree._numba.arrays import Indices, Mask
from dtree.data.schema import Dataset
from dtree.errors import DtreeError, memory_errors_explained
from dtree.learn.encode.sample import Sample, take_sample
from dtree.learn.grow.grower import Memory
from dtree.learn.options import Options
from dtree.learn.parameters import Needs
from dtree.learn.select.extract import extract
from dtree.learn.select.grid import Grid
from dtree.learn.select.growing import with_surrogates
from dtree.learn.select.pruners import PRUNERS
from dtree.learn.select.selection import count_descents, select
from dtree.learn.select.tuning import choose
from dtree.learn.training import NO_ROW, TrainingSet
from dtree.threads import Progress, ThreadPool
from dtree.tree.model import Tree

# Work on fewer cells is over too soon to be worth a thread. Regression trees grow far larger.
LEAST_THREADED_CELLS = {"classification": 250_000, "regression": 20_000}
# Each count of a value and a class takes as long to search as this many cells.
CELLS_PER_COUNT = 10
# However few its cells, a fit of more rows may be deep, and must be open to Ctrl-C.
MOST_UNWATCHED_ROWS = 15_000


def pool_for(
    dataset: Dataset, grid: Grid, threads: int, progress: Progress | None, fits_per_descent: int = 1
) -> ThreadPool:
    """Brief work stays in the caller's thread."""
    n_fits = fits_per_descent * (count_descents(grid) if grid.variants[0].is_tuned else 1)
    n_values = sum(len(column.values) for column in dataset.schema.features)
    n_cells = dataset.cells.size + CELLS_PER_COUNT * n_values * len(dataset.schema.target.values)
    few_cells = n_cells * n_fits < LEAST_THREADED_CELLS[dataset.schema.task]
    is_brief = few_cells and len(dataset) * n_fits <= MOST_UNWATCHED_ROWS
    return ThreadPool(0 if is_brief else threads, progress)


@memory_errors_explained()
def fit(
    dataset: Dataset,
    options: Options,
    *,
    validation: Mask | None = None,
    groups: Indices | None = None,
    threads: int = 1,
    progress: Progress | None = None,
) -> Tree:
    """Learn a tree. `validation` marks the rows that reduced-error pruning sets aside.

    Rows of one of the `groups` are set aside together, for tuning or for pruning.
    """
    grid = Grid([options.for_task(dataset.schema.task)], dataset.schema.task)
    if validation is not None and not all(
        PRUNERS[each.prune].sets_rows_aside for each in grid.options
    ):
        raise DtreeError("validation rows have no effect without prune: reduced_error")
    if validation is not None and "validation_share" in options.model_fields_set:
        raise DtreeError("validation_share has no effect when the validation rows are given")
    pool = pool_for(dataset, grid, threads, progress)
    sample = take_sample(dataset, grid.variants, pool, validation, groups)
    return fit_tree(train_on(sample, grid, pool), grid, all_surrogates=True)


def train_on(
    sample: Sample, grid: Grid, threads: ThreadPool, memory: Memory | None = None
) -> TrainingSet:
    """For the one tree that leaves nothing out."""
    training = TrainingSet(sample, NO_ROW, threads, memory)
    watched = weakref.proxy(training)  # a cycle would keep its memory until the next collection
    threads.share_done = lambda: watched.progress / count_descents(grid)
    return training


def fit_tree(training: TrainingSet, grid: Grid, all_surrogates: bool) -> Tree:
    choices = choose(training, grid)
    needs = Needs(whole_trees=True, kept_surrogates=all_surrogates)
    [selection] = select(training, grid, choices, needs)
    options = selection.options
    if all_surrogates and options.missing == "surrogate" and options.prune != "none":
        selection = selection._replace(subtrees=with_surrogates(selection.subtrees))
    schema, unit = training.sample.dataset.schema, training.constants(options).unit
    tree = extract(schema, selection, unit)
    return replace(tree, best_params=grid.params[0][choices[0, 0]])
