"""What a report is told about a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from dtree.data.schema import Floats
from dtree.learn.findings import Stability
from dtree.learn.options import Options
from dtree.tree.model import Tree

Files = dict[str, str]


@dataclass(frozen=True)
class Entry:
    """An algorithm of the study, with its settings as the user wrote them.

    One that a grid expanded to has the grid's name, and its own option values as `point`.
    """

    name: str
    settings: Mapping[str, object] = field(default_factory=dict)
    grid: str = ""
    point: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Design:
    """What was compared, and how. `folds` is None under leave-one-out.

    `metric` ranks the algorithms on the task that it fits; accuracy or RMSE does on the other.
    """

    entries: Sequence[Entry]
    metric: str = "accuracy"
    folds: int | None = None
    repeats: int = 1
    group: str = ""
    seed: int = 0


@dataclass(frozen=True)
class Score:
    """How one algorithm did on one dataset. `reason` says why it failed or was skipped.

    `metrics` come from the pooled predictions. Under k-fold, `by_fold` has each metric on each
    fold of each repeat.
    """

    algorithm: str
    status: Literal["ok", "failed", "skipped"] = "ok"
    reason: str = ""
    metrics: Mapping[str, float] = field(default_factory=dict)
    by_fold: Mapping[str, Sequence[float]] = field(default_factory=dict)
    leaves: int | None = None
    depth: int | None = None


@dataclass(frozen=True)
class Run:
    """A score with what lies behind it.

    `predictions` has the shape (repeats, rows, outputs). `tree` was fitted to all rows under
    `options`. An estimator has no tree, and a run that did not finish has only its score.
    """

    score: Score
    predictions: Floats | None = None
    tree: Tree | None = None
    options: Options | None = None
    stability: Mapping[int, Stability] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    """One dataset's row of the study's report. `failure` says why it could not be prepared.

    `baseline` is the largest class's share, or the RMSE of predicting the mean. `classes` is 0 in
    regression.
    """

    name: str
    scores: Sequence[Score]
    rows: int = 0
    features: int = 0
    classes: int = 0
    baseline: float = 0.0
    failure: str = ""
