"""The rows that trees learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree._numba.arrays import Indices, Mask, Records
from dtree.data.schema import Dataset
from dtree.errors import DtreeError
from dtree.learn.encode.codes import EncodedData, Entry, encode
from dtree.learn.encode.constants import classes_of, stated_class_weights
from dtree.learn.encode.hashing import Magnitudes, find_duplicates
from dtree.learn.options import Options
from dtree.threads import ThreadPool

# Past this total, adding a row's weight could change nothing.
HEAVIEST = 2.0**53
LARGEST_TARGET = 1e100


@dataclass(frozen=True)
class Sample:
    """The rows that have weight, encoded. Where sums could round, duplicates are merged."""

    dataset: Dataset
    data: EncodedData
    order: Records[Entry]  # the entries of each sorted feature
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
        raise DtreeError("there is nothing to learn from: the weights are all zero, or no rows")
    merged = given = dataset if kept.all() else dataset.take(kept)
    exact = all(sums_are_exact(given, options) for options in variants)
    divides = any(options.sets_rows_aside for options in variants)
    groups = groups[kept] if groups is not None and divides else None
    places, copies = np.arange(len(given)), np.ones(len(given), np.intp)
    aside = None if validation is None else validation[kept]
    if divides or not exact:
        order, starts, places = find_duplicates(given, groups)
        firsts, copies = order[starts], np.diff(starts, append=len(order))
        weights = np.add.reduceat(given.weights[order], starts)
        merged = Dataset(
            given.schema, given.cells.take(firsts, axis=1), given.targets[firsts], weights
        )
        groups = None if groups is None else groups[firsts]
    data, entries = encode(merged, threads)
    return Sample(
        merged, data, entries, given, np.flatnonzero(kept), places, copies, exact, aside, groups
    )
