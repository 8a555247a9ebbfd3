import io
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec
from dtree.errors import DtreeError
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.predict_file import predict_file
from dtree.tree.storage import to_json

CODES = "code,unused,y\n" + "01,1,=1+1\n1,1,否\n" * 3


def score(training, new, algorithm="id3", encoding="utf-8", **keywords):
    with tempfile.TemporaryDirectory() as folder:
        old, saved, data = (Path(folder, name) for name in ("old.csv", "tree.json", "new.csv"))
        old.write_text(training, "utf-8")
        tree = fit(prepare(DatasetSpec(path=old)).dataset, Options(algorithm=algorithm))
        saved.write_text(to_json(tree), "utf-8")
        data.write_text(new, encoding)
        notes = predict_file(saved, data, out := io.BytesIO(), **keywords)
    return out.getvalue().decode(), notes


def test_columns_are_found_by_name_and_read_as_in_training():
    text, notes = score(CODES, "extra,code\nx,1\nx,01\nx,7\nx,\n")
    assert text.splitlines() == [
        "predicted,probability_=1+1,probability_否",
        "否,0,1",
        "'=1+1,1,0",
        "'=1+1,0.5,0.5",
        "'=1+1,0.5,0.5",
    ]
    assert notes == ["column 'code': 1 of 4 values were unseen in training"]


def test_codes_that_lost_their_zeros_are_named_as_the_cause():
    _, notes = score("code,y\n" + "01067,a\n80331,b\n" * 3, "code\n1067\n80331\n")
    assert notes[0].endswith("training; '1067' may be '01067' without its leading zeros")


def test_a_missing_column_is_named():
    with pytest.raises(DtreeError, match="no column 'code'"):
        score(CODES, "kode,unused\n1,1\n")


def test_paths_are_given_across_batches(monkeypatch):
    monkeypatch.setattr("dtree.predict_file.BATCH", 2)
    training = '@a,y\n1,"x,""y"""\n3,z\n1,"x,""y"""\n3,z\n'
    text, notes = score(training, "b,@a\n0,2\n0,2.5\n0,NA\n", explain=True)
    table = pd.read_csv(io.StringIO(text))
    assert table.predicted.tolist() == ['x,"y"', "z", 'x,"y"']
    assert table.path.tolist() == ["'@a <= 2", "'@a > 2", "'@a is missing, so branches mix"]
    assert not notes


def test_regression_from_a_file_saved_by_excel():
    training = "日期,价格\n" + "2024-01-01,-1.5\n2024-03-01,2.25\n" * 3
    text, _ = score(training, "日期,备注\r\n2024/1/5,无\r\n2024/3/5,无\r\n", "cart", "utf-16")
    assert text == "predicted\n-1.5\n2.25\n"


def test_a_tree_of_one_leaf_answers_every_row():
    text, _ = score("a,y\n1,p\n1,p\n1,p\n1,q\n", "b,c\n1,2\n3,4\n")
    assert text.splitlines()[1:] == ["p,0.75,0.25"] * 2


def test_kept_columns_are_copied_as_written(monkeypatch):
    monkeypatch.setattr("dtree.predict_file.BATCH", 2)
    text, _ = score(CODES, 'ID,code\n007,1\n"a,b",1\n=A1,1\n', keep=["id"])
    table = pd.read_csv(io.StringIO(text))
    assert list(table)[:2] == ["id", "predicted"]
    assert table.id.tolist() == ["007", "a,b", "'=A1"]
    with pytest.raises(DtreeError, match="--keep: there is no column 'name'"):
        score(CODES, "ID,code\n1,1\n", keep=["name"])


def test_a_file_with_the_target_is_scored():
    training = "x,y\n" + "1,lived\n" * 4 + "9,died\n" * 2
    new = "x,y\n1,lived\n1,died\n9,died\n9,died\n9,\n"

    def scores(new, **keywords):
        text, notes = score(training, new, **keywords)
        assert len(text.splitlines()) == len(new.splitlines())
        return notes[0], {n.split(":")[0].strip(): n.split(": ")[1].split()[0] for n in notes[1:]}

    title, found = scores(new)
    assert title == "scores for y, on 4 rows; the positive class is died"
    assert (found["accuracy"], found["sensitivity"]) == ("0.75", "0.6667")
    assert scores(new, positive="lived")[1]["sensitivity"] == "1"
    title, found = scores(new + "1,moved\n")
    assert ("1 of a class that the tree never saw" in title, found["accuracy"]) == (True, "0.6")


def test_a_target_that_cannot_be_read_does_not_stop_the_predictions():
    training = "x,y\n" + "1,1.5\n9,3.5\n" * 3
    assert "  RMSE: 1" in [
        note.split(" (")[0] for note in score(training, "x,y\n1,2.5\n", "cart")[1]
    ]
    text, notes = score(training, "x,y\n1,pending\n", "cart")
    assert (text, "no scores" in notes[0]) == ("predicted\n1.5\n", True)
