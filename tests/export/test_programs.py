"""The SQL and the Python that are exported give what `predict` gives."""

import sqlite3
from dataclasses import replace
from datetime import date, datetime, timedelta, timezone

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from dtree.data.prepare import prepare
from dtree.data.reading import read_table
from dtree.data.schema import Column, Notation
from dtree.data.spec import DatasetSpec
from dtree.errors import DtreeError
from dtree.estimators import TreeClassifier
from dtree.export.exporters import export
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.tree.model import Kind
from dtree.tree.model import Test as Question
from dtree.tree.predict import predict
from dtree.tree.storage import from_json, to_json
from tests.export.running import (
    as_columns,
    assert_agrees,
    in_duckdb,
    in_python,
    in_sqlite,
    load_python,
    outputs,
    stump,
    with_costs,
)
from tests.learn.tables import any_options, problems, quick, tables
from tests.trees import CLASSES, NOON, NUMBER, chain, probing_cells, random_tree

RUNNERS = [in_python, in_sqlite, in_duckdb]
each_runner = pytest.mark.parametrize("run", RUNNERS, ids=["python", "sqlite", "duckdb"])


@pytest.mark.parametrize("target", [CLASSES, NUMBER], ids=["classes", "number"])
def test_generated_trees_in_python(target):
    for seed in range(12):
        tree = random_tree(seed, target, size=5 * seed)
        assert_agrees(in_python, tree, probing_cells(tree, seed))


def test_generated_trees_with_costs_in_python():
    for seed in range(12):
        tree = with_costs(random_tree(seed, size=5 * seed), seed)
        assert_agrees(in_python, tree, probing_cells(tree, seed))


@each_runner
@pytest.mark.parametrize(("depth", "fallback"), [(2399, 0), (300, None)])
def test_very_deep_trees(run, depth, fallback):
    tree = chain(depth, fallback)
    assert_agrees(run, tree, probing_cells(tree, n_rows=20))


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [
        *(
            (name, algorithm)
            for name in ("soybean", "labor", "hypothyroid")
            for algorithm in ("c45", "cart")
        ),
        ("vote", "id3"),
        ("autoMpg", "cart"),
    ],
)
def test_trees_learned_from_real_data(corpus, name, algorithm):
    dataset = prepare(DatasetSpec(path=corpus / "datasets" / f"{name}.arff")).dataset
    tree = fit(dataset, Options(algorithm=algorithm))
    for run in RUNNERS:
        assert_agrees(run, tree, np.hstack([dataset.cells[:, :400], probing_cells(tree)]))


@quick(60)
@given(problems(tables(), any_options))
def test_trees_learned_with_any_options_are_saved_and_exported(problem):
    tree = fit(*problem)
    cells, saved = probing_cells(tree, n_rows=40), from_json(to_json(tree))
    assert (predict(saved, cells) == predict(tree, cells)).all()
    for run in (in_python, in_sqlite):
        assert_agrees(run, saved, cells)


def test_sqlite_reads_every_threshold_exactly():
    random = np.random.default_rng(0)
    tree = chain(20_000)
    tree.tests["threshold"] = np.sort(random.integers(10**9, size=20_000) / 10**6)
    lines = [line for line in export(tree, "sql", "sqlite").splitlines() if "COALESCE" in line]
    literals = ", ".join(f"({line.split('<= ')[1].split(',')[0]})" for line in lines)
    read = sqlite3.connect(":memory:").execute(f"VALUES {literals}").fetchall()
    assert (np.ravel(read) == tree.tests["threshold"]).all()


@each_runner
def test_the_studys_words_for_a_missing_value_are_missing(run):
    column = Column("x", "numeric", notation=Notation(("-999", "unknown")))
    assert run(stump(column, Question(0, Kind.AT_MOST)), {"x": [-999.0, -5.0]}) == ["b", "a"]
    column = Column("x", "nominal", ("p", "q"), notation=Notation(("unknown",)))
    tree = stump(column, Question(0, Kind.ONE_VS_REST, groups=((0,), ())))
    tree.nodes["fallback"][0] = 0
    assert run(tree, {"x": ["unknown", "", "?", "new"]}) == ["a", "a", "a", "b"]


@pytest.mark.parametrize("splits", ["multiway", "subset", "one_vs_rest"])
@pytest.mark.parametrize("labels", ["True False ", "TRUE FALSE ", "yes no ", "1 2 -999 ", "a b ?"])
def test_sql_reads_labels_whatever_type_a_loader_gave_them(tmp_path, labels, splits):
    file = tmp_path / "t.csv"
    first, second, *missing = labels.split(" ")
    rows = [f"{first},p"] * 3 + [f"{second},q"] * 5 + [f"{word},q" for word in missing]
    file.write_text("\n".join(["x,y", *rows]))
    dataset = prepare(DatasetSpec(path=file, nominal="x", missing_values="-999")).dataset
    sql = f"SELECT {export(fit(dataset, Options(splits=splits)), 'sql')} FROM t"
    expected = [(row[-1],) for row in rows]
    pd.read_csv(file).to_sql("t", database := sqlite3.connect(":memory:"))
    assert database.execute(sql).fetchall() == expected
    assert duckdb.read_csv(file).query("t", sql).fetchall() == expected


def test_dates_in_any_usual_form():
    tree = stump(Column("x", "date"), Question(0, Kind.AT_MOST, NOON + 43_200))
    texts = ["2024-01-04", "2024-01-04 00:00:00", "2024-01-04T00:00:01", "2024-01-05"]
    assert in_sqlite(tree, {"x": texts}) == in_python(tree, {"x": texts}) == ["a", "a", "b", "b"]
    for run in RUNNERS:
        assert run(tree, {"x": [date(2024, 1, 4), date(2024, 1, 5)]}) == ["a", "b"]
    beijing = datetime(2024, 1, 4, 8, tzinfo=timezone(timedelta(hours=8)))
    assert in_python(tree, {"x": [beijing]}) == ["a"]


def test_python_takes_cells_as_csv_and_pandas_give_them():
    number = load_python(stump(Column("x", "numeric"), Question(0, Kind.AT_MOST, 2.0)))["predict"]
    cells = [" 2 ", np.int64(2), "2.1", "", "NA", "?", pd.NA, np.nan]
    assert "".join(number({"x": cell}) for cell in cells) == "aabbbbbb"
    first = Question(0, Kind.ONE_VS_REST, groups=((0,), ()))
    code = load_python(stump(Column("x", "nominal", ("1", "01")), first))["predict"]
    assert "".join(code({"x": cell}) for cell in ["1", 1, 1.0, "01", pd.NA]) == "aaabb"
    with pytest.raises(KeyError, match="x"):
        code({"X": "1"})
    code = load_python(stump(Column("x", "nominal", ("01067", "80331")), first))["predict"]
    assert "".join(code({"x": cell}) for cell in ["01067", 1067, 1067.0, "1067", 67]) == "aaabb"
    with pytest.raises(ValueError, match="column 'x': '7,5 %'"):
        number({"x": "7,5 %"})


def test_python_gives_the_probabilities():
    tree = random_tree(5)
    cells, shares = probing_cells(tree), load_python(tree)["predict_proba"]
    rows = pd.DataFrame(as_columns(tree, cells)).to_dict("records")
    np.testing.assert_allclose(pd.DataFrame(map(shares, rows)), outputs(tree, cells), atol=1e-12)


def test_sql_gives_no_answer_for_text_or_nan_in_place_of_a_number():
    sql = export(stump(Column("x", "numeric"), Question(0, Kind.AT_MOST, 9.0)), "sql")
    database = sqlite3.connect(":memory:")
    database.executescript("CREATE TABLE t (x TEXT); INSERT INTO t VALUES ('10')")
    assert database.execute(f"SELECT {sql} FROM t").fetchall() == [(None,)]
    assert duckdb.sql(f"SELECT {sql} FROM (SELECT 'nan'::DOUBLE AS x)").fetchall() == [(None,)]


@pytest.mark.parametrize("run", [in_sqlite, in_duckdb])
def test_sql_gives_no_answer_for_a_local_date_or_a_padded_label(run):
    tree = stump(Column("x", "date"), Question(0, Kind.AT_MOST, NOON))
    assert run(tree, {"x": ["01.06.2025", "2023/1/5", "2023-01-05", ""]}) == [None, None, "a", "b"]
    first = Question(0, Kind.ONE_VS_REST, groups=((0,), ()))
    assert run(stump(Column("x", "nominal", ("p", "q")), first), {"x": [" p", "p"]}) == [None, "a"]
    assert run(stump(Column("x", "nominal", ("p ", "x")), first), {"x": ["p ", "x"]}) == ["a", "b"]


def test_sqlite_gives_no_answer_without_a_column():
    first = Question(0, Kind.ONE_VS_REST, groups=((0,), ()))
    assert in_sqlite(stump(Column("x", "nominal", ("p", "q")), first), {"z": ["p"]}) == [None]


def test_a_messy_file_is_scored_in_sql_once_read_table_has_cleaned_it(tmp_path):
    rows = [
        f"{13 + at % 15}.0{1 + at % 7}.2024;{at % 11}%;1.{at % 13:03},50; 0{at % 3} ;"
        + "pq"[at * at % 17 % 2]
        for at in range(90)
    ]
    (file := tmp_path / "t.csv").write_text("\n".join(["day;rate;sum;code;y", *rows]))
    dataset = prepare(DatasetSpec(path=file)).dataset
    tree = fit(dataset, Options(algorithm="id3"))
    assert len(set(tree.tests["feature"])) == 4
    read_table(file).to_sql("t", database := sqlite3.connect(":memory:"))
    answers = database.execute(f"SELECT {export(tree, 'sql')} FROM t").fetchall()
    assert [answer for (answer,) in answers] == [row[-1] for row in rows]


@pytest.mark.parametrize(("name", "reason"), [("X", "cannot tell"), ("a\0", "null character")])
def test_names_that_sql_cannot_express_are_refused(name, reason):
    tree = chain(2)
    tree.tests["feature"][1] = 1
    features = (Column("x", "numeric"), Column(name, "numeric"))
    with pytest.raises(DtreeError, match=reason):
        export(replace(tree, schema=replace(tree.schema, features=features)), "sql")


@pytest.mark.parametrize(("trained", "typed"), [(" ", "\xa0"), ("\xa0", " ")])
def test_a_no_break_space_matches_a_plain_one(trained, typed):
    cities = pd.DataFrame({"city": ["Rome", "Rome", f"New{trained}York"]})
    model, module = TreeClassifier().fit(cities, ["a", "a", "b"]), {}
    exec(model.export("python"), module)
    row = {"city": f"New{typed}York"}
    assert module["predict"](row) == model.predict(pd.DataFrame([row]))[0] == "b"
