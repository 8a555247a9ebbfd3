"""SPSS and Stata files, whose numbers may be codes that have labels."""

import io
from collections import Counter
from collections.abc import Mapping
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from dtree.data.labels import spelled
from dtree.data.limits import check_shape
from dtree.data.readers.tidying import simplified
from dtree.data.scan import Bytes
from dtree.data.spec import Reading, Rereading
from dtree.data.table import RawTable, loose_name, some
from dtree.errors import DtreeError
from dtree.language import Message


def _read(function: str, program: str, data: Bytes, reading: Reading) -> RawTable:
    """Values that the file declares missing come from the library as missing."""
    import pyreadstat

    read = partial(getattr(pyreadstat, function), encoding=reading.encoding, output_format="dict")
    try:
        _, about = read(io.BytesIO(data), metadataonly=True)
        check_shape(about.number_rows or 0, about.number_columns)
        cells, about = read(io.BytesIO(data))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        advice = "; set encoding" * ("encoding" in str(error) or isinstance(error, UnicodeError))
        raise DtreeError(
            f"this is not a file of {program} that can be read: {error}{advice}"
        ) from None
    numeric, nominal = (set(map(loose_name, names)) for names in (reading.numeric, reading.nominal))
    columns, partly_labelled = [], []
    for name, values in cells.items():
        column = simplified(pa.chunked_array([pa.array(values, from_pandas=True)]))
        labels = about.variable_value_labels.get(name, {})
        if isinstance(reading, Rereading) and reading.labels.isdisjoint(labels.values()):
            labels = {}
        codes = sorted(column.drop_null().unique().to_pylist()) if labels else []
        if (n_labelled := sum(code in labels for code in codes)) and loose_name(
            name
        ) not in numeric:
            if (
                n_labelled == len(codes)
                or column.type == pa.string()
                or loose_name(name) in nominal
            ):
                column = _with_labels(column, {code: labels.get(code) for code in codes})
            else:
                partly_labelled.append(name)
        columns.append(column)
    note = Message(
        "Only some values of {names} have labels, so all are read as "
        "numbers. List a code such as 99 under missing_values, or the column under "
        "nominal.",
        names=some(partly_labelled),
    )
    return RawTable.of(cells, columns, notes=(note,) if partly_labelled else ())


def _with_labels(column: pa.Array, labels: Mapping[float | str, str | None]) -> pa.Array:
    """Labels in the order of their codes. Codes that share a label stay apart."""
    counts = Counter(labels.values())
    values = [
        f"{label} ({spelled(code)})" if label and counts[label] > 1 else label or spelled(code)
        for code, label in labels.items()
    ]
    positions = pc.index_in(column, pa.array(list(labels), column.type))
    return pa.DictionaryArray.from_arrays(positions, pa.array(values), ordered=True)


read_spss = partial(_read, "read_sav", "SPSS")
read_stata = partial(_read, "read_dta", "Stata")
