import pandas as pd
import pytest
from scipy.io.arff import loadarff

from dtree import DtreeError, read_table

HEADER = """% a comment
@RELATION 'it is'
@attribute 'the kind' {z, b ,'c d', '?', "O'Neil", 'a\\'b,c',
   好瓜}  % the list goes on
@Attribute size\tinteger [1,10]
@attribute class{yes,no}
@data
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a.arff").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "a.arff")

    return read


def rows(table):
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_dense_rows(read, encoding):
    body = "'c d', .5,no\n\n% note\n'?',?,yes % note\r\n?\t2\tno\n'a\\'b,c','3',no,\n好瓜,1e1,no"
    table = read(HEADER + body, encoding)
    assert table["the kind"].cat.categories.tolist() == [
        "z",
        "b",
        "c d",
        "?",
        "O'Neil",
        "a'b,c",
        "好瓜",
    ]
    assert table["class"].cat.categories.tolist() == ["yes", "no"]
    assert rows(table) == [
        ["c d", 0.5, "no"],
        ["?", None, "yes"],
        [None, 2, "no"],
        ["a'b,c", 3, "no"],
        ["好瓜", 10, "no"],
    ]


def test_sparse_rows_leave_out_zeros_and_first_values(read):
    table = read(HEADER + "{1 4, 2 no}\n{}\n{0 'c d',1 ?}\n")
    assert rows(table) == [["z", 4, "no"], ["z", 0, "yes"], ["c d", None, "yes"]]


def test_strings_and_dates(read):
    head = "@attribute s string\n@attribute d date \"dd/MM/yyyy'T'HH\"\n@attribute e date\n@data\n"
    table = read(head + "'01',02/01/2024T05,2024-03-04T00:00:00\n?,?,?")
    first = ["01", pd.Timestamp(2024, 1, 2, 5), pd.Timestamp(2024, 3, 4)]
    assert rows(table) == [first, [None] * 3]


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("M/d/yyyy", "1/2/2024", "2024-01-02"),
        ("MM/dd/yy", "01/02/55", "1955-01-02"),
        ("yyMMdd", "240102", "2024-01-02"),
        ("H:mm", "7:05", "1970-01-01 07:05"),
        ("d MMMM yyyy h:mm a", "2 March 2024 12:30 AM", "2024-03-02 00:30"),
        ("yyyy-MM-dd'T'HH:mmXXX", "2024-01-02T10:00+05:30", "2024-01-02 04:30"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Tue Jan 02 10:00:00 EST 2024", "2024-01-02 15:00"),
        ("yyyy-MM-dd HH:mm:ss.S", "2024-01-02 10:00:01.5", "2024-01-02 10:00:01.005"),
    ],
)
def test_dates_are_those_that_weka_reads(read, pattern, cell, moment):
    table = read(f'@attribute d date "{pattern}"\n@data\n"{cell}"')
    assert table.d[0] == pd.Timestamp(moment)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "z,1,no\nq,1,no", r"'the kind', row 2 \(line 9\): 'q' is not among the declared"),
        (HEADER + "z,one,no", "'size', row 1 .* not a number"),
        (HEADER + "z,Infinity,no", "'size', row 1 .* infinite"),
        (HEADER + "z,1", "line 8 has 2 values for 3 attributes"),
        (HEADER + "'z,1,no", "line 8 has a quote"),
        (HEADER + "{3 1}", "line 8 is not a sparse row"),
        (HEADER + "z,1,no,{2}", "line 8 ends with a weight"),
        ("@attribute x {a,b\n@data", "line 1: the list of values does not close"),
        ("@attribute d date yyyy-mm-dd-HH:mm\n@data\n?", "'mm' in the date pattern"),
        ("@attribute d date yyyy-MM-dd\n@data\n2024-02-30", "row 1 .* not a date as declared"),
        ("@attribute x relational", "relational"),
        ("x,y\n1,2", "line 1 is not part of an ARFF header"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(DtreeError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["credit-g", "glass", "labor", "vote"])
def test_the_cells_are_scipys(corpus, name):
    path = corpus / "datasets" / f"{name}.arff"
    theirs = [
        [cell.decode() if isinstance(cell, bytes) else cell for cell in row]
        for row in loadarff(path)[0].tolist()
    ]
    assert rows(read_table(path)) == rows(pd.DataFrame(theirs).replace("?", None))


@pytest.mark.parametrize(
    "row",
    ["z,1,yes", "'c d', 2 ,no", "?,?,no", "'?',3,no", "z 1 yes", "% a,b,c", "", "{1 4}", "b,,no",
     "'a\\'b,c',1,no", '"O\'Neil",1,no', "z,1,no % why", "z,x,no", "q,1,no", "z,1", "'z,1,no"],
)  # fmt: skip
def test_a_large_file_is_read_as_a_small_one_is(read, monkeypatch, row):
    def outcome():
        try:
            return rows(read(f"{HEADER}b,5,no\r\n{row}\r\n好瓜,6,yes\r\n"))
        except DtreeError as error:
            return str(error)

    by_line = outcome()
    monkeypatch.setattr("dtree.data.readers.arff.BULK_BYTES", 0)
    assert outcome() == by_line
