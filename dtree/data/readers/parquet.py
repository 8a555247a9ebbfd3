"""Parquet."""

import pyarrow as pa
import pyarrow.parquet as pq

from dtree.data.limits import check_shape
from dtree.data.readers.grid import simplified
from dtree.data.scan import Bytes
from dtree.data.spec import Reading
from dtree.data.table import Table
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
    return Table.of([name for name, _ in kept], [simplified(column) for _, column in kept])
