"""A study's entries on one of its datasets: the tree of all rows, and all that is measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dtree.data.prepared import Prepared
from dtree.evaluate import scoring
from dtree.evaluate.bootstrap import Bootstrap, ResampledSplit
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Learner, Resampler
from dtree.evaluate.settings import Evaluation
from dtree.evaluate.shared import Descended, Trained, descend_together
from dtree.learn.explanation import Stability
from dtree.learn.options import Options
from dtree.threads import Progress
from dtree.tree.model import Tree


@dataclass(frozen=True)
class Evaluated:
    """The predictions have the source's row numbers. The other two are by node."""

    outcome: scoring.Outcome
    stability: dict[int, Stability] = field(default_factory=dict)
    resampled: dict[int, ResampledSplit] = field(default_factory=dict)


class Evaluator:
    def __init__(
        self, data: Prepared, evaluation: Evaluation, seed: int, threads: int, progress: Progress
    ) -> None:
        self.data, self.evaluation = data, evaluation
        self.whole = replace(Resampler.of(data, seed, threads), progress=progress)

    def settled(self, learner: Learner) -> Learner:
        data = self.data
        return scoring.settled(learner, data.dataset, self.evaluation, data.positive, data.costs)

    def train(self, learner: Learner) -> Trained:
        learner = self.settled(learner)
        options = scoring.choose(self.whole, learner, self.evaluation)
        assert isinstance(options, Options)
        return Trained(learner, options, self.whole.fit(options, np.arange(len(self.data.rows))))

    def estimator(self, learner: Learner) -> Evaluated:
        outcome, whole = self._score(self.whole, learner, Descended()), self.whole.part(1, 1)
        chosen = scoring.choose(whole, learner, self.evaluation)
        assert isinstance(chosen, Estimator)
        outcome.scores.coefficients = chosen.coefficients(whole.dataset, whole.seed, whole.positive)
        return Evaluated(outcome)

    def trees(
        self, trained: Sequence[Trained], stability: bool, drawn: Callable[[Tree], list[int]]
    ) -> list[Evaluated]:
        """With `stability`, the splits that will be `drawn` are resampled too."""
        whole, bootstrap, results = self.whole, Bootstrap(self.whole), {}
        found = [Descended() for _ in trained]
        if len(whole.dataset) > 1:
            found = descend_together(whole.part(0, 0.5), trained, self.evaluation, stability)
        # The deepest first, since its resamples may serve the others.
        order = sorted(range(len(trained)), key=lambda at: -trained[at].tree.depth)
        for turn, at in enumerate(order):
            learner, options, tree = trained[at]
            part = whole.part(0.5, 1).part(turn / len(trained), (turn + 1) / len(trained))
            outcome = self._score(part, learner, found[at])
            resampled = bootstrap.splits(options, tree, drawn(tree)) if stability else {}
            results[at] = Evaluated(outcome, found[at].stability, resampled)
        return [results[at] for at in range(len(trained))]

    def _score(self, part: Resampler, learner: Learner, found: Descended) -> scoring.Outcome:
        data = self.data
        outcome = scoring.evaluate(
            data.dataset,
            learner,
            self.evaluation,
            seed=part.seed,
            groups=data.groups,
            positive=data.positive,
            costs=data.costs,
            test=data.test,
            test_groups=data.test_groups,
            threads=part.threads,
            progress=part.progress,
            left_out=found.left_out,
            left_out_in_blocks=found.in_blocks,
            in_folds=found.in_folds,
        )
        outcome.scores.by_size = found.by_size
        outcome.predictions["row"] = data.rows[outcome.predictions["row"]]
        return outcome
