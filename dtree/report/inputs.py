"""What a report is told about a study."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from dtree.data.prepared import Prepared
from dtree.data.schema import Task, Value
from dtree.evaluate.bootstrap import ResampledSplit
from dtree.evaluate.compare import DIGITS
from dtree.evaluate.metrics import baseline, positive_class
from dtree.evaluate.scores import Interval, Metrics, Scores
from dtree.evaluate.settings import METRICS, Evaluation, MetricName
from dtree.language import Language
from dtree.learn.explanation import Stability
from dtree.learn.options import Options
from dtree.tree.model import Tree

Texts = dict[str, str]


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
    """What was compared, how and with which software, and the language to say it in."""

    entries: Sequence[Entry]
    evaluation: Evaluation = field(default_factory=Evaluation)
    seed: int = 0
    language: Language = "en"
    versions: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def own_evaluations(self) -> dict[str, Evaluation]:
        """By algorithm, for those that are scored by another method than the study's."""
        return {entry.name: entry.evaluation for entry in self.entries if entry.evaluation}

    def metric_on(self, *summaries: "Summary") -> MetricName:
        """What ranks on datasets of one task. If all have costs, that is cost by default."""
        return self.evaluation.metric_for(summaries[0].task, all(each.costs for each in summaries))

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

    def interval(self, metric: MetricName) -> Interval | None:
        return self.measured.intervals.get(metric)

    def standard_error(self, metric: MetricName) -> float | None:
        return interval.standard_error if (interval := self.interval(metric)) else None

    def on_test(self) -> "Score":
        """The same algorithm's score on the dataset's test file."""
        return replace(self, measured=self.measured.test or Scores(metrics={}))


@dataclass(frozen=True)
class Result:
    """A score with what lies behind it.

    `predicted` has each row's held-out class or number, repeat after repeat. `tree` was fitted to
    all rows under `options`. An estimator has no tree, and an unfinished result has only its score.
    """

    score: Score
    predicted: Sequence[Value] = ()
    tree: Tree | None = None
    options: Options | None = None
    stability: Mapping[int, Stability] = field(default_factory=dict)
    resampled: Mapping[int, ResampledSplit] = field(default_factory=dict)


class MistakeCost(NamedTuple):
    actual: str
    predicted: str
    cost: float


@dataclass(frozen=True)
class Summary:
    """One dataset's row of the study's report. `failure` says why it could not be prepared.

    `baseline` scores the largest class, or with `costs` the cheapest, or the mean. `classes` is 0
    in regression. `mistake_costs` are those that are not 1, and `group` names the column of groups.
    """

    name: str
    scores: Sequence[Score]
    rows: int = 0
    features: int = 0
    classes: int = 0
    baseline: Metrics = field(default_factory=dict)
    failure: str = ""
    target: str = ""
    costs: bool = False
    mistake_costs: Sequence[MistakeCost] = ()
    group: str = ""
    has_missing: bool = False
    positive: str = ""

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def values(self, metric: MetricName) -> dict[str, float]:
        """By algorithm, for those that have one."""
        values = ((score.algorithm, score.value(metric)) for score in self.scores)
        return {name: value for name, value in values if value is not None}

    def leaders(self, metric: MetricName) -> list[Score]:
        """Those that share the best score."""
        values = self.values(metric)
        best = [name for name, value in values.items() if is_best(metric, value, values.values())]
        return [score for score in self.scores if score.algorithm in best]

    def beats_baseline(self, score: Score, metric: MetricName) -> bool:
        if (baseline := self.baseline.get(metric)) is None:
            return True
        value = score.value(metric)
        return value is not None and not is_best(metric, baseline, [baseline, value])

    def baseline_in_interval(self, score: Score, metric: MetricName) -> bool:
        interval, baseline = score.interval(metric), self.baseline.get(metric, math.nan)
        return interval is not None and interval.low <= baseline <= interval.high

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


def summarise(name: str, prepared: Prepared, scores: Sequence[Score]) -> Summary:
    dataset, schema, columns = prepared.dataset, prepared.dataset.schema, prepared.decisions.columns
    positive = positive_class(dataset, prepared.positive)
    return Summary(
        name,
        scores,
        len(dataset),
        len(schema.features),
        len(schema.target.values),
        baseline(dataset, prepared.positive, prepared.costs),
        target=schema.target.name,
        costs=prepared.costs is not None,
        mistake_costs=_mistake_costs(prepared),
        group=next((each.name for each in columns if each.role == "group"), ""),
        has_missing=any(each.n_missing for each in columns if each.role == "feature"),
        positive="" if positive is None else str(schema.target.values[positive]),
    )


def _mistake_costs(prepared: Prepared) -> list[MistakeCost]:
    if (costs := prepared.costs) is None:
        return []
    classes = [str(value) for value in prepared.dataset.schema.target.values]
    return [
        MistakeCost(classes[actual], classes[predicted], costs.item(actual, predicted))
        for actual, predicted in np.argwhere(costs != 1 - np.eye(len(costs))).tolist()
    ]


def is_best(metric: MetricName, value: float, values: Iterable[float]) -> bool:
    best = (max if METRICS[metric].sign > 0 else min)(values)
    return math.isclose(value, best, rel_tol=10.0**-DIGITS)
