"""Run the exports that are programs, on rows given as cells."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from dtree.data.labels import binned
from dtree.data.schema import Column, Schema
from dtree.export.exporters import export
from dtree.tree.model import Node
from dtree.tree.predict import predict
from tests.trees import from_nodes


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
    exported = load_python(tree)["predict"]
    return [exported(row) for row in pa.table(columns).to_pylist()]


@dataclass
class Database:
    """Runs a tree's SQL on a new table. `types` may give a column's type in place of the usual."""

    connect: Callable
    dialect: str | None
    usual_types: dict
    quote: str = '"'
    placeholder: str = "?"

    def __call__(self, tree, columns, **types):
        def declared(name, values):
            kind = next((type(value) for value in values if value is not None), float)
            quoted = self.quote + name.replace(self.quote, self.quote * 2) + self.quote
            return f"{quoted} {types.get(name, self.usual_types.get(kind, ''))}"

        def stored(value):
            return value.isoformat() if isinstance(value, date) else value

        rows = list(zip(*columns.values(), strict=True))
        row = f"({', '.join([self.placeholder] * (len(columns) + 1))})"
        values = [stored(value) for at, each in enumerate(rows) for value in (at, *each)]
        declarations = ", ".join(declared(*column) for column in columns.items())
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(f"CREATE TEMPORARY TABLE t (place INTEGER, {declarations})")
            cursor.execute(f"INSERT INTO t VALUES {', '.join([row] * len(rows))}", values)
            cursor.execute(f"SELECT {export(tree, 'sql', self.dialect)} FROM t ORDER BY place")
            return [answer for (answer,) in cursor.fetchall()]


def open_duckdb():
    connection = duckdb.connect(config={"threads": 1})
    connection.execute("SET GLOBAL TimeZone = 'America/St_Johns'")
    return connection


TYPES = {
    float: "DOUBLE PRECISION",
    int: "BIGINT",
    str: "TEXT",
    bool: "BOOLEAN",
    date: "DATE",
    datetime: "TIMESTAMP",
}
in_sqlite = Database(partial(sqlite3.connect, ":memory:"), None, {})
in_duckdb = Database(open_duckdb, None, TYPES)


def outputs(tree, cells):
    pairs = zip(tree.schema.features, cells, strict=True)
    return predict(tree, np.array([binned(x, c.edges) if c.edges else x for c, x in pairs]))


def assert_agrees(run, tree, cells):
    answers, expected = run(tree, as_columns(tree, cells)), outputs(tree, cells)
    if classes := tree.schema.target.values:
        assert answers == [classes[position] for position in tree.decide(expected)]
    else:
        assert list(map(float, answers)) == pytest.approx(expected[:, 0], rel=1e-12)


def with_costs(tree, seed):
    """Small whole numbers, so that answers often tie."""
    costs = np.random.default_rng(seed).integers(0, 5, (3, 3)) * (1.0 - np.eye(3))
    return replace(tree, costs=costs)


def stump(column, test):
    """Says `a` for the first branch and `b` for the second, which also gets missing values."""
    nodes = [Node(3, 0, (0, 1), (test,), range(1, 3), 1), Node(1, 0, (1, 0)), Node(2, 0, (0, 1))]
    return from_nodes(Schema((column,), Column("y", "nominal", ("a", "b"))), nodes)
