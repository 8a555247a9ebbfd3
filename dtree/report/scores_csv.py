"""scores.csv: a line for each dataset and algorithm, with unrounded scores."""

from collections.abc import Sequence

from dtree.evaluate.settings import METRICS
from dtree.export.safe_csv import csv_text
from dtree.report.inputs import Design, Summary
from dtree.report.wording import method_text


def scores_csv(summaries: Sequence[Summary], design: Design) -> str:
    header = ["dataset", "algorithm", "status", "rows", *METRICS, "leaves", "depth", "reason"]
    header += ["recommended", "evaluation"]
    rows = (
        [
            summary.name,
            score.algorithm,
            score.status,
            summary.rows or None,
            *map(score.value, METRICS),
            score.leaves,
            score.depth,
            score.reason or summary.failure,
            str(score is recommended).lower(),
            method_text(design.evaluation_of(score.algorithm)),
        ]
        for summary in summaries
        for recommended in [summary.recommended(design.evaluation.metric_for(summary.task))]
        for score in summary.scores
    )
    return csv_text([header, *rows])
