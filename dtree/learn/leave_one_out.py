"""Each row's prediction by the tree that was trained on all the others."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Self

import numpy as np

from dtree._numba.arrays import Indices
from dtree.data.schema import Dataset, Floats
from dtree.errors import DtreeError, memory_errors_explained
from dtree.learn.batches import MOST_TREES, make_batches
from dtree.learn.encode.sample import Sample, take_sample
from dtree.learn.fit import fit, pool_for
from dtree.learn.grow.grower import Memory
from dtree.learn.options import Options
from dtree.learn.parameters import Needs
from dtree.learn.select.estimates import predict_own_rows
from dtree.learn.select.grid import Grid
from dtree.learn.select.selection import Selection, count_descents, select
from dtree.learn.select.tuning import choose, n_folds_of
from dtree.learn.training import TrainingSet
from dtree.threads import Progress, ThreadPool
from dtree.tree.predict import predict

# Subtracting a heavier row would leave too few digits of the rest.
MOST_UNEVEN = 1e8
# A descent of all the trees takes about as long as this many fits.
FITS_PER_DESCENT = 8


class LeaveOneOut:
    """The trees that each lack one row, under some variants of the options that tune alike."""

    def __init__(
        self,
        dataset: Dataset,
        grid: Grid,
        sample: Sample,
        threads: ThreadPool,
        memory: Memory | None = None,
    ) -> None:
        """A `memory` is for a pool of at most one thread."""
        self.memory = memory
        self.dataset, self.grid, self.sample, self.threads = dataset, grid, sample, threads
        weights = self.sample.given.weights
        if len(weights) < 2:
            raise DtreeError("leave-one-out needs at least two rows that have weight")
        if weights.max() > MOST_UNEVEN * np.median(weights):
            raise DtreeError(
                f"leave-one-out needs weights of at most {MOST_UNEVEN:g} times the median"
            )

    @classmethod
    def of(
        cls, dataset: Dataset, variants: Sequence[Options], threads: int, progress: Progress | None
    ) -> Self:
        task = dataset.schema.task
        grid = Grid([variant.for_task(task) for variant in variants], task)
        pool = pool_for(dataset, grid, threads, progress, FITS_PER_DESCENT)
        if progress and not pool.threads:
            pool.threads = 1  # so that the caller's is free to report
        return cls(dataset, grid, take_sample(dataset, grid.variants, pool), pool)

    def each_selection(
        self, use: Callable[[Selection], None], needs: Callable[[TrainingSet], Needs] | None
    ) -> None:
        """Show `use` all the trees of the rows that have weight, some at a time, on any thread.

        With no `needs`, each has only what it takes to predict its own row.
        """
        grid, threads, n_descents = self.grid, self.threads, count_descents(self.grid)
        least = Needs(leaves_only=not needs and grid.is_plain)
        batches = make_batches(self.sample, grid, threads, least.leaves_only)
        n_threads = threads.threads
        # A very large batch has work for every thread, and the memory of several small ones.
        n_at_once = min(n_threads, 1 if len(batches[0]) > MOST_TREES else len(batches))
        n_each = 0 if n_threads < max(2 * n_at_once, 1) else n_threads // n_at_once
        n_done: dict[int, Callable[[], float]] = {}

        def descend(rows: Indices) -> None:
            training = TrainingSet(self.sample, rows, threads.alone(n_each), self.memory)
            n_done[rows[0]] = lambda: min(training.progress / n_descents, 0.95) * len(rows)
            needed = needs(training) if needs else least
            for selection in select(training, grid, choose(training, grid), needed):
                use(selection)
            n_done[rows[0]] = lambda: len(rows)

        n_rows = len(self.sample.given)
        threads.share_done = lambda: sum(count() for count in list(n_done.values())) / n_rows
        threads.map(descend, batches, n_at_once)

    def predict(
        self,
        inspect: Callable[[Selection], None] = lambda _: None,
        needs: Callable[[TrainingSet], Needs] | None = None,
    ) -> Floats:
        """By variant and row, class probabilities in the schema's order, or a number."""
        dataset, rows = self.dataset, self.sample.given_rows
        width = len(dataset.schema.target.values) or 1
        outputs = np.empty((len(self.grid.variants), len(dataset), width))
        if len(weightless := np.delete(np.arange(len(dataset)), rows)):
            for at, options in enumerate(self.grid.variants):
                outputs[at, weightless] = predict(
                    fit(dataset, options), dataset.cells[:, weightless]
                )

        def use(selection: Selection) -> None:
            outputs[selection.variants, rows[selection.left_out]] = predict_own_rows(selection)
            inspect(selection)

        self.each_selection(use, needs)
        return outputs


def tuning_alike(variants: Sequence[Options]) -> list[list[int]]:
    """The positions of each group of variants that can be of one grid."""
    alike = defaultdict(list)
    for at, each in enumerate(variants):
        guide = each.tune_metric or each.algorithm == "compact", each.positive, n_folds_of(each)
        alike[repr((each.class_weight, each.costs, each.random_state, guide))].append(at)
    return list(alike.values())


def by_grid(
    dataset: Dataset, variants: Sequence[Options], threads: int, progress: Progress | None
) -> Iterator[tuple[list[int], LeaveOneOut]]:
    """The positions of each group of variants that tune alike, and their trees."""
    groups = tuning_alike(variants)
    for turn, group in enumerate(groups):
        part = progress and partial(_report_part, progress, turn, len(groups))
        yield group, LeaveOneOut.of(dataset, [variants[at] for at in group], threads, part)


@memory_errors_explained()
def leave_one_out_each(
    dataset: Dataset,
    variants: Sequence[Options],
    *,
    threads: int = 1,
    progress: Progress | None = None,
) -> list[Floats]:
    """`leave_one_out` of each variant. Those that differ only in selection share their descents."""
    outputs: dict[int, Floats] = {}
    for group, trees in by_grid(dataset, variants, threads, progress):
        outputs.update(zip(group, trees.predict(), strict=True))
    return [outputs[at] for at in range(len(variants))]


def _report_part(progress: Progress, turn: int, n_turns: int, share: float) -> None:
    progress((turn + share) / n_turns)


def leave_one_out(
    dataset: Dataset, options: Options, *, threads: int = 1, progress: Progress | None = None
) -> Floats:
    """Class probabilities in the schema's order, or numbers as one column: what refits give."""
    return leave_one_out_each(dataset, [options], threads=threads, progress=progress)[0]
