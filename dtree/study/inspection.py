"""Reading the datasets before any work: their tasks decide the jobs, and mistakes end here."""

import atexit
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from dtree.data.prepared import Prepared
from dtree.errors import DtreeError
from dtree.evaluate.duration import Shape
from dtree.study.plan import Plan, Source
from dtree.study.results import DatasetInfo, ResultsFolder
from dtree.study.workers import Workers


def inspect_datasets(plan: Plan, results: ResultsFolder, workers: Workers) -> None:
    """Give the plan the facts about each dataset. Only those that have changed are read."""
    plan.scratch = Path(tempfile.mkdtemp(prefix="dtree-"))
    atexit.register(shutil.rmtree, plan.scratch, ignore_errors=True)
    last = results.last_plan

    def info(name: str) -> DatasetInfo:
        key, known = plan.source_key(name), last.infos.get(name)
        if known and known.key == key and not known.failure:
            return known
        try:
            return workers.call(partial(_info, key, plan.source(name)))
        except DtreeError as error:
            return DatasetInfo(key=key, failure=str(error))

    names = list(plan.study.datasets)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        plan.infos = dict(zip(names, threads.map(info, names), strict=True))
    failures = plan.unreadable
    for name, failure in failures.items():
        # Where the same data was read before, the fault is in the settings.
        was_read = (results.folder / "datasets" / name / "prepared.npz").exists()
        if len(failures) == len(names) or (
            was_read and last.checksums.get(name) == plan.checksums.get(name)
        ):
            raise DtreeError(f"datasets.{name}: {failure}")


def _info(key: str, source: Source) -> DatasetInfo:
    from workflow.scripts.prepare import prepare

    source.inspected.write_bytes(prepare(*source)["prepared.npz"])
    prepared = Prepared.load(source.inspected)
    decisions = prepared.decisions
    return DatasetInfo(
        key=key, task=decisions.task, shape=Shape.of(prepared), lines=decisions.summary
    )
