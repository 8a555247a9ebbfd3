"""Growing and pruning as the options say: one tree, or one for each row that is left out."""

from typing import NamedTuple

import numpy as np

from dtree.data.schema import Floats
from dtree.errors import DtreeError
from dtree.jit import Array
from dtree.learn.content import lots, set_aside
from dtree.learn.descent.forest import NONE
from dtree.learn.descent.harvest import Trees
from dtree.learn.descent.pruning import prune_weakest_links, reduce_error
from dtree.learn.grow import Grower, Weights, make_queries, make_rows
from dtree.learn.options import Options
from dtree.learn.rules import ROUNDING, make_rules
from dtree.learn.sample import Basis, Sample, classes_of, draws_lots
from dtree.learn.training import Training
from dtree.threads import ThreadPool

N_FOLDS = 10
# From the simplest tree to the fullest.
CP_GRID = np.array(
    [1, 0.3, 0.1, 0.05, 0.03, 0.02, 0.015, 0.01, 7e-3, 5e-3, 3e-3, 2e-3, 1e-3, 5e-4, 2e-4, 1e-4, 0]
)


class LeftOut(NamedTuple):
    """For each tree, the row of the sample that it lacks, and how much of that row's weight."""

    rows: Array
    weights: Floats


NOTHING = LeftOut(np.array([NONE]), np.zeros(1))


class Learner:
    def __init__(
        self, sample: Sample, layout: tuple[Training, Array], basis: Basis, options: Options
    ) -> None:
        self.sample, self.basis, self.options = sample, basis, options
        data, self.order = layout
        self.data = data._replace(features=data.features.copy())
        self.data.features["averaged"] = basis.averaged
        self.rule = make_rules(options, sample.dataset.schema)
        self.n_classes = len(sample.dataset.schema.target.values)
        self.factors = basis.factors[classes_of(sample.dataset)] / basis.unit
        # Roughly how often each row reaches a leaf, to measure progress by.
        self.n_passes = 1 + (options.prune == "error_based") + N_FOLDS * (options.cp == "cv")
        if draws_lots(options):
            self.lots = lots(sample.dataset, basis.exponents, options.random_state)

    def grower(self, pool: ThreadPool) -> Grower:
        return Grower(self.data, self.order, pool)

    def learn(self, grower: Grower, left_out: LeftOut) -> Trees:
        options, rule = self.options, self.rule.copy()
        rows, queries = self.weigh(left_out)
        if options.prune == "cost_complexity":
            cp = self.choose_cp(grower, left_out) if options.cp == "cv" else options.cp
            alphas = cp * self.root_risks(grower, rows, queries)
            rule["min_risk"] = alphas.min()
        trees = grower.grow(rule, rows, queries, options.prune)
        if options.prune == "cost_complexity":
            self.prune_at(trees, alphas[:, None], validating=False)
            return trees._replace(alphas=alphas)
        if options.prune == "reduced_error":
            if not trees.forest.nodes["weight"][trees.roots].all():
                raise DtreeError(
                    "prune: reduced_error set every row aside, leaving none to grow on"
                )
            reduce_error(self.n_classes, self.data.targets, trees.forest, trees.order)
        return trees

    def weigh(self, left_out: LeftOut, fold: int | None = None) -> tuple[Array, Array]:
        """The root's rows and queries, with the rows of an inner fold, if any, set aside."""
        weights, rows = self.sample.dataset.weights, left_out.rows
        twinless = self.sample.copies[rows] == 1
        whole = self.divide(weights, slice(None), fold)
        rest = self.divide(weights[rows] - left_out.weights, rows, fold)
        taken = Weights(*(before[rows] - left for before, left in zip(whole, rest, strict=True)))
        return make_rows(whole), make_queries(rows, taken, twinless)

    def divide(self, weights: Floats, rows: Array, fold: int | None) -> Weights:
        """Some rows' weights, divided between training and validation, and weighted by class."""
        parts = weights, np.zeros(len(weights))
        if fold is not None:
            turn = (np.floor(self.lots[rows] * N_FOLDS) + fold) % N_FOLDS
            parts = set_aside(weights, (turn + 0.5) / N_FOLDS, 1 / N_FOLDS)
        elif self.sample.given_aside is not None:
            parts = weights - self.sample.given_aside[rows], self.sample.given_aside[rows]
        elif self.options.prune == "reduced_error":
            parts = set_aside(weights, self.lots[rows], self.options.validation_share)
        return Weights(*(part * self.factors[rows] for part in parts))

    def root_risks(self, grower: Grower, rows: Array, queries: Array) -> Array:
        rule = self.rule.copy()
        rule["max_depth"] = 0
        stumps = grower.grow(rule, rows, queries, "none")
        return stumps.forest.nodes["risk"][stumps.roots]

    def prune_at(self, trees: Trees, alphas: Floats, validating: bool) -> Floats:
        """Prune each tree at each complexity in its row. Returns the validation errors, if any."""
        order = np.argsort(alphas, axis=None)
        errors, roots = np.empty(alphas.size * validating), trees.roots[order // alphas.shape[1]]
        targets, rising = self.data.targets, alphas.ravel()[order]
        prune_weakest_links(self.n_classes, targets, trees.forest, roots, rising, errors)
        errors[order[: len(errors)]] = errors.copy()
        return errors.reshape(len(alphas), -1)

    def choose_cp(self, grower: Grower, left_out: LeftOut) -> Array:
        """For each tree, the greatest cp that does as well over the inner folds as any."""
        errors = np.empty((N_FOLDS, len(left_out.rows), len(CP_GRID)))
        sizes = np.empty((N_FOLDS, len(left_out.rows), 1))
        rule = self.rule.copy()
        rule["validating"] = True
        rule["all_surrogates"] = False  # inner trees only ever meet rows that they were dealt
        for fold in range(N_FOLDS):
            rows, queries = self.weigh(left_out, fold)
            trees = grower.grow(rule, rows, queries, "none")
            risks = trees.forest.nodes["risk"][trees.roots]
            errors[fold] = self.prune_at(trees, risks[:, None] * CP_GRID, validating=True)
            sizes[fold, :, 0] = rows["check"].sum() - queries["check"]
            del trees  # or two forests would be held at once
        totals = errors.sum(axis=0)
        least = totals.min(axis=1, keepdims=True)
        limit = least + ROUNDING * (sizes.sum(axis=0) if self.n_classes else totals[:, :1])
        if self.options.one_se:
            best = (totals <= limit).argmax(axis=1)[None, :, None]
            excess = np.take_along_axis(errors, best, 2) - least * sizes / sizes.sum(axis=0)
            limit += np.sqrt((excess**2).sum(axis=0) * N_FOLDS / (N_FOLDS - 1))
        return CP_GRID[(totals <= limit).argmax(axis=1)]
