"""The learner's options, and the algorithms as rows of defaults for them."""

import math
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from dtree.data.schema import Task, Value
from dtree.errors import DtreeError
from dtree.language import tr
from dtree.learn.select.guides import GUIDES
from dtree.learn.select.pruners import PRUNERS
from dtree.learn.split.criteria import CRITERIA, ENTROPY

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Setting = JsonValue | dict[Value, Any]

MOST_COMBINATIONS = 1000
_CART = {"criterion": "gini", "splits": "subset", "missing": "surrogate", "min_gain": 0}
ALGORITHMS: dict[str, dict[str, Any]] = {
    "id3": {"criterion": "gain"},
    "c45": {
        "criterion": "gain_ratio",
        "thresholds": "mdl",
        "prune": "error_based",
        "min_samples_leaf": 2,
    },
    "cart": _CART,
    "compact": _CART | {"max_leaf_nodes": 32, "min_samples_leaf": 2},
}
# Options that mean something only when another has a certain value.
NEEDS = {
    **{option: ("prune", name) for name, row in PRUNERS.items() for option in row.options},
    "one_se": ("cp", "cv"),
}
# Options that say how to tune, and cannot be tuned.
TUNING = ("tune", "tune_folds", "tune_metric", "positive", "one_se", "costs")


class Options(BaseModel):
    """An algorithm and whatever overrides its defaults. YAML keys and keywords are these fields."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    algorithm: Literal[*ALGORITHMS] = "cart"  # type: ignore[valid-type]
    criterion: Literal[*CRITERIA] = "gain"  # type: ignore[valid-type]
    splits: Literal["multiway", "subset", "one_vs_rest"] = "multiway"
    thresholds: Literal["midpoint", "mdl"] = "midpoint"
    missing: Literal["fractional", "surrogate"] = "fractional"
    prune: Literal[*PRUNERS] = "none"  # type: ignore[valid-type]
    max_depth: Annotated[int, Field(ge=0)] | None = None
    max_leaf_nodes: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    min_samples_split: Amount = 2
    min_samples_leaf: Amount = 1
    min_impurity: Amount = 0
    min_gain: Amount = 1e-6
    shrinkage: Amount = 0
    reuse_features: bool = True
    ties: Literal["first", "last"] = "first"
    confidence: Annotated[float, Field(gt=0, le=0.5)] = 0.25
    subtree_raising: bool = True
    cp: Amount | Literal["cv"] = 0.01
    one_se: bool = False
    validation_share: Annotated[float, Field(gt=0, lt=1)] = 1 / 3
    class_weight: Literal["balanced"] | dict[Value, Amount] | None = None
    costs: dict[Value, Amount | dict[Value, Amount]] | None = None
    tune: dict[str, Annotated[list[Setting], Field(min_length=1)]] = Field({})
    tune_folds: Annotated[int, Field(ge=2, le=1000)] | None = None
    tune_metric: Literal[*GUIDES] | None = None  # type: ignore[valid-type]
    positive: Value | None = None
    random_state: Annotated[int, Field(ge=0, lt=2**32)] = 0

    @model_validator(mode="after")
    def _take_the_algorithms_defaults(self) -> Self:
        # Written past pydantic, so that `model_fields_set` stays what the user chose.
        for name, value in ALGORITHMS[self.algorithm].items():
            if name not in self.model_fields_set:
                self.__dict__[name] = value
        if self.splits == "multiway" and "missing" not in self.model_fields_set:
            self.__dict__["missing"] = "fractional"
        if self.tune:
            self._check_tune()
        else:
            self._check_together()
        return self

    def _check_tune(self) -> None:
        for name in self.tune:
            if name in TUNING:
                raise DtreeError(f"{name} cannot be tuned")
            if name in self.model_fields_set:
                raise DtreeError(f"{name} is set in two places; keep one")
        if (size := math.prod(map(len, self.tune.values()))) > MOST_COMBINATIONS:
            raise DtreeError(f"{size:,} combinations are over the limit of {MOST_COMBINATIONS:,}")
        self.untuned()

    def _check_together(self) -> None:
        for name, (other, value) in NEEDS.items():
            if name in self.model_fields_set and getattr(self, other) != value:
                raise DtreeError(f"{name} has no effect without {other}: {value}")
        for name in ("tune_folds", "tune_metric", "positive"):
            if getattr(self, name) is not None and not self.is_tuned:
                raise DtreeError(f"{name} has no effect without tune")
        if self.thresholds == "mdl" and CRITERIA[self.criterion].formula != ENTROPY:
            raise DtreeError(
                f"thresholds: mdl charges bits, which {self.criterion} does not measure; "
                "set thresholds: midpoint"
            )
        if self.missing == "surrogate" and self.splits == "multiway":
            raise DtreeError("surrogates stand in for two-way splits, not for splits: multiway")

    @property
    def is_tuned(self) -> bool:
        return bool(self.tune) or self.cp == "cv" or self.algorithm == "compact"

    @property
    def sets_rows_aside(self) -> bool:
        return self.is_tuned or PRUNERS[self.prune].sets_rows_aside

    def chosen(self) -> dict[str, Any]:
        """What the user set: `Options(**options.chosen())` equals `options`."""
        return self.model_dump(exclude_unset=True)

    def at(self, params: dict[str, Any]) -> "Options":
        """These options with one value for each key of `tune`."""
        if not self.tune:
            return self
        fixed = self.model_dump(exclude_unset=True, exclude={*TUNING} - {"one_se", "costs"})
        return Options(**fixed, **{name: params[name] for name in self.tune})

    def top_only(self, depth: int) -> Self:
        """For the top of the unpruned tree that these options, which have no `tune`, start from."""
        algorithm = "cart" if self.algorithm == "compact" else self.algorithm
        unselected = {"prune": "none", "cp": 0, "max_leaf_nodes": None, "tune_metric": None}
        return self.model_copy(update={"algorithm": algorithm, "max_depth": depth, **unselected})

    def untuned(self) -> list[tuple[dict[str, Any], "Options"]]:
        """Each combination of the values in `tune`, and the options that it gives."""
        points = (dict(zip(self.tune, row, strict=True)) for row in product(*self.tune.values()))
        return [(params, self.at(params)) for params in points]

    def misfit(self, task: Task) -> str | None:
        """Why these options cannot learn this task, or None if they can."""
        if self.tune_metric and GUIDES[self.tune_metric].task != task:
            return tr(
                "tune_metric: {metric} is not for {task}", metric=self.tune_metric, task=tr(task)
            )
        if self.tune:
            return next(filter(None, (each.misfit(task) for _, each in self.untuned())), None)
        suits = CRITERIA[self.criterion].task == task
        if task == "classification":
            return (
                None
                if suits
                else tr("criterion: {criterion} needs a numeric target", criterion=self.criterion)
            )
        by_default = (
            self.algorithm in ("cart", "compact") and "criterion" not in self.model_fields_set
        )
        if not (suits or by_default):
            return tr(
                "criterion: {criterion} needs classes, and this target is numeric",
                criterion=self.criterion,
            )
        if PRUNERS[self.prune].needs_classes:
            return tr(
                "prune: {prune} counts wrong classes, and this target is numeric", prune=self.prune
            )
        for name in ("class_weight", "costs"):
            if getattr(self, name) is not None:
                return tr("{name} needs classes, and this target is numeric", name=name)
        return None

    def for_task(self, task: Task) -> Self:
        """These options with the task's criterion, or an error that says why they do not fit."""
        if reason := self.misfit(task):
            raise DtreeError(reason)
        if not self.tune and CRITERIA[self.criterion].task != task:
            return self.model_copy(update={"criterion": "squared_error"})
        return self
