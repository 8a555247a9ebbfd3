"""What a report is told about a study."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from dtree.data.schema import Dataset, Task, Value
from dtree.evaluate.compare import DIGITS
from dtree.evaluate.metrics import baseline
from dtree.evaluate.scores import Metrics, Scores
from dtree.evaluate.settings import METRICS, Evaluation, MetricName
from dtree.learn.explanation import Stability
from dtree.learn.options import Options
from dtree.tree.model import Tree

Files = dict[str, str]


@dataclass(frozen=True)
class Entry:
    """An algorithm of the study, with its settings as the user wrote them.

    One that a grid expanded to has the grid's name, and its own option values as `point`. One
    that is not scored as the study's others are has its own `evaluation`.
    """

    name: str
    settings: Mapping[str, object] = field(default_factory=dict)
    grid: str = ""
    point: Mapping[str, object] = field(default_factory=dict)
    evaluation: Evaluation | None = None


@dataclass(frozen=True)
class Design:
    """What was compared, and how."""

    entries: Sequence[Entry]
    evaluation: Evaluation = field(default_factory=Evaluation)
    seed: int = 0

    @cached_property
    def own_evaluations(self) -> dict[str, Evaluation]:
        """By algorithm, for those that are scored by another method than the study's."""
        return {entry.name: entry.evaluation for entry in self.entries if entry.evaluation}

    def evaluation_of(self, algorithm: str) -> Evaluation:
        return self.own_evaluations.get(algorithm, self.evaluation)


@dataclass(frozen=True)
class Score:
    """How one algorithm did on one dataset. `reason` says why it failed or was skipped."""

    algorithm: str
    status: Literal["ok", "failed", "skipped"] = "ok"
    reason: str = ""
    measured: Scores = field(default_factory=lambda: Scores(metrics={}))
    leaves: int | None = None
    depth: int | None = None

    def value(self, metric: MetricName) -> float | None:
        return self.measured.metrics.get(metric) if self.status == "ok" else None

    def standard_error(self, metric: MetricName) -> float | None:
        interval = self.measured.intervals.get(metric)
        return interval.standard_error if interval else None


@dataclass(frozen=True)
class Run:
    """A score with what lies behind it.

    `predicted` has each row's held-out class or number, repeat after repeat. `tree` was fitted to
    all rows under `options`. An estimator has no tree, and an unfinished run has only its score.
    """

    score: Score
    predicted: Sequence[Value] = ()
    tree: Tree | None = None
    options: Options | None = None
    stability: Mapping[int, Stability] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    """One dataset's row of the study's report. `failure` says why it could not be prepared.

    `baseline` scores the largest class, or the mean. `classes` is 0 in regression.
    """

    name: str
    scores: Sequence[Score]
    rows: int = 0
    features: int = 0
    classes: int = 0
    baseline: Metrics = field(default_factory=dict)
    failure: str = ""
    target: str = ""

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def values(self, metric: MetricName) -> dict[str, float]:
        """By algorithm, for those that have one."""
        values = ((score.algorithm, score.value(metric)) for score in self.scores)
        return {name: value for name, value in values if value is not None}

    def best_tree(self, metric: MetricName) -> Score | None:
        """Of trees with equal scores, the smallest."""
        return self._smallest_tree(metric, 0)

    def recommended(self, metric: MetricName) -> Score | None:
        """The smallest tree whose score is within one standard error of the best tree's."""
        best = self.best_tree(metric)
        return best and self._smallest_tree(metric, best.standard_error(metric) or 0)

    def _smallest_tree(self, metric: MetricName, margin: float) -> Score | None:
        trees = [
            (score.leaves, -METRICS[metric].sign * value, score)
            for score in self.scores
            if score.leaves and (value := score.value(metric)) is not None
        ]
        limit = min((loss for _, loss, _ in trees), default=math.inf) + margin
        near = [tree for tree in trees if tree[1] <= limit + abs(limit) * 10.0**-DIGITS]
        return min(near, key=lambda tree: tree[:2])[2] if near else None


def summarise(name: str, dataset: Dataset, scores: Sequence[Score]) -> Summary:
    features, classes = len(dataset.schema.features), len(dataset.schema.target.values)
    target = dataset.schema.target.name
    return Summary(name, scores, len(dataset), features, classes, baseline(dataset), target=target)
