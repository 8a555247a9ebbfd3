"""The study's `evaluation` key, and the metrics that it can name."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from dtree.data.schema import Task
from dtree.errors import DtreeError
from dtree.language import N_, tr


class Metric(NamedTuple):
    """`sign` is the factor that makes more better. An error `in_target_units` has no fixed size."""

    english_title: str
    task: Task
    sign: Literal[1, -1] = 1
    in_target_units: bool = False

    @property
    def title(self) -> str:
        return tr(self.english_title)


MetricName = Literal[
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "kappa",
    "auc",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "brier",
    "cost",
    "rmse",
    "mae",
    "r2",
]
# The first of each task ranks, unless the study chooses another.
METRICS: dict[MetricName, Metric] = {
    "accuracy": Metric(N_("accuracy"), "classification"),
    "balanced_accuracy": Metric(N_("balanced accuracy"), "classification"),
    "macro_f1": Metric(N_("macro F1"), "classification"),
    "kappa": Metric(N_("kappa"), "classification"),
    "auc": Metric("AUC", "classification"),
    "sensitivity": Metric(N_("sensitivity"), "classification"),
    "specificity": Metric(N_("specificity"), "classification"),
    "ppv": Metric(N_("PPV"), "classification"),
    "npv": Metric(N_("NPV"), "classification"),
    "brier": Metric(N_("Brier score"), "classification", sign=-1),
    "cost": Metric(N_("cost"), "classification", sign=-1, in_target_units=True),
    "rmse": Metric("RMSE", "regression", sign=-1, in_target_units=True),
    "mae": Metric("MAE", "regression", sign=-1, in_target_units=True),
    "r2": Metric("R²", "regression"),
}


class Evaluation(BaseModel):
    """How every algorithm is scored."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    method: Literal["leave_one_out", "k_fold"] = "leave_one_out"
    folds: Annotated[int, Field(ge=2)] = 10
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    group: Annotated[
        str | None, Field(description="A column: rows that share its value share a fold.")
    ] = None
    metric: Annotated[
        tuple[MetricName, ...],
        BeforeValidator(
            lambda given: [given] if isinstance(given, str) else given,
            json_schema_input_type=MetricName | list[MetricName],
        ),
        Field(description="What ranks and tunes: one metric, or one for each task."),
    ] = ()
    intervals: Annotated[bool, Field(description="Whether each score gets a 95% interval.")] = True

    @model_validator(mode="after")
    def _refuse_what_would_be_ignored(self) -> Self:
        if self.method == "leave_one_out":
            for name in ("folds", "repeats"):
                if getattr(self, name) != Evaluation.model_fields[name].default:
                    raise DtreeError(f"{name} has no effect without method: k_fold")
        if len({METRICS[name].task for name in self.metric}) < len(self.metric):
            raise DtreeError("metric takes at most one for classification and one for regression")
        return self

    def metric_for(self, task: Task, has_costs: bool = False) -> MetricName:
        """The one that was named; or else cost, where there are costs; or else the task's first."""
        by_cost: tuple[MetricName, ...] = ("cost",) if has_costs else ()
        names = (*self.metric, *by_cost, *METRICS)
        return next(name for name in names if METRICS[name].task == task)
