"""scores.csv: a line for each dataset and algorithm, with unrounded scores."""

from collections.abc import Sequence

from dtree.evaluate.settings import METRICS
from dtree.export.safe_csv import csv_text
from dtree.language import in_language
from dtree.report.inputs import Design, Score, Summary
from dtree.report.wording import method_text

_ENDS = [f"{metric}_{end}" for metric in METRICS for end in ("low", "high")]
HEADER = [
    *("dataset", "algorithm", "status", "rows", *METRICS, "leaves", "depth", "reason"),
    *("recommended", "evaluation", *_ENDS, *(f"test_{name}" for name in (*METRICS, *_ENDS))),
]


@in_language("en")  # programs read it
def scores_csv(summaries: Sequence[Summary], design: Design) -> str:
    rows = []
    for summary in summaries:
        recommended = summary.recommended(design.metric_on(summary))
        for score in summary.scores:
            fields: dict[str, str | float | None] = {
                "dataset": summary.name,
                "algorithm": score.algorithm,
                "status": score.status,
                "rows": summary.rows or None,
                "leaves": score.leaves,
                "depth": score.depth,
                "reason": score.reason or summary.failure,
                "recommended": str(score is recommended).lower(),
                "evaluation": method_text(design.evaluation_of(score.algorithm)),
                **_figures(score, ""),
                **_figures(score.on_test(), "test_"),
            }
            rows.append([fields.get(name) for name in HEADER])
    return csv_text([HEADER, *rows])


def _figures(score: Score, prefix: str) -> dict[str, float]:
    figures = {f"{prefix}{metric}": value for metric, value in score.measured.metrics.items()}
    for metric, interval in score.measured.intervals.items():
        figures |= {f"{prefix}{metric}_low": interval.low, f"{prefix}{metric}_high": interval.high}
    return figures
