"""scores.csv: a line for each dataset and algorithm, with unrounded scores."""

import csv
import io
from collections.abc import Sequence

from dtree.evaluate.settings import METRICS
from dtree.export.spreadsheet import as_text
from dtree.report.inputs import Summary


def scores_csv(summaries: Sequence[Summary]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        ["dataset", "algorithm", "status", "rows", *METRICS, "leaves", "depth", "reason"]
    )
    for summary in summaries:
        for score in summary.scores:
            writer.writerow(
                [
                    as_text(summary.name),
                    as_text(score.algorithm),
                    score.status,
                    summary.rows or None,
                    *map(score.value, METRICS),
                    score.leaves,
                    score.depth,
                    as_text(score.reason or summary.failure),
                ]
            )
    return text.getvalue()
