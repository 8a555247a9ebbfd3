"""Workbooks, Parquet, SPSS, Stata, and the limits on every format."""

import gzip
import lzma
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from openpyxl import Workbook
from pandas.testing import assert_frame_equal

from dtree import DtreeError, read_table
from dtree.data.limits import LIMITS
from dtree.data.new_rows import read_cells
from dtree.data.prepare import prepare
from dtree.data.schema import Column, Schema
from dtree.data.spec import DatasetSpec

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


@pytest.mark.parametrize(
    "name", ["a.sav", "a.dta", "a.xlsx", "a.xls", "a.parquet", "a.zip", "a.csv.gz", "a.csv.xz"]
)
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


def test_a_cell_merged_down_and_across_fills_its_rectangle(tmp_path):
    book = Workbook()
    for row in (["Title"], ["a", "b", "y"], [1, None, "p"], [None, None, "q"], [2, 3, "p"]):
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("A3:B4")
    book.save(tmp_path / "a.xlsx")
    rows = read_table(tmp_path / "a.xlsx").to_numpy().tolist()
    assert rows == [[1, 1, "p"], [1, 1, "q"], [2, 3, "p"]]


def write_ods(path, rows):
    def cell(given):
        text, more = given if isinstance(given, tuple) else (given, "")
        if text is None:
            return f"<table:table-cell {more}/>" if more else "<table:covered-table-cell/>"
        start = f'<table:table-cell office:value-type="string" {more}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def test_merged_cells_in_opendocument(tmp_path):
    north = ("north", 'table:number-rows-spanned="2"')
    write_ods(tmp_path / "a.ods", [["y", "area"], ["a", north], ["b", None], ["a", "south"]])
    assert read_table(tmp_path / "a.ods").area.tolist() == ["north", "north", "south"]


def test_merged_cells_in_opendocument_as_pandas_writes_an_index(tmp_path):
    def merged(text, last_row):
        return text, f'table:number-rows-spanned="{last_row}" table:number-columns-spanned="0"'

    empty = (None, " ")
    areas = [merged("north", 3), empty, empty, merged("south", 5), empty, "east", empty]
    write_ods(tmp_path / "a.ods", [["area", "y"], *([area, "a"] for area in areas)])
    read = read_table(tmp_path / "a.ods").area
    assert read.dropna().tolist() == ["north"] * 3 + ["south"] * 2 + ["east"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods"])
def test_a_formula_that_was_never_computed_is_named(tmp_path, name):
    book = Workbook()
    for row in (["x", "twice", "y"], [1, "=A2*2", "a"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    formula = (None, 'table:formula="of:=[.A2]*2"')
    write_ods(tmp_path / "a.ods", [["x", "twice", "y"], ["1", formula, "a"]])
    with pytest.raises(DtreeError, match="'twice', line 2: the formula was saved without"):
        prepare(DatasetSpec(path=tmp_path / name))
    assert len(prepare(DatasetSpec(path=tmp_path / name, ignore="twice")).dataset) == 1


def test_a_parquet_categorical_has_the_same_missing_values_as_text(tmp_path):
    pd.DataFrame({"x": pd.Categorical(["", "?", " a", "a"])}).to_parquet(tmp_path / "a.parquet")
    column = read_table(tmp_path / "a.parquet").x
    assert (column.cat.codes.tolist(), list(column.cat.categories)) == ([-1, -1, 0, 0], ["a"])


def test_a_parquet_column_of_lists_must_be_left_out(tmp_path):
    pq.write_table(pa.table({"a": [[1]], "x": [1], "y": ["p"]}), path := tmp_path / "a.parquet")
    with pytest.raises(DtreeError, match=r"'a' holds list.*ignore"):
        prepare(DatasetSpec(path=path))
    assert prepare(DatasetSpec(path=path, ignore="a")).dataset.cells.tolist() == [[1]]


@pytest.mark.parametrize(
    "options", [{}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}]
)
def test_parquet_text_counts_at_its_full_size(tmp_path, monkeypatch, options):
    pq.write_table(pa.table({"x": ["a" * 1000] * 1000}), path := tmp_path / "a.parquet", **options)
    monkeypatch.setitem(LIMITS, "bytes", 1_100_000)
    assert len(read_table(path)) == 1000
    monkeypatch.setitem(LIMITS, "bytes", 900_000)
    with pytest.raises(DtreeError, match="limit of 900,000 bytes"):
        read_table(path)


@pytest.mark.parametrize("unit", ["bytes", "rows", "cells", "characters in a line"])
def test_a_compressed_file_is_refused_before_its_end(tmp_path, monkeypatch, unit):
    text = (b"a" if "line" in unit else b"1,2\n") * 3_000_000
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(text, 1)[:-20] + bytes(4))
    monkeypatch.setattr("dtree.data.readers.files.HELD_BYTES", 10)
    monkeypatch.setitem(LIMITS, unit, 1000)
    with pytest.raises(DtreeError, match=f"limit of 1,000 {unit}"):
        read_table(path)


@pytest.mark.parametrize(("module", "ending", "n_members"), [(gzip, "gz", 5), (lzma, "xz", 1)])
def test_a_compressed_file_is_refused_by_its_size_without_inflating_it(
    tmp_path, monkeypatch, module, ending, n_members
):
    rows = b"1,2\n" * (50_000 // n_members)
    members = [b"x,y\n" + rows, *[rows] * (n_members - 1)]
    (path := tmp_path / f"a.csv.{ending}").write_bytes(b"".join(map(module.compress, members)))
    monkeypatch.setitem(LIMITS, "bytes", 200_004)
    assert len(read_table(path)) == 50_000
    monkeypatch.setitem(LIMITS, "bytes", 200_003)
    monkeypatch.delattr(module, "open")
    with pytest.raises(DtreeError, match="limit of 200,003 bytes"):
        read_table(path)


def test_bytes_that_look_like_a_gzip_header_are_no_member(tmp_path, monkeypatch):
    lookalike = b"zzzz" + gzip.compress(b"")[:10] + b"\xff" * 9
    with (path := tmp_path / "a.csv.gz").open("wb") as file:
        # The extra field of the header holds any bytes.
        header, body = (packed := gzip.compress(b"x,y\n1,2\n"))[:10], packed[10:]
        extra = len(lookalike).to_bytes(2, "little") + lookalike
        file.write(header[:3] + b"\x04" + header[4:] + extra + body)
    monkeypatch.setitem(LIMITS, "bytes", 1000)
    assert len(read_table(path)) == 1


class TestLabelledCodes:
    FRAME = pd.DataFrame(
        {
            "stage": [3, 1, 9, 1],
            "pain": [0, 4, 10, 7],
            "seen": [date(2024, 1, 31)] * 4,
            "town": ["北京", "", "NA", "北京"],
            "died": [1, 0, 0, 1],
        }
    )

    @pytest.fixture(params=["a.sav", "a.dta"])
    def path(self, request, tmp_path):
        path = tmp_path / request.param
        labels = {"stage": {1: "mild", 2: "unused", 3: "bad"}, "pain": {0: "none", 10: "worst"}}
        if path.suffix == ".sav":
            missing = {"missing_ranges": {"stage": [9]}}
            pyreadstat.write_sav(self.FRAME, path, variable_value_labels=labels, **missing)
        else:
            frame = self.FRAME.assign(stage=[3, 1, "a", 1])
            missing = {"missing_user_values": {"stage": ["a"]}}
            pyreadstat.write_dta(frame, path, variable_value_labels=labels, **missing)
        return path

    def test_are_read_with_their_declared_missing_values(self, path):
        expected = self.FRAME.assign(
            stage=pd.Categorical(["bad", "mild", None, "mild"], ["mild", "bad"]),
            seen=pd.to_datetime(["2024-01-31"] * 4),
            town=pd.Categorical(["北京", None, "NA", "北京"]),
        )
        assert_frame_equal(read_table(path), expected)
        decisions = prepare(DatasetSpec(path=path)).decisions
        assert (decisions.task, "'pain'" in decisions.notes[0]) == ("classification", True)

    def test_follow_the_keys(self, path):
        table = read_table(path, numeric="stage", nominal="pain")
        assert (table.stage[0], table.pain.tolist()) == (3, ["none", "4", "worst", "7"])

    def test_are_read_in_a_test_file_as_in_training(self, path):
        found = prepare(DatasetSpec(path=path, target="pain", task="classification", test=path))
        assert found.test.targets.tolist() == found.dataset.targets.tolist()
        assert str(found.test.cells) == str(found.dataset.cells)
