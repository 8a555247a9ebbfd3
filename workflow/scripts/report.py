"""The comparison over all datasets, with the run's timings and provenance."""

from dtree.study.work import Files, Work, summaries


def report(work: Work) -> Files:
    from dtree.report.study import study_report
    from dtree.report.timings import Timing, timings_report

    timings = [
        Timing(job.dataset, job.algorithm, job.stage, record.seconds)
        for job in work.job.needs
        if (record := work.results.record(job)).status == "ok"
    ]
    return {
        **study_report(summaries(work.plan, work.results, work.job), work.plan.design),
        **timings_report(timings),
        "provenance.json": work.plan.provenance(),
    }
