"""The dialects of the databases that need no server. on_servers.py has the others."""

from dataclasses import replace

import pytest

import dtree
from dtree.cli import main
from dtree.data.schema import Column
from dtree.errors import DtreeError
from dtree.export.exporters import DIALECTS, export
from tests.export.dialect_checks import DialectChecks
from tests.export.running import in_duckdb, in_sqlite
from tests.trees import chain


class TestSQLite(DialectChecks):
    TITLE = "SQLite"
    COLLATED = ("TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM")

    @pytest.fixture(params=[None, "sqlite"])
    def run(self, request):
        return replace(in_sqlite, dialect=request.param)


class TestDuckDB(DialectChecks):
    TITLE = "DuckDB"
    SINGLES = ("REAL",)
    ZONED = ("TIMESTAMPTZ",)
    COLLATED = ("TEXT COLLATE NOCASE", "TEXT COLLATE NOCASE.NOACCENT")

    @pytest.fixture(params=[None, "duckdb"])
    def run(self, request):
        return replace(in_duckdb, dialect=request.param)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_command_prints_what_python_gives(tmp_path, capsys, dialect):
    model = dtree.TreeClassifier().fit([[0], [1]], [0, 1])
    model.save(file := tmp_path / "tree.json")
    assert main(["export", str(file), "--to", "sql", "--dialect", dialect]) == 0
    assert capsys.readouterr().out == model.export("sql", dialect=dialect) != model.export("sql")


def test_a_dialect_that_makes_no_sense_is_refused():
    with pytest.raises(DtreeError, match="the dialects are sqlite, duckdb, postgres, mysql"):
        export(chain(1), "sql", "oracle")
    with pytest.raises(DtreeError, match="goes with the format sql"):
        export(chain(1), "text", "mysql")


@pytest.mark.parametrize(
    ("names", "refusing"),
    [
        (("x", "X"), {"sqlite", "duckdb", "mysql"}),
        (("é", "É"), {"mysql"}),
        (("问" * 21 + "甲", "问" * 21 + "乙"), {"postgres"}),
    ],
)
def test_names_that_a_database_confuses_are_refused(names, refusing):
    tree = chain(2)
    tree.tests["feature"][1] = 1
    features = tuple(Column(name, "numeric") for name in names)
    tree = replace(tree, schema=replace(tree.schema, features=features))
    for dialect in refusing:
        with pytest.raises(DtreeError, match="cannot tell"):
            export(tree, "sql", dialect)
    for dialect in DIALECTS.keys() - refusing:
        assert names[1] in export(tree, "sql", dialect)
