"""Real runs of the workflow, through Snakemake."""

import asyncio
import csv
import json
import math
import os
import re
import resource
import shutil
import signal
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from dtree.evaluate.scores import Scores
from dtree.report.inputs import Design, Entry, Score, Summary
from dtree.report.terminal import print_scores
from dtree.study import PROFILE
from dtree.study.plan import Plan
from dtree.study.workers import Workers
from tests.study.studies import (
    ROOT,
    STUDY,
    as_a_process,
    dtree,
    dtree_process,
    finish,
    outputs,
    snakemake,
    start,
    write_study,
)

SNAKEFILE = ("--snakefile", ROOT / "Snakefile")
ON_STUDY = (*SNAKEFILE, "--configfile", "study.yaml")
OWN = "tests.study.estimators"
# Intervals would be most of an estimator's fits.
BRIEFLY = "evaluation: {method: k_fold, folds: 2, intervals: false}"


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
    # Snakemake would take these for its profile.
    (folder / "default").mkdir()
    (folder / "profiles" / "default").mkdir(parents=True)
    shown = dtree_process(folder, "run", "study.yaml")
    shutil.rmtree(folder / "profiles")
    (folder / "default").rmdir()
    return folder, shown


@pytest.fixture
def done(reference, tmp_path):
    """A finished study, whose files keep their dates."""
    return shutil.copytree(reference[0], tmp_path / "done")


def stamps(folder):
    files = (path for path in (folder / "results").rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in files if ".snakemake" not in path.parts}


def example(words):
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "study.md").read_text("utf-8"), re.S
    )
    return next(block for block in blocks if words in block)


def rules_run(shown):
    return Counter(re.findall(r"^ *(?:local)?rule (\w+):", shown.stdout + shown.stderr, re.M))


def test_a_run_shows_a_bar_then_the_scores_and_the_reports_path(reference):
    _, shown = reference
    assert "100%" in shown.stderr
    assert re.search(r"\d:\d\d:\d\d left", shown.stderr)
    assert "fish: The target is fish" in shown.stderr
    assert "rule" not in shown.stdout + shown.stderr
    lines = shown.stdout.splitlines()
    assert lines[0].split() == ["dataset", "target", "metric", "id3", "cart"]
    assert lines[1].split()[:3] == ["西瓜", "2.0", "好瓜"]
    assert re.fullmatch(r"Recommended for fish: .*results/datasets/fish/\w+/tree.json", lines[-2])
    assert lines[-1].startswith("Report: results/report.md")


def test_snakemake_gives_the_same_bytes_in_steps_and_in_another_locale_and_core_count(
    reference, tmp_path
):
    def run(*words):
        env = {"LC_ALL": "C", "PYTHONHASHSEED": "5"}
        return rules_run(finish(start(tmp_path, "snakemake", *words, *ON_STUDY, "-c1", env=env)))

    write_study(tmp_path)
    os.utime(tmp_path / "data" / "fish.csv", (2**32, 2**32))
    one = {"cleanup": 1, "prepare": 1, "train": 1, "evaluate": 1, "render": 1}
    assert rules_run(snakemake(tmp_path, "results/datasets/fish/cart/tree.svg", *ON_STUDY)) == one
    assert run("--until", "train") == {"cleanup": 1, "prepare": 1, "train": 3}
    assert "train" not in run()
    assert outputs(tmp_path / "results") == outputs(reference[0] / "results")

    snakemake(tmp_path, *ON_STUDY, "--report", "snakemake.html")
    assert "tree.svg" in (tmp_path / "snakemake.html").read_text("utf-8")


def test_dates_play_no_part_and_a_change_reruns_its_own_jobs(done):
    for path in sorted(done.rglob("*"), reverse=True):
        path.touch()
    before = stamps(done)
    write_study(done, STUDY.replace("leaf: 2", "leaf: 1"))
    planned = rules_run(snakemake(done, *ON_STUDY, "--dry-run"))
    assert (planned["prepare"], planned["train"], stamps(done)) == (0, 2, before)
    assert rules_run(snakemake(done, *ON_STUDY)) == planned
    for path in done.glob("results/datasets/*/*/*.json"):
        assert (path.stat().st_mtime_ns != before[path]) == (path.parent.name == "cart")


def test_forcing_a_rule_reruns_all_after_it(done):
    before = outputs(done / "results")
    (done / "results/datasets/fish/id3/tree.json").touch()
    ran = rules_run(snakemake(done, *ON_STUDY, "-R", "train"))
    assert [ran[rule] for rule in ("prepare", "train", "render", "page", "report")] == [
        0,
        4,
        4,
        2,
        1,
    ]
    assert rules_run(snakemake(done, *ON_STUDY, "--forceall"))["prepare"] == 2
    dates = stamps(done)
    assert "Report: " in dtree(done, "run", "study.yaml", "--", "-R", "page").stdout
    changed = {
        path.name
        for path in done.glob("results/datasets/**/*.json")
        if stamps(done)[path] != dates[path]
    }
    assert changed == {"summary.json"}
    assert outputs(done / "results") == before


def test_a_chart_is_a_target_and_is_never_stale(done):
    chart = "results/datasets/fish/sizes.svg"
    assert not rules_run(snakemake(done, chart, *ON_STUDY))
    write_study(done, STUDY + "report: {language: zh}")
    assert rules_run(snakemake(done, chart, *ON_STUDY))["page"] == 1
    assert "叶结点数" in (done / chart).read_text("utf-8")


def test_figures_alone_are_drawn_once(done):
    text = "datasets: {fish: {path: data/fish.csv}}\nalgorithms: {id3: }\nreport: {figures: [png]}"
    write_study(done, text)
    assert rules_run(snakemake(done, *ON_STUDY))["dataset_paper"] == 1
    assert not rules_run(snakemake(done, *ON_STUDY))


def test_forcing_works_beside_a_change_and_after_a_copy_has_shuffled_the_dates(done):
    scores = (done / "results/scores.csv").read_bytes()
    # The later a file was made, the older it looks.
    for path in (done / "results").rglob("*"):
        os.utime(path, ns=(0, 2 * 10**18 - path.stat().st_mtime_ns // 2))
    write_study(done, STUDY.replace("fish.csv}", "fish.csv, credit: Harrington}"))
    ran = rules_run(snakemake(done, *ON_STUDY, "-R", "train"))
    assert (ran["prepare"], ran["train"], ran["report"]) == (0, 4, 1)
    assert (done / "results/scores.csv").read_bytes() == scores
    write_study(done, STUDY.replace("leaf: 2", "leaf: 1"))
    assert rules_run(snakemake(done, *ON_STUDY, "--forceall"))["train"] == 4


def test_commands_that_only_look_write_nothing(done):
    write_study(done, STUDY + "  c45:")
    before = stamps(done)
    summary = snakemake(done, *ON_STUDY, "--summary").stdout
    assert re.search(r"^results/datasets/fish/id3/tree.svg\t.*no update$", summary, re.M)
    assert re.search(r"^results/datasets/fish/c45/tree.json\t.*update pending$", summary, re.M)
    assert "algorithm: c45" in snakemake(done, *ON_STUDY, "--dag").stdout
    assert stamps(done) == before
    assert rules_run(dtree(done, "run", "study.yaml", "--out", "new", "--", "-n"))["train"] == 6
    assert not (done / "new").exists()


def test_the_readme_shows_the_rule_graph(done):
    graph = snakemake(done, *ON_STUDY, "--rulegraph").stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    shown = re.findall(r"^ +(\w+) --> (\w+)$", (ROOT / "README.md").read_text("utf-8"), re.M)
    assert set(shown) == {edge for edge in edges if "all" not in edge}


def test_a_rule_of_ones_own_waits_for_the_scores_and_is_never_stale(tmp_path):
    (tmp_path / "Snakefile").write_text(example("rule best"))
    for text, expected in ((STUDY.replace("  fish", "  #"), False), (STUDY, True)):
        write_study(tmp_path, text)
        snakemake(tmp_path, "--workflow-profile", PROFILE)
        assert ("fish" in (tmp_path / "best.csv").read_text("utf-8")) == expected


def test_a_rule_of_ones_own_runs_on_a_current_result_while_others_are_outdated(done):
    rule = """
rule mine:
    input: "results/datasets/fish/id3/tree.json"
    output: "mine.json"
    shell: "cp {input} {output}"
"""
    (done / "Snakefile").write_text(example("rule best") + rule)
    write_study(done, STUDY + "  c45:")
    snakemake(done, "mine", "best", "--workflow-profile", PROFILE)
    assert (done / "mine.json").exists() and (done / "best.csv").exists()


def test_word_files_and_figures_are_made_when_asked_for_and_all_output_can_be_deleted(done):
    before = stamps(done)
    text = "datasets: {fish: {path: data/fish.csv}}\nalgorithms: {id3: {algorithm: id3}}\n"
    write_study(done, text + "report: {formats: [docx], figures: [png]}")
    dtree(done, "run", "study.yaml")
    made = {name for name in outputs(done / "results") if name.endswith((".docx", ".png"))}
    assert made >= {"report.docx", "datasets/fish/report.docx", "datasets/fish/id3/tree.png"}
    assert not [path for path in before if path.suffix in (".docx", ".png")]
    tree = done / "results/datasets/fish/id3/tree.json"
    assert stamps(done)[tree] == before[tree]
    snakemake(done, *ON_STUDY, "--delete-all-output")
    assert outputs(done / "results") == {}


def test_a_large_error_is_printed_as_people_write_it(capsys):
    scores = [Score("cart", measured=Scores(metrics={"rmse": 38_060.4}))]
    print_scores([Summary("houses", scores)], Design([Entry("cart")]), Path())
    assert capsys.readouterr().out.splitlines()[1].split()[-1] == "38,060"


def test_a_mistyped_target_costs_nothing(done):
    before = stamps(done)
    shown = dtree(done, "run", "data/fish.csv", "--target", "fsh", status=1)
    assert shown.stderr.count("\n") == 1 and "fsh" in shown.stderr
    assert stamps(done) == before


def test_the_default_study_gives_the_textbooks_results(tmp_path):
    snakemake(tmp_path, *SNAKEFILE)
    results = tmp_path / "results"
    scores = pd.read_csv(results / "scores.csv").set_index(["dataset", "algorithm"])
    assert scores.status.value_counts().to_dict() == {"ok": 69, "skipped": 3}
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
  depth: {algorithm: cart, grid: {max_depth: [1, 2]}, evaluation: {method: leave_one_out}}
  <tuned>: {algorithm: cart, tune: {max_depth: [0, 2]}}
  hasty: {estimator: sklearn.linear_model.LogisticRegression, params: {max_iter: 1}}
evaluation: {method: k_fold, folds: 3, repeats: 2, metric: auc}
"""
    write_study(tmp_path, text)
    (tmp_path / "empty.csv").touch()
    shown = dtree_process(tmp_path, "run", "study.yaml", "--out", "{out}", status=1)
    assert shown.stderr.count("dtree: ") == 1
    assert shown.stderr.count("hasty warned: ") == 1
    assert "dtree: empty failed: empty.csv" in shown.stderr
    assert "Traceback" not in shown.stderr
    assert "† depth-max_depth=1 is scored by leave-one-out" in shown.stdout
    assert "empty.csv" in (tmp_path / "{out}/report.md").read_text("utf-8")
    with (tmp_path / "{out}/scores.csv").open(encoding="utf-8-sig") as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["ok"] * 4 + ["failed"] * 4
    chosen = json.loads((tmp_path / "{out}/datasets/a{b} & c/<tuned>/options.json").read_text())
    assert chosen["max_depth"] == 2


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_stopped_run_resumes_and_a_folder_in_use_is_refused(reference, tmp_path, stop, status):
    write_study(tmp_path, f"{STUDY}  slow: {{estimator: {OWN}.Waiting, {BRIEFLY}}}")
    (tmp_path / "hold").touch()
    process = start(tmp_path, "dtree", "run", "study.yaml")
    try:
        deadline = time.monotonic() + 200
        while not (marks := list(tmp_path.glob("pid-*"))):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        if stop == signal.SIGINT:
            second = dtree(tmp_path, "run", "study.yaml", status=1)
            assert second.stderr == f"dtree: another run is using {tmp_path / 'results'}\n"
    finally:
        process.send_signal(stop)
    assert "Traceback" not in finish(process, status).stderr
    assert not (tmp_path / "results" / "report.md").exists()
    assert has_ended(int(marks[0].name.removeprefix("pid-")))

    if stop != signal.SIGKILL:
        return
    (tmp_path / "hold").unlink()
    dtree(tmp_path, "run", "study.yaml")
    results = {k: v for k, v in outputs(reference[0] / "results").items() if "/tree." in k}
    assert results.items() <= outputs(tmp_path / "results").items()


def test_a_signal_waits_until_snakemakes_event_loop_is_idle():
    async def signalled():
        signal.raise_signal(signal.SIGTERM)
        await asyncio.sleep(0.05)
        passed.append(workers.stopped_by)

    workers, passed = Workers(), []
    with as_a_process(), pytest.raises(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, workers.stop)
        asyncio.run(signalled())
        time.sleep(30)
    assert (passed, workers.stopped_by) == ([0], signal.SIGTERM)


def test_a_crash_costs_only_its_own_results(tmp_path):
    write_study(tmp_path, f"{STUDY}  doomed: {{estimator: {OWN}.Crashing}}")
    shown = dtree(tmp_path, "run", "study.yaml", status=1)
    assert "dtree: fish / doomed failed: its process crashed" in shown.stderr
    scores = pd.read_csv(tmp_path / "results" / "scores.csv")
    assert len(scores) == 6
    assert (scores.status == "failed").tolist() == (scores.algorithm == "doomed").tolist()


def test_jobs_share_a_process_for_each_core_and_warn_once(tmp_path):
    grid = f"{{estimator: {OWN}.Noting, {BRIEFLY}, grid: {{random_state: [1, 2, 3, 4]}}}}"
    write_study(tmp_path, f"{STUDY}  noting: {grid}\n")
    shown = dtree(tmp_path, "run", "study.yaml", "--", "--cores", 2)
    assert len(list(tmp_path.glob("pid-*"))) in (1, 2)
    assert len(re.findall("^noting-.* warned: .*saw", shown.stderr, re.M)) == 4
    logs = (tmp_path / "results" / ".dtree" / "evaluate").glob("fish/noting*.log")
    assert [set(log.read_text().split()) for log in logs] == [{"fitting"}] * 4


def test_an_estimator_keeps_its_infinite_setting_and_its_processes_end_quietly(
    tmp_path, monkeypatch
):
    text = """
datasets: {loan: {path: data/loan.csv}}
algorithms:
  bagging: {estimator: sklearn.ensemble.BaggingClassifier, params: {n_jobs: 2}}
  plain: {estimator: sklearn.linear_model.LogisticRegression, params: {C: .inf}}
evaluation: {method: k_fold, folds: 2, intervals: false}
"""
    write_study(tmp_path, text)
    assert "resource_tracker" not in dtree_process(tmp_path, "run", "study.yaml").stderr
    monkeypatch.chdir(tmp_path)
    again = Plan.from_file(tmp_path / "results" / "provenance.json")
    assert again.learners["plain"].params == {"C": math.inf}


def test_a_run_that_cannot_write_its_files_resumes(reference, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    write_study(tmp_path)
    quiet = {"PYTHONDONTWRITEBYTECODE": "1"}
    shown = dtree_process(
        tmp_path, "run", "study.yaml", status=1, env=quiet, preexec_fn=limit_file_size
    )
    assert "File too large" in shown.stderr
    assert "Traceback" not in shown.stderr
    dtree(tmp_path, "run", "study.yaml")
    assert outputs(tmp_path / "results") == outputs(reference[0] / "results")


def test_another_workflow_can_use_this_one_as_a_module(reference, tmp_path):
    write_study(tmp_path)
    (tmp_path / "Snakefile").write_text(example("rule summary"))
    command = ("--cores", "2", "--force-use-threads", "--scheduler", "greedy")
    snakemake(tmp_path, *command)
    assert "Nothing to be done" in snakemake(tmp_path, *command, "--dry-run").stdout
    assert outputs(tmp_path / "trees") == outputs(reference[0] / "results")
    assert (tmp_path / "summary.md").read_bytes() == (tmp_path / "trees/report.md").read_bytes()
