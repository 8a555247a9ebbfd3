"""Doing one job: running its script and saving its files."""

import time
import traceback
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import NamedTuple

from dtree.errors import DtreeError
from dtree.study.records import Record
from dtree.study.results import Files
from dtree.study.work import Skipped, Work

Script = Callable[[Work], Files]

_loading = Lock()


class Failure(NamedTuple):
    """One line for the report, and more for the log."""

    reason: str
    details: str = ""


def attempt(work: Work, script: Script) -> Failure | None:
    job, results = work.job, work.results
    record = Record(key=job.key)
    if job.source:
        source = results.record(job.source)
        record.status, record.reason = source.status, source.reason
    try:
        results.discard(job)
        if record.status == "ok" and "train" in (job.stage, job.source and job.source.stage):
            with _loading:
                load_learner()
        started = time.perf_counter()
        try:
            files = script(work) if record.status == "ok" else {}
            record.seconds = time.perf_counter() - started
        except Skipped as skipped:
            files, record.status, record.reason = {}, "skipped", str(skipped)
        results.save(job, record, files)
    except (Exception, SystemExit) as error:
        text = str(error) if isinstance(error, DtreeError) else f"{type(error).__name__}: {error}"
        return Failure(" ".join(text.split())[:500], traceback.format_exc())
    return None


@cache
def load_learner() -> None:
    """Before a job's clock starts, or whichever algorithm came first would look slow."""
    from dtree.learn.warm_up import use_all

    use_all()
