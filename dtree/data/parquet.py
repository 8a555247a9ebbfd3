"""Parquet."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dtree.data.grid import trimmed
from dtree.data.limits import check_shape
from dtree.data.scan import Bytes
from dtree.data.spec import Reading
from dtree.data.table import Array, Table
from dtree.errors import DtreeError


def read_parquet(data: Bytes, _: Reading) -> Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise DtreeError(f"this is not a Parquet file that can be read: {error}") from None
    # pandas stores its index last, where it would be taken for the target.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    named = sorted(
        zip(table.column_names, table.columns, strict=True), key=lambda c: c[0] not in index
    )
    kept = [(name, column) for name, column in named if not name.startswith("__index_level_")]
    return Table.of([name for name, _ in kept], [_simplified(column) for _, column in kept])


def _simplified(chunks: Array) -> Array:
    """The column in one of the types that a Table holds, if there is one for it."""
    column, types = chunks.combine_chunks(), pa.types
    if types.is_floating(column.type) or types.is_decimal(column.type):
        # Through text, a decimal becomes the float nearest to it.
        exact = pc.cast(column, pa.string()) if types.is_decimal(column.type) else column
        return pc.cast(exact, pa.float64())
    if types.is_date(column.type):
        return pc.cast(column, pa.timestamp("us"))
    if types.is_dictionary(column.type):
        return pc.cast(column, pa.dictionary(pa.int32(), pa.string(), ordered=True))
    if types.is_duration(column.type):
        return pa.array(column.to_pandas().dt.total_seconds())
    if not (types.is_integer(column.type) or types.is_timestamp(column.type)):
        with suppress(pa.ArrowException):
            return trimmed(pc.cast(column, pa.string()))
    return column
