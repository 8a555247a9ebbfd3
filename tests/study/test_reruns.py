"""What a change to a study makes out of date. The jobs run here in turn, without Snakemake."""

import csv
import io
import os
import re
import shutil
from collections import defaultdict
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import yaml

from dtree.errors import DtreeError
from dtree.evaluate.duration import Shape
from dtree.evaluate.scores import Scores
from dtree.report.loading import SUMMARY
from dtree.report.terminal import Bar
from dtree.study import checksums, outcome
from dtree.study.cleanup import clean_up
from dtree.study.forecast import ALL_CORES
from dtree.study.plan import STAGES, Plan
from dtree.study.results import Job, ResultsFolder
from dtree.study.run import Run
from dtree.tree.storage import load_tree
from tests.study.studies import ROOT, STUDY, as_a_process, outputs, write_study

RESULT = {"train", "evaluate", "render"}
OUTPUTS = defaultdict(list, train=["tree.json"], report=["scores.csv"])
MELON = "西瓜 2.0"


def begin(folder, out="results"):
    return Run(Plan.from_file(folder / "study.yaml"), ResultsFolder(folder / out), Bar(shown=False))


def complete(folder, out="results"):
    """The lines that name what failed."""
    with as_a_process():
        run = begin(folder, out)
        clean_up(run, OUTPUTS, 1)
        for job, (params, needs, _) in run.jobs.items():
            if job in run.outdated and all(map(run.is_done, needs)):
                with suppress(DtreeError):
                    run.perform(job, script(job.stage), {**params, **inputs(run, job)})
        outcome.report_failures(run, *map(script, ("algorithm_page", "page", "report")))
    return outcome.failures(run)


def script(stage):
    return getattr(import_module(f"workflow.scripts.{STAGES[stage]}"), stage)


def inputs(run, job):
    if job.stage == "report":
        return outcome.gathered(run)
    dataset = run.results.folder / "datasets" / job.dataset
    files = [*dataset.glob("prepared.npz"), *(dataset / job.algorithm).glob("*.json")]
    given = {file.stem: file for file in files} | {"threads": 1}
    for need in run.jobs[job].needs:
        if need.stage == "evaluate_grid":
            given["grid"] = dataset / need.algorithm / "evaluated.zip"
    return given


def pending(folder):
    """But for the algorithms' pages, which all name each other."""
    return {job for job in begin(folder).outdated if job.stage != "algorithm_page"}


def jobs(stages, datasets=("fish", MELON), algorithms=("id3", "cart")):
    """These stages of these results, and the pages and report that tell of them."""
    results = {(s, d, a) for s in stages for d in datasets for a in algorithms}
    return results | {("page", dataset, "") for dataset in datasets} | {("report", "", "")}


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


def test_moving_touching_and_restating_rerun_nothing(folder):
    swapped = STUDY.replace("split: 3, min_samples_leaf: 2", "leaf: 2, min_samples_split: 3")
    write_study(folder, "seed: 0" + swapped)
    for path in folder.rglob("*"):
        path.touch()
    assert pending(folder) == set()


def test_reports_follow_the_studys_order_and_reordering_reruns_only_them(folder):
    assert list(statuses(folder)) == [(d, a) for d in (MELON, "fish") for a in ("id3", "cart")]
    study = yaml.safe_load(STUDY)
    for key, expected in (("datasets", {("report", "", "")}), ("algorithms", jobs({}))):
        study[key] = dict(reversed(study[key].items()))
        write_study(folder, yaml.dump(study, sort_keys=False))
        assert pending(folder) == expected
    complete(folder)
    assert list(statuses(folder)) == [(d, a) for d in ("fish", MELON) for a in ("cart", "id3")]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("leaf: 2", "leaf: 1", jobs(RESULT, algorithms=["cart"])),
        ("3, min_samples_leaf: 2", "2, min_samples_leaf: 3", jobs(RESULT, algorithms=["cart"])),
        ("[是, 否]", "[否, 是]", jobs(RESULT, [MELON]) | {("prepare", MELON, "")}),
        ("[是, 否]", "[是, 否], credit: Zhou", jobs({}, [MELON])),
        ("algorithms:", "algorithms:\n  c45:", jobs(RESULT, algorithms=["c45"])),
        ("algorithms:", "evaluation: {method: k_fold}\nalgorithms:", jobs(RESULT - {"train"})),
        ("algorithms:", "evaluation: {metric: kappa}\nalgorithms:", jobs({})),
        ("algorithms:", "stability: false\nalgorithms:", jobs(RESULT - {"train"})),
        ("algorithms:", "seed: 1\nalgorithms:", jobs(RESULT - {"train"})),
        (
            "id3}",
            "id3, evaluation: {method: k_fold}}",
            jobs(RESULT - {"train"}, algorithms=["id3"]),
        ),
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
    assert pending(folder) == jobs(RESULT, ["fish"]) | {("prepare", "fish", "")}


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("dtree/cli.py", set()),
        ("dtree/export/sql.py", set()),
        ("dtree/report/latex.py", {"report"}),
        ("workflow/scripts/page.py", {"page", "report"}),
        ("dtree/report/static/page.css", {"render", "page", "report"}),
        ("dtree/export/dot.py", {"render", "page", "report"}),
        ("dtree/learn/fit.py", RESULT | {"page", "report"}),
        ("dtree/data/readers/delimited.py", RESULT | {"prepare", "page", "report"}),
    ],
)
def test_a_change_of_code_reruns_the_stages_that_use_it(folder, monkeypatch, file, stages):
    home = folder / "code"
    for part in ("dtree", "workflow"):
        shutil.copytree(ROOT / part, home / part, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(checksums, "HOME", home)
    monkeypatch.setattr(checksums, "PACKAGE", home / "dtree")
    with (home / file).open("a") as source:
        source.write("CHANGED = True\n")
    assert {job.stage for job in pending(folder)} == stages


@pytest.mark.parametrize("dataset", ["{sklearn: diabetes}", "{path: data/watermelon.csv}"])
def test_a_grids_entries_share_descents_and_get_the_files_that_they_would_alone(tmp_path, dataset):
    grids = {
        "a": ({"algorithm": "cart"}, "max_depth", [1, 3, 2]),
        "b": ({"algorithm": "cart", "prune": "cost_complexity"}, "cp", [0.01, 0.1]),
        "c": ({"algorithm": "compact"}, "shrinkage", [0, 10]),
    }
    together = {name: {**own, "grid": {key: values}} for name, (own, key, values) in grids.items()}
    alone = {f"{n}-{k}={v}": {**own, k: v} for n, (own, k, values) in grids.items() for v in values}
    for out, algorithms in (("alone", alone), ("together", together)):
        write_study(tmp_path, f"datasets: {{d: {dataset}}}\nalgorithms: {algorithms}")
        assert complete(tmp_path, out) == []
    found = [
        {k: v for k, v in outputs(tmp_path / out).items() if re.search("/d/.*/(?!report)", k)}
        for out in ("alone", "together")
    ]
    archives = [found[1].pop(f"datasets/d/{name}/evaluated.zip") for name in grids]
    assert sum(len(ZipFile(io.BytesIO(each)).namelist()) for each in archives) == 4 * len(alone)
    assert found[0] == found[1]


def test_an_entry_that_fails_does_not_take_its_grid_with_it(tmp_path):
    grid = "{algorithm: cart, grid: {max_depth: [1, 2], class_weight: [null, {absent: 2}]}}"
    write_study(tmp_path, f"datasets: {{fish: {{path: data/fish.csv}}}}\nalgorithms: {{a: {grid}}}")
    assert len(complete(tmp_path)) == 2
    assert list(statuses(tmp_path).values()) == ["ok", "ok", "failed", "failed"]


def test_a_datasets_costs_reach_its_tree_and_its_groups_the_inner_folds(tmp_path):
    # A patient's visits share `noise`, which so predicts well only if folds part them.
    patients = {"patient": range(20), "noise": np.arange(20) / 7, "y": list("ab") * 10}
    visits = pd.DataFrame(patients).merge(pd.DataFrame({"visit": range(6)}), how="cross")
    visits.to_csv(tmp_path / "visits.csv", index=False)
    text = """
datasets:
  grouped: {path: visits.csv, target: y, group: patient}
  leaky: {path: visits.csv, target: y, ignore: [patient]}
  costly: {path: visits.csv, target: y, ignore: [patient], costs: {b: 5}}
algorithms: {compact: , leaf: {algorithm: cart, max_depth: 0}}
"""
    write_study(tmp_path, text)
    assert complete(tmp_path) == []
    folder = tmp_path / "results" / "datasets"
    leaves = [load_tree(folder / d / "compact/tree.json").n_leaves for d in ("grouped", "leaky")]
    assert leaves[0] == 1 < 5 < leaves[1]
    assert np.array_equal(load_tree(folder / "costly/leaf/tree.json").costs, [[0, 1], [5, 0]])
    assert load_tree(folder / "leaky/leaf/tree.json").costs is None
    grouped, leaky = (
        Scores.model_validate_json((folder / d / "compact/scores.json").read_bytes()).by_size
        for d in ("grouped", "leaky")
    )
    assert (grouped.folds, leaky.folds) == (10, None)
    assert max(each["accuracy"] for each in grouped.metrics.values()) < 0.8
    assert leaky.metrics[max(leaky.metrics)]["accuracy"] == 1


def test_without_compact_the_recommended_tree_gets_the_size_curve(finished):
    summary = SUMMARY.validate_json((finished / "results/datasets/fish/summary.json").read_bytes())
    assert [s for s in summary.scores if s.measured.by_size] == [summary.recommended("accuracy")]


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


def test_a_bad_dataset_costs_its_own_results_and_no_old_score_stands_in(folder):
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
        f"{MELON} / bad",
        "fish / bad",
    ]
    found = statuses(folder)
    assert [found["fish", name] for name in ("bad", "mean", "id3")] == ["failed", "skipped", "ok"]
    assert pending(folder) == jobs({"evaluate"}, algorithms=["bad"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fish.csv}", "fish.csv, target: fsh}", "datasets.fish: .*fsh"),
        ("fish.csv}", "fish.csv, ignore: [fins]}", "datasets.fish: .*fins"),
        ("fish.csv}", "fish.csv, sheet: 2}", "datasets.fish: .*sheet"),
        ("[是, 否]", "[是, 不]", "datasets.西瓜 2.0: "),
        ("algorithms:", "evaluation: {method: k_fold, group: who}\nalgorithms:", "who"),
        ("{algorithm: id3}", "{estimator: sklearn.svm.SVC, params: {C: -1}}", "algorithms.id3: "),
    ],
)
def test_a_mistake_costs_nothing(folder, old, new, message):
    before = outputs(folder / "results")
    write_study(folder, STUDY.replace(old, new))
    with pytest.raises(DtreeError, match=message):
        complete(folder)
    assert outputs(folder / "results") == before
    write_study(folder)
    assert pending(folder) == set()


def test_a_refused_run_writes_no_report_of_failures(folder):
    before = outputs(folder / "results")
    write_study(folder, STUDY + "  c45:")
    outcome.report_failures(begin(folder), script("page"), script("report"))
    assert outputs(folder / "results") == before


def test_a_test_file_is_checksummed_as_the_data_is(folder):
    shutil.copy(folder / "data" / "fish.csv", other := folder / "other.csv")
    write_study(folder, STUDY.replace("fish.csv}", "fish.csv, test: other.csv}"))
    assert complete(folder) == []
    assert '"test": "other.csv"' in (folder / "results" / "provenance.json").read_text("utf-8")
    other.write_text(other.read_text().replace("1,1,yes", "0,1,yes", 1))
    assert pending(folder) == jobs(RESULT, ["fish"]) | {("prepare", "fish", "")}


def test_a_folder_of_the_first_release_is_picked_up_with_nothing_lost(folder):
    shutil.unpack_archive(Path(__file__).with_name("released-results.zip"), old := folder / "old")
    (old / "datasets/fish/id3/tree.dot").write_text("edited")
    (old / "datasets/fish/notes.txt").write_text("mine")
    assert (old / "datasets/fish/c45/tree.json").exists()
    assert complete(folder, "old") == []
    kept = {"datasets/fish/id3/tree.edited-1.dot": b"edited", "datasets/fish/notes.txt": b"mine"}
    assert outputs(old) == outputs(folder / "results") | kept


def test_data_that_changes_during_a_run_is_not_filed_under_its_old_checksum(folder):
    run, job = begin(folder), Job("prepare", "fish")
    (folder / "data" / "fish.csv").write_text("a,class\n1,x\n1,y\n")
    with pytest.raises(DtreeError, match=r"fish\.csv changed during the run"):
        run.perform(job, script("prepare"), run.jobs[job].params)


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
    with pytest.raises(DtreeError, match=r"tree\.json is in the way"):
        complete(folder, "data")
    write_study(folder, "datasets: {loan: {path: data/loan.csv}}")
    assert complete(folder, "data") == []
    assert before.items() <= outputs(data).items()


def test_a_pattern_passes_over_results_beside_the_data(folder):
    write_study(folder, "datasets: {all: {path: '**/[fsp]*.*'}}\nalgorithms: {id3: }")
    (folder / "study.yaml").rename(study := folder / "a.yaml")
    shutil.copytree(folder / "results", folder / "data", dirs_exist_ok=True)
    assert list(Plan.from_file(study).study.datasets) == ["fish"]
    listed = sorted((folder / "data").glob("*.csv"))
    assert len(Plan.from_data(listed).study.datasets) == len(listed) - 2 == 4


def test_provenance_repeats_the_run_and_notices_other_data(folder, monkeypatch):
    monkeypatch.chdir(folder)
    saved = folder / "results" / "provenance.json"
    assert Run(Plan.from_file(saved), ResultsFolder(saved.parent), Bar()).outdated == set()
    (folder / "data" / "fish.csv").write_text("a,class\n1,x\n")
    with pytest.raises(DtreeError, match="the data of fish is not what"):
        Plan.from_file(saved)


def test_long_work_is_announced_from_a_timed_fit_with_the_entry_that_causes_it(folder, capsys):
    write_study(folder, STUDY + "  slow: {estimator: tests.study.estimators.Sleeping}")
    clean_up(run := begin(folder), OUTPUTS, 1)
    # A fit sleeps for a second, and there is one for each of 22 rows, and for AUC and intervals.
    [(total, own)] = re.findall(r"about (\d+) seconds.* slow needs (\d+)", capsys.readouterr().err)
    assert 60 <= int(own) <= int(total) < 120
    order = sorted((job for job in run.jobs if job.stage == "evaluate"), key=run.forecast.priority)
    assert [job.algorithm for job in order[:2]] == ["slow"] * 2


def test_the_warning_is_in_the_studys_language(folder, capsys):
    slow = "  慢: {estimator: tests.study.estimators.Sleeping}\nreport: {language: zh}"
    write_study(folder, STUDY + slow)
    clean_up(begin(folder), OUTPUTS, 1)
    said = capsys.readouterr().err
    assert re.search(r"其中慢需要\d+秒", said)
    assert re.findall(r"[A-Za-z_]+", said) == ["evaluation", "method", "k_fold"]


def test_a_tuned_tree_is_guessed_to_take_longer_and_a_grids_work_is_counted_once(folder):
    write_study(folder, STUDY + "  compact:\n  depth: {algorithm: cart, grid: {max_depth: [1, 2]}}")
    guess = begin(folder).forecast.guess
    plain, tuned, entry = (
        guess(Job("evaluate", "fish", name)) for name in ("cart", "compact", "depth-max_depth=1")
    )
    assert entry < plain < guess(Job("evaluate_grid", "fish", "depth")) < tuned


def test_a_short_run_ends_on_its_cheapest_evaluations(folder):
    priority = begin(folder).forecast.priority
    order = [("train", "fish"), ("evaluate", MELON), ("evaluate", "fish")]
    first, second, third = (priority(Job(*job, "id3")) for job in order)
    assert first > second > third


def test_many_classes_or_values_are_foreseen_to_take_longer(folder):
    run, plain = begin(folder), Shape(rows=10_000, features=8, classes=2, values=3)
    seconds = []
    for shape in (plain, plain._replace(classes=200), plain._replace(values=2000)):
        run.plan.infos["fish"].shape = shape
        seconds.append(run.forecast.guess(Job("evaluate", "fish", "cart")))
    assert min(seconds[1:]) > 3 * seconds[0]


def test_a_long_job_gets_every_core_and_a_short_one_gets_one(folder):
    run = begin(folder)
    run.plan.infos["fish"].shape = Shape(rows=1_000_000, features=2)
    threads = [run.forecast.threads(Job("evaluate", name, "id3")) for name in (MELON, "fish")]
    assert threads == [1, ALL_CORES]
