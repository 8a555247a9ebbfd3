"""What a descent is given: the options as kernels read them, and the weights at the root."""

from copy import copy
from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import Indices, Records
from dtree._numba.jit import empty
from dtree.data.costs import cost_matrix
from dtree.data.schema import Floats
from dtree.errors import DtreeError
from dtree.learn.encode.codes import Row
from dtree.learn.encode.constants import Constants, classes_of, find_constants
from dtree.learn.encode.hashing import draw_by_content, draw_by_group, set_aside
from dtree.learn.encode.sample import Sample
from dtree.learn.grow.grower import Grower
from dtree.learn.grow.pool import NONE
from dtree.learn.grow.stopping import Limits
from dtree.learn.grow.visits import HeldOutTree
from dtree.learn.options import Options
from dtree.learn.parameters import WEIGHT_TIE, Parameters
from dtree.learn.select.pruners import PRUNERS
from dtree.learn.split.criteria import CRITERIA
from dtree.threads import ThreadPool
from dtree.tree.model import Kind

NOMINAL_KINDS = {"multiway": Kind.MULTIWAY, "subset": Kind.SUBSET, "one_vs_rest": Kind.ONE_VS_REST}
# A sum may be off by this share of the total weight.
SUMMING_ERROR = 2.0**-44
# The sums of a heavier class would swamp the lightest.
MOST_UNEVEN_CLASSES = 1e9
NO_ROW = np.array([NONE])


class InnerFold(NamedTuple):
    number: int
    n_folds: int
    seed: int


class TrainingSet:
    """A sample, and the trees that are wanted of it: one without each of the rows `left_out`.

    Those are positions in `sample.given` whose absence gives the same constants, or else NO_ROW.
    """

    def __init__(self, sample: Sample, left_out: Indices, threads: ThreadPool) -> None:
        self.sample, self.left_out = sample, left_out
        self.places = np.where(left_out == NONE, NONE, sample.places[left_out])
        self.no_duplicate = (sample.copies[self.places] == 1) & (left_out != NONE)
        self.grower = Grower(sample.data, sample.order, threads)
        self.growers = [self.grower]
        self._constants: dict[str, Constants] = {}
        self._parameters: dict[int, tuple[Parameters, Options]] = {}
        self._draws: dict[int, Floats] = {}

    def alone(self) -> "TrainingSet":
        """The same, for another thread."""
        other = copy(self)
        other.grower = Grower(self.sample.data, self.sample.order, self.grower.threads.alone())
        self.growers.append(other.grower)
        return other

    @property
    def progress(self) -> float:
        """How many descents are done."""
        return sum(grower.progress for grower in self.growers)

    def constants(self, options: Options) -> Constants:
        if (key := repr(options.class_weight)) not in self._constants:
            without = None if self.left_out[0] == NONE else int(self.left_out[0])
            self._constants[key] = find_constants(self.sample.given, options, without)
        return self._constants[key]

    def limits(self, options: Options) -> Limits:
        given = {name: getattr(options, name) for name in Limits._fields}
        given["min_samples_split"] = self.constants(options).rows(options.min_samples_split)
        return Limits(**{name: float(value) for name, value in given.items() if value is not None})

    def parameters(self, options: Options) -> Parameters:
        if id(options) not in self._parameters:
            # The options are kept too, so that their id stays theirs.
            self._parameters[id(options)] = self._make_parameters(options), options
        return self._parameters[id(options)][0]

    def _make_parameters(self, options: Options) -> Parameters:
        constants, classes = self.constants(options), self.sample.dataset.schema.target.values
        class_weights, costs = constants.class_weights[: len(classes)], np.empty((0, 0))
        factors = class_weights = class_weights / _least(class_weights)
        if options.costs and len(classes) > 1:
            costs = cost_matrix(options.costs, classes)
            factors = class_weights * costs.sum(axis=1) / (len(classes) - 1)
            costs, factors = costs / _least(factors), factors / _least(factors)
        if factors.max(initial=1) > MOST_UNEVEN_CLASSES and options.class_weight != "balanced":
            raise DtreeError(
                f"no class may count for over {MOST_UNEVEN_CLASSES:,.0f} times another"
            )
        return Parameters(
            n_classes=len(classes),
            criterion=CRITERIA[options.criterion].formula,
            nominal_kind=int(NOMINAL_KINDS[options.splits]),
            min_leaf=constants.rows(options.min_samples_leaf),
            min_gain=float(options.min_gain),
            weight_tie=max(WEIGHT_TIE, constants.total * SUMMING_ERROR),
            by_ratio=CRITERIA[options.criterion].by_ratio,
            mdl=options.thresholds == "mdl",
            surrogates=options.missing == "surrogate",
            last_wins=options.ties == "last",
            reuse_features=options.reuse_features,
            averaged=constants.averaged,
            class_weights=class_weights,
            costs=costs,
            factors=factors,
            scales_classes=bool((factors != 1).any()),
        )

    def weigh(
        self, options: Options, which: Indices, fold: InnerFold | None = None, pruning: bool = True
    ) -> tuple[Records[Row], Records[HeldOutTree]]:
        """The root's rows, and some of the trees.

        A fold's rows are kept from training. They are the validation rows, unless those are wanted
        for `pruning` by a pruner that sets its own aside.
        """
        weights, places = self.sample.dataset.weights, self.places[which]
        whole = self._divide(weights, slice(None), options, fold, pruning)
        rows, trees = empty(Row, len(weights)), HeldOutTree.zeros(len(which))
        rows["row"], (rows["weight"], rows["validation_weight"]) = np.arange(len(rows)), whole
        trees["row"] = trees["position"] = places
        if places[0] != NONE:
            rest = weights[places] - self.sample.given.weights[self.left_out[which]]
            left = self._divide(rest, places, options, fold, pruning)
            trees["weight"] = whole[0][places] - left[0]
            trees["validation_weight"] = whole[1][places] - left[1]
            trees["no_duplicate"] = self.no_duplicate[which]
        return rows, trees

    def _divide(
        self,
        weights: Floats,
        rows: Indices | slice,
        options: Options,
        fold: InnerFold | None,
        pruning: bool,
    ) -> tuple[Floats, Floats]:
        """Some rows' weights for training and for validation, in the constants' unit."""
        sample, constants = self.sample, self.constants(options)
        in_fold = for_pruning = np.zeros(len(weights))
        weights = weights / constants.unit
        if sample.given_aside is not None:
            for_pruning = sample.given_aside[rows] / constants.unit
            weights = weights - for_pruning
        if fold:
            low, high = fold.number / fold.n_folds, (fold.number + 1) / fold.n_folds
            weights, in_fold = self._set_aside(weights, self.draws(fold.seed)[rows], low, high)
        sets_aside = PRUNERS[options.prune].sets_rows_aside
        if sets_aside and sample.given_aside is None:
            # The digits that chose the fold cannot also choose within it.
            draws = self.draws(options.random_state)[rows] * (fold.n_folds if fold else 1) % 1
            weights, for_pruning = self._set_aside(
                weights, draws, 1 - options.validation_share, 1.0
            )
        aside = for_pruning if sets_aside and pruning else in_fold
        if constants.class_weights.all():
            return weights, aside
        counted = (constants.class_weights > 0)[classes_of(sample.dataset)[rows]]
        return weights * counted, aside * counted

    def _set_aside(
        self, weights: Floats, draws: Floats, low: float, high: float
    ) -> tuple[Floats, Floats]:
        if self.sample.groups is None:
            return set_aside(weights, draws, low, high)
        aside = (low <= draws) & (draws < high)
        return weights * ~aside, weights * aside

    def draws(self, seed: int) -> Floats:
        """Each row's number in [0, 1), which decides where it is set aside."""
        if seed not in self._draws:
            sample, absent = self.sample, self.places[0] if self.no_duplicate[0] else NONE
            self._draws[seed] = (
                draw_by_content(sample.dataset, sample.magnitudes, absent, seed)
                if sample.groups is None
                else draw_by_group(sample.groups, seed)
            )
        return self._draws[seed]


def _least(values: Floats) -> float:
    return float(min(filter(None, values.tolist()), default=1.0))
