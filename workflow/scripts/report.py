"""The comparison over all datasets, with the run's timings and provenance."""

from collections.abc import Sequence

from dtree.report.inputs import Design, Summary
from dtree.report.timings import Timing, timings_report
from dtree.study.results import Files


def report(
    summaries: Sequence[Summary], timings: Sequence[Timing], design: Design, provenance: str
) -> Files:
    from dtree.report.study import study_report

    files = study_report(summaries, design) | timings_report(timings)
    return files | {"provenance.json": provenance}
