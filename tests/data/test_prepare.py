import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from pydantic import ValidationError

from dtree import DtreeError
from dtree.data.new_rows import read_cells
from dtree.data.prepare import prepare
from dtree.data.prepared import Prepared
from dtree.data.spec import DatasetSpec

ROOT = Path(__file__).parents[2]


@pytest.fixture
def prepared(tmp_path):
    def prepared(text, group=None, **keys):
        (tmp_path / "a.csv").write_text(text, "utf-8")
        return prepare(DatasetSpec(path=tmp_path / "a.csv", **keys), group)

    return prepared


def table(**columns):
    return "\n".join(
        ",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]
    )


def features(prepared):
    return [column.name for column in prepared.dataset.schema.features]


def test_the_corpus_has_its_published_counts(corpus):
    with (corpus / "datasets" / "datasets.tsv").open() as file:
        entries = list(csv.DictReader(file, delimiter="\t"))
    assert len(entries) == 29
    for entry in entries:
        found = prepare(DatasetSpec(path=corpus / "datasets" / entry["file"]))
        columns, schema = found.decisions.columns, found.dataset.schema
        facts = {
            "task": schema.task,
            "target": schema.target.name,
            "id_column": "".join(c.name for c in columns if c.role == "identifier"),
            "rows": len(found.dataset),
            "numeric": sum(c.kind == "numeric" for c in schema.features),
            "classes_declared": len(schema.target.values) or "NA",
            "missing_cells": sum(c.n_missing for c in columns),
        }
        assert {key: str(value) for key, value in facts.items()} == {k: entry[k] for k in facts}


def test_the_vertebrates_need_no_keys():
    found = prepare(DatasetSpec(path=ROOT / "config/data/vertebrates.csv"))
    values = {column.name: column.values for column in found.dataset.schema.features}
    assert "name" not in values
    assert values["cover"] == ("bristle", "hair", "none", "scale", "skin")
    assert values["water"] == ("false", "sometime", "true")


@pytest.mark.parametrize(
    ("header", "keys", "target"),
    [
        ("a,b,c", {}, "c"),
        ("a,Class,c", {}, "Class"),
        ("a,b,c", {"ignore": "c"}, "b"),
        ("Outcome,b,c", {"target": "outcome"}, "Outcome"),
    ],
)
def test_which_column_is_the_target(prepared, header, keys, target):
    assert prepared(f"{header}\n1,1,1\n0,0,0\n", **keys).dataset.schema.target.name == target


@pytest.mark.parametrize(
    ("y", "keys", "classes", "reason"),
    [
        ([1, 2, 3], {}, ("1", "2", "3"), "only 3 different whole numbers"),
        ([10, 2, "2.0", "NA", 10], {}, ("2", "10"), "only 2 different whole numbers"),
        (["01", 1, 1], {}, ("01", "1"), "labels"),
        ([1.5, 2, 3], {}, (), "3 different numbers"),
        ([120, 250, 310, 175], {}, (), "4 different numbers"),
        ([1, 2, 3], {"task": "regression"}, (), "study"),
        (["1.10", 1.1], {"task": "classification"}, ("1.1", "1.10"), "study"),
        (["no", "yes"], {"classes": ["yes", "maybe", "no"]}, ("yes", "maybe", "no"), "study"),
        ([1, 7], {"bins": {"y": 5}}, ("≤ 5", "> 5"), "bins"),
    ],
)
def test_the_task_and_its_reason(prepared, y, keys, classes, reason):
    found = prepared(table(x=[0] * len(y), y=y), **keys)
    assert found.dataset.schema.target.values == classes
    assert reason in found.decisions.task_reason


@pytest.mark.parametrize(
    ("name", "cells", "kept_by"),
    [
        ("name", "abcdef", "nominal"),
        ("n", [1, 2, 3, 4, 5, 6], "numeric"),
        ("n", [3, 0, 2, 5, 4, 1], "numeric"),
        ("customer_id", [17, 4, 90, 23, 8, 41], "numeric"),
        ("paid", [17, 4, 90, 23, 8, 41], None),
        ("year", range(2001, 2007), None),
    ],
)
def test_identifiers_are_left_out_unless_asked_for(prepared, name, cells, kept_by):
    text = table(**{name: cells}, x="ppqqpp", y="aabbab")
    found = prepared(text)
    assert found.decisions.columns[0].role == ("identifier" if kept_by else "feature")
    assert features(found) == (["x"] if kept_by else [name, "x"])
    assert features(prepared(text, **{kept_by or "numeric": name})) == [name, "x"]


def test_the_only_feature_is_no_identifier(prepared):
    assert features(prepared(table(x=range(2400), y=[0, 1] * 1200))) == ["x"]


def test_close_numbers_stay_apart(prepared):
    cells = prepared(table(a=[20240100, 20240101], b=[1e-8, 2e-8], y="pq")).dataset.cells
    assert cells.tolist() == [[20240100, 20240101], [1e-8, 2e-8]]


def test_rows_without_a_target_are_left_out_with_their_values(prepared):
    found = prepared("x,z,y\n1,p,a\nkg,unit,\n\n3,?,b\n4,q,?\n")
    assert (found.rows.tolist(), found.decisions.rows_without_target) == ([1, 3], (2, 4))
    assert found.dataset.schema.features[1].values == ("p",)
    summaries = [(c.kind, c.distinct, c.n_missing) for c in found.decisions.columns]
    assert summaries == [("numeric", 2, 0), ("nominal", 1, 1), ("nominal", 2, 0)]


def test_weights_groups_and_bins_survive_saving(prepared, tmp_path):
    text = table(x=[1, 2, 2.5, "", 9], y="ababa", w=[1, 2, 0, 1, 1], 病人="qqppr")
    found = prepared(text, group="病人", weight="w", bins={"x": [2, 5]}, credit="Us")
    with (tmp_path / "saved").open("wb") as file:
        found.save(file)
    loaded = Prepared.load(tmp_path / "saved")
    assert (loaded.dataset.schema, loaded.decisions) == (found.dataset.schema, found.decisions)
    assert loaded.dataset.schema.features[0].values == ("≤ 2", "(2, 5]", "> 5")
    assert_array_equal(loaded.dataset.cells, [[0, 0, 1, nan, 2]])
    assert loaded.dataset.weights.tolist() == [1, 2, 0, 1, 1]
    assert loaded.groups.tolist() == [1, 1, 0, 0, 2]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (
            "size,y\n1,a",
            {"target": "sise"},
            "target: there is no column 'sise'; did you mean 'size'",
        ),
        ("x,y\n1,a", {"ignore": "z"}, "ignore: there is no column 'z'; the columns are 'x', 'y'"),
        ("x,y\n1,a\n2,c", {"classes": ["a", "b"]}, "row 2 .*'c' is not among the classes"),
        ("x,y\n1,a", {"task": "regression"}, "'a' is not a number"),
        ("x,w,y\n1,-1,a", {"weight": "w"}, "'w', row 1 .* not a weight"),
        ("x,g,y\n1,,a", {"group": "g"}, "needs a group"),
        ("x,y\n1,a", {"nominal": "x", "numeric": "x"}, "both nominal and numeric"),
        ("x,y\n1,a", {"ignore": "x"}, "no column is left to be a feature"),
        ("label,class,x\n1,a,1", {}, "may be the target; set target"),
        ("x,y\n1,2024-01-01", {}, "holds dates"),
        ("x,y\n", {}, "no rows"),
        ("x:y\n1:a", {}, "only one column"),
        (table(x=[0] * 1001, y=[f"c{n}" for n in range(1001)]), {}, "limit of 1,000 classes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named(prepared, text, keys, message):
    with pytest.raises(DtreeError, match=message):
        prepared(text, **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "exactly one"),
        ({"path": "a", "sklearn": "iris"}, "exactly one"),
        ({"url": "http://127.0.0.1/a.csv"}, "sha256"),
        ({"path": "a", "bins": {"x": [2, 1]}}, "must rise"),
        ({"path": "a", "encoding": "chinese-ish"}, "not a text encoding"),
        ({"sklearn": "iris", "sheet": "1"}, "no effect"),
    ],
)
def test_a_wrong_entry_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        DatasetSpec(**keys)


def test_a_pattern_gives_a_dataset_per_file(tmp_path):
    for name in ("b.v2.arff.gz", "a[1].csv", "~$a.xlsx", ".hidden"):
        (tmp_path / name).touch()
    assert [n for n, _ in DatasetSpec(path="*").located("all", tmp_path)] == ["a[1]", "b.v2"]
    [(name, spec)] = DatasetSpec(path="a[1].csv").located("one", tmp_path)
    assert (name, spec.path) == ("one", tmp_path / "a[1].csv")
    with pytest.raises(DtreeError, match="no file matches"):
        DatasetSpec(path="*.tsv").located("none", tmp_path)


def test_what_every_run_reads_imports_nothing_heavy():
    code = "import sys, dtree.data.spec, dtree.data.readers.text\n"
    code += "print({'pandas', 'pyarrow'} & set(sys.modules))"
    run = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True)
    assert run.stdout.strip() == b"set()"


class TestANewFile:
    TRAINING = "code;x;day;age;y\n01;1,5;31/01/1970;20;a\n1;-999;01/01/1970;50;b\nA;2;;30;b\n"

    @pytest.fixture
    def read(self, prepared, tmp_path):
        found = prepared(self.TRAINING, missing_values=[-999], bins={"age": 30})

        def read(text):
            (tmp_path / "new.csv").write_text(text)
            return read_cells(tmp_path / "new.csv", found.dataset.schema).cells.T

        return read

    def test_is_read_as_the_training_file_was(self, read):
        new = "Age;extra;day;x;code\n30;inf;02/01/1970;1,234;01\n31;;;-999;1\n?;;;NA;B\n"
        expected = [[0, 1.234, 86400, 0], [1, nan, nan, 1], [3, nan, nan, nan]]
        assert_array_equal(read(new), expected)

    def test_may_show_other_habits(self, read):
        new = "code,x,day,age\n1.0,1.234,1970-01-02,1\n"
        assert_array_equal(read(new), [[1, 1.234, 86400, 0]])

    def test_keeps_a_row_of_missing_values(self, read):
        assert np.isnan(read("code,x,day,age\n?,?,?,?\n")).tolist() == [[True] * 4]

    def test_must_have_the_columns_and_their_types(self, read):
        with pytest.raises(DtreeError, match="no column 'day'"):
            read("code,x,age\n1,1,1\n")
        with pytest.raises(DtreeError, match=r"'x', row 1 \(line 2\): 'high' is not a number"):
            read("code,x,day,age\n1,high,,1\n")


def test_labels_that_look_alike_are_kept_apart_and_pointed_out(prepared):
    found = prepared(table(x="ababab", y=["ja", "nein", "NEIN"] * 2))
    assert found.dataset.schema.target.values == ("NEIN", "ja", "nein")
    assert found.decisions.notes == ("In y, 'NEIN', 'nein' look alike, and are kept apart.",)


class TestTheStudysQuestions:
    TRAINING = "who;x;w;y\na;1,5;1;lived\na;2,5;2;died\nb;-9;1;lived\n"

    def test_survive_saving(self, prepared, tmp_path):
        (tmp_path / "b.csv").write_text("Y,x,who\ndied,3.5,q\n,1,q\nlived,-9,p\n")
        keys = {"positive": "lived", "costs": {"died": 5}, "test": tmp_path / "b.csv"}
        found = prepared(self.TRAINING, "who", weight="w", missing_values={"x": -9}, **keys)
        with (tmp_path / "saved").open("wb") as file:
            found.save(file)
        loaded = Prepared.load(tmp_path / "saved")
        assert (loaded.positive, loaded.costs.tolist()) == (1, [[0, 5], [1, 0]])
        assert_array_equal(loaded.test.cells, [[3.5, nan]])
        assert (loaded.test.targets.tolist(), loaded.test_groups.tolist()) == ([0, 1], [1, 0])
        assert loaded.decisions.summary[-1] == "b.csv: Left out 1 of 3 rows, for having no target."

    def test_a_class_that_training_never_saw_must_be_listed(self, prepared, tmp_path):
        (test := tmp_path / "b.csv").write_text("x,y\n1,died\n2,moved\n")
        with pytest.raises(DtreeError, match=r"b.csv: .*row 2 .*'moved' is not among the training"):
            prepared(self.TRAINING, features="x", test=test)
        found = prepared(self.TRAINING, features="x", test=test, classes=["died", "lived", "moved"])
        assert found.test.targets.tolist() == [0, 2]

    def test_the_datasets_group_wins_over_the_studys(self, tmp_path):
        (path := tmp_path / "a.csv").write_text(self.TRAINING)
        found = prepare(DatasetSpec(path=path, group="who"), "w")
        assert (features(found), found.groups.tolist()) == (["x", "w"], [0, 0, 1])

    def test_costs_of_each_prediction(self, prepared):
        found = prepared(table(x=[1, 1, 1], y=[1, 2, 3]), costs={1: {3: 4, 1: 0}, 3: 2})
        assert found.costs.tolist() == [[0, 1, 4], [1, 0, 1], [2, 2, 0]]

    @pytest.mark.parametrize(
        ("keys", "message"),
        [
            ({"positive": "dead"}, "positive: there is no class 'dead'; the classes are 'died'"),
            ({"positive": "1", "target": "x"}, "positive needs two classes"),
            ({"costs": {"died": {"alive": 2}}}, "costs: there is no class 'alive'"),
            ({"costs": {"died": {"died": 2}}}, "is right, so it costs 0"),
            ({"costs": {"died": 0}}, "must cost more than 0"),
            ({"costs": {"1": 2}, "target": "x"}, "costs needs classes"),
            ({"features": ["x", "who"], "group": "who"}, "both feature and group"),
        ],
    )
    def test_a_mistake_is_named(self, prepared, keys, message):
        with pytest.raises(DtreeError, match=message):
            prepared(self.TRAINING, **keys)
