"""Each row's prediction by a model that did not learn from it.

An array of answers has a row per data row: the predicted class's position or the predicted number,
then, in classification, the class shares.
"""

from concurrent.futures import CancelledError
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Dataset, Floats, Task
from dtree.evaluate.folds import Groups, assign_folds
from dtree.evaluate.foreign import Foreign
from dtree.evaluate.metrics import Metrics, area_under_curve, measure
from dtree.evaluate.settings import METRICS, MetricName
from dtree.learn.options import Options
from dtree.threads import Progress, ThreadPool
from dtree.tree.model import most_probable


@dataclass(frozen=True)
class Tuned:
    """Whichever candidate scores best in a cross-validation of the training rows alone."""

    candidates: tuple[Options | Foreign, ...]
    folds: int = 5

    def misfit(self, task: Task) -> str | None:
        """Why some candidate cannot learn this task, or None if all can."""
        return next(filter(None, (each.misfit(task) for each in self.candidates)), None)


Learner = Options | Foreign | Tuned


@dataclass(frozen=True)
class Trial:
    """A dataset and the terms on which learners are tried on it."""

    dataset: Dataset
    groups: Groups | None
    metric: MetricName
    seed: int
    threads: int
    progress: Progress

    def leave_one_out(self, learner: Learner) -> Floats:
        if not isinstance(learner, Options):
            return self.cross_predict(learner, np.arange(len(self.dataset)))
        from dtree.learn.leave_one_out import leave_one_out

        outputs = leave_one_out(self.dataset, learner, threads=self.threads, progress=self.progress)
        return self.answers(outputs)

    def cross_predict(self, learner: Learner, folds: NDArray[np.intp]) -> Floats:
        """Answer each fold after learning from the others."""
        pool, done = ThreadPool(self.threads, self.progress), set[int]()
        n_folds = int(folds.max()) + 1
        pool.share_done = lambda: len(done) / n_folds

        def carry_on(_: float) -> None:
            if pool.stop[0]:
                raise CancelledError

        def answer(fold: int) -> Floats:
            rest = folds != fold
            groups = None if self.groups is None else self.groups[rest]
            inner = Trial(self.dataset.take(rest), groups, self.metric, self.seed, 1, carry_on)
            answers = inner._answer(learner, self.dataset.cells[:, ~rest])
            done.add(fold)
            return answers

        by_fold = np.concatenate(pool.map(answer, range(n_folds)))
        return by_fold[folds.argsort(kind="stable").argsort()]

    def choose(self, tuned: Tuned) -> int:
        """The position of the best candidate. The first wins a tie."""
        if len(self.dataset) < 2 or (self.groups is not None and len(set(self.groups)) < 2):
            return 0
        folds = assign_folds(self.dataset, tuned.folds, (self.seed,), self.groups)
        sign = METRICS[self.metric].sign
        scores = []
        for index, candidate in enumerate(tuned.candidates):
            answers = self.part(index, len(tuned.candidates)).cross_predict(candidate, folds)
            metrics = measure(self.dataset, answers[:, 0])
            if self.metric == "auc":
                metrics |= mean_auc(self.fold_metrics(answers, folds))
            scores.append(sign * metrics[self.metric] if self.metric in metrics else -np.inf)
        return int(np.isclose(scores, max(scores), rtol=1e-12, atol=0).argmax())

    def fold_metrics(self, answers: Floats, folds: NDArray[np.intp]) -> list[Metrics]:
        results = []
        for fold in range(folds.max() + 1):
            held, given = self.dataset.take(folds == fold), answers[folds == fold]
            results.append(measure(held, given[:, 0]))
            if given.shape[1] > 1 and (auc := area_under_curve(held, given[:, 1:])) is not None:
                results[-1]["auc"] = auc
        return results

    def part(self, index: int, n_parts: int) -> "Trial":
        """This trial, with its progress counted as one of several equal parts."""
        return replace(self, progress=lambda share: self.progress((index + share) / n_parts))

    def _answer(self, learner: Learner, cells: Floats) -> Floats:
        if isinstance(learner, Tuned):
            learner = learner.candidates[self.choose(learner)]
        if isinstance(learner, Foreign):
            return learner.answer(self.dataset, cells, self.seed)
        from dtree.learn.fit import fit
        from dtree.tree.predict import predict

        return self.answers(predict(fit(self.dataset, learner, progress=self.progress), cells))

    def answers(self, outputs: Floats) -> Floats:
        """A tree's class shares or means, as answers."""
        if self.dataset.schema.task == "regression":
            return outputs
        return np.column_stack([most_probable(outputs), outputs])


def mean_auc(folds: list[Metrics]) -> Metrics:
    """AUC is averaged over folds: pooling would rank one model's shares against another's."""
    areas = [metrics["auc"] for metrics in folds if "auc" in metrics]
    return {"auc": float(np.mean(areas))} if areas else {}
