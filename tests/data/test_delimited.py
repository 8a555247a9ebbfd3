"""A file as people save it reads as the clean one does, or the message names the cause."""

import bz2
import gzip
import lzma
import zipfile
from itertools import combinations

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtree import DtreeError, read_table
from dtree.data.readers import delimited, files

CLEAN = "年齡,收入,城市,類別\n31,1234.5,北京,是\n45,,上海,否\n28,-7.25,北京,否\n52,98000,天津,是\n"
EXPECTED = pd.DataFrame(
    {
        "年齡": [31, 45, 28, 52],
        "收入": [1234.5, None, -7.25, 98000],
        "城市": pd.Categorical(["北京", "上海", "北京", "天津"]),
        "類別": pd.Categorical(["是", "否", "否", "是"]),
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture(params=["row by row", "in bulk"])
def read(request, tmp_path, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)
        monkeypatch.setattr(files, "MAPPED_BYTES", 0)

    def read(content, name="a.csv", **keys):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **keys)

    return read


SAVED = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("gbk", "big5", "utf-8-sig", "utf-16", "utf-16-le")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "full-width commas": CLEAN.replace(",", "，"),
    "a rule under the header": CLEAN.replace("\n", "\n---,---,--:,---\n", 1),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234").replace("98000", "98.000"),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("98000", '"98,000"'),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("-7.25", '"-7,25"'),
    "currency": CLEAN.replace("1234", "¥1234").replace("-7.25", "(¥7.25)"),
    "typography": CLEAN.replace("-", "−").replace("31", "３１"),
    "padded": CLEAN.replace(",", " ,\u3000"),
    "padded quotes": CLEAN.replace("北京", ' "北京" '),
    "blank rows": CLEAN.replace("\n45", "\n\n,,,\n45") + "\n\n",
    "a row of spaces": CLEAN.replace("\n45", "\n  \n45"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "one spare comma": CLEAN.replace("否\n", "否,\n", 1),
    "title": "客戶名單\n\n" + CLEAN,
    "padded title": "客戶名單,,,\n日期:,2024-01-01,,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "totals": CLEAN + "合計,99227.25,,\n",
    "a footnote": CLEAN + "注：单位为元\n",
    "notes after a blank row": CLEAN + ",,,\n本表由财务部提供,,,\n\nSource: us, 2020\n",
    "single quotes": "\n".join(",".join(f"'{c}'" for c in r.split(",")) for r in CLEAN.split()),
    "a row of units": CLEAN.replace("\n", "\n岁,元,,\n", 1),
    "units": CLEAN.replace("1234.5", "1234.5 元").replace("25", "25元").replace("000", "000元"),
    "currency codes": GERMAN.replace(";1234", ";R$ 1.234")
    .replace("-", "-R$ ")
    .replace(";98", ";R$98"),
    "a formula's error": CLEAN.replace(",,", ",#DIV/0!,"),
    "joined files": CLEAN.replace("\n28", f"\n{HEADER}\n28"),
    **{
        f"missing {word}": CLEAN.replace(",,", f",{word},")
        for word in ("?", "NA", "n/a", "NaN", "-", "/", "——")
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_the_same_table_however_it_was_saved(read, name):
    assert_frame_equal(read(SAVED[name]), EXPECTED)


def test_columns_aligned_with_spaces(read):
    assert_frame_equal(read(CLEAN.replace(",,", ",?,").replace(",", "   "), "a.txt"), EXPECTED)


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("gbk", "密度,类别"),
        ("cp950", "裏面,類別"),
        ("cp932", "年齢,カテゴリ"),
        ("cp1251", "вес,класс"),
    ],
)
def test_a_header_above_rows_of_ascii(read, encoding, header):
    assert list(read((header + "\n0.5,yes" * 100).encode(encoding))) == header.split(",")


def test_any_few_western_words_are_read_as_they_were_typed(read):
    words = ["Málaga", "café", "Straße", "£5", "µg", "°C", "ñandú", "crème", "Köln", "±2"]
    for labels in [*combinations(words, 2), *combinations(words[:7], 4)]:
        text = "x,y" + "".join(f"\n1,{label} a" for label in labels * 2)
        assert read(text.encode("cp1252")).y.tolist() == [f"{label} a" for label in labels * 2]


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
@pytest.mark.parametrize("labels", ["是否", "男女"])
def test_two_labels_are_enough(read, encoding, labels):
    assert read("x,y\n1,{}\n2,{}".format(*labels).encode(encoding)).y.tolist() == list(labels)


def test_a_misspelt_key_is_named(read):
    with pytest.raises(DtreeError, match="encodng: unknown key; did you mean encoding"):
        read(CLEAN, encodng="gbk")


def test_months_in_chinese_are_dates(read):
    assert read("x,y\n2024年10月,a\n2024年2月,b").x.dt.month.tolist() == [10, 2]


def test_western_text(read):
    text = "größe,café\nKöln,1\nSão Paulo,2\n"
    assert_frame_equal(read(text.encode("cp1252")), read(text))
    assert_frame_equal(read(text.replace("ö", "o\u0308")), read(text))


def test_chinese_that_starts_late_in_the_file(read):
    table = read(("x,y\n" + "1,no\n" * 200_000 + "2,好瓜\n3,坏瓜\n").encode("gbk"))
    assert table.y.tolist()[-2:] == ["好瓜", "坏瓜"]


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed(read, ending, module):
    assert_frame_equal(read(packed := module.compress(CLEAN.encode()), f"a.csv.{ending}"), EXPECTED)
    with pytest.raises(DtreeError, match="cannot be read"):
        read(packed[:-20], f"a.csv.{ending}")


def test_a_zip_of_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("a.csv", "README.txt", "__MACOSX/._a.csv"):
            archive.writestr(name, CLEAN)
    assert_frame_equal(read_table(tmp_path / "a.zip"), EXPECTED)
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(DtreeError, match="one table"):
        read_table(tmp_path / "a.zip")


@pytest.mark.parametrize(
    ("name", "text", "names", "n_rows"),
    [
        ("a.data", BODY, ["column1", "column2", "column3", "column4"], 4),
        ("a.data", CLEAN, list(EXPECTED), 4),
        ("a.data", '18.0  8  \t"ford torino"\n15.0  ?  \t"amc rebel"\n', None, 2),
        ("a.data", "CYT_YEAST  0.58  0.61  MIT\nADT2  0.43  0.67  CYT\n\n", None, 2),
        ("a.csv", "5.1,3.5,a\n4.9,3.0,a\n6.3,3.3,b\n", ["column1", "column2", "column3"], 3),
        ("a.data", "５.1,$3,a\n4.9,$4,b\n", ["column1", "column2", "column3"], 2),
        ("a.csv", "0,1,2\n5,3,1\n4,3,0\n", ["0", "1", "2"], 2),
        ("a.csv", "2019,2020,class\n5,3,a\n4,3,b\n", ["2019", "2020", "class"], 2),
        ("a.csv", "a,b,y\na,b,p\nb,a,q\n", ["a", "b", "y"], 2),
        ("a.csv", ",x,y\n0,1,a\n1,2,b\n", ["column1", "x", "y"], 2),
        ("a.csv", "# kids,y\n0,a\n1,b\n", ["# kids", "y"], 2),
        ("a.csv", "full name\nAnn Lee\nBo Li\n", ["full name"], 2),
        ("a.csv", "x\n1.5\n2.5\n", ["x"], 2),
    ],
)
def test_whether_there_is_a_header(read, name, text, names, n_rows):
    table = read(text, name)
    assert len(table) == n_rows
    assert list(table) == names if names else table.shape[1] >= 3


@pytest.mark.parametrize(
    "values",
    [
        ["None", "none", "NA", "red"],
        ["01", "1", "10"],
        ["yes", "no", "true", "FALSE"],
        ["2", "4", "more", "2", "4", "more"],
        ["110101199001011234", "110101199001011235"],
        ["R&D<5", '6"', "C:\\", "O'Neil", "a|b", "<script>", "=1+1", "a,b", "two\nlines"],
        ["10-19", "20-29", "30-39"],
        ["$5", "€7", "£9"],
    ],
)
def test_labels_stay_as_typed(read, values):
    table = read(pd.DataFrame({"x": values, "y": 1}).to_csv(index=False))
    assert table.x.tolist() == values


def test_a_row_may_equal_the_header(read):
    assert len(read("x,y\nx,y\ny,x\nx,x\ny,y\n", header=True)) == 4


def test_a_bare_inch_mark(read):
    assert read('x,y\n6",a\n8",b\n').x.tolist() == ['6"', '8"']


def test_percentages_are_shares(read):
    assert read("x,y\n7%,a\n12.5 %,b\n").x.tolist() == [0.07, 0.125]


@pytest.mark.parametrize(
    ("late", "expected"), [("01", "01"), ("NA", None), (" 5 ", 5), ('"1,000"', 1000), ("2.5", 2.5)]
)
def test_a_late_cell_counts_as_an_early_one_does(read, late, expected):
    last = read("x,y\n" + "1,a\n2,b\n" * 2000 + f"{late},a\n").x.iloc[-1]
    assert pd.isna(last) if expected is None else last == expected


def test_numbers_read_as_labels_stay_as_typed(read):
    table = read("x,y\n1.10,a\n1.1,b\n2.0,b\n", nominal="X")
    assert table.x.tolist() == ["1.10", "1.1", "2.0"]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2023-12-02"),
        ("31/01/2024", "02/12/2023"),
        ("1/31/2024", "12/2/2023"),
        ("1/31/24", "12/2/23"),
        ("31.01.2024", "02.12.2023"),
        ("2024/1/31 0:00", "2023/12/2 0:00"),
        ("2024年1月31日", "2023年12月2日"),
        ("31 Jan 2024", "2-Dec-23"),
        ("31JAN2024", "02dec23"),
        ("2024-01-30 19:00 GMT-5", "2023-12-02 05:30 UTC+5:30"),
        ("2024-01-31T08:00:00+08:00", "2023-12-02T00:00:00Z"),
    ],
)
def test_dates(read, cells):
    table = read("day,y\n{},a\n{},b\nNA,b\n".format(*cells))
    assert table.day.tolist() == [pd.Timestamp(2024, 1, 31), pd.Timestamp(2023, 12, 2), pd.NaT]


@pytest.mark.parametrize(
    ("text", "key", "settings"),
    [
        ("x;y\n1,234;a\n5,678;b\n", "decimal", {",": 1.234, ".": 1234}),
        ("x;y\n1.234;a\n567;b\n", "decimal", {",": 1234, ".": 1.234}),
        (
            "x,y\n01/02/2024,a\n03/04/2024,b\n",
            "day_first",
            {True: pd.Timestamp(2024, 2, 1), False: pd.Timestamp(2024, 1, 2)},
        ),
        ('x,z\n"1,2",0.5\n3,1.5\n', "numeric", {"x": 1.2}),
        ("x,y\nx,a\n2,b\n3,b\n", "nominal", {"x": "x"}),
    ],
)
def test_doubt_names_the_key_that_settles_it(read, text, key, settings):
    with pytest.raises(DtreeError, match=rf"column 'x', row 1 \(line 2\).*{key}"):
        read(text)
    for setting, first in settings.items():
        assert read(text, **{key: setting}).x[0] == first


def test_missing_values_for_all_columns_or_for_one(read):
    text = "x,z,y\n-999.0,0,unknown\n0,1.5,b\n"
    assert read(text, missing_values=[-999, "unknown"]).isna().sum().tolist() == [1, 0, 1]
    assert read(text, missing_values={"z": 0}).isna().sum().tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            CLEAN.replace("28", "unknown"),
            r"column '年齡', row 3 \(line 4\): 'unknown' is not a num",
        ),
        ("x,y\n" + "1,a\n" * 9000 + "l,a\n", r"row 9001 \(line 9002\): 'l' is not a number"),
        ("x,y\n" + "?,a\n" * 9000 + "1,a\n2,a\nl,a\n", "row 9003"),
        ("x,y\n" + "".join(f"{n},a\nnil,b\n" for n in range(9)), "'nil' is not a number"),
        (CLEAN.replace("-7.25", "-inf"), r"column '收入', row 3 .* is infinite"),
        (CLEAN.replace("-7.25", "1e999"), "'1e999' is infinite"),
        (CLEAN.replace("城市", "收入"), "columns 2 and 3 of the header are both named '收入'"),
        (CLEAN.replace(",上海", ""), "line 3 should have 4 cells, like line 1, and has 3"),
        (CLEAN.replace("上海", "上,海"), "line 3 should have 4 cells, like line 1, and has 5"),
        (CLEAN.replace("\n", ",\n").replace("否,", "否,x", 1), "line 3 has a cell in column 5"),
        (CLEAN.replace("否", '"否', 1), "line 3 has a quote"),
        ("x,y\n" + "1,a\n" * 900 + '1,"a\n1,b\n', "line 902 has a quote"),
        ("x,y\n2024-01-31,a\n2024-02-30,b\n2024-03-01,b\n", "row 2 .* is not a date"),
        ("x,y\n" + "".join(f"n{n},1.{n},a\n" for n in range(9)), "one name fewer .* set row_names"),
        ("Title\n" + "".join(f"n{n},1.{n},a\n" for n in range(9)), "line 2 may hold data"),
        ("", "there is no data"),
        (bytes(range(256)), "not a text file"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(DtreeError, match=rf"^a\.csv: .*{message}"):
        read(text)


def test_the_keys_override_every_guess(read):
    text = "a:b:c\nx:y:z\nд:2:3\n".encode("cp1251")
    assert read(text, encoding="cp1251", delimiter=":", header=2).x.tolist() == ["д"]
    with pytest.raises(DtreeError, match="line 3 is not utf-8 text; set encoding"):
        read(text, encoding="utf-8")
    with pytest.raises(DtreeError, match="sheet has no effect on CSV"):
        read(CLEAN, sheet=1)
