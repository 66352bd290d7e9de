"""What differs between SQL engines: names, exact literals, and how a column becomes the trees' number."""

import ipaddress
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
from bosco.data.spelling import LEVEL_GAPS
from bosco.data.times import MICROSECOND
from bosco.data.values import level_key
from bosco.data.vectors import LARGEST_EXACT_INTEGER
from bosco.export.columns import family, level_texts, writable

FEW_LEVELS = 24  # up to here a split lists its levels, which reads better than a table of positions
MANY_LEVELS = 200  # and past here such lists would make the expression too long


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
    collation: str = '"C"'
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

    def denied(self, test: str) -> str:
        """True where the test is false or NULL."""
        return f"({test}) IS NOT {self.label(True)}"

    def among(self, value: str, levels: Sequence[str]) -> str:
        return f"{value} IN ({', '.join(levels)})"

    def choice(self, value: str, keys: Sequence[str], results: Sequence[str], otherwise: str = "") -> str:
        """The result for the first key that equals the value."""
        whens = " ".join(f"WHEN {key} THEN {result}" for key, result in zip(keys, results, strict=True))
        return f"CASE {value} {whens}{otherwise and f' ELSE {otherwise}'} END"

    def coded_first(self, columns: dict[int, Column]) -> list[int]:
        """The columns that a forest turns into numbers once, and not at each split."""
        return [
            index
            for index, column in columns.items()
            if len(column.levels) > FEW_LEVELS or column.kind in TIME_KINDS or _is_cleaned(column)
        ]

    def member(self, name: str, position: int, prefix: str) -> str:
        """How a step of a forest's expression refers to a result of the step before."""
        return name

    def chained(self, steps: list[dict[str, str]], result: str, prefix: str) -> str:
        """One expression that works out each step's named results in turn, and then `result`."""
        queries = []
        for number, step in enumerate(steps):
            columns = ",\n".join(name if sql == name else f"{sql} AS {name}" for name, sql in step.items())
            source = f"\nFROM {prefix}step{number - 1}" if number else ""
            # The limit keeps the planner from copying a step's expressions into each use.
            queries.append(f"{prefix}step{number} AS (SELECT\n{columns}{source} LIMIT 1 OFFSET 0)")
        named = ",\n".join(queries)
        return f"(WITH {named}\nSELECT {result} FROM {prefix}step{len(steps) - 1})"

    def text(self, column: Column) -> str:
        """The column as text that is compared letter for letter, whatever its own collation."""
        return f"{self.cast(self.identifier(column.name), 'text')} COLLATE {self.collation}"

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

    def levels(self, column: Column) -> list[list[str]]:
        """For each level, the values that `operand` may give for it."""
        if not (column.notation and column.levels):
            return [[self._level(level)] for level in column.levels]
        keys: list[list[str]] = [[] for _ in column.levels]
        for key, position in (_lowered_texts(column) or _trimmed_texts(column)).items():
            keys[position].append(self.label(key))
        return keys

    def _level(self, value: Any) -> str:
        key = level_key(value)[1]
        if isinstance(key, float):
            return self.number(key)
        return self.label(key if isinstance(key, str) else int(key))

    def operand(self, column: Column) -> str:
        """The column as text, or as the number that the trees see."""
        name, notation = self.identifier(column.name), column.notation
        if notation is None:
            return self.typed_operand(column, name)
        text = f"TRIM({self.cast(name, 'text')})"
        if column.levels:
            text += f" COLLATE {self.collation}"
            return f"LOWER({text}) COLLATE {self.collation}" if _lowered_texts(column) else text
        if column.kind == "boolean":
            keys = [self.label(word) for word in ("false", "0", "0.0", "true", "1", "1.0")]
            return self.cast(Dialect.choice(self, f"LOWER({text})", keys, "000111"), "double")
        value = self.typed_operand(
            column, name if column.kind in ("number", "duration") else self.moment(column)
        )
        for marker in notation.markers:
            value = f"NULLIF({value}, {self.number(marker)})"
        return self.without_gaps(column, text, value)

    def without_gaps(self, column: Column, text: str, value: str) -> str:
        """NULL for the gaps that training had as text. The engine refuses any other."""
        assert column.notation
        gaps = list(map(self.label, column.notation.spellings))
        return f"CASE WHEN {self.among(text, gaps)} THEN NULL ELSE {value} END" if gaps else value

    def moment(self, column: Column) -> str:
        """A date or a time that may be ISO 8601 text."""
        return self.cast(self.identifier(column.name), "timestamptz" if column.time_zone else "timestamp")

    def typed_operand(self, column: Column, name: str) -> str:
        kind = family(column, self.title)
        if kind in TIME_KINDS:
            return self.cast(self.microseconds.format(name), "double")
        if kind == "category":
            return self.text(column)
        if kind == "boolean":
            return self.cast(self.cast(name, "int"), "double")
        if any(isinstance(level, int) and abs(level) >= LARGEST_EXACT_INTEGER for level in column.levels):
            return name  # long ids, which a double would confuse
        return self.cast(name, "double")


def _is_cleaned(column: Column) -> bool:
    return column.notation is not None and bool(column.levels or column.notation.spellings)


def _trimmed_texts(column: Column) -> dict[str, int]:
    return {text.strip(" "): position for text, position in level_texts(column).items()}


def _lowered_texts(column: Column) -> dict[str, int] | None:
    """None if case tells a level from another, or from a gap. Some engines lower only A to Z."""
    assert column.notation
    texts, lowered = _trimmed_texts(column), dict[str, int]()
    gaps = {gap: -1 for gap in (*LEVEL_GAPS, *column.notation.missing) if gap not in texts}
    for text, position in (texts | gaps).items():
        for key in (text.lower(), text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")):
            if lowered.setdefault(key, position) != position:
                return None
    return {key: position for key, position in lowered.items() if position >= 0}


class DuckDB(Dialect):
    def number(self, value: float) -> str:
        text = super().number(value)
        return text if "e" in text or not math.isfinite(value) else f"{text}e0"  # or it is a DECIMAL

    def among(self, value: str, levels: Sequence[str]) -> str:
        """It would turn a longer IN, or LIST_CONTAINS, into a join, which reorders rows."""
        if len(levels) < 4:
            return super().among(value, levels)
        return f"LIST_POSITION([{', '.join(levels)}], {value}) > 0"

    def choice(self, value: str, keys: Sequence[str], results: Sequence[str], otherwise: str = "") -> str:
        """A CASE would work out the value again for each key."""
        found = f"[{', '.join(results)}][LIST_POSITION([{', '.join(keys)}], {value})]"
        return f"COALESCE({found}, {otherwise})" if otherwise else found

    def coded_first(self, columns: dict[int, Column]) -> list[int]:
        """Trees run fastest in the first step, and slowest in a later one that also reads the table."""
        is_costly = any(
            len(column.levels) > MANY_LEVELS or _is_cleaned(column) for column in columns.values()
        )
        return list(columns) if is_costly else []

    def member(self, name: str, position: int, prefix: str) -> str:
        return f"{prefix}row[{position + 1}]"

    def chained(self, steps: list[dict[str, str]], result: str, prefix: str) -> str:
        """Each step maps a list of doubles to the next. A subquery would be a join, which reorders rows."""
        first, *others = ("CAST([\n" + ",\n".join(step.values()) + "] AS DOUBLE[])" for step in steps)
        rest = "".join(f",\nLAMBDA {prefix}row: {sql})" for sql in [*others, result])
        return f"{'LIST_TRANSFORM(' * len(steps)}[{first}]{rest}[1]"

    def typed_operand(self, column: Column, name: str) -> str:
        whole = super().typed_operand(column, name)
        if column.time_zone or column.notation or family(column, self.title) != "datetime":
            return whole
        fine = f"EPOCH_NS({name}) // 1000 + EPOCH_NS({name}) % 1000 / 1000"
        return f"CASE WHEN TYPEOF({name}) = 'TIMESTAMP_NS' THEN {fine} ELSE {whole} END"


class PostgreSQL(Dialect):
    def folded(self, name: str) -> bytes:
        return name.encode(errors="replace")[:63].decode(errors="ignore").encode()

    def doubles(self, case: str) -> str:
        return self.cast(case, "double")

    def text(self, column: Column) -> str:
        """A cast strips the padding of `char(n)` and adds "/32" to an `inet`, which drivers do not."""
        if not any(level.endswith(" ") or _is_host_address(level) for level in column.levels):
            return super().text(column)
        name = self.identifier(column.name)
        return f"CASE WHEN {name} IS NOT NULL THEN CONCAT({name}) END COLLATE {self.collation}"


def _is_host_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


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
        if isinstance(value, bool):
            return str(int(value))  # TRUE and FALSE mean a column of that name, if the table has one
        return super().label(str(value) if isinstance(value, date) else value)

    def without_gaps(self, column: Column, text: str, value: str) -> str:
        """It casts any text to the number 0, but finds only a number's text equal to its cast."""
        if column.kind != "number":
            return super().without_gaps(column, text, value)
        name = self.identifier(column.name)
        return f"CASE {name} WHEN {self.cast(name, 'double')} THEN {value} END"

    def moment(self, column: Column) -> str:
        return f"TRIM({self.identifier(column.name)})"

    def typed_operand(self, column: Column, name: str) -> str:
        if family(column, self.title) == "duration":
            raise ValueError(
                f"Column {column.name!r} holds durations, and SQLite has no type for those. "
                "Fit on a number of seconds instead."
            )
        return super().typed_operand(column, name)


# Dates are ISO 8601 text there. Its own functions round to milliseconds, so the fraction is read apart.
_SQLITE_MICROSECONDS = (
    "STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')) * 1000000"
    " + ROUND(CAST('0' || SUBSTR({0}, 20) AS REAL) * 1000000)"
)
_POSTGRESQL = PostgreSQL("postgres", "PostgreSQL", "EXTRACT(EPOCH FROM {0}) * 1000000")
DIALECTS: dict[str, Dialect] = {
    "duckdb": DuckDB("duckdb", "DuckDB", "EPOCH_US({0})"),
    "sqlite": SQLite(
        "sqlite", "SQLite", _SQLITE_MICROSECONDS, greatest="MAX", collation="BINARY", most_nesting=13
    ),
    "postgres": _POSTGRESQL,
    "postgresql": _POSTGRESQL,
}
