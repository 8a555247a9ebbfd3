"""The leave-one-out trees, kept whole so that they can predict new rows."""

from collections.abc import Callable

import numpy as np

from dtree._numba.arrays import Indices
from dtree.data.schema import Dataset, Floats
from dtree.errors import memory_errors_explained
from dtree.learn.fit import fit
from dtree.learn.leave_one_out import LeaveOneOut
from dtree.learn.options import Options
from dtree.learn.parameters import Needs
from dtree.learn.select.estimates import Predictors
from dtree.learn.select.new_rows import decide_new_rows
from dtree.learn.select.selection import Selection
from dtree.threads import Returned, ThreadPool
from dtree.tree.predict import predict

# New rows times trees, in each part that is predicted at once. A part first goes over every node.
MOST_PREDICTIONS, LEAST_ROWS = 500_000, 16


class HeldOutTrees:
    """They share all the nodes that they can, so they take far less memory than n trees would."""

    def __init__(self, dataset: Dataset, options: Options, threads: int) -> None:
        self.dataset, self.options, self.threads = dataset, options, threads
        self.full = fit(dataset, options, threads=threads)
        self._grow(any(column.kind == "nominal" for column in dataset.schema.features))

    @memory_errors_explained()
    def _grow(self, surrogates: bool) -> None:
        trees = LeaveOneOut.of(self.dataset, [self.options], self.threads, None)
        rows, parts = trees.sample.given_rows, list[tuple[Predictors, Indices]]()

        def keep(selection: Selection) -> None:
            own = Predictors.of(selection)
            # Only tuning makes a later selection from the same rows, which would overwrite this.
            own = own.detached() if self.options.is_tuned else own
            parts.append((own, rows[selection.left_out]))

        needs = Needs(whole_trees=True, all_surrogates=surrogates)
        [self.own_estimates] = trees.predict(keep, lambda _: needs)
        self.parts, self.has_surrogates = parts, surrogates
        self.weightless = np.delete(np.arange(len(self.dataset)), rows)

    @property
    def rows_per_part(self) -> int:
        return max(MOST_PREDICTIONS // len(self.dataset), LEAST_ROWS)

    def with_all_rows(self, cells: Floats) -> Floats:
        """What the full tree predicts: a number, or the position of a class."""
        outputs = predict(self.full, cells)
        has_classes = self.dataset.schema.task == "classification"
        return self.full.decide(outputs).astype(float) if has_classes else outputs[:, 0]

    def map(self, work: Callable[[slice, Floats], Returned], cells: Floats) -> list[Returned]:
        """Work on the new rows part by part, given such predictions by row and tree."""
        # Numbers need surrogates only where they are missing, and those double the work.
        if not self.has_surrogates and np.isnan(cells).any():
            self._grow(True)

        def estimate(rows: slice) -> Returned:
            own = cells[:, rows]
            predicted = np.zeros((own.shape[1], len(self.dataset)))
            for predictors, columns in self.parts:
                decide_new_rows(predictors, own, columns, self.full.costs, predicted)
            if len(self.weightless):
                predicted[:, self.weightless] = self.with_all_rows(own)[:, None]
            return work(rows, predicted)

        size = self.rows_per_part
        parts = [slice(first, first + size) for first in range(0, cells.shape[1], size)]
        return ThreadPool(self.threads).map(estimate, parts)
