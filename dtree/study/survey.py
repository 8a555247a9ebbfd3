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
from dtree.study.plan import Plan, Source
from dtree.study.results import Outline, Results
from dtree.study.workers import Workers


def survey(plan: Plan, results: Results, workers: Workers) -> None:
    """Give the plan an outline of each dataset. Only those that have changed are read."""
    plan.scratch = Path(tempfile.mkdtemp(prefix="dtree-"))
    atexit.register(shutil.rmtree, plan.scratch, ignore_errors=True)
    last = results.last_plan

    def outline(name: str) -> Outline:
        key, known = plan.source_key(name), last.outlines.get(name)
        if known and known.key == key and not known.failure:
            return known
        try:
            return workers.call(partial(_outline, key, plan.source(name)))
        except DtreeError as error:
            return Outline(key=key, failure=str(error))

    names = list(plan.study.datasets)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        plan.outlines = dict(zip(names, threads.map(outline, names), strict=True))
    failures = plan.unreadable
    for name, failure in failures.items():
        # Where the same data was read before, the fault is in the settings.
        was_read = (results.folder / "datasets" / name / "prepared.npz").exists()
        if len(failures) == len(names) or (
            was_read and last.checksums.get(name) == plan.checksums.get(name)
        ):
            raise DtreeError(f"datasets.{name}: {failure}")


def _outline(key: str, source: Source) -> Outline:
    from workflow.scripts.prepare import prepare

    source.surveyed.write_bytes(prepare(*source)["prepared.npz"])
    prepared = Prepared.load(source.surveyed)
    decisions, (features, rows) = prepared.decisions, prepared.dataset.cells.shape
    return Outline(
        key=key,
        task=decisions.task,
        rows=rows,
        features=features,
        groups=0 if prepared.groups is None else len(set(prepared.groups)),
        lines=decisions.summary,
    )
