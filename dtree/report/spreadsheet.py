"""scores.csv: a line for each dataset and algorithm, with unrounded scores."""

from collections.abc import Sequence

from dtree.evaluate.settings import METRICS
from dtree.export.safe_csv import csv_text
from dtree.report.inputs import Summary


def scores_csv(summaries: Sequence[Summary]) -> str:
    header = ["dataset", "algorithm", "status", "rows", *METRICS, "leaves", "depth", "reason"]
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
        ]
        for summary in summaries
        for score in summary.scores
    )
    return csv_text([header, *rows])
