"""Made-up files, after kinds that people really have. Each is read with no key at all."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dtree import DtreeError, read_table
from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.predict_file import predict_file
from dtree.tree.storage import to_json

INPUTS = Path(__file__).with_name("inputs")


@pytest.fixture
def file(tmp_path):
    """The input of this name, or a file that holds this text."""

    def file(given, name="a.csv"):
        if "\n" not in given:
            return INPUTS / given
        (tmp_path / name).write_text(given, "utf-8")
        return tmp_path / name

    return file


@pytest.fixture
def prepared(file):
    return lambda given, **keys: prepare(DatasetSpec(path=file(given), **keys))


@pytest.fixture
def predicted(prepared, file, tmp_path):
    def predicted(training, new, **keys):
        options = Options(algorithm="cart", min_samples_split=2, min_samples_leaf=1)
        tree = fit(prepared(training, **keys).dataset, options)
        (tmp_path / "tree.json").write_text(to_json(tree), "utf-8")
        predict_file(tmp_path / "tree.json", file(new, "new.csv"), out := io.BytesIO())
        return pd.read_csv(io.BytesIO(out.getvalue())).predicted.tolist()

    return predicted


def features(prepared):
    return [column.name for column in prepared.dataset.schema.features]


def said(prepared):
    return "\n".join(prepared.decisions.summary)


def with_noise(name, cells, first=True):
    noise = np.random.default_rng(0).integers(0, 4, len(cells))
    table = pd.DataFrame({name: cells, "noise": noise}).iloc[:, :: 1 if first else -1]
    return table.assign(y=np.where(table.index < len(table) / 2, "a", "b")).to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "key"),
    [("r_row_names.csv", "column1"), ("row_names_gap.csv", "row.names"), ("userid.csv", "userid")],
)
def test_a_key_is_left_out_and_the_terminal_says_so(prepared, name, key):
    assert key not in features(found := prepared(name))
    assert f"Left out {key}: " in said(found)
    assert key in features(prepared(name, numeric=key))
    assert features(prepared(name, features=key)) == [key]


KEYS = """
    USERID CustomerNumber id_number 住院号 id 患者ID case_no PassengerId index ...1
    USUBJID ptid movieid 订单id
"""
MEASURES = """
    paid lipid uric_acid fluid copy_number number_of_visits 信号 width carotid Chlorid
    opioid COVID humid Peptid Nukleotid Sulfid Polyamid lucid hominid Madrid spermatid bid
"""


@pytest.mark.parametrize("name", [*KEYS.split(), "Unnamed: 0", *MEASURES.split()])
@pytest.mark.parametrize("cells", [[31, 35, 35, 47, 60, 88], [31, "", 35, 47, 60, 88]])
def test_a_name_tells_a_key_from_a_measurement(prepared, name, cells):
    assert (name in features(prepared(with_noise(name, cells, False)))) == (
        name in MEASURES.split()
    )


@pytest.mark.parametrize("first", [True, False])
def test_row_numbers_of_a_filtered_table_are_known_under_any_name(prepared, first):
    rows = np.flatnonzero(np.random.default_rng(1).random(600) < 0.3) + 1
    assert features(prepared(with_noise("X", rows, first))) == ["noise"]
    assert "year" in features(prepared(with_noise("year", range(1900, 2020), first)))


@pytest.mark.parametrize("name", ["X", "V1"])
def test_row_numbers_that_r_read_back_are_known_however_few_remain(prepared, name):
    rows = np.random.default_rng(1).choice(5000, 100, replace=False) + 1
    assert features(prepared(with_noise(name, np.sort(rows)))) == ["noise"]
    for measured in (rows, np.sort(rows) // 50, range(50, 5000, 50)):
        assert name in features(prepared(with_noise(name, measured)))


def test_a_feature_that_looks_like_a_key_and_decides_the_target_is_pointed_out(prepared):
    numbers = np.random.default_rng(2).choice(10**6, 200, replace=False)
    assert "ref nearly decides y alone" in said(prepared(with_noise("ref", np.sort(numbers))))
    assert "decides" not in said(prepared(with_noise("ref", numbers)))
    assert "name it under group" in said(
        prepared(with_noise("who", [f"w{n // 4}" for n in range(200)]))
    )


@pytest.mark.parametrize("name", ["patient", "subject_id", "住院号"])
def test_a_repeated_subject_is_pointed_out_until_it_is_the_group(prepared, name):
    text = with_noise(name, np.arange(120) // 4 + 100)
    assert f"set group: {name}" in said(found := prepared(text))
    assert features(found) == ["noise"]
    assert "group" not in said(prepared(text, group=name))


@pytest.mark.parametrize(
    ("name", "firsts"),
    [
        ("clock.csv", {"start": 7 + 5 / 60}),
        ("clock_and_duration.xlsx", {"start": 7 + 5 / 60, "hours": 63}),
        ("units.csv", {"weight": 42.7, "价格": 370, "month": pd.Timestamp(2024, 2, 1).timestamp()}),
        ("single_quotes.csv", {"size": 1.5}),
        ("a,b,c,y\n12:30 AM,1 day,-3 °C,p\n1:15 pm,2 days,0,q\n", {"a": 0.5, "b": 1, "c": -3}),
    ],
)
def test_measurements_are_ordered_features(prepared, name, firsts):
    dataset = prepared(name).dataset
    columns = zip(dataset.schema.features, dataset.cells[:, 0], strict=True)
    assert {c.name: cell for c, cell in columns if c.kind != "nominal"} == pytest.approx(firsts)


@pytest.mark.parametrize(
    "cells",
    [
        ["1 cup", "2 cups"] * 2,
        ["< 1 year", "10+ years", *(f"{n} years" for n in range(2, 10))] * 2,
        ["1:10", "1:20", "1:40", "1:50", "1:80"] * 2,
        ["5 kg", "500 g", "2 lb", "6 kg"],
        ["007A", "008A", "009A"],
        ["1999-00", "2000-01", "2013-14", "2014-15"],
    ],
)
def test_labels_that_hold_numbers_stay_labels(file, cells):
    assert read_table(file(with_noise("x", cells))).x.tolist() == cells


def test_padded_numbers_are_offered_numeric(prepared):
    assert "Left out amount: nearly every row has its own value; numeric would" in said(
        prepared("padded_amounts.csv")
    )
    assert prepared("padded_amounts.csv", numeric="amount").dataset.cells[0, 0] == 40


def test_a_bare_na_among_quoted_text_is_missing(prepared, file):
    dataset = prepared("r_na.csv").dataset
    assert (len(dataset), dataset.schema.target.values) == (4, ("no", "yes"))
    assert np.isnan(dataset.cells).sum() == 1
    table = read_table(file('"country","x"\n"NA",1\nNA,2\n"a,NA,b",3\n'))
    assert table.country.astype(object).fillna("").tolist() == ["NA", "", "a,NA,b"]


@pytest.mark.parametrize("repeats", [1, 10_000])
def test_na_among_words_is_missing_if_it_is_among_numbers_too(prepared, repeats):
    text = "region,x,y\n" + "EU,1,a\nNA,2,b\nEU,3,b\n" * repeats

    def regions(found):
        return found.dataset.schema.features[0].values

    assert regions(found := prepared(text)) == ("EU", "NA")
    assert "NA is a value in 'region'" in said(found)
    assert regions(prepared(text + "EU,NA,a\n")) == ("EU",)
    assert regions(prepared(text + "EU,NA,a\n", missing_values={"region": []})) == ("EU", "NA")


@pytest.mark.parametrize(
    ("name", "n_rows", "names"),
    [
        ("survey_two_rows.csv", 4, ["Q1"]),
        ("survey_three_rows.csv", 6, ["Q1"]),
        ("orange.tab", 4, ["colour"]),
        ("merged_header.xlsx", 4, ["age", "product colour", "product size"]),
        ("grouped_header.xlsx", 4, ["leaf length", "leaf width", "stem length", "stem width"]),
        ("r_write_table.txt", 4, ["age", "colour", "size"]),
        ("unnamed_class.txt", 4, ["age", "colour", "size", "shape"]),
        ("footnote.csv", 4, ["age"]),
        ("footnote_excel.csv", 4, ["age"]),
        ("error_cell.csv", 4, ["ratio"]),
        ("comma_in_name.tsv", 3, ["City, State"]),
        (
            "age,leaf,,y\n,length,width,\n1,2,3,a\n1,5,6,b\n",
            2,
            ["age", "leaf length", "leaf width"],
        ),
        ("y\tx\tz\nd\tc\tc\nclass\t\t\na\t1\t2\nb\t1\t2\nb\t1\t3\n", 3, ["x", "z"]),
    ],
)
def test_the_table_is_found(prepared, file, name, n_rows, names):
    found = prepared(name)
    assert (len(found.dataset), features(found)) == (n_rows, names)
    assert len(found.dataset.schema.target.values) == 2
    assert len(read_table(file(name))) == n_rows


def test_keys_say_where_the_data_starts_and_which_name_is_lacking(prepared, file):
    assert "data_line: 2 would keep" in said(prepared("survey_two_rows.csv"))
    assert len(read_table(INPUTS / "survey_two_rows.csv", data_line=2)) == 5
    table = read_table(INPUTS / "survey_three_rows.csv", header=2, data_line=4)
    assert (list(table)[1], len(table)) == ("Would you buy it?", 6)
    with pytest.raises(DtreeError, match="data_line: line 2 is no row"):
        read_table(file("a,b\n\n1,2\n"), header=False, data_line=2)
    short = file("x,y\nAnn,1,a\nBo,2,b\n")
    assert list(read_table(short, row_names=True)) == ["column1", "x", "y"]
    assert list(read_table(short, row_names=False)) == ["x", "y", "column3"]


@pytest.mark.parametrize("name", ["remarks.csv", "x,y,z\n1,a,\n2,b,\n3,a,ok\n", "x,y,id\n1,a,1\n"])
def test_an_unlikely_last_column_is_not_taken_for_the_target(prepared, name):
    with pytest.raises(DtreeError, match="--target"):
        prepared(name)


def test_a_formulas_error_is_missing_among_words_too(file):
    assert read_table(file("x,y\n#REF!,a\nred,b\n")).x.isna().tolist() == [True, False]


def test_a_unit_that_comes_or_goes_is_refused(predicted, file):
    with pytest.raises(DtreeError, match=r"'5' may be on another scale.* with %"):
        predicted("percent_train.csv", "percent_new.csv")
    assert predicted("percent_train.csv", "rate\n5%\n8%\n55%\n") == ["low", "low", "high"]
    with pytest.raises(DtreeError, match=r"'5%' may be on another scale"):
        predicted("x,y\n5,low\n50,high\n", "x\n5%\n")
    assert predicted("x,y\n0.05,low\n0.5,high\n", "x\n5%\n") == ["low"]
    with pytest.raises(DtreeError, match="with kg"):
        predicted("x,y\n5 kg,low\n50 kg,high\n", "x\n40 lb\n")
    with pytest.raises(DtreeError, match="'8' is not written with %"):
        read_table(file("x,y\n5%,a\n8,b\n12%,a\n"))


def test_a_tree_from_a_file_without_a_header_predicts_another(predicted):
    assert predicted("headless_train.txt", "headless_new.txt") == ["no", "yes"]
    training = "no,young,red\nno,young,blue\nyes,old,red\nyes,old,blue\n"
    assert predicted(training, "young,red\nold,red\n", target="column1") == ["no", "yes"]


@pytest.mark.parametrize(
    "month", ["2024-04", "04/2024", "Apr 2024", "2024 Apr", "Apr-24", "2024 Q2"]
)
def test_months_and_quarters_are_dates(file, month):
    assert read_table(file(f"x,y\n{month},a\n")).x[0] == pd.Timestamp(2024, 4, 1)


def test_a_key_is_never_the_last_feature_and_may_hold_a_letter(prepared):
    with pytest.raises(DtreeError, match="no column is left to be a feature; 'id' is left out"):
        prepared("id,y\n1,a\n2,a\n3,b\n")
    assert features(prepared(with_noise("subject", [*range(30), "30a"]))) == ["noise"]


def test_groups_above_names_that_need_none_are_passed_over(file):
    assert list(read_table(file("Details,Details,\nage,size,y\n1,2,a\n3,4,b\n"))) == [
        "age",
        "size",
        "y",
    ]


def test_quotes_as_r_s_write_table_escapes_them(file):
    assert read_table(file('"x" "y"\n"1" "a \\"b\\"" 2\n', "a.txt")).x[0] == 'a "b"'


def test_years_with_a_hole_are_names(file):
    assert list(read_table(file(",1991,1992,1994\na,0,3,1\nb,2,0,0\n")))[1] == "1991"


def test_zones():
    assert read_table(INPUTS / "zones.csv").seen.tolist() == [pd.Timestamp(2024, 1, 31, 2)] * 3


def test_two_digit_years():
    assert read_table(INPUTS / "two_digit_years.csv").born.dt.year.tolist() == [1970, 1980, 1969]


def test_a_categorical_of_integers_holds_classes(prepared):
    assert len(prepared("coded_classes.parquet").dataset.schema.target.values) == 30


@pytest.mark.parametrize("name", ["class", "Label", "类别"])
def test_whole_numbers_in_a_column_named_so_are_classes(prepared, name):
    found = prepared(f"x,{name}\n" + "".join(f"1,{n * n}\n" for n in range(30)))
    assert found.decisions.task == "classification"


def test_a_very_long_cell(file):
    assert len(read_table(file(f'x,y\n"{"word " * 40_000}",a\nb,c\n')).x[0]) == 199_999
