"""Trees of parts of a dataset, such as folds and resamples, which is encoded and sorted once."""

from collections.abc import Sequence
from threading import local

import numpy as np

from dtree._numba.arrays import Indices
from dtree.data.schema import Dataset, Floats
from dtree.errors import memory_errors_explained
from dtree.learn.encode.sample import Sample, take_sample
from dtree.learn.fit import fit_tree, pool_for, train_on
from dtree.learn.grow.grower import Memory
from dtree.learn.leave_one_out import FITS_PER_DESCENT, LeaveOneOut, tuning_alike
from dtree.learn.options import Options
from dtree.learn.parameters import Needs
from dtree.learn.select.estimates import Predictors
from dtree.learn.select.grid import Grid
from dtree.learn.select.new_rows import predict_new_rows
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
            self.grids.append((np.array(places), grid, sample, PerThread()))

    @memory_errors_explained()
    def fit(self, rows: Indices, progress: Progress | None = None) -> Tree:
        """The only variant's tree. It has just the surrogates that its own rows need."""
        [(_, grid, sample, own)] = self.grids
        part = sample.part(rows, rows[:0])
        training = train_on(part, grid, pool_for(part.dataset, grid, 1, progress), own.memory)
        return fit_tree(training, grid, all_surrogates=False)

    @memory_errors_explained()
    def predict(self, rows: Indices, new: Indices, progress: Progress | None = None) -> Floats:
        """By variant, what the tree of some rows gives for others."""
        cells = self.dataset.cells.take(new, axis=1)
        estimates = np.zeros((len(new), self.n_variants, self.width))
        for places, grid, sample, own in self.grids:
            part = sample.part(rows, new)
            training = train_on(part, grid, pool_for(part.dataset, grid, 1, progress), own.memory)
            for selection in select(training, grid, choose(training, grid), needs_of(sample, new)):
                trees = Predictors.of(selection)
                predict_new_rows(trees, cells, places[selection.variants], estimates)
        return estimates.swapaxes(0, 1)

    @memory_errors_explained()
    def leave_one_out(self, rows: Indices, progress: Progress | None = None) -> Floats:
        """By variant, leave-one-out among some rows alone."""
        dataset = self.dataset.take(rows)
        outputs = np.empty((self.n_variants, len(rows), self.width))
        for places, grid, sample, own in self.grids:
            part = sample.part(rows, rows[:0])
            threads = pool_for(dataset, grid, 1, progress, FITS_PER_DESCENT)
            outputs[places] = LeaveOneOut(dataset, grid, part, threads, own.memory).predict()
        return outputs


class PerThread(local):
    def __init__(self) -> None:
        self.memory = Memory()


def needs_of(sample: Sample, new: Indices) -> Needs:
    """Only the splits and surrogates that some rows meet. One without weight cannot show which."""
    if ((found := sample.find(new)) < 0).any():
        return Needs(whole_trees=True, all_surrogates=True)
    wanted = np.zeros(len(sample.dataset), np.bool_)
    wanted[sample.places[found]] = True
    return Needs(whole_trees=True, wanted_rows=wanted)
