"""What a change to a study makes out of date. The jobs run here in turn, without Snakemake."""

import csv
import os
import shutil
from importlib import import_module

import pytest
import yaml

from dtree.errors import DtreeError
from dtree.study import code
from dtree.study.plan import Plan
from dtree.study.results import Results
from dtree.study.run import Run
from tests.study.studies import ROOT, STUDY, outputs, write_study

CELL = {"train", "evaluate", "render"}
MELON = "西瓜 2.0"


def begin(folder, out="results"):
    return Run(Plan.from_file(folder / "study.yaml"), Results(folder / out))


def complete(folder, out="results"):
    """The lines that name what failed."""
    run = begin(folder, out)
    run.claim()
    run.sweep()
    for job in filter(run.pending.__contains__, run.jobs):
        run.perform(job, getattr(import_module(f"workflow.scripts.{job.stage}"), job.stage))
        run.results.state_file(job, "done").touch()
    run.results._lock.release()
    return run.failures()


def pending(folder):
    return {(job.stage, job.dataset, job.algorithm) for job in begin(folder).pending}


def jobs(stages, datasets=("fish", MELON), algorithms=("id3", "cart")):
    """These stages of these cells, and the pages and report that tell of them."""
    cells = {(s, d, a) for s in stages for d in datasets for a in algorithms}
    return cells | {("page", dataset, "") for dataset in datasets} | {("report", "", "")}


def statuses(folder):
    with (folder / "results" / "scores.csv").open(encoding="utf-8-sig") as file:
        return {(row["dataset"], row["algorithm"]): row["status"] for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    write_study(folder := tmp_path_factory.mktemp("finished"))
    assert complete(folder) == []
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy", copy_function=shutil.copy)


def test_moving_touching_reordering_and_restating_rerun_nothing(folder):
    def reverse(value):
        is_mapping = isinstance(value, dict)
        return {key: reverse(value[key]) for key in reversed(value)} if is_mapping else value

    write_study(folder, yaml.dump(reverse(yaml.safe_load(STUDY)) | {"seed": 0}, sort_keys=False))
    for path in folder.rglob("*"):
        path.touch()
    assert pending(folder) == set()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("leaf: 2", "leaf: 1", jobs(CELL, algorithms=["cart"])),
        ("3, min_samples_leaf: 2", "2, min_samples_leaf: 3", jobs(CELL, algorithms=["cart"])),
        ("[是, 否]", "[否, 是]", jobs(CELL, [MELON]) | {("prepare", MELON, "")}),
        ("[是, 否]", "[是, 否], credit: Zhou", jobs({}, [MELON])),
        ("algorithms:", "algorithms:\n  c45:", jobs(CELL, algorithms=["c45"])),
        ("algorithms:", "evaluation: {method: k_fold}\nalgorithms:", jobs(CELL - {"train"})),
        ("algorithms:", "evaluation: {metric: kappa}\nalgorithms:", jobs({})),
        ("algorithms:", "stability: false\nalgorithms:", jobs(CELL - {"train"})),
        ("algorithms:", "seed: 1\nalgorithms:", jobs({})),
    ],
)
def test_a_setting_reruns_what_depends_on_it_and_ends_as_a_fresh_run(folder, old, new, expected):
    write_study(folder, STUDY.replace(old, new))
    assert pending(folder) == expected
    assert complete(folder) == complete(folder, "fresh") == []
    assert outputs(folder / "results") == outputs(folder / "fresh")


def test_new_content_of_the_same_size_and_an_older_date_reruns_its_dataset(folder):
    data = folder / "data" / "fish.csv"
    data.write_text(data.read_text().replace("1,1,yes", "0,1,yes", 1))
    os.utime(data, (0, 0))
    assert pending(folder) == jobs(CELL, ["fish"]) | {("prepare", "fish", "")}


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("dtree/cli.py", set()),
        ("dtree/export/sql.py", set()),
        ("dtree/report/latex.py", {"report"}),
        ("workflow/scripts/page.py", {"page", "report"}),
        ("dtree/export/dot.py", {"render", "page", "report"}),
        ("dtree/learn/fit.py", CELL | {"page", "report"}),
        ("dtree/data/readers/delimited.py", CELL | {"prepare", "page", "report"}),
    ],
)
def test_a_change_of_code_reruns_the_stages_that_use_it(folder, monkeypatch, file, stages):
    home = folder / "code"
    for part in ("dtree", "workflow"):
        shutil.copytree(ROOT / part, home / part, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(code, "HOME", home)
    monkeypatch.setattr(code, "PACKAGE", home / "dtree")
    with (home / file).open("a") as source:
        source.write("CHANGED = True\n")
    assert {stage for stage, _, _ in pending(folder)} == stages


def test_what_leaves_the_study_leaves_the_results(folder):
    write_study(folder, "datasets: {fish: {path: data/fish.csv}}\nalgorithms: {id3: }")
    complete(folder)
    complete(folder, "fresh")
    assert outputs(folder / "results") == outputs(folder / "fresh")
    assert not (folder / "results" / "datasets" / MELON).exists()


def test_a_missing_result_is_made_again_and_an_edited_one_is_kept_aside(folder):
    before = outputs(results := folder / "results")
    (results / "datasets/fish/id3/tree.svg").unlink()
    (results / "report.md").write_text("my notes")
    assert pending(folder) == jobs({"render"}, ["fish"], ["id3"])
    complete(folder)
    assert outputs(results) == before | {"report.edited-1.md": b"my notes"}


def test_a_bad_dataset_costs_its_own_cells_and_no_old_score_stands_in(folder):
    data = folder / "data" / "fish.csv"
    good, before = data.read_bytes(), outputs(folder / "results")
    data.write_text("a,a,class\n1,2,x\n3,4,y\n")
    [line] = complete(folder)
    assert line.startswith("fish failed: fish.csv")
    assert statuses(folder) == {
        (dataset, algorithm): status
        for dataset, status in (("fish", "failed"), (MELON, "ok"))
        for algorithm in ("id3", "cart")
    }
    assert not (folder / "results" / "datasets" / "fish").exists()

    data.write_bytes(good)
    assert complete(folder) == []
    assert outputs(folder / "results") == before


def test_a_failure_is_tried_again_and_a_skip_is_not(folder):
    extra = """
  bad: {estimator: sklearn.svm.SVC, params: {C: -1}}
  mean: {estimator: sklearn.dummy.DummyRegressor}"""
    write_study(folder, STUDY + extra)
    assert [line.partition(" failed")[0] for line in complete(folder)] == [
        "fish / bad",
        f"{MELON} / bad",
    ]
    found = statuses(folder)
    assert [found["fish", name] for name in ("bad", "mean", "id3")] == ["failed", "skipped", "ok"]
    assert pending(folder) == jobs({"evaluate"}, algorithms=["bad"])


def test_data_that_changes_during_a_run_is_not_filed_under_its_old_checksum(folder):
    from workflow.scripts.prepare import prepare

    run = begin(folder, "fresh")
    (folder / "data" / "fish.csv").write_text("a,class\n1,x\n1,y\n")
    run.perform(run.jobs[0], prepare)
    assert run.failures() == ["fish failed: fish.csv changed during the run; run the study again"]


def test_the_users_files_are_never_replaced_or_removed(folder):
    data = folder / "data"
    (data / "scores.csv").write_text("mine")
    before = outputs(data)
    with pytest.raises(DtreeError, match=r"scores\.csv is in the way"):
        complete(folder, "data")
    assert outputs(data) == before

    (data / "scores.csv").unlink()
    (data / "datasets/fish/id3").mkdir(parents=True)
    (data / "datasets/fish/id3/tree.json").write_text("mine")
    before = outputs(data)
    [line] = complete(folder, "data")
    assert "tree.json is in the way" in line
    write_study(folder, "datasets: {loan: {path: data/loan.csv}}")
    assert complete(folder, "data") == []
    assert before.items() <= outputs(data).items()


def test_a_pattern_passes_over_results_beside_the_data(folder):
    write_study(folder, "datasets: {all: {path: '**/[fsp]*.*'}}\nalgorithms: {id3: }")
    (folder / "study.yaml").rename(study := folder / "a.yaml")
    shutil.copytree(folder / "results", folder / "data", dirs_exist_ok=True)
    assert list(Plan.from_file(study).study.datasets) == ["fish"]
    listed = sorted((folder / "data").glob("*.csv"))
    assert len(Plan.from_data(listed, None).study.datasets) == len(listed) - 2 == 4


def test_provenance_repeats_the_run_and_notices_other_data(folder, monkeypatch):
    monkeypatch.chdir(folder)
    saved = folder / "results" / "provenance.json"
    assert Run(Plan.from_file(saved), Results(saved.parent)).pending == set()
    (folder / "data" / "fish.csv").write_text("a,class\n1,x\n")
    with pytest.raises(DtreeError, match="the data of fish is not what"):
        Plan.from_file(saved)


def test_a_large_job_gets_every_core_and_a_small_one_gets_one(folder, monkeypatch):
    run = begin(folder)
    sizes = [
        (folder / "results/datasets" / d / "prepared.npz").stat().st_size
        for d in run.plan.study.datasets
    ]
    monkeypatch.setattr("dtree.study.run.LARGE_BYTES", sum(sizes) / 2)
    found = {job.dataset: run.threads(job, 8) for job in run.jobs if job.stage == "evaluate"}
    assert found == {"fish": 1, MELON: 8}

    monkeypatch.setattr("dtree.study.run.LARGE_BYTES", 200)
    unprepared = begin(folder, "fresh")
    assert {job.dataset: unprepared.threads(job, 8) for job in run.jobs if job.algorithm} == found
