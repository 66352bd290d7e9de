"""The real SQL engines, each with one table to fill and to select from."""

import os
import sqlite3
from datetime import date, datetime, timedelta

import duckdb
import pytest

from random_models import records

TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "FLOAT8", str: "TEXT", date: "DATE", timedelta: "INTERVAL"}


def sql_type(values):
    known = [value for value in values if value is not None] or [0.0]
    if isinstance(known[0], datetime):
        return "TIMESTAMPTZ" if known[0].tzinfo else "TIMESTAMP"
    return TYPES[type(known[0])]


class Engine:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def fill(self, rows):
        """Every other missing number is NaN, and the rest NULL."""
        table, run = records(rows), self.connection.execute
        types = {name: sql_type([row[name] for row in table]) for name in rows}
        columns = ", ".join('"{}" {}'.format(name.replace('"', '""'), kind) for name, kind in types.items())
        run("DROP TABLE IF EXISTS t")
        run(f"CREATE TEMPORARY TABLE t (row_number INT, {columns})")
        cells = []
        for number, row in enumerate(table):
            cells.append(number)
            for name, value in row.items():
                if value is None and types[name] == "FLOAT8" and number % 2:
                    value = float("nan")
                cells.append(
                    str(value) if self.dialect == "sqlite" and isinstance(value, date | timedelta) else value
                )
        marks = ", ".join(["%s" if self.dialect == "postgres" else "?"] * (len(types) + 1))
        run("INSERT INTO t VALUES " + ", ".join([f"({marks})"] * len(table)), cells)

    def select(self, expression):
        return [
            row[0]
            for row in self.connection.execute(f"SELECT {expression} FROM t ORDER BY row_number").fetchall()
        ]


@pytest.fixture(scope="session", params=["sqlite", "duckdb", "postgres"])
def engine(request):
    if request.param == "sqlite":
        connection = sqlite3.connect(":memory:")
    elif request.param == "duckdb":
        connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    elif server := os.environ.get("BOSCO_TEST_POSTGRES"):
        import psycopg

        connection = psycopg.connect(server, autocommit=True, options="-c jit=off -c TimeZone=Asia/Tokyo")
    else:
        pytest.skip("There is no PostgreSQL server. Run the tests through .ci/with-postgres.")
    yield Engine(request.param, connection)
    connection.close()
