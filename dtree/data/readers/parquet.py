"""Parquet."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dtree.data.infer.numerals import ALWAYS_MISSING
from dtree.data.labels import spelled
from dtree.data.limits import LIMITS, check_limit, check_shape
from dtree.data.readers.tidying import simplified, trimmed
from dtree.data.scan import Bytes
from dtree.data.spec import Reading
from dtree.data.table import RawTable
from dtree.errors import DtreeError


def read_parquet(data: Bytes, _: Reading) -> RawTable:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        schema, n_rows = file.schema_arrow, file.metadata.num_rows
        check_shape(n_rows, file.metadata.num_columns)
        # Lists and records can only be left out, so they are not read.
        flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
        _check_size(data, file.metadata, set(flat))
        read = iter(file.read(flat).columns)
    except (pa.ArrowException, OSError) as error:
        raise DtreeError(f"this is not a Parquet file that can be read: {error}") from None
    about = schema.pandas_metadata or {}
    # Arrow gives a categorical of numbers as plain numbers.
    categorical = {
        column.get("field_name")
        for column in about.get("columns", [])
        if column.get("pandas_type") == "categorical"
    }
    names: list[str] = []
    columns: list[pa.Array] = []
    unreadable = {}
    for field in schema:
        if pa.types.is_nested(field.type):
            column = pa.nulls(n_rows, pa.string())
            unreadable[field.name] = (
                f"column {field.name!r} holds {field.type}; list it under ignore"
            )
        elif pa.types.is_dictionary(field.type) or field.name in categorical:
            column = _categories(next(read).combine_chunks())
        else:
            column = simplified(next(read))
        if not field.name.startswith("__index_level_"):
            # pandas stores its index last, where it would be taken for the target.
            place = 0 if field.name in about.get("index_columns", []) else len(names)
            names.insert(place, field.name)
            columns.insert(place, column)
    return RawTable.of(names, columns, unreadable=unreadable)


def _categories(column: pa.Array) -> pa.Array:
    """Declared values, without those that mean a missing value in any other column."""
    if not pa.types.is_dictionary(column.type):
        found = column.drop_null().unique().sort()
        column = pa.DictionaryArray.from_arrays(pc.index_in(column, found), found)
    given = trimmed(pa.array(map(spelled, column.dictionary.to_pylist()), pa.string()))
    values = given.filter(pc.invert(pc.is_in(given, pa.array(ALWAYS_MISSING)))).drop_null().unique()
    positions = pc.index_in(given, values).take(column.indices)
    return pa.DictionaryArray.from_arrays(positions, values, ordered=True)


def _check_size(data: Bytes, metadata: pq.FileMetaData, names: set[str]) -> None:
    """A long text that every row repeats is stored once, so its true size has to be counted."""
    size, repeating, prefixed = 0, set(), set()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for place in range(metadata.num_columns):
            if (chunk := group.column(place)).path_in_schema not in names:
                continue
            fixed = chunk.num_values * (metadata.schema.column(place).length or 0)
            size += max(fixed, chunk.total_uncompressed_size)
            if chunk.physical_type == "BYTE_ARRAY":
                if "DELTA_BYTE_ARRAY" in chunk.encodings:
                    prefixed.add(chunk.path_in_schema)
                elif chunk.has_dictionary_page:
                    repeating.add(chunk.path_in_schema)
    check_limit("bytes", size)
    if size * metadata.num_rows <= LIMITS["bytes"]:
        return
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=list(repeating - prefixed))
    size = 0
    for columns, batch_size in ((repeating - prefixed, 1 << 16), (prefixed, 1 << 6)):
        for batch in file.iter_batches(batch_size, columns=list(columns)) if columns else ():
            for column in batch.columns:
                if pa.types.is_dictionary(column.type):
                    size += (
                        pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py()
                        or 0
                    )
                else:
                    size += column.nbytes
            check_limit("bytes", size)
