"""Real runs of the workflow, each in a process of its own."""

import csv
import json
import math
import resource
import shutil
import signal
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest

from dtree.study.plan import Plan
from tests.study.studies import ROOT, STUDY, dtree, finish, outputs, snakemake, start, write_study

SNAKEFILE = ("--snakefile", ROOT / "Snakefile")
# An estimator that tells which process it runs in, and waits while the file `hold` exists.
WAITING = """
import os, pathlib, time
from sklearn.dummy import DummyClassifier

class Waiting(DummyClassifier):
    def fit(self, X, y):
        here = pathlib.Path(__file__).parent
        (here / f"pid-{os.getpid()}").touch()
        while (here / "hold").exists():
            time.sleep(0.05)
        return super().fit(X, y)
"""


CRASHING = """
import os, pathlib, signal, time, warnings
from sklearn.dummy import DummyClassifier

class Crashing(DummyClassifier):
    def fit(self, X, y):
        if not os.fork():
            time.sleep(600)
        os.kill(os.getpid(), signal.SIGKILL)

class Noting(DummyClassifier):
    def fit(self, X, y):
        (pathlib.Path(__file__).parent / f"pid-{os.getpid()}").touch()
        print("fitting")
        warnings.warn(f"saw {len(y)} rows", FutureWarning)
        return super().fit(X, y)
"""


def has_ended(pid):
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    write_study(folder := tmp_path_factory.mktemp("reference"))
    return folder, dtree(folder, "run", "study.yaml")


def test_a_run_shows_a_bar_then_the_scores_and_the_reports_path(reference):
    _, shown = reference
    assert "100%" in shown.stderr
    assert "rule" not in shown.stdout + shown.stderr
    lines = shown.stdout.splitlines()
    assert lines[0].split() == ["dataset", "target", "metric", "cart", "id3"]
    assert lines[2].split()[:3] == ["西瓜", "2.0", "好瓜"]
    assert lines[-1].startswith("Report: results/report.md")


def test_snakemake_gives_the_same_bytes_in_another_folder_locale_and_core_count(
    reference, tmp_path
):
    write_study(tmp_path)
    command = [*SNAKEFILE, "--configfile", "study.yaml", "--cores", "1"]
    finish(start(tmp_path, "snakemake", *command, env={"LC_ALL": "C", "PYTHONHASHSEED": "5"}))
    assert outputs(tmp_path / "results") == outputs(reference[0] / "results")

    shutil.rmtree(tmp_path / ".snakemake")
    for path in sorted(tmp_path.rglob("*"), reverse=True):
        path.touch()
    assert "rule train" not in snakemake(tmp_path, *command, "--dry-run").stdout

    stamps = {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/datasets/*/*/*")}
    write_study(tmp_path, STUDY.replace("leaf: 2", "leaf: 1"))
    assert snakemake(tmp_path, *command, "--dry-run").stdout.count("rule train") == 2
    assert outputs(tmp_path / "results") == outputs(reference[0] / "results")
    snakemake(tmp_path, *command)
    for path, stamp in stamps.items():
        assert (path.stat().st_mtime_ns != stamp) == (path.parent.name == "cart")


def test_the_default_study_gives_the_textbooks_results(tmp_path):
    snakemake(tmp_path, *SNAKEFILE)
    results = tmp_path / "results"
    scores = pd.read_csv(results / "scores.csv").set_index(["dataset", "algorithm"])
    assert scores.status.value_counts().to_dict() == {"ok": 60, "skipped": 3}
    assert scores.loc["diabetes", "cart"][["rmse", "mae", "r2"]].notna().all()
    assert scores.r2["diabetes", "cart-pruned"] > 0 > scores.r2["diabetes", "cart"]
    assert "Zhou Zhihua" in (results / "datasets/watermelon/report.md").read_text("utf-8")
    predictions = pd.read_parquet(results / "datasets/watermelon/id3/predictions.parquet")
    assert predictions.row.tolist() == list(range(1, 18))
    assert "".join(predictions.predicted) == "是是是是是否否否是是否否否否是否否"
    assert "纹理" in (results / "datasets/watermelon/id3/tree.svg").read_text("utf-8")
    for dataset, figures in {"watermelon": "0.3806 0.2631 0.2771", "loan": "0.2667 0.4741"}.items():
        pages = (results / "datasets" / dataset).glob("*/report.md")
        page = "".join(each.read_text("utf-8") for each in pages)
        assert all(figure in page for figure in figures.split())


def test_a_failure_is_one_line_and_the_rest_is_reported(tmp_path):
    text = """
datasets: {'a{b} & c': {path: data/loan.csv}, empty: {path: empty.csv}}
algorithms:
  depth: {algorithm: cart, grid: {max_depth: [1, 2]}}
  tuned: {algorithm: cart, tune: {max_depth: [0, 2]}}
  hasty: {estimator: sklearn.linear_model.LogisticRegression, params: {max_iter: 1}}
evaluation: {method: k_fold, folds: 3, repeats: 2, metric: auc}
"""
    write_study(tmp_path, text)
    (tmp_path / "empty.csv").touch()
    shown = dtree(tmp_path, "run", "study.yaml", "--out", "{out}", status=1)
    assert shown.stderr.count("dtree: ") == 1
    assert shown.stderr.count("ConvergenceWarning") == 1
    assert "dtree: empty failed: empty.csv" in shown.stderr
    assert "Traceback" not in shown.stderr
    assert "empty.csv" in (tmp_path / "{out}/report.md").read_text("utf-8")
    with (tmp_path / "{out}/scores.csv").open(encoding="utf-8-sig") as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["ok"] * 4 + ["failed"] * 4
    chosen = json.loads((tmp_path / "{out}/datasets/a{b} & c/tuned/options.json").read_text())
    assert chosen["max_depth"] == 2


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_resumes_and_a_folder_in_use_is_refused(reference, tmp_path, stop, status):
    write_study(tmp_path, STUDY + "  slow: {estimator: waiting.Waiting}")
    (tmp_path / "waiting.py").write_text(WAITING)
    (tmp_path / "hold").touch()
    process = start(tmp_path, "dtree", "run", "study.yaml")
    try:
        deadline = time.monotonic() + 200
        while not (marks := list(tmp_path.glob("pid-*"))):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        second = dtree(tmp_path, "run", "data/fish.csv", status=1)
        assert second.stderr == f"dtree: another run is using {tmp_path / 'results'}\n"
    finally:
        process.send_signal(stop)
    assert "slow is refitted once for every row" in finish(process, status).stderr
    assert not (tmp_path / "results" / "report.md").exists()
    assert has_ended(int(marks[0].name.removeprefix("pid-")))

    (tmp_path / "hold").unlink()
    dtree(tmp_path, "run", "study.yaml")
    cells = {k: v for k, v in outputs(reference[0] / "results").items() if k.count("/") == 3}
    assert cells.items() <= outputs(tmp_path / "results").items()


def test_a_crash_costs_only_its_own_cells(tmp_path):
    (tmp_path / "own.py").write_text(CRASHING)
    write_study(tmp_path, STUDY + "  doomed: {estimator: own.Crashing}\n")
    shown = dtree(tmp_path, "run", "study.yaml", status=1)
    assert "dtree: fish / doomed failed: its process crashed" in shown.stderr
    scores = pd.read_csv(tmp_path / "results" / "scores.csv")
    assert len(scores) == 6
    assert (scores.status == "failed").tolist() == (scores.algorithm == "doomed").tolist()


def test_jobs_share_a_process_for_each_core_and_warn_once(tmp_path):
    (tmp_path / "own.py").write_text(CRASHING)
    grid = "{estimator: own.Noting, grid: {random_state: [1, 2, 3, 4]}}"
    write_study(tmp_path, f"{STUDY}  noting: {grid}\n")
    shown = dtree(tmp_path, "run", "study.yaml", "--", "--cores", 2)
    assert len(list(tmp_path.glob("pid-*"))) in (1, 2)
    assert shown.stderr.count("FutureWarning: saw") == 1
    logs = (tmp_path / "results" / ".dtree" / "evaluate").glob("fish-noting*.log")
    assert [log.read_text() for log in logs] == ["fitting\n" * 5] * 4


def test_an_estimator_keeps_its_infinite_setting_and_its_processes_end_quietly(
    tmp_path, monkeypatch
):
    text = """
datasets: {loan: {path: data/loan.csv}}
algorithms:
  bagging: {estimator: sklearn.ensemble.BaggingClassifier, params: {n_jobs: 2}}
  plain: {estimator: sklearn.linear_model.LogisticRegression, params: {C: .inf}}
evaluation: {method: k_fold, folds: 2}
"""
    write_study(tmp_path, text)
    assert "resource_tracker" not in dtree(tmp_path, "run", "study.yaml").stderr
    monkeypatch.chdir(tmp_path)
    again = Plan.from_file(tmp_path / "results" / "provenance.json")
    assert again.learners["plain"].params == {"C": math.inf}


def test_a_run_that_cannot_write_its_files_resumes(reference, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    write_study(tmp_path)
    quiet = {"PYTHONDONTWRITEBYTECODE": "1"}
    shown = dtree(tmp_path, "run", "study.yaml", status=1, env=quiet, preexec_fn=limit_file_size)
    assert "File too large" in shown.stderr
    assert "Traceback" not in shown.stderr
    dtree(tmp_path, "run", "study.yaml")
    assert outputs(tmp_path / "results") == outputs(reference[0] / "results")


def test_another_workflow_can_use_this_one_as_a_module(reference, tmp_path):
    write_study(tmp_path)
    example = (ROOT / "docs" / "study.md").read_text("utf-8").split("```python\n")[1]
    (tmp_path / "Snakefile").write_text(example.split("```")[0])
    snakemake(tmp_path, "--cores", "2", "--force-use-threads", "--scheduler", "greedy")
    assert outputs(tmp_path / "trees") == outputs(reference[0] / "results")
    assert (tmp_path / "summary.md").read_bytes() == (tmp_path / "trees/report.md").read_bytes()
