"""Run the exports that are programs, on rows given as cells."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import duckdb
import numpy as np
import pyarrow as pa

from dtree.export.exporters import export


def as_columns(tree, cells):
    """The cells as a user's table holds them."""

    def decode(column, cell):
        if np.isnan(cell):
            return None
        if column.kind == "date":
            return datetime(1970, 1, 1) + timedelta(seconds=cell)
        if column.kind == "numeric" or column.edges:
            return cell
        return (*column.values, "never seen")[int(cell)]

    pairs = zip(tree.schema.features, cells.tolist(), strict=True)
    return {column.name: [decode(column, cell) for cell in each] for column, each in pairs}


def load_python(tree):
    module = {}
    exec(export(tree, "python"), module)
    return module


def in_python(tree, columns):
    predict = load_python(tree)["predict"]
    return [predict(row) for row in pa.table(columns).to_pylist()]


def in_sqlite(tree, columns):
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in columns)
    rows = [
        [cell.isoformat() if isinstance(cell, datetime) else cell for cell in row]
        for row in zip(*columns.values(), strict=True)
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({names})")
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(columns))})", rows)
        query = f"SELECT {export(tree, 'sql')} FROM t ORDER BY rowid"
        return [answer for (answer,) in database.execute(query)]


def in_duckdb(tree, columns):
    table = pa.table(columns)
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("t", table.append_column("place", [range(len(table))]))
        query = f"SELECT {export(tree, 'sql')} FROM t ORDER BY place"
        return [answer for (answer,) in database.execute(query).fetchall()]


RUNNERS = [in_python, in_sqlite, in_duckdb]
