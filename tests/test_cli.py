import io
import re
import shlex
import subprocess
import sys
import zipfile
from collections import defaultdict

import pandas as pd
import pytest

from dtree.cli import main
from tests.study.studies import ROOT, dtree, dtree_process, start, write_study


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run gone.yaml", "cannot read gone.yaml"),
        ("run gone.csv", "there is no file"),
        ("run data", "is a folder"),
        ("run study.yaml data/fish.csv", "give one study, or only data files"),
        ("run study.yaml --target x", "--target goes with data files"),
        ("run study.yaml --out study.yaml", "cannot write to"),
        ("init", "study.yaml exists"),
        ("export study.yaml", "is not a tree that dtree saved"),
        ("predict tree.json data/fish.csv --decimal x", "decimal: expected '.' or ','"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(write_study(tmp_path).parent)
    assert main(words.split()) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "results").exists()


def test_an_option_that_snakemake_refuses_gets_one_line(tmp_path):
    shown = dtree(tmp_path, "run", write_study(tmp_path), "--", "--bogus", status=1)
    assert shown.stderr.endswith("\ndtree: Snakemake says: unrecognized arguments: --bogus\n")


def test_help_imports_nothing_heavy(tmp_path):
    imported = dtree_process(tmp_path, "--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "dtree.cli" in imported
    assert not re.search(r"numpy|pydantic|rich|snakemake", imported)


def test_a_wheel_carries_the_workflow(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    installed = {"env": {"PYTHONPATH": str(tmp_path / "site")}}
    dtree_process(tmp_path, "init", "starter.yaml", **installed)
    # An estimator, since the tree learner would be compiled again for this copy.
    algorithms = "algorithms: {a: {estimator: sklearn.dummy.DummyClassifier}}"
    write_study(tmp_path, f"datasets: {{fish: {{path: data/fish.csv}}}}\n{algorithms}")
    dtree_process(tmp_path, "run", "study.yaml", **installed)
    assert "<script>" in (tmp_path / "results" / "report.html").read_text("utf-8")


def test_the_readmes_commands_work(tmp_path):
    for name in ("loans.csv", "new.csv"):
        (tmp_path / name).write_bytes((ROOT / "config" / "data" / "loan.csv").read_bytes())
    printed = defaultdict(str)
    for line in re.findall(r"^dtree (.*)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE):
        words = shlex.split(line, comments=True)
        printed[words[0]] += dtree(tmp_path, *words).stdout
    assert "iris" in printed["run"]
    assert printed["predict"].count("\n") == 16
    assert "CASE" in printed["export"]


def test_the_readmes_studies_and_python_work(tmp_path, monkeypatch):
    from dtree.study.plan import Plan

    readmes = "".join((ROOT / name).read_text("utf-8") for name in ("README.md", "README.zh.md"))
    studies, [program] = (
        re.findall(f"```{x}\n(.*?)```", readmes, re.S) for x in ("yaml", "python")
    )
    monkeypatch.chdir(tmp_path)
    for name in ("loans.csv", "cohort.xlsx", "other-site.xlsx", "随访.xlsx", "外院.xlsx"):
        (tmp_path / name).write_bytes((ROOT / "config" / "data" / "loan.csv").read_bytes())
    plans = [Plan.from_file(write_study(tmp_path, study)) for study in studies]
    assert [len(plan.learners) for plan in plans] == [2, 6, 4]
    exec(program, names := {})
    assert len(names["held_out"]) == 15


def test_many_algorithms_get_a_line_each_and_one_row_gets_its_reason(tmp_path):
    (tmp_path / "one.csv").write_text("x,y\n1,a\n")
    grid = "{algorithm: cart, grid: {max_depth: [1, 2], min_samples_leaf: [1, 2]}}"
    datasets = "{fish: {path: data/fish.csv}, one: {path: one.csv}}"
    write_study(tmp_path, f"datasets: {datasets}\nalgorithms: {{depth: {grid}}}")
    shown = dtree(tmp_path, "run", "study.yaml", status=1)
    assert shown.stdout.split()[:3] == ["dataset", "fish", "one"]
    assert re.search(r"^depth-max_depth=2\+\S+ +\d\.\d+ +failed$", shown.stdout, re.MULTILINE)
    assert "evaluation needs at least two rows" in shown.stderr


def test_predict_takes_a_new_word_for_a_missing_value(tmp_path, capfd):
    saved = ROOT / "tests" / "tree" / "version1"
    rows = pd.read_csv(saved / "rows.csv", dtype=str, keep_default_na=False)
    printed = []
    for word, options in (("", []), ("pending", ["--missing-values", "pending"])):
        rows.iloc[0] = word
        rows.assign(other=1).to_csv(tmp_path / "new.csv", index=False)
        assert main(["predict", str(saved / "c45.json"), str(tmp_path / "new.csv"), *options]) == 0
        printed.append(capfd.readouterr())
    assert printed[0] == printed[1]
    assert printed[0].out.count("\n") == 1 + len(rows)


def test_predict_reads_a_pipe_and_keeps_its_columns(tmp_path):
    saved = ROOT / "tests" / "tree" / "version1"
    rows = pd.read_csv(saved / "rows.csv", dtype=str, keep_default_na=False).assign(ticket="007")
    words = ["predict", saved / "c45.json", "-", "--keep", "ticket"]
    process = start(tmp_path, "dtree", *words, stdin=subprocess.PIPE)
    out, _ = process.communicate(rows.to_csv(index=False), timeout=240)
    assert pd.read_csv(io.StringIO(out), dtype=str).ticket.tolist() == ["007"] * len(rows)


def test_a_figure_can_be_exported_in_chinese(tmp_path, capsys):
    from dtree import TreeRegressor

    TreeRegressor().fit([[0], [1]], [0.5, 2]).save(file := tmp_path / "tree.json")
    assert main(["export", str(file), "--to", "svg", "--language", "zh"]) == 0
    assert "均值 1.25" in capsys.readouterr().out
