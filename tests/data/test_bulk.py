"""Reading in bulk gives what reading row by row does, whatever comes after the first rows."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtree import DtreeError, read_table
from dtree.data.infer import header
from dtree.data.readers import delimited

STARTS = [["1", "2"], ["0.5", "7"], ["0,5", "7"], ["a", "b"], ["1", "NA"], ["", "?"]]
CELLS = ["1", "01", "-3", "2.5", "2,5", "1,234", "1.234", "1e3", " 4", "", "?", "NA", "nan", "inf"]
CELLS += ["a", " a ", "é", "Total", "0x1", "+5", '6"', "x", "2024-01-31"]
CELLS += ["0X1", "9007199254740993", "99999999999999999999"]


@st.composite
def files(draw):
    delimiter = draw(st.sampled_from(",;\t"))
    starts = draw(st.lists(st.sampled_from(STARTS), min_size=2, max_size=2))
    late = st.lists(st.sampled_from(CELLS), min_size=2, max_size=2)
    rows = [("x", "y"), *list(zip(*starts, strict=True)) * 3, *draw(st.lists(late, max_size=3))]
    end = draw(st.sampled_from(["\n", "\r\n"]))
    lines = (delimiter.join(f'"{c}"' if delimiter in c else c for c in row) for row in rows)
    return end.join(lines) + end * draw(st.integers(0, 2))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(text=files(), nominal=st.sampled_from([(), "x"]))
def test_both_ways_agree(tmp_path_factory, text, nominal):
    (path := tmp_path_factory.getbasetemp() / "bulk.csv").write_bytes(text.encode())
    results = []
    for threshold in (0, 10**9):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "BULK_BYTES", threshold)
            patch.setattr(header, "HEAD_ROWS", 7)
            try:
                table = read_table(path, nominal=nominal)
                results.append((table.dtypes.tolist(), table.to_csv()))
            except DtreeError as error:
                results.append(str(error))
    assert results[0] == results[1]
