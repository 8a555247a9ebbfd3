"""scores.csv: a line for each dataset and algorithm, with unrounded scores."""

from collections.abc import Sequence

from dtree.evaluate.settings import METRICS, Evaluation
from dtree.export.safe_csv import csv_text
from dtree.report.inputs import Summary


def scores_csv(summaries: Sequence[Summary], evaluation: Evaluation) -> str:
    header = ["dataset", "algorithm", "status", "rows", *METRICS, "leaves", "depth", "reason"]
    header.append("recommended")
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
        ]
        for summary in summaries
        for recommended in [summary.recommended(evaluation.metric_for(summary.task))]
        for score in summary.scores
    )
    return csv_text([header, *rows])
