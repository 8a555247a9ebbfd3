"""The dialects of PostgreSQL and MariaDB. `make test-databases` runs this file.

Each server is started for the tests, in a temporary folder, and listens only on a socket there.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import psycopg
import pymysql
import pytest

from tests.export.dialect_checks import ServerChecks
from tests.export.running import TYPES, Database


@contextmanager
def private_folder(account):
    """A folder, and a way to start programs in it. Neither server will run as root."""
    user = account if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        yield Path(folder), partial(subprocess.Popen, user=user, cwd=folder)


@contextmanager
def serving(server, connect, stop):
    """A first connection to a server that is starting, which is stopped afterwards."""
    try:
        for _ in range(600):
            assert server.poll() is None, "the server stopped"
            with suppress(psycopg.OperationalError, pymysql.OperationalError):
                connect().close()
                break
            time.sleep(0.1)
        with connect() as connection:
            yield connection
    finally:
        server.send_signal(stop)
        server.wait()


@pytest.fixture(scope="module")
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    assert programs, "install Debian's postgresql"
    with private_folder("postgres") as (folder, start):
        settings = ["--username=test", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        assert start([programs / "initdb", *settings, folder / "data"]).wait() == 0
        server = start([programs / "postgres", "-D", folder / "data", "-k", folder, "-h", ""])
        connect = partial(psycopg.connect, host=str(folder), user="test", dbname="postgres")
        with serving(server, connect, signal.SIGINT) as connection:
            connection.execute("CREATE EXTENSION citext; CREATE DOMAIN measure AS REAL")
            connection.execute(
                "CREATE COLLATION loose"
                " (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
            )
            connection.commit()
            yield connect


@pytest.fixture(scope="module")
def mariadb():
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "install Debian's mariadb-server"
    with private_folder("mysql") as (folder, start):
        settings = ["--no-defaults", f"--datadir={folder / 'data'}"]
        install = ["mariadb-install-db", *settings, "--auth-root-authentication-method=normal"]
        assert start(install).wait() == 0
        server = start([program, *settings, "--skip-networking", f"--socket={folder / 'socket'}"])
        connect = partial(pymysql.connect, unix_socket=str(folder / "socket"), user="root")
        with serving(server, connect, signal.SIGTERM) as connection:
            connection.cursor().execute("CREATE DATABASE trees CHARACTER SET utf8mb4")
            yield partial(connect, database="trees")


class TestPostgreSQL(ServerChecks):
    TITLE = "PostgreSQL"
    DECIMALS = ("NUMERIC", "NUMERIC(12, 4)")
    SINGLES = ("REAL", "measure")
    ZONED = ("TIMESTAMPTZ",)
    COLLATED = ("CITEXT", "TEXT COLLATE loose", "VARCHAR(9)")
    UNUSUAL = (
        "-c TimeZone=Asia/Shanghai -c DateStyle=German,DMY -c extra_float_digits=0"
        " -c standard_conforming_strings=off"
    )

    @pytest.fixture(params=["", UNUSUAL], ids=["usual", "unusual"])
    def run(self, postgres, request):
        return Database(partial(postgres, options=request.param), "postgres", TYPES, '"', "%s")


class TestMariaDB(ServerChecks):
    TITLE = "MySQL"
    DECIMALS = (*ServerChecks.DECIMALS, "DOUBLE(12, 4)")
    SINGLES = ("FLOAT",)
    COLLATED = ("TEXT COLLATE utf8mb4_unicode_ci", "TEXT COLLATE utf8mb4_bin", "TEXT CHARSET utf16")
    UNUSUAL = (
        "SET time_zone = '+08:00', collation_connection = utf8mb4_unicode_ci,"
        " sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY,HIGH_NOT_PRECEDENCE'"
    )

    @pytest.fixture(params=[None, UNUSUAL], ids=["usual", "unusual"])
    def run(self, mariadb, request):
        types = TYPES | {datetime: "DATETIME(6)"}
        return Database(partial(mariadb, init_command=request.param), "mysql", types, "`", "%s")
