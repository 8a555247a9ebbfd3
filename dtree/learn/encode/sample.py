"""The rows that trees learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtree._numba.arrays import Indices, Mask, Records
from dtree.data.schema import Dataset
from dtree.errors import DtreeError
from dtree.learn.encode.codes import ColumnEntry, EncodedData, narrowed, with_holders
from dtree.learn.encode.constants import classes_of, stated_class_weights
from dtree.learn.encode.encoding import encoding_of
from dtree.learn.encode.hashing import Magnitudes
from dtree.learn.options import Options
from dtree.learn.parameters import HEAVIEST
from dtree.threads import ThreadPool

LARGEST_TARGET = 1e100
NOTHING_TO_LEARN = "there is nothing to learn from: the weights are all zero, or no rows"


@dataclass(frozen=True)
class Sample:
    """The rows that have weight, encoded. Where sums could round, duplicates are merged."""

    dataset: Dataset
    data: EncodedData  # of these rows, or of a sample that they are part of
    rows: Indices  # their positions there, then those of any rows that are to be predicted
    order: Records[ColumnEntry]  # all of those rows' entries, for each sorted feature
    given: Dataset  # the same rows before merging
    given_rows: Indices  # their positions among the caller's
    places: Indices  # and here
    copies: Indices  # how many given rows each one here stands for
    exact: bool  # whether every sum is a count, and so does not depend on its order
    given_aside: Mask | None  # the given rows that the caller set aside
    groups: Indices | None

    @cached_property
    def magnitudes(self) -> Magnitudes:
        return Magnitudes(self.dataset)

    @cached_property
    def _given_positions(self) -> Indices:
        positions = np.full(self.given_rows[-1] + 2, -1)
        positions[self.given_rows] = np.arange(len(self.given))
        return positions

    def find(self, rows: Indices) -> Indices:
        """Where some of the caller's rows are among the given ones, or -1 if they lack weight."""
        return self._given_positions.take(rows, mode="clip")

    def part(self, training: Indices, new: Indices) -> "Sample":
        """The sample of some of the caller's rows, which may repeat, with nothing sorted again.

        The `new` rows go down its trees with no weight, to show what they need of them.
        """
        training, new = self.find(training), self.find(new)
        if not len(given_rows := np.flatnonzero(training >= 0)):
            raise DtreeError(NOTHING_TO_LEARN)
        merged = given = self.given.take(training[given_rows])
        places = self.places[training[given_rows]]
        copies = np.bincount(places, minlength=len(self.dataset))
        kept, is_new = np.flatnonzero(copies), np.zeros(len(copies), np.bool_)
        is_new[self.places[new[new >= 0]]] = True
        if not np.array_equal(places, kept):
            weights = np.bincount(places, given.weights)[kept].astype(float)
            merged = replace(self.dataset.take(kept), weights=weights)
        positions = np.append(kept, np.flatnonzero(is_new & (copies == 0)))
        rows, order = self.rows[positions], narrowed(self.order, len(self.rows), positions)
        return Sample(
            merged,
            with_holders(self.data, rows, len(kept), order)
            if len(self.data.holders)
            else self.data,
            rows,
            order,
            given,
            given_rows,
            ((copies > 0).cumsum() - 1)[places],
            copies[kept],
            self.exact,
            None,
            None if self.groups is None else self.groups[kept],
        )


def has_weight(dataset: Dataset, options: Options) -> Mask:
    if not ((dataset.weights >= 0).all() and dataset.weights.sum() <= HEAVIEST):
        raise DtreeError(
            f"weights count rows: none may be negative, and they may add up to {HEAVIEST:.0e}"
        )
    size = np.abs(dataset.targets).max(initial=0)
    if size and not 1 / LARGEST_TARGET <= size <= LARGEST_TARGET:
        raise DtreeError(f"targets of size {size:g} cannot be squared; rescale them")
    if not isinstance(options.class_weight, dict):
        return dataset.weights > 0
    return (dataset.weights > 0) & (stated_class_weights(dataset, options) > 0)[classes_of(dataset)]


def sums_are_exact(dataset: Dataset, options: Options) -> bool:
    counts = not (options.class_weight or options.costs) and bool((dataset.weights == 1).all())
    if not counts or dataset.schema.task == "regression" or options.tune:
        return False
    if options.missing == "surrogate":
        return True
    return options.splits != "subset" and not np.isnan(dataset.cells.min(initial=0))


def take_sample(
    dataset: Dataset,
    variants: Sequence[Options],
    threads: ThreadPool,
    validation: Mask | None = None,
    groups: Indices | None = None,
) -> Sample:
    """The sample for some options that all weigh the classes alike."""
    kept = has_weight(dataset, variants[0])
    if not kept.any():
        raise DtreeError(NOTHING_TO_LEARN)
    given = dataset if kept.all() else dataset.take(kept)
    exact = all(sums_are_exact(given, options) for options in variants)
    divides = any(options.sets_rows_aside for options in variants)
    groups = groups[kept] if groups is not None and divides else None
    data, order, weights, groups, places, copies = encoding_of(
        dataset, kept, given, divides or not exact, groups, threads
    )
    merged = Dataset(dataset.schema, data.cells, data.targets, weights)
    rows, given_rows = np.arange(len(merged)), np.flatnonzero(kept)
    if any(each.thresholds == "mdl" for variant in variants for _, each in variant.untuned()):
        data = with_holders(data, rows, len(rows), order)
    aside = None if validation is None else validation[kept]
    return Sample(
        merged, data, rows, order, given, given_rows, places, copies, exact, aside, groups
    )
