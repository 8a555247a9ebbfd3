"""How a run's jobs ended, for the report and the terminal."""

from contextlib import suppress
from typing import cast

from dtree.errors import DtreeError
from dtree.report.inputs import Score, Summary
from dtree.report.loading import SUMMARY
from dtree.report.timings import Timing
from dtree.study.plan import STAGES
from dtree.study.results import REPORT, Job
from dtree.study.run import Run, Script


def failures(run: Run) -> list[str]:
    """A line for each failure, and none for the jobs that it took with it."""
    lines = [f"{name} failed: {why}" for name, why in run.plan.unreadable.items()]
    for job in run.jobs:
        if why := _own_failure(run, job):
            # One missing font fails them all.
            subject = "some figures or Word files" if STAGES[job.stage] == "paper" else job.subject
            lines.append(f"{subject} failed: {why}")
    return list(dict.fromkeys(lines))


def summaries(run: Run) -> list[Summary]:
    """Each dataset's scores, as its page left them, or the reason why it has no page."""

    def summary(page: Job) -> Summary:
        if reason := run.plan.infos[page.dataset].failure or _failure(run, page):
            scores = [Score(algorithm, "failed", reason) for algorithm in run.plan.learners]
            return Summary(page.dataset, scores, failure=reason)
        file = run.results.folder / page.folder / "summary.json"
        return SUMMARY.validate_json(file.read_bytes())

    return [summary(Job("page", name)) for name in run.plan.infos]


def gathered(run: Run) -> dict[str, object]:
    """What the study's report takes from the other jobs."""
    timings = [
        Timing(job.dataset, job.algorithm, job.stage.removesuffix("_grid"), manifest.seconds)
        for job in run.jobs
        if job.dataset and (manifest := run.results.manifest(job)).files
    ]
    return {"summaries": summaries(run), "timings": timings}


def report_failures(run: Run, *scripts: Script) -> None:
    """Snakemake starts no job after one that failed, so the pages that name it are made here."""
    was_refused = run.outdated and run.results.read_plan().scratch != run.plan.scratch
    if was_refused or run.workers.stopped_by or (run.is_done(REPORT) and not failures(run)):
        return
    by_stage = {script.__name__: script for script in scripts}
    for job, (params, needs, _) in run.jobs.items():
        if job.stage not in by_stage:
            continue
        if job.dataset:
            results = (need for need in needs[1:] if need.stage not in by_stage)
            reasons = {need.algorithm: why for need in results if (why := _failure(run, need))}
            if not run.is_done(needs[0]) or (run.is_done(job) and not reasons):
                continue
            failed = {name: Score(name, "failed", why) for name, why in reasons.items()}
            prepared = run.results.folder / needs[0].folder / "prepared.npz"
            unscored = cast(dict[str, Score], params["unscored"]) | failed
            more: dict[str, object] = {"prepared": prepared, "unscored": unscored}
        else:
            more = gathered(run)
        with suppress(DtreeError, OSError):
            run.perform(job, by_stage[job.stage], {**params, **more})


def _failure(run: Run, job: Job) -> str:
    """Why a job has no result: the failure of a job before it, or its own."""
    if run.is_done(job):
        return ""
    needs = run.jobs[job].needs
    before = (_failure(run, need) for need in (needs if job.algorithm else needs[:1]))
    return next(filter(None, before), "") or _own_failure(run, job) or "the job did not finish"


def _own_failure(run: Run, job: Job) -> str:
    manifest = run.results.manifest(job)
    return run.failed.get(job) or (manifest.reason if manifest.key == run.jobs[job].key else "")
