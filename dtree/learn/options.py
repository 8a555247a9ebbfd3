"""The learner's options, and the algorithms as rows of defaults for them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from dtree.data.schema import Task, Value
from dtree.errors import DtreeError
from dtree.learn.search.criteria import CRITERIA, ENTROPY

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]

ALGORITHMS: dict[str, dict[str, Any]] = {
    "id3": {"criterion": "gain"},
    "c45": {
        "criterion": "gain_ratio",
        "thresholds": "mdl",
        "prune": "error_based",
        "min_samples_leaf": 2,
    },
    "cart": {"criterion": "gini", "splits": "subset", "missing": "surrogate", "min_gain": 0},
}
# Options that mean something only when another has a certain value.
NEEDS = {
    "confidence": ("prune", "error_based"),
    "subtree_raising": ("prune", "error_based"),
    "cp": ("prune", "cost_complexity"),
    "one_se": ("cp", "cv"),
    "validation_share": ("prune", "reduced_error"),
}


class Options(BaseModel):
    """An algorithm and whatever overrides its defaults. YAML keys and keywords are these fields."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    algorithm: Literal["id3", "c45", "cart"] = "cart"
    criterion: Literal[*CRITERIA] = "gain"  # type: ignore[valid-type]
    splits: Literal["multiway", "subset", "one_vs_rest"] = "multiway"
    thresholds: Literal["midpoint", "mdl"] = "midpoint"
    missing: Literal["fractional", "surrogate"] = "fractional"
    prune: Literal["none", "collapse", "error_based", "cost_complexity", "reduced_error"] = "none"
    max_depth: Annotated[int, Field(ge=0)] | None = None
    min_samples_split: Amount = 2
    min_samples_leaf: Amount = 1
    min_impurity: Amount = 0
    min_gain: Amount = 1e-6
    reuse_features: bool = True
    ties: Literal["first", "last"] = "first"
    confidence: Annotated[float, Field(gt=0, le=0.5)] = 0.25
    subtree_raising: bool = True
    cp: Amount | Literal["cv"] = 0.01
    one_se: bool = False
    validation_share: Annotated[float, Field(gt=0, lt=1)] = 1 / 3
    class_weight: Literal["balanced"] | dict[Value, Amount] | None = None
    random_state: Annotated[int, Field(ge=0, lt=2**32)] = 0

    @model_validator(mode="after")
    def _take_the_algorithms_defaults(self) -> Self:
        # Written past pydantic, so that `model_fields_set` stays what the user chose.
        for name, value in ALGORITHMS[self.algorithm].items():
            if name not in self.model_fields_set:
                self.__dict__[name] = value
        for name, (other, value) in NEEDS.items():
            if name in self.model_fields_set and getattr(self, other) != value:
                raise DtreeError(f"{name} has no effect without {other}: {value}")
        if self.thresholds == "mdl" and CRITERIA[self.criterion].formula != ENTROPY:
            raise DtreeError(
                f"thresholds: mdl charges bits, which {self.criterion} does not measure; "
                "set thresholds: midpoint"
            )
        if self.missing == "surrogate" and self.splits == "multiway" and "missing" in self.chosen():
            raise DtreeError("surrogates stand in for two-way splits, not for splits: multiway")
        if self.splits == "multiway":
            self.__dict__["missing"] = "fractional"
        return self

    def chosen(self) -> dict[str, Any]:
        """What the user set: `Options(**options.chosen())` equals `options`."""
        return self.model_dump(exclude_unset=True)

    def misfit(self, task: Task) -> str | None:
        """Why these options cannot learn this task, or None if they can."""
        suits = CRITERIA[self.criterion].task == task
        if task == "classification":
            return None if suits else f"criterion: {self.criterion} needs a numeric target"
        by_default = self.algorithm == "cart" and "criterion" not in self.model_fields_set
        if not (suits or by_default):
            return f"criterion: {self.criterion} needs classes, and this target is numeric"
        if self.prune in ("collapse", "error_based"):
            return f"prune: {self.prune} counts wrong classes, and this target is numeric"
        if self.class_weight is not None:
            return "class_weight needs classes, and this target is numeric"
        return None

    def for_task(self, task: Task) -> Self:
        """These options with the task's criterion, or an error that says why they do not fit."""
        if reason := self.misfit(task):
            raise DtreeError(reason)
        if CRITERIA[self.criterion].task != task:
            return self.model_copy(update={"criterion": "squared_error"})
        return self
