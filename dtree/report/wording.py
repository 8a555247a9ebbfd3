"""Numbers and phrases as every page writes them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from dtree.evaluate.scores import Interval
from dtree.evaluate.settings import METRICS, Evaluation, MetricName
from dtree.export.phrases import number_label
from dtree.language import N_, pgettext, tr
from dtree.report.blocks import Aside, Block, Link, Note, Paragraph, Strong, Text
from dtree.report.inputs import Design, Score, Summary, is_best
from dtree.tree.model import Tree

UNDEFINED = "–"
RESAMPLES = N_(
    "“Resamples” is the share of bootstrap resamples that choose the same "
    "features from the root through a node, and “cut” the range of the middle "
    "90% of their thresholds. Once the share is under half, the splits below, "
    "which are no more stable, show neither."
)
STATUSES = {"failed": N_("failed"), "skipped": N_("skipped")}
PERCENTAGES = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "ppv", "npv")


def reading_notes(tree: Tree) -> list[str]:
    """Why a leaf may not say what its own rows do."""
    said = []
    if tree.observed is not None and tree.schema.task == "regression":
        said.append(
            tr(
                "A leaf's prediction is shrunk towards its ancestors' means, and its rows' "
                "own mean is beneath."
            )
        )
    elif tree.observed is not None:
        said.append(
            tr(
                "Counts and shares are the rows' own. A leaf's “estimate” is the probability "
                "that it gives its class, after shrinkage or class weights."
            )
        )
    if tree.costs is not None:
        said.append(
            tr(
                "A leaf answers with the class of least expected cost, which may not be its "
                "commonest."
            )
        )
    return said


def score_text(metric: MetricName, value: float | None) -> str:
    if value is None:
        return UNDEFINED
    if METRICS[metric].in_target_units:
        return amount(value)
    return f"{value:z.2%}" if metric in PERCENTAGES else f"{value:z.3f}"


def on_axis(metric: MetricName) -> tuple[int, str]:
    """The factor for a metric's values in a chart, and its axis's title."""
    title = METRICS[metric].title
    return (100, f"{title} (%)") if metric in PERCENTAGES else (1, title)


def amount(value: float) -> str:
    """A quantity in the target's units, to at least four digits."""
    return f"{value:,.0f}" if 999.9 < abs(value) < 1e12 else f"{value:#.4g}"


def p_text(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else f"{p:.4f}"


def interval_text(metric: MetricName, interval: Interval) -> str:
    ends = interval.low, interval.high
    low, high = (
        f"{end:z.1%}" if metric in PERCENTAGES else score_text(metric, end) for end in ends
    )
    return tr("{low} to {high}", low=low, high=high)


def with_interval(score: str, interval: str | None) -> str:
    if interval is None:
        return score
    return tr("{score} (95% interval {interval})", score=score, interval=interval)


def score_cells(metric: MetricName, scores: Sequence[Score], intervals: bool = False) -> list[Text]:
    """Each score, in bold where it is the best of several, or else its status."""
    known = [value for score in scores if (value := score.value(metric)) is not None]

    def cell(score: Score) -> Text:
        if (value := score.value(metric)) is None:
            return UNDEFINED if score.status == "ok" else Note(tr(STATUSES[score.status]))
        words = score_text(metric, value)
        text = Strong(words) if known[1:] and is_best(metric, value, known) else words
        if intervals and (interval := score.interval(metric)):
            return text, Aside(interval_text(metric, interval))
        return text

    return [cell(score) for score in scores]


def metrics_of(scores: Iterable[Score], first: MetricName) -> list[MetricName]:
    """The metric that ranks, and then the others that any of these scores has."""
    measured = {name for score in scores for name in score.measured.metrics}
    return [first, *(name for name in METRICS if name in measured and name != first)]


def baseline_name(summary: Summary) -> str:
    if summary.task == "regression":
        return tr("mean only")
    return tr("cheapest class") if summary.costs else tr("largest class")


def repeated(repeats: int, folds: int) -> str:
    return f"{repeats} × {folds}" if repeats > 1 else str(folds)


def method_text(evaluation: Evaluation) -> str:
    folds = repeated(evaluation.repeats, evaluation.folds)
    method = (
        tr("{folds}-fold cross-validation", folds=folds)
        if evaluation.method == "k_fold"
        else tr("leave-one-out")
    )
    return (
        tr("{method} grouped by {group}", method=method, group=evaluation.group)
        if evaluation.group
        else method
    )


def marked(algorithm: str, design: Design) -> str:
    """Its name in a table, with a dagger if it has an evaluation of its own."""
    return f"{algorithm} †" if algorithm in design.own_evaluations else algorithm


def dagger_notes(design: Design) -> list[str]:
    return [
        tr(
            "† {name} is scored by {method}, so its scores are not strictly comparable.",
            name=name,
            method=method_text(own),
        )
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
    names = pgettext("between names", ", ").join(words[:-1])
    if len(items) > most:
        return tr("{names} and {n:,} more", names=names, n=len(items) - most + 1)
    return tr("{names} and {last}", names=names, last=words[-1]) if names else "".join(words)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def note(text: Text) -> Block:
    return Paragraph(text, "note")


def links(items: Sequence[Link]) -> Block:
    return Paragraph(tuple(part for item in items for part in (" · ", item))[1:], "links")


def without_result(score: Score) -> Iterator[Block]:
    """Why an algorithm has no result, if it has none."""
    if score.status == "failed":
        yield Paragraph(
            tr("{algorithm} failed: {reason}", algorithm=score.algorithm, reason=score.reason),
            "alert",
        )
    elif score.status == "skipped":
        yield note(
            tr("{algorithm} was skipped: {reason}", algorithm=score.algorithm, reason=score.reason)
        )
