"""What differs between SQL engines: names, exact literals, and how a column becomes the trees' number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

from sqlglot import exp

from bosco.data import Column, Schema
from bosco.data.column import TIME_KINDS
from bosco.data.times import MICROSECOND
from bosco.data.values import level_key
from bosco.data.vectors import LARGEST_EXACT_INTEGER
from bosco.export.columns import family, writable


@cache
def _type_name(name: str, dialect: str) -> str:
    return exp.DataType.build(name).sql(dialect)


@dataclass(frozen=True)
class Dialect:
    """Column templates take the quoted name as `{0}`."""

    name: str  # SQLGlot's
    title: str
    microseconds: str
    greatest: str = "GREATEST"
    fence: str = " LIMIT 1 OFFSET 0"  # keeps the planner from copying a step's expressions into each use
    most_nesting: int = 64

    def identifier(self, name: str) -> str:
        if not name:
            raise ValueError(f"A column has an empty name, which {self.title} cannot refer to.")
        return exp.to_identifier(writable(name, "SQL"), quoted=True).sql(self.name)

    def folded(self, name: str) -> bytes:
        """What the engine compares when it looks for a column."""
        return name.encode(errors="replace").lower()

    def check_names(self, schema: Schema, used: Sequence[Column]) -> None:
        alike: dict[bytes, list[str]] = {}
        for name in schema.names or ():
            alike.setdefault(self.folded(name), []).append(name)
        for column in used:
            if len(names := alike.get(self.folded(column.name), [])) > 1:
                raise ValueError(f"{self.title} cannot tell the columns {names} apart. Rename one and refit.")

    def cast(self, sql: str, to: str) -> str:
        return f"CAST({sql} AS {_type_name(to, self.name)})"

    def number(self, value: float) -> str:
        """A literal that the engine reads as exactly this double."""
        return repr(value) if math.isfinite(value) else self.cast(f"'{value}'", "double")

    def one_of_many(self, number: str, column: str) -> str:
        """A threshold in a large model."""
        return number

    def doubles(self, case: str) -> str:
        """A choice among `number`s, ready for a double's arithmetic."""
        return case

    def without_nan(self, sql: str) -> str:
        """NaN is missing, but these engines sort it above every number."""
        return f"NULLIF({sql}, 'NaN')"

    def label(self, value: Any) -> str:
        if isinstance(value, timedelta):
            return self.cast(f"'{value // MICROSECOND} microseconds'", "interval")
        if isinstance(value, datetime):
            return self.cast(f"'{value.isoformat(' ')}'", "timestamptz" if value.tzinfo else "timestamp")
        if isinstance(value, date):
            return self.cast(f"'{value}'", "date")
        if isinstance(value, float):
            return self.doubles(self.number(value))
        return exp.convert(writable(value, "SQL") if isinstance(value, str) else value).sql(self.name)

    def level(self, value: Any) -> str:
        """A level, as `operand` gives its column."""
        key = level_key(value)[1]
        if isinstance(key, float):
            return self.number(key)
        return self.label(key if isinstance(key, str) else int(key))

    def operand(self, column: Column) -> str:
        """The column as text, or as the number that the trees see."""
        name, kind = self.identifier(column.name), family(column, self.title)
        if kind in TIME_KINDS:
            return self.cast(self.microseconds.format(name), "double")
        if kind == "category":
            return self.cast(name, "text")
        if kind == "boolean":
            return self.cast(self.cast(name, "int"), "double")
        if any(isinstance(level, int) and abs(level) >= LARGEST_EXACT_INTEGER for level in column.levels):
            return name  # long ids, which a double would confuse
        return self.cast(name, "double")


class DuckDB(Dialect):
    def number(self, value: float) -> str:
        text = super().number(value)
        return text if "e" in text or not math.isfinite(value) else f"{text}e0"  # or it is a DECIMAL

    def operand(self, column: Column) -> str:
        whole = super().operand(column)
        if column.time_zone or family(column, self.title) != "datetime":
            return whole
        fine = f"TRY_CAST({self.identifier(column.name)} AS TIMESTAMP_NS)"  # NULL past the year 2262
        return f"({whole} + COALESCE(NANOSECOND({fine}) % 1000, 0) / 1000)"


class PostgreSQL(Dialect):
    def folded(self, name: str) -> bytes:
        return name.encode(errors="replace")[:63].decode(errors="ignore").encode()

    def doubles(self, case: str) -> str:
        return self.cast(case, "double")


class SQLite(Dialect):
    def identifier(self, name: str) -> str:
        """In backticks: SQLite would read a missing column in double quotes as a string."""
        return exp.to_identifier(writable(name, "SQL"), quoted=True).sql("mysql")

    def number(self, value: float) -> str:
        """SQLite's parser rounds twice, so the digits must lie well clear of the neighbouring doubles."""
        if math.isinf(value):
            return "9e999" if value > 0 else "-9e999"
        if 0 < abs(value) < 1e-250:  # and it loses bits near the end of the range
            return f"({self.number(value * 2.0**600)} * {self.number(2.0**-600)})"
        gap = abs(value) - math.nextafter(abs(value), 0)
        is_clear = abs(float(Decimal(repr(value)) - Decimal(value))) <= 0.45 * gap
        return repr(value) if is_clear else f"{value:.17e}"

    def one_of_many(self, number: str, column: str) -> str:
        """SQLite compares each constant with all those before it. Beside a column, a number is not one."""
        return f"IFNULL({number}, {column})"

    def without_nan(self, sql: str) -> str:
        return sql  # it stores NaN as NULL

    def label(self, value: Any) -> str:
        if isinstance(value, timedelta):
            raise ValueError("The classes are durations, and SQLite has no type for those.")
        return super().label(str(value) if isinstance(value, date) else value)

    def operand(self, column: Column) -> str:
        if family(column, self.title) == "duration":
            raise ValueError(
                f"Column {column.name!r} holds durations, and SQLite has no type for those. "
                "Fit on a number of seconds instead."
            )
        return super().operand(column)


# Dates are ISO 8601 text there. Its own functions round to milliseconds, so the fraction is read apart.
_SQLITE_MICROSECONDS = (
    "STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')) * 1000000"
    " + ROUND(CAST('0' || SUBSTR({0}, 20) AS REAL) * 1000000)"
)
_POSTGRESQL = PostgreSQL("postgres", "PostgreSQL", "EXTRACT(EPOCH FROM {0}) * 1000000")
DIALECTS: dict[str, Dialect] = {
    "duckdb": DuckDB("duckdb", "DuckDB", "EPOCH_US({0})", fence=""),
    "sqlite": SQLite("sqlite", "SQLite", _SQLITE_MICROSECONDS, greatest="MAX", most_nesting=13),
    "postgres": _POSTGRESQL,
    "postgresql": _POSTGRESQL,
}
