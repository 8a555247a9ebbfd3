"""The rows that a tree learns from, and the few settings that depend on all of them together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtree.data.schema import Dataset, Floats
from dtree.errors import DtreeError
from dtree.jit import Array
from dtree.learn.content import magnitudes, merge_twins
from dtree.learn.options import Options
from dtree.learn.rules import WEIGHT_TIE
from dtree.learn.search.criteria import CRITERIA

# Weights with a smaller total or mean could hardly be split, so they are shares and not counts.
LEAST_TOTAL, LEAST_MEAN = 2.0, 0.25
LEAST_SHARE = 1e-9
# Gain ratio's average leaves out a feature with this many values per training row.
MANY_VALUES = 0.3
LARGEST = 1e100


class Basis(NamedTuple):
    """The settings that depend on the whole training set."""

    factors: Floats  # by class, its weight; one in regression
    unit: float  # the weight that counts as one row
    averaged: Array
    exponents: Array  # each column's magnitude, for drawing lots


@dataclass(frozen=True)
class Sample:
    """The rows that have weight. Where sums could round, twins are merged and put in order."""

    dataset: Dataset
    places: Array  # for each given row, its place here, or -1
    copies: Array  # how many given rows each one here stands for
    given_aside: Floats | None  # how much of each one's weight the caller set aside


def draws_lots(options: Options) -> bool:
    return options.cp == "cv" or options.prune == "reduced_error"


def classes_of(dataset: Dataset) -> Array:
    """Each row's class. In regression all are of one."""
    if dataset.schema.task == "regression":
        return np.zeros(len(dataset), np.intp)
    return dataset.targets.astype(np.intp)


def stated_factors(dataset: Dataset, options: Options) -> Floats:
    classes = dataset.schema.target.values
    factors = np.ones(len(classes) or 1)
    if isinstance(options.class_weight, dict):
        # A study's keys are text, whatever the classes are.
        positions = {key: at for at, value in enumerate(classes) for key in (str(value), value)}
        for value, factor in options.class_weight.items():
            if value not in positions:
                known = ", ".join(map(str, classes[:20]))
                raise DtreeError(f"class_weight names {value!r}, but the classes are {known}")
            factors[positions[value]] = factor
    return factors


def has_weight(dataset: Dataset, options: Options) -> Array:
    if not (dataset.weights >= 0).all() or dataset.weights.max(initial=0) > LARGEST:
        raise DtreeError(f"weights must be between 0 and {LARGEST:g}")
    size = np.abs(dataset.targets).max(initial=0)
    if size and not 1 / LARGEST <= size <= LARGEST:
        raise DtreeError(f"targets of size {size:g} cannot be squared; rescale them")
    return dataset.weights * stated_factors(dataset, options)[classes_of(dataset)] > 0


def sums_are_exact(dataset: Dataset, options: Options) -> bool:
    counts = options.class_weight is None and bool((dataset.weights == 1).all())
    if not counts or dataset.schema.task == "regression":
        return False
    if options.missing == "surrogate":
        return True
    return options.splits != "subset" and not np.isnan(dataset.cells.min(initial=0))


def take_sample(dataset: Dataset, options: Options, validation: Array | None = None) -> Sample:
    kept = has_weight(dataset, options)
    if not kept.any():
        raise DtreeError("there is nothing to learn from: the weights are all zero, or no rows")
    places = np.where(kept, kept.cumsum() - 1, -1)
    if not kept.all():
        dataset = dataset.take(kept)
    if sums_are_exact(dataset, options) and not draws_lots(options):
        return Sample(dataset, places, np.ones(len(dataset), np.intp), None)
    order, starts, runs = merge_twins(dataset)
    places[kept] = runs
    aside = None
    if validation is not None:
        aside = np.add.reduceat((dataset.weights * validation[kept])[order], starts)
    merged = Dataset(
        dataset.schema,
        dataset.cells.take(order[starts], axis=1),
        dataset.targets[order[starts]],
        np.add.reduceat(dataset.weights[order], starts),
    )
    return Sample(merged, places, np.diff(starts, append=len(order)), aside)


def are_many_valued(dataset: Dataset, totals: Floats | float) -> Array:
    """Which features gain ratio's average leaves out, for each total weight."""
    sizes = np.array([len(column.values) for column in dataset.schema.features])
    return sizes >= MANY_VALUES * np.asarray(totals)[..., None] - WEIGHT_TIE


def units(weights: Floats, totals: Floats | float, n_rows: int) -> Floats:
    """For each total, the weight that counts as one row: the lightest, if they are shares."""
    lightest = max(weights.min(), weights.max() * LEAST_SHARE)
    return np.where(totals < max(LEAST_TOTAL, LEAST_MEAN * n_rows) - WEIGHT_TIE, lightest, 1.0)


def find_basis(dataset: Dataset, options: Options, without: int | None = None) -> Basis:
    """The basis of the given rows, or of all but one."""
    kept = has_weight(dataset, options)
    if without is not None:
        kept[without] = False
    classes, weights = classes_of(dataset)[kept], dataset.weights[kept]
    factors = stated_factors(dataset, options)
    if options.class_weight == "balanced":
        order = np.argsort(weights)
        totals = np.bincount(classes[order], weights[order], len(factors))
        np.divide(totals.sum() / np.count_nonzero(totals), totals, factors, where=totals > 0)
    weights = weights * factors[classes]
    total = weights.sum()
    unit = float(units(weights, total, len(weights)))
    many_valued = are_many_valued(dataset, total / unit)
    exponents = magnitudes(dataset)[:, kept].max(axis=1) if draws_lots(options) else np.empty(0)
    return Basis(factors, unit, ~many_valued | many_valued.all(), exponents)


def alike_without(dataset: Dataset, options: Options, rows: Array) -> list[Array]:
    """Those rows that have weight, in groups such that leaving out any one gives the same basis."""
    basis, classes = find_basis(dataset, options), classes_of(dataset)[rows]
    weights = dataset.weights[rows] * basis.factors[classes]
    totals, keys = weights.sum() - weights, [np.zeros(len(rows))]
    if options.class_weight == "balanced":
        totals = dataset.weights[rows].sum() - dataset.weights[rows]
        keys += [classes, weights]
    unit = units(weights, totals, len(rows) - 1)
    if (unit != 1).any():
        keys += [unit, weights == weights.min(), weights == weights.max()]
    if CRITERIA[options.criterion].by_ratio:
        distinct, which = np.unique(totals / unit, return_inverse=True)
        keys.append(are_many_valued(dataset, distinct).sum(axis=1)[which])
    if draws_lots(options):
        greatest = magnitudes(dataset)[:, rows] == basis.exponents[:, None]
        keys.append(greatest[greatest.sum(axis=1) == 1].any(axis=0) * (rows + 1))
    order = np.lexsort(keys)
    return np.split(rows[order], np.flatnonzero(np.diff(np.array(keys)[:, order]).any(axis=0)) + 1)
