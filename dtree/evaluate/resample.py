"""Each row's prediction by a model that did not learn from it.

An array of predictions has a row per data row: the predicted class's position or the predicted
number, then, in classification, the class probabilities.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from dtree.data.costs import cost_matrix
from dtree.data.prepared import Prepared
from dtree.data.schema import Dataset, Floats, Task
from dtree.errors import DtreeError
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.folds import Groups, assign_folds
from dtree.evaluate.metrics import as_predictions, measure, positive_class
from dtree.evaluate.roc import Fold, mean_auc
from dtree.evaluate.scores import Metrics
from dtree.evaluate.settings import METRICS, MetricName
from dtree.language import N_
from dtree.learn.options import Options
from dtree.learn.select.grid import PER_TREE
from dtree.threads import Progress, ThreadPool
from dtree.tree.model import Tree

if TYPE_CHECKING:
    from dtree.learn.refits import Refits

Rows = NDArray[np.intp]
Item = TypeVar("Item")
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Tuned:
    """Whichever candidate scores best in a cross-validation of the training rows alone."""

    candidates: tuple[Options | Estimator, ...]
    folds: int = 5

    def misfit(self, task: Task) -> str | None:
        """Why some candidate cannot learn this task, or None if all can."""
        return next(filter(None, (each.misfit(task) for each in self.candidates)), None)


Learner = Options | Estimator | Tuned


def first_candidate(learner: Learner) -> Options | Estimator:
    """A tuned learner's candidates are all trees, or all of one estimator."""
    return learner.candidates[0] if isinstance(learner, Tuned) else learner


def as_chosen(options: Options, tree: Tree) -> Options:
    """Options that tune nothing, and have the values that tuning chose for this tree."""
    options = options.at(dict(tree.best_params))
    algorithm = "cart" if options.algorithm == "compact" else options.algorithm
    tuning = dict.fromkeys(("tune_folds", "tune_metric", "positive")) | {"one_se": False}
    chosen = {name: value for name, value in tree.best_params.items() if name in PER_TREE}
    return options.model_copy(update={**tuning, **chosen, "algorithm": algorithm})


@dataclass(frozen=True)
class Resampler:
    """A dataset and the terms on which learners are tried on it. `metric` guides tuning."""

    dataset: Dataset
    groups: Groups | None = None
    positive: int | None = None
    costs: Floats | None = None
    metric: MetricName = "accuracy"
    seed: int = 0
    threads: int = 1
    progress: Progress = lambda _: None
    warnings: set[str] = field(default_factory=set)
    nested: bool = False
    own_costs: Floats | None = None  # the learner's, which decide its classes in place of `costs`

    @classmethod
    def of(cls, data: Prepared, seed: int, threads: int = 1) -> Self:
        """For a study's dataset."""
        positive = positive_class(data.dataset, data.positive)
        return cls(data.dataset, data.groups, positive, data.costs, seed=seed, threads=threads)

    def obeying(self, learner: Learner) -> Self:
        """This resampler, for a learner that may have costs of its own."""
        first = first_candidate(learner)
        if not (isinstance(first, Options) and first.costs):
            return self
        own = cost_matrix(first.costs, self.dataset.schema.target.values)
        return replace(self, own_costs=own, costs=own if self.costs is None else self.costs)

    def take(self, rows: Rows) -> Self:
        if np.array_equal(rows, np.arange(len(self.dataset))):
            return self  # whose dataset may be encoded already
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, dataset=self.dataset.take(rows), groups=groups)

    def fit(self, options: Options, rows: Rows) -> Tree:
        """The tree of some of the rows."""
        from dtree.learn.fit import fit

        part = self.take(rows)
        return fit(
            part.dataset, options, groups=part.groups, threads=self.threads, progress=self.progress
        )

    def fit_predict(self, learner: Learner, rows: Rows, cells: Floats) -> Floats:
        """Learn from some of the rows, tuning included, and predict others."""
        if isinstance(learner, Tuned):
            learner = learner.candidates[self.take(rows).choose(learner)]
        if isinstance(learner, Options):
            from dtree.tree.predict import predict

            return self.decide(predict(self.fit(learner, rows), cells))
        predictions = learner.fit_predict(self.dataset.take(rows), cells, self.seed, self.warnings)
        if self.costs is None:
            return predictions
        if np.isnan(predictions).any():
            self.warnings.add(
                N_("It gives no probabilities, so its classes take no account of costs.")
            )
            return predictions
        return self.decide(predictions[:, 1:])

    def decide(self, outputs: Floats) -> Floats:
        costs = self.costs if self.own_costs is None else self.own_costs
        return as_predictions(self.dataset, outputs, costs)

    def shares_work(self, learner: Learner) -> bool:
        """Whether leave-one-out needs no refits."""
        return isinstance(learner, Options) and self.groups is None

    def leave_one_out(self, learner: Learner) -> Floats:
        """Leave out each row in turn, or each group."""
        if isinstance(learner, Options) and self.shares_work(learner):
            from dtree.learn.leave_one_out import leave_one_out

            return self.decide(
                leave_one_out(self.dataset, learner, threads=self.threads, progress=self.progress)
            )
        if self.n_units < 2:
            raise DtreeError("leave-one-out needs at least two groups, and the rows are all of one")
        keys = np.arange(len(self.dataset)) if self.groups is None else self.groups
        return self.cross_predict(learner, np.unique(keys, return_inverse=True)[1])

    @property
    def n_units(self) -> int:
        """How many groups there are, or else rows."""
        return len(self.dataset) if self.groups is None else len(np.unique(self.groups))

    def assign_folds(self, n_folds: int, *repeat: int) -> Rows:
        return assign_folds(self.dataset, n_folds, (self.seed, *repeat), self.groups)

    def cross_predict(self, learner: Learner, folds: Rows) -> Floats:
        """Predict each fold after learning from the others."""
        if isinstance(learner, Options):
            return self.decide(self.cross_estimate([learner], [folds])[0, 0])

        def predict_fold(inner: Resampler, fold: int) -> Floats:
            held_out = self.dataset.cells[:, folds == fold]
            return inner.fit_predict(learner, np.flatnonzero(folds != fold), held_out)

        by_fold = np.concatenate(self.map(predict_fold, range(folds.max() + 1)))
        return by_fold[folds.argsort(kind="stable").argsort()]

    def cross_estimate(self, variants: Sequence[Options], plans: Sequence[Rows]) -> Floats:
        """By variant and plan, each row's class shares or mean by the tree that lacks its fold."""
        refits = self.refits(variants)
        outputs = np.empty((len(variants), len(plans), len(self.dataset), refits.width))

        def predict_fold(inner: Resampler, job: tuple[int, int]) -> None:
            plan, fold = job
            rows, new = np.flatnonzero(plans[plan] != fold), np.flatnonzero(plans[plan] == fold)
            outputs[:, plan, new] = refits.predict(rows, new, inner.progress)

        self.map(predict_fold, [(at, f) for at, p in enumerate(plans) for f in range(p.max() + 1)])
        return outputs

    def refits(self, variants: Sequence[Options]) -> "Refits":
        from dtree.learn.refits import Refits

        return Refits(self.dataset, variants, self.groups)

    def by_fold(self, predictions: Floats, folds: Rows) -> list[Fold]:
        whole = Fold.of(self.dataset, predictions)
        return [Fold(*(part[folds == fold] for part in whole)) for fold in range(folds.max() + 1)]

    def measure(self, predictions: Floats, folds: Sequence[Fold] = ()) -> Metrics:
        """The metrics of the pooled predictions, and the AUC of the folds."""
        metrics = measure(self.dataset, predictions, self.positive, self.costs)
        return metrics | mean_auc(folds, self.positive)

    def measure_rows(self, predictions: Floats, rows: Rows) -> Metrics:
        """The metrics of the predictions for some rows, all ranked together for AUC."""
        part = replace(self.dataset, cells=self.dataset.cells[:0]).take(rows)
        metrics = measure(part, predictions, self.positive, self.costs)
        return metrics | mean_auc([Fold.of(part, predictions)], self.positive)

    def choose(self, tuned: Tuned) -> int:
        """The position of the best candidate. The first wins a tie."""
        if self.n_units < 2:
            return 0
        folds, results = self.assign_folds(tuned.folds), []
        for index, candidate in enumerate(tuned.candidates):
            part = self.part(index / len(tuned.candidates), (index + 1) / len(tuned.candidates))
            predictions = part.cross_predict(candidate, folds)
            ranked = self.by_fold(predictions, folds) if self.metric == "auc" else []
            results.append(self.measure(predictions, ranked))
        # Where no candidate has the metric, as with sensitivity on many classes, another must do.
        for metric in (self.metric, *METRICS):
            if any(metric in each for each in results):
                sign = METRICS[metric].sign
                scores = [sign * each.get(metric, -sign * np.inf) for each in results]
                return int(np.isclose(scores, max(scores), rtol=1e-12, atol=0).argmax())
        return 0

    def part(self, start: float, end: float) -> Self:
        """This resampler, with its progress counted as a part of the whole."""
        return replace(self, progress=lambda share: self.progress(start + share * (end - start)))

    def map(self, work: Callable[[Self, Item], Returned], items: Sequence[Item]) -> list[Returned]:
        """Work on the items side by side, each with a resampler that starts no more threads."""
        pool, done = ThreadPool(0 if self.nested else self.threads, self.progress), list[Item]()
        pool.share_done = lambda: len(done) / len(items)

        def carry_on(_: float) -> None:
            if pool.stop[0]:
                raise CancelledError

        inner = self if self.nested else replace(self, threads=1, progress=carry_on, nested=True)

        def counted(item: Item) -> Returned:
            inner.progress(0)
            result = work(inner, item)
            done.append(item)
            return result

        return pool.map(counted, items)
