"""The comparison over all datasets, with the run's timings and provenance."""

import csv
import io

from dtree.export.spreadsheet import as_text
from dtree.study.work import Files, Work, summaries


def report(work: Work) -> Files:
    from dtree.report.study import study_report

    return {
        **study_report(summaries(work.plan, work.results, work.job), work.plan.design),
        "timings.csv": _timings(work),
        "provenance.json": work.plan.provenance(),
    }


def _timings(work: Work) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["dataset", "algorithm", "stage", "seconds"])
    for job in work.job.needs:
        if (record := work.results.record(job)).status == "ok":
            names = map(as_text, (job.dataset, job.algorithm))
            writer.writerow([*names, job.stage, f"{record.seconds:.4f}"])
    return text.getvalue()
