"""What a descent is given: the options as kernels read them, and the weights at the root."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import Indices, Records
from dtree.data.costs import cost_matrix
from dtree.data.schema import Floats
from dtree.errors import DtreeError
from dtree.learn.encode.codes import Row
from dtree.learn.encode.constants import Constants, classes_of, find_constants, units
from dtree.learn.encode.copies import Copies, count_aside, find_copies
from dtree.learn.encode.hashing import draw_by_content, draw_by_group
from dtree.learn.encode.sample import Sample
from dtree.learn.grow.grower import Grower, Memory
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
WEIGHTS = ("weight", "validation_weight")
NO_ROW = np.array([NONE])


class InnerFold(NamedTuple):
    number: int
    n_folds: int
    seed: int


class TrainingSet:
    """A sample, and the trees that are wanted of it: one without each of the rows `left_out`.

    Those are positions in `sample.given` whose absence gives the same constants, or else NO_ROW.
    """

    def __init__(
        self, sample: Sample, left_out: Indices, threads: ThreadPool, memory: Memory | None = None
    ) -> None:
        self.sample, self.left_out = sample, left_out
        self.places = np.where(left_out == NONE, NONE, sample.places[left_out])
        self.no_duplicate = (sample.copies[self.places] == 1) & (left_out != NONE)
        self.grower = Grower(sample.data, sample.order, threads, memory)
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

    @cached_property
    def copies(self) -> Copies:
        weights = self.sample.given.weights
        removed = weights[self.left_out[:1]] * (self.left_out[0] != NONE)
        return find_copies(self.sample, float(units(weights, removed)[0]))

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
        sample, constants, places = self.sample, self.constants(options), self.places[which]
        root, trees = Row.zeros(len(sample.rows)), HeldOutTree.zeros(len(which))
        root["row"], trees["position"], rows = sample.rows, places, root[: len(sample.dataset)]
        trees["row"] = NONE if places[0] == NONE else sample.rows[places]
        trees["no_duplicate"], left_out = self.no_duplicate[which], self.left_out[which]
        if fold or PRUNERS[options.prune].sets_rows_aside:
            self._weigh_copies(rows, trees, left_out, options, fold, pruning)
        else:
            rows["weight"] = weights = sample.dataset.weights / constants.unit
            if places[0] != NONE:
                rest = sample.dataset.weights[places] - sample.given.weights[left_out]
                trees["weight"] = weights[places] - rest / constants.unit
        if not constants.class_weights.all():
            counted = (constants.class_weights > 0)[classes_of(sample.dataset)]
            for name in WEIGHTS:
                rows[name], trees[name] = rows[name] * counted, trees[name] * counted[places]
        return root, trees

    def _weigh_copies(
        self,
        rows: Records[Row],
        trees: Records[HeldOutTree],
        left_out: Indices,
        options: Options,
        fold: InnerFold | None,
        pruning: bool,
    ) -> None:
        sample, unit = self.sample, self.constants(options).unit
        copies = self.copies
        sets_aside = PRUNERS[options.prune].sets_rows_aside

        def divide(counts: Floats, kinds: Indices | slice) -> tuple[Floats, Floats]:
            in_fold = for_pruning = np.zeros(len(counts))
            if fold:
                low, high = fold.number / fold.n_folds, (fold.number + 1) / fold.n_folds
                in_fold = self._count_aside(counts, self.draws(fold.seed)[kinds], low, high)
            if sets_aside and sample.given_aside is None:
                # The digits that chose the fold cannot also choose within it.
                draws = self.draws(options.random_state)[kinds] * (fold.n_folds if fold else 1) % 1
                for_pruning = self._count_aside(
                    counts - in_fold, draws, 1 - options.validation_share, 1.0
                )
            return (
                counts - in_fold - for_pruning,
                for_pruning if sets_aside and pruning else in_fold,
            )

        whole = divide(copies.counts, slice(None))
        for name, counts in zip(WEIGHTS, whole, strict=True):
            rows[name] = np.bincount(copies.places, counts * copies.weights)
        if sample.given_aside is not None and pruning:
            aside = np.flatnonzero(sample.given_aside)
            aside = aside[np.argsort(sample.given.weights[aside])]
            weights = sample.given.weights[aside] / unit
            rows["validation_weight"] = np.bincount(sample.places[aside], weights, len(rows))
        if left_out[0] != NONE:
            kinds = copies.kinds[left_out]
            rest = divide(copies.counts[kinds] - copies.given_counts[left_out], kinds)
            for name, before, after in zip(WEIGHTS, whole, rest, strict=True):
                trees[name] = (before[kinds] - after) * copies.weights[kinds]

    def _count_aside(self, counts: Floats, draws: Floats, low: float, high: float) -> Floats:
        if self.sample.groups is not None:
            return np.asarray(counts * ((low <= draws) & (draws < high)))
        count_aside(counts, draws, low, high, aside := np.empty(len(counts)))
        return aside

    def draws(self, seed: int) -> Floats:
        """For each kind of copy, a number in [0, 1), which decides where it is set aside."""
        if seed not in self._draws:
            sample, absent = self.sample, self.places[0] if self.no_duplicate[0] else NONE
            if sample.groups is None:
                draws = self.copies.draws(
                    draw_by_content(sample.dataset, sample.magnitudes, absent, seed)
                )
            else:
                draws = draw_by_group(sample.groups, seed)[self.copies.places]
            self._draws[seed] = draws
        return self._draws[seed]


def _least(values: Floats) -> float:
    return float(min(filter(None, values.tolist()), default=1.0))
