"""What a study may say, and the entries that its algorithms expand to."""

import json
import math
import re
from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    create_model,
    model_validator,
)
from pydantic.json_schema import GenerateJsonSchema

from dtree.data.spec import DatasetSpec
from dtree.errors import DtreeError
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Learner, Tuned
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import ALGORITHMS, MOST_COMBINATIONS, Options
from dtree.learn.select.tuning import N_FOLDS
from dtree.report.config import ReportSettings
from dtree.report.inputs import Entry

Choices = dict[str, Annotated[list[JsonValue], Field(min_length=1)]]


def _hide_defaults(schema: dict[str, Any]) -> None:
    # An option's default depends on the algorithm, so an editor must not suggest one.
    for name in Options.model_fields:
        schema["properties"][name].pop("default")


# The learner's options, without the checks between them: a grid may supply the other half.
_fields: dict[str, Any] = {name: (f.annotation, f) for name, f in Options.model_fields.items()}
_TREE_OPTIONS = Options.model_fields.keys() - {"tune", "tune_folds"}
_OptionFields: Any = create_model("_OptionFields", **_fields)


class Algorithm(_OptionFields):  # type: ignore[misc]
    """A tree learner with its options, or an estimator with its params."""

    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        json_schema_extra=_hide_defaults,
        ser_json_inf_nan="constants",
    )

    estimator: str | None = None
    """The import path of a scikit-learn classifier or regressor."""
    params: dict[str, JsonValue] = Field({})
    """The estimator's arguments."""
    grid: Choices = Field({})
    """Values to try: each combination becomes an entry of its own."""
    tune: Choices = Field({})
    """Values to choose among, by cross-validation inside each fold."""
    evaluation: Evaluation | None = None
    """A method for this entry alone, as where the study's would take too long."""

    @property
    def fixed(self) -> dict[str, Any]:
        """The options or params that every combination shares."""
        if self.estimator:
            return dict(self.params)
        return dict(self.model_dump(exclude_unset=True, include=_TREE_OPTIONS))

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        given = self.model_fields_set
        if self.estimator and (options := sorted(given & _TREE_OPTIONS)):
            raise DtreeError(f"{options[0]} does not go with estimator: its settings go in params")
        if "params" in given and not self.estimator:
            raise DtreeError("params has no effect without estimator")
        if "tune_folds" in given and self.estimator and not self.tune:
            raise DtreeError("tune_folds has no effect without tune")
        names = [*self.fixed, *self.grid, *self.tune]
        if twice := [name for name in names if names.count(name) > 1]:
            raise DtreeError(f"{twice[0]} is set in two places; keep one")
        size = math.prod(map(len, [*self.grid.values(), *self.tune.values()]))
        if size > MOST_COMBINATIONS:
            raise DtreeError(f"{size:,} combinations are over the limit of {MOST_COMBINATIONS:,}")
        return self

    def expand(self, name: str, study: "Study") -> Iterator[tuple[Entry, Learner]]:
        """An entry for each combination in the grid, or the one entry where there is no grid."""
        shared = self.model_dump(exclude_unset=True, exclude={"grid", "evaluation"})
        evaluation = self._own_evaluation(study.evaluation)
        for point in _combinations(self.grid):
            learner = self._learner(name, self.fixed | point, study.seed)
            # No comma, since Snakemake cannot hand a wildcard that has one to a cluster.
            label = "+".join(f"{key}={_spell(value)}" for key, value in point.items())
            full, grid = (f"{name}-{label}", name) if point else (name, "")
            yield Entry(full, shared | point, grid, point, evaluation), learner

    def _own_evaluation(self, common: Evaluation) -> Evaluation | None:
        if not self.evaluation:
            return None
        if self.evaluation.metric or self.evaluation.group:
            raise DtreeError("metric and group are the whole study's: move them to its evaluation")
        given = self.evaluation.model_dump(exclude_unset=True)
        own = Evaluation(**common.model_dump(exclude={"method", "folds", "repeats"}) | given)
        return None if own.model_dump() == common.model_dump() else own

    def _learner(self, name: str, settings: dict[str, Any], seed: int) -> Learner:
        if self.estimator:
            choices = _combinations(self.tune)
            candidates = tuple(Estimator(self.estimator, settings | each) for each in choices)
            for candidate in candidates:
                candidate.build()
            return Tuned(candidates, self.tune_folds or N_FOLDS) if self.tune else candidates[0]
        if "algorithm" not in settings | self.tune and name not in ALGORITHMS:
            raise DtreeError(f"give an algorithm ({', '.join(ALGORITHMS)}) or an estimator")
        settings = settings | self.model_dump(exclude_unset=True, include={"tune", "tune_folds"})
        named = {} if "algorithm" in self.tune else {"algorithm": name}
        options = Options.model_validate(named | settings)
        if options.sets_rows_aside and "random_state" not in self.tune:
            return Options.model_validate(named | {"random_state": seed} | settings)
        return options


# As in `c45:`, with nothing after it.
_Blank = BeforeValidator(
    lambda given: {} if given is None else given, json_schema_input_type=Algorithm | None
)


class Study(BaseModel):
    """Datasets, the algorithms to try on each, and how to score them."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    datasets: Annotated[dict[str, DatasetSpec], Field(min_length=1)]
    algorithms: Annotated[dict[str, Annotated[Algorithm, _Blank]], Field(min_length=1)] = {
        name: Algorithm(algorithm=name) for name in ALGORITHMS
    }
    evaluation: Evaluation = Evaluation()
    report: ReportSettings = ReportSettings()
    stability: bool = True
    """Whether to find how many of the leave-one-out trees share each split."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Seeds the folds, and every algorithm that has no random_state of its own."""


class _EditorSchema(GenerateJsonSchema):
    def str_schema(self, schema: Any) -> dict[str, Any]:
        # An editor takes the labels `1` and `true` for other types, where dtree reads text.
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}


def json_schema() -> str:
    return json.dumps(Study.model_json_schema(schema_generator=_EditorSchema), indent=2) + "\n"


def _combinations(choices: Choices) -> list[dict[str, JsonValue]]:
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def _spell(value: JsonValue) -> str:
    """A grid's value as part of a folder's name."""
    text = json.dumps(value, ensure_ascii=False)
    return "_".join(re.findall(r"[\w.+-]+", text))
