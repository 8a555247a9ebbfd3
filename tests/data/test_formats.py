"""Workbooks, Parquet, and the limits on every format."""

import gzip
from datetime import date
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import Workbook
from pandas.testing import assert_frame_equal

from dtree import DtreeError, read_table
from dtree.data.limits import LIMITS
from dtree.data.reading import read_cells
from dtree.data.schema import Column, Schema

TABLE = pd.DataFrame(
    {
        "编号": pd.Categorical(["01", "1", "02"], ["01", "1", "02"]),
        "day": pd.to_datetime(["2024-01-31", None, "2023-12-02 10:30"], format="ISO8601"),
        "x": [1.234, 2.345, None],
        "n": [1, 2, 3],
        "y": pd.Categorical(["NA", "None", "是"]),
    }
)


@pytest.mark.parametrize("keys", [{}, {"decimal": ","}])
def test_a_workbook_with_a_title_and_a_margin(tmp_path, keys):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as writer:
        pd.DataFrame(["Read me"]).to_excel(writer, sheet_name="notes", index=False)
        TABLE.to_excel(writer, sheet_name="数据", index=False, startrow=3, startcol=1)
        writer.sheets["数据"]["B1"] = "A title"
    assert_frame_equal(read_table(tmp_path / "a.xlsx", **keys), TABLE)


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    book = Workbook()
    for row in (["区域", "y"], ["北", "a"], [None, "b"], [None, "a"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx")["区域"].cat.codes.tolist() == [0, 0, -1]


def test_numbers_stored_as_text_share_one_decimal_mark(tmp_path):
    table = pd.DataFrame({"a": ["1.234,5", "0,25"], "b": ["1.500", "12"], "c": [1.125, 2.5]})
    table.to_excel(tmp_path / "a.xlsx", index=False)
    rows = read_table(tmp_path / "a.xlsx").to_numpy().tolist()
    assert rows == [[1234.5, 1500, 1.125], [0.25, 12, 2.5]]


def test_an_old_workbook():
    assert_frame_equal(read_table(Path(__file__).with_name("table.xls")), TABLE)


def test_two_sheets_of_tables_need_a_choice(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as writer:
        TABLE[["n", "x"]].to_excel(writer, sheet_name="2023", index=False)
        TABLE.to_excel(writer, sheet_name="2024", index=False)
    with pytest.raises(DtreeError, match="'2023', '2024' hold tables; set sheet"):
        read_table(path)
    with pytest.raises(DtreeError, match="no sheet 'x'"):
        read_table(path, sheet="x")
    for sheet in (2024, 2):
        assert_frame_equal(read_table(path, sheet=sheet), TABLE)


def test_parquet_keeps_its_types(tmp_path):
    table = TABLE.assign(y=TABLE.y.cat.set_categories(["是", "unused", "None", "NA"]))
    more = {"d": [date(2024, 1, 1)] * 3, "m": [Decimal("0.10")] * 3, "b": [True, False, None]}
    table.assign(**more).set_axis([5, 3, 9]).to_parquet(tmp_path / "a.parquet")
    expected = table.assign(
        d=pd.to_datetime(["2024-01-01"] * 3), m=0.1, b=pd.Categorical(["true", "false", None])
    )
    assert_frame_equal(read_table(tmp_path / "a.parquet"), expected)


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet", "a.zip", "a.csv.gz", "a.csv.xz"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name):
    (tmp_path / name).write_text("x,y\n1,a\n")
    with pytest.raises(DtreeError, match=f"^{name}: .*be read"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("unit", ["bytes", "rows", "columns", "cells"])
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.xlsx", "a.parquet", "a.arff"])
def test_past_a_limit_a_file_is_refused(tmp_path, monkeypatch, unit, name):
    TABLE.to_csv(tmp_path / "a.csv")
    TABLE.to_excel(tmp_path / "a.xlsx")
    TABLE.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TABLE.to_csv().encode()))
    attributes = "".join(f"@attribute {name} real\n" for name in "abc")
    (tmp_path / "a.arff").write_text(attributes + "@data\n{}\n{}\n{}\n")
    monkeypatch.setitem(LIMITS, unit, 2)
    with pytest.raises(DtreeError, match=f"more than the limit of 2 {unit}"):
        read_table(tmp_path / name)


def test_a_stray_cell_far_from_the_table_is_refused_before_the_sheet_is_laid_out(tmp_path):
    book = Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(DtreeError, match="XFD1048576"):
        read_table(tmp_path / "a.xlsx")


def test_formatting_far_from_the_table_does_no_harm(tmp_path):
    book = Workbook()
    for row in (["x", "y"], [1, "a"]):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").to_numpy().tolist() == [[1, "a"]]


def test_every_column_that_a_tree_lacks_is_named(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n1,2\n")
    with pytest.raises(DtreeError, match="no columns 'c', 'd';"):
        read_cells(path, Schema(tuple(Column(n, "numeric") for n in "Acd"), Column("y", "numeric")))
