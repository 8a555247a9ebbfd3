"""Timing dtree, from a DataFrame and on all cores."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import dtree
from benchmarks.peers import seconds
from benchmarks.tables import Table, synthetic
from dtree.evaluate.scoring import evaluate
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import Options

CV = {"prune": "cost_complexity", "cp": "cv"}


def model_for(table: Table, **options: Any) -> Any:
    return (dtree.TreeClassifier if table.has_classes else dtree.TreeRegressor)(**options)


def fit(table: Table, **options: Any) -> float:
    return seconds(lambda: model_for(table, **options).fit(table.features, table.targets))


def leave_one_out(table: Table, **options: Any) -> tuple[float, float]:
    """Seconds, and accuracy or R2."""
    model, actual, results = model_for(table, **options), table.targets.to_numpy(), []
    took = seconds(
        lambda: results.append(dtree.leave_one_out(model, table.features, table.targets))
    )
    if table.has_classes:
        return took, float(np.mean(results[0] == actual))
    return took, float(1 - np.mean((results[0] - actual) ** 2) / actual.var())


def k_fold(table: Table) -> float:
    """As a study's job does it on one core, with the scores, and without their intervals."""
    dataset = model_for(table)._dataset(table.features, table.targets, None)
    evaluation = Evaluation(method="k_fold", folds=10, repeats=10, intervals=False)
    return seconds(lambda: evaluate(dataset, Options(), evaluation))


def run_on(table: Table) -> tuple[float, float]:
    """`run_study` of the table as a CSV file, with all the defaults."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        table.features.assign(label=table.targets).to_csv(path, index=False)
        return run_study(path, Path(folder, "results"))


def peak_megabytes() -> float:
    """Of this process. The peak that `getrusage` gives would include its parent's."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def _measure(
    work: Callable[..., Any], shape: tuple[Any, ...], options: dict[str, Any]
) -> list[float]:
    work(synthetic(50), **options)
    before = peak_megabytes()
    took = np.ravel(work(synthetic(*shape), **options))[0]
    return [took, peak_megabytes(), peak_megabytes() - before]


def in_fresh_process(work: Callable[..., Any], *shape: Any, **options: Any) -> list[float]:
    """On synthetic data: seconds, peak megabytes, and how many of those the data and work added."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, work, shape, options).result()


def run_study(study: Path, out: Path, **environment: str) -> tuple[float, float]:
    """The seconds of `dtree run`, and the peak megabytes of all its processes together.

    Pages that they share count once.
    """
    command = [sys.executable, "-m", "dtree", "run", study, "--out", out]
    start, peak = time.perf_counter(), 0
    run = subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while run.poll() is None:
        with suppress(psutil.Error):
            family = [main := psutil.Process(run.pid), *main.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        with suppress(subprocess.TimeoutExpired):
            # Reading the pages takes a core's time too, so a long run is watched less often.
            run.wait(min(0.2 + (time.perf_counter() - start) / 4, 1))
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, list(map(str, command)))
    return time.perf_counter() - start, peak / 2**20


def study_of(paths: list[Path], **more: Any) -> tuple[float, float]:
    study = {
        "datasets": {f"set{at}": {"path": str(path.resolve())} for at, path in enumerate(paths)},
        "algorithms": {name: {"algorithm": name} for name in ("id3", "c45", "cart")} | more,
    }
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "study.yaml").write_text(json.dumps(study))
        return run_study(Path(folder) / "study.yaml", Path(folder) / "results")
