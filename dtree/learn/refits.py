"""Trees of parts of a dataset, such as folds and resamples, which is encoded and sorted once."""

from collections.abc import Sequence

import numpy as np

from dtree._numba.arrays import Indices
from dtree.data.schema import Dataset, Floats
from dtree.errors import memory_errors_explained
from dtree.learn.encode.sample import take_sample
from dtree.learn.fit import fit_sample, pool_for, train_on
from dtree.learn.leave_one_out import FITS_PER_DESCENT, LeaveOneOut, tuning_alike
from dtree.learn.options import Options
from dtree.learn.parameters import Needs
from dtree.learn.select.estimates import Predictors, predict_new_rows
from dtree.learn.select.grid import Grid
from dtree.learn.select.selection import select
from dtree.learn.select.tuning import choose
from dtree.threads import Progress, ThreadPool
from dtree.tree.model import Tree


class Refits:
    """Each method takes its training rows, which may repeat, and works on one thread."""

    @memory_errors_explained()
    def __init__(
        self, dataset: Dataset, variants: Sequence[Options], groups: Indices | None = None
    ) -> None:
        task, self.dataset, self.n_variants = dataset.schema.task, dataset, len(variants)
        self.width, self.grids = len(dataset.schema.target.values) or 1, []
        for places in tuning_alike(variants):
            grid = Grid([variants[at].for_task(task) for at in places], task)
            sample = take_sample(dataset, grid.variants, ThreadPool(0), groups=groups)
            self.grids.append((np.array(places), grid, sample))

    @memory_errors_explained()
    def fit(self, rows: Indices, progress: Progress | None = None) -> Tree:
        """The only variant's tree. It has just the surrogates that its own rows need."""
        [(_, grid, sample)] = self.grids
        part = sample.part(rows, rows[:0])
        threads = pool_for(part.dataset, grid, 1, progress)
        return fit_sample(part, grid, threads, all_surrogates=False)

    @memory_errors_explained()
    def predict(self, rows: Indices, new: Indices, progress: Progress | None = None) -> Floats:
        """By variant, what the tree of some rows gives for others."""
        cells = self.dataset.cells.take(new, axis=1)
        estimates = np.zeros((len(new), self.n_variants, self.width))
        for places, grid, sample in self.grids:
            part = sample.part(rows, new)
            training = train_on(part, grid, pool_for(part.dataset, grid, 1, progress))
            # A row without weight is not encoded, and so cannot show which surrogates it needs.
            needs = Needs(whole_trees=True, all_surrogates=bool((sample.find(new) < 0).any()))
            for selection in select(training, grid, choose(training, grid), needs):
                trees = Predictors.of(selection)
                predict_new_rows(trees, cells, places[selection.variants], estimates)
        return estimates.swapaxes(0, 1)

    @memory_errors_explained()
    def leave_one_out(self, rows: Indices, progress: Progress | None = None) -> Floats:
        """By variant, leave-one-out among some rows alone."""
        dataset, outputs = (
            self.dataset.take(rows),
            np.empty((self.n_variants, len(rows), self.width)),
        )
        for places, grid, sample in self.grids:
            threads = pool_for(dataset, grid, 1, progress, FITS_PER_DESCENT)
            trees = LeaveOneOut(dataset, grid, sample.part(rows, rows[:0]), threads)
            outputs[places] = trees.predict()
        return outputs
