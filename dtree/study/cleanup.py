"""Clearing the way for a run. Whatever can refuse it comes first, so a mistake costs nothing."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from dtree.data.prepared import load_prepared
from dtree.errors import DtreeError
from dtree.evaluate.duration import time_fit
from dtree.evaluate.resample import Learner
from dtree.language import in_language, tr
from dtree.learn.compiled import compile_kernels, is_compiled
from dtree.study.results import CLEANUP, Job, write_whole
from dtree.study.run import Run

SECONDS_WORTH_TIMING = 0.5


def clean_up(run: Run, outputs: Mapping[str, Iterable[str]], cores: int) -> None:
    """Remove every outdated result. `outputs` has the names of the files that each stage writes."""
    results, outdated = run.results, [job for job in run.jobs if job in run.outdated]
    files = ((job.folder / name).as_posix() for job in outdated for name in outputs[job.stage])
    try:
        results.claim()
        results.refuse_to_replace(files, results.written())
        with in_language(run.plan.design.language):
            if any(run.plan.has_tree(job.algorithm) for job in outdated) and not is_compiled():
                run.bar.say(tr("Compiling the learner. This takes a minute, and only once."))
                run.workers.call(compile_kernels)
            _refuse_broken_entries(run, outdated)
            timed = {} if run.forecast.is_short else _time_slow_entries(run, outdated, cores)
            seconds = {job: run.forecast.guess(job, timed) for job in outdated}
            if warning := run.forecast.warning(seconds, cores):
                run.bar.say(warning)
        results.keep_only(run.jobs.keys() - run.outdated)
        write_whole(results.plan_file, run.plan.as_json(), results.plan_file)
    except (DtreeError, OSError) as error:
        run.failed[CLEANUP] = str(error)
        raise
    run.bar.expect(seconds)


def _refuse_broken_entries(run: Run, outdated: list[Job]) -> None:
    """Those that had scores, and with their new settings fail on all the same data."""
    at_stake = defaultdict[str, list[Job]](list)
    for job in outdated:
        is_same_data = job.stage == "evaluate" and Job("prepare", job.dataset) not in run.outdated
        if is_same_data and (run.results.folder / job.folder / "scores.json").exists():
            at_stake[job.algorithm].append(job)
    for name, jobs in at_stake.items():
        fails_on_samples = all(_try_fit(run, job)[1] for job in jobs)
        if fails_on_samples and (why := _try_fit(run, jobs[0], sys.maxsize)[1]):
            raise DtreeError(f"algorithms.{name}: {why}")


def _time_slow_entries(run: Run, outdated: list[Job], cores: int) -> dict[Job, float]:
    slow = [job for job in outdated if run.forecast.guess(job) > SECONDS_WORTH_TIMING]
    fits = list({fit: None for job in slow for fit in run.forecast.fits_of(job)})
    with ThreadPoolExecutor(min(cores, os.cpu_count() or 1)) as threads:
        return dict(zip(fits, threads.map(lambda fit: _try_fit(run, fit)[0], fits), strict=True))


def _try_fit(run: Run, job: Job, *most_rows: int) -> tuple[float, str]:
    """Its seconds, or else why it failed."""
    prepared = run.plan.source(job.dataset).inspected
    if not prepared.exists():
        prepared = run.results.folder / job.folder.parent / "prepared.npz"
    learner = run.plan.learners[job.algorithm]
    try:
        return run.workers.call(partial(_time_fit, prepared, learner, *most_rows)), ""
    except DtreeError as error:
        return 0.0, str(error)


def _time_fit(prepared: Path, learner: Learner, *most_rows: int) -> float:
    return time_fit(load_prepared(prepared).dataset, learner, *most_rows)
