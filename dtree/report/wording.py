"""Numbers and phrases as every page writes them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from dtree.data.schema import Task
from dtree.evaluate.compare import DIGITS
from dtree.evaluate.settings import METRICS, Evaluation, MetricName
from dtree.export.phrases import number_label
from dtree.report.blocks import Block, Link, Note, Paragraph, Strong, Text
from dtree.report.inputs import Design, Score

UNDEFINED = "–"
PERCENTAGES = ("accuracy", "balanced_accuracy")
BASELINES: dict[Task, str] = {"classification": "largest class", "regression": "mean only"}


def score_text(metric: MetricName, value: float | None) -> str:
    if value is None:
        return UNDEFINED
    if METRICS[metric].in_target_units:
        return amount(value)
    return f"{value:z.2%}" if metric in PERCENTAGES else f"{value:z.3f}"


def amount(value: float) -> str:
    """A quantity in the target's units, to at least four digits."""
    return f"{value:,.0f}" if 999.9 < abs(value) < 1e12 else f"{value:#.4g}"


def p_text(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else f"{p:.4f}"


def is_best(metric: MetricName, value: float, values: Iterable[float]) -> bool:
    best = (min if METRICS[metric].in_target_units else max)(values)
    return math.isclose(value, best, rel_tol=10.0**-DIGITS)


def score_cells(metric: MetricName, scores: Sequence[Score]) -> list[Text]:
    """Each score, in bold where it is the best of several, or else its status."""
    known = [value for score in scores if (value := score.value(metric)) is not None]

    def cell(score: Score) -> Text:
        if (value := score.value(metric)) is None:
            return UNDEFINED if score.status == "ok" else Note(score.status)
        text = score_text(metric, value)
        return Strong(text) if known[1:] and is_best(metric, value, known) else text

    return [cell(score) for score in scores]


def metrics_of(task: Task, evaluation: Evaluation) -> list[MetricName]:
    """The metrics to show, with the one that ranks first."""
    names = [name for name, metric in METRICS.items() if metric.task == task]
    names = [name for name in names if name != "auc" or evaluation.method == "k_fold"]
    return sorted(names, key=lambda name: name != evaluation.metric_for(task))


def method_text(evaluation: Evaluation) -> str:
    if evaluation.method == "leave_one_out":
        return "leave-one-out"
    repeats = f"{evaluation.repeats} × " if evaluation.repeats > 1 else ""
    group = f" grouped by {evaluation.group}" if evaluation.group else ""
    return f"{repeats}{evaluation.folds}-fold cross-validation{group}"


def marked(algorithm: str, design: Design) -> str:
    """Its name in a table, with a dagger if it has an evaluation of its own."""
    return f"{algorithm} †" if algorithm in design.own_evaluations else algorithm


def dagger_notes(design: Design) -> list[str]:
    return [
        f"† {name} is scored by {method_text(own)}, so its scores are not strictly comparable."
        for name, own in design.own_evaluations.items()
    ]


def settings_text(value: object) -> str:
    """Settings as YAML would have them on one line."""
    match value:
        case Mapping():
            return ", ".join(f"{key}: {_setting(each)}" for key, each in value.items())
        case list() | tuple():
            return f"[{', '.join(map(_setting, value))}]"
        case bool() | None:
            return str(value).lower()
        case float():
            return number_label(value)
        case _:
            return str(value)


def _setting(value: object) -> str:
    return f"{{{settings_text(value)}}}" if isinstance(value, Mapping) else settings_text(value)


def listed(items: Sequence[object], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words[-1] = f"{len(items) - most + 1:,} more"
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def note(text: Text) -> Block:
    return Paragraph(text, "note")


def links(items: Sequence[Link]) -> Block:
    return Paragraph(tuple(part for item in items for part in (" · ", item))[1:], "links")


def without_result(score: Score) -> Iterator[Block]:
    """Why an algorithm has no result, if it has none."""
    if score.status == "failed":
        yield Paragraph(f"{score.algorithm} failed: {score.reason}", "alert")
    elif score.status == "skipped":
        yield note(f"{score.algorithm} was skipped: {score.reason}")
