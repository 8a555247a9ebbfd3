"""Clearing the way for a run. Whatever can refuse it comes first, so a mistake costs nothing."""

import os
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from dtree.errors import DtreeError
from dtree.evaluate.duration import time_fit
from dtree.evaluate.resample import Learner
from dtree.learn.compiled import compile_kernels, is_compiled
from dtree.study.results import Job, write_whole
from dtree.study.run import SWEEP, Run
from dtree.study.saved import load_prepared

SECONDS_WORTH_TIMING = 0.5


def sweep(run: Run, outputs: Mapping[str, Iterable[str]], cores: int) -> None:
    """Remove every outdated result. `outputs` has the names of the files that each stage writes."""
    results, outdated = run.results, [job for job in run.jobs if job in run.outdated]
    files = ((job.folder / name).as_posix() for job in outdated for name in outputs[job.stage])
    try:
        results.claim()
        results.refuse_to_replace(files, results.written())
        if any(run.plan.has_tree(job.algorithm) for job in outdated) and not is_compiled():
            run.bar.say("Compiling the learner. This takes a minute, and only the first time.")
            run.workers.call(compile_kernels)
        _try_learners(run, [job for job in outdated if "evaluate" in job.stage], cores)
        if warning := run.forecast.warning(outdated, cores):
            run.bar.say(warning)
        results.keep_only(run.jobs.keys() - run.outdated)
        write_whole(results.plan_file, run.plan.as_json(), results.plan_file)
    except (DtreeError, OSError) as error:
        run.failed[SWEEP] = str(error)
        raise
    run.bar.expect({job: run.forecast.seconds(job) for job in outdated})


def _try_learners(run: Run, jobs: list[Job], cores: int) -> None:
    """Time a fit for each long job. Refuse an entry that had scores, and now fails on all data."""
    plan, folder = run.plan, run.results.folder

    def had_scores(job: Job) -> bool:
        is_same_data = Job("prepare", job.dataset) not in run.outdated
        return is_same_data and (folder / job.folder / "scores.json").exists()

    def failure(job: Job, *most_rows: int) -> str:
        prepared = plan.source(job.dataset).surveyed
        if not prepared.exists():
            prepared = folder / job.folder.parent / "prepared.npz"
        learner = plan.learners[job.algorithm]
        try:
            seconds = run.workers.call(partial(_time_fit, prepared, learner, *most_rows))
        except DtreeError as error:
            return str(error)
        run.forecast.timed[job[1:]] = seconds
        return ""

    for name in dict.fromkeys(job.algorithm for job in jobs):
        at_stake = [job for job in jobs if job.algorithm == name and had_scores(job)]
        if at_stake and all(map(failure, at_stake)) and (why := failure(at_stake[0], sys.maxsize)):
            raise DtreeError(f"algorithms.{name}: {why}")
    slow = (job for job in jobs if run.forecast.guess(job) > SECONDS_WORTH_TIMING)
    fits = (job._replace(algorithm=name) for job in slow for name in run.forecast.fitted_by(job))
    with ThreadPoolExecutor(min(cores, os.cpu_count() or 1)) as threads:
        threads.map(failure, fits)


def _time_fit(prepared: Path, learner: Learner, *most_rows: int) -> float:
    return time_fit(load_prepared(prepared).dataset, learner, *most_rows)
