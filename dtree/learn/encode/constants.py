"""The few settings that depend on all the training rows together.

Leaving out a row may change them, and only trees that have the same ones can share a descent.
"""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import Indices, Mask
from dtree.data.labels import position_of
from dtree.data.schema import Dataset, Floats
from dtree.learn.options import Options
from dtree.learn.parameters import WEIGHT_TIE
from dtree.learn.split.criteria import CRITERIA

# Gain ratio's average leaves out a feature with this many values per training row.
MANY_VALUES = 0.3


class Constants(NamedTuple):
    unit: float  # the weight that counts as one row
    total: float  # of the weights, in that unit
    class_weights: Floats  # one in regression
    averaged: Mask  # by feature, whether its gain enters gain ratio's average

    def rows(self, limit: float) -> float:
        return float(as_rows(limit, np.array(self.total)) if limit < 1 else limit)


def as_rows(limit: float, totals: Floats) -> Floats:
    """A size limit under each total weight. One between 0 and 1 is a share, rounded up."""
    return np.ceil(limit * totals - WEIGHT_TIE) if 0 < limit < 1 else np.full_like(totals, limit)


def classes_of(dataset: Dataset) -> Indices:
    """Each row's class. In regression all are of one."""
    if dataset.schema.task == "regression":
        return np.zeros(len(dataset), np.intp)
    return dataset.targets.astype(np.intp)


def stated_class_weights(dataset: Dataset, options: Options) -> Floats:
    classes = dataset.schema.target.values
    weights = np.ones(len(classes) or 1)
    if isinstance(options.class_weight, dict):
        for name, weight in options.class_weight.items():
            weights[position_of(name, classes, "class_weight")] = weight
    return weights


def units(weights: Floats, removed: Floats) -> Floats:
    """The weight that counts as one row, without a row of each of the weights `removed`, or 0.

    It is 1, or the median if that is less. A weight of 3 takes part as three rows of weight 1.
    """
    if weights.min() >= 1:
        return np.ones(len(removed))
    light = np.append(np.sort(weights[weights < 1]), 1.0)
    n_rows = np.floor(weights).clip(1).sum() - np.floor(removed).clip(removed > 0)
    vacated = np.where((removed > 0) & (removed < 1), np.searchsorted(light, removed), np.inf)
    middles = np.array([(n_rows - 1) // 2, n_rows // 2])
    ranks = (middles + (middles >= vacated)).clip(0, len(light) - 1).astype(np.intp)
    return np.asarray(light[ranks].mean(axis=0))


def are_many_valued(dataset: Dataset, totals: Floats | float) -> Mask:
    """Which features gain ratio's average leaves out, for each total weight."""
    sizes = np.array([len(column.values) for column in dataset.schema.features])
    return np.asarray(sizes >= MANY_VALUES * np.asarray(totals)[..., None] - WEIGHT_TIE)


def find_constants(dataset: Dataset, options: Options, without: int | None = None) -> Constants:
    """Those of rows that all have weight, or of all but one of them."""
    weights = dataset.weights if without is None else np.delete(dataset.weights, without)
    class_weights = stated_class_weights(dataset, options)
    if options.class_weight == "balanced":
        classes = (
            classes_of(dataset) if without is None else np.delete(classes_of(dataset), without)
        )
        order = np.argsort(weights)
        totals = np.bincount(classes[order], weights[order], len(class_weights))
        np.divide(totals.max(), totals, class_weights, where=totals > 0)
    unit = float(units(weights, np.zeros(1))[0])
    total = float(weights.sum()) / unit
    many_valued = are_many_valued(dataset, total)
    return Constants(unit, total, class_weights, ~many_valued | many_valued.all())


def constants_keys(dataset: Dataset, options: Options) -> list[Floats]:
    """Keys by row. Leaving out either of two rows that agree on all gives the same constants."""
    weights = dataset.weights
    unit = units(weights, weights)
    totals = (weights.sum() - weights) / unit
    keys = [
        unit,
        as_rows(options.min_samples_split, totals),
        as_rows(options.min_samples_leaf, totals),
    ]
    if options.class_weight == "balanced":
        keys += [dataset.targets, weights]
    if CRITERIA[options.criterion].by_ratio:
        distinct, which = np.unique(totals, return_inverse=True)
        keys.append(are_many_valued(dataset, distinct).sum(axis=1)[which])
    return keys
