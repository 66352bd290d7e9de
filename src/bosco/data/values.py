"""Single Python values: which are missing, their plain form, their kind and their order."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from bosco.data.column import Kind
from bosco.data.times import since_midnight, to_microseconds

COMPLEX_MESSAGE = "Complex data not supported: {} holds complex numbers."


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, NaT or pandas' NA, which refuses to be compared."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def unreadable(value: Any, where: str) -> TypeError:
    # scikit-learn's estimator checks look for "argument must be ... string ... number".
    return TypeError(
        f"Cannot read the {type(value).__name__} in {where}: each value of the argument must be "
        "a string, a number, a boolean, a date or missing."
    )


def plain(value: Any, where: str) -> Any:
    """A value as str, bool, int, float, date, datetime or timedelta. Whole numbers become int."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        is_day = value.dtype == "M8[D]"
        value = value.item() if is_day else value.astype(f"{value.dtype.kind}8[us]").item()
    elif isinstance(value, np.generic):
        value = value.item()
    if type(value) in (str, bool, int) or isinstance(value, date | timedelta):
        return value
    if isinstance(value, Real | Decimal):
        return int(value) if float(value).is_integer() else float(value)  # type: ignore[arg-type]
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, time):
        return since_midnight(value)
    if isinstance(value, complex):
        raise ValueError(COMPLEX_MESSAGE.format(where))
    if str(value) == object.__repr__(value):  # Only an address, which no later value would match.
        raise unreadable(value, where)
    return str(value)  # Intervals, periods, enums, UUIDs.


def kind_of(value: Any) -> Kind:
    """The kind of column that a plain value belongs in."""
    if isinstance(value, str):
        return "category"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, date):
        return "datetime" if isinstance(value, datetime) else "date"
    return "duration" if isinstance(value, timedelta) else "number"


def family_of_kind(kind: Kind, has_zone: bool) -> str:
    """Values of one family share a scale. The name is fit for an error message."""
    if kind in ("date", "datetime"):
        return "dates with a time zone" if has_zone else "dates with no time zone"
    return {"number": "numbers", "boolean": "numbers", "duration": "durations"}.get(kind, "text")


def level_key(value: Any) -> tuple[str, Any]:
    """A sort key for any mix of plain values: the family, then the value. 1, 1.0 and True are equal."""
    if isinstance(value, str):
        return "text", value
    family = family_of_kind(kind_of(value), getattr(value, "tzinfo", None) is not None)
    return family, value if family == "numbers" else to_microseconds(value)


def sorted_distinct(levels: Iterable[Any]) -> tuple[Any, ...]:
    """Plain values in the order of `level_key`, with one for each key."""
    by_key = {level_key(level): level for level in levels}
    return tuple(by_key[key] for key in sorted(by_key))


def spelled_number(value: Any) -> float | None:
    """The number that a value is or spells, NaN for blank text, and None otherwise.

    Text such as "007" or "1_2" is a code, though Python would read it as a number.
    """
    if isinstance(value, str):
        digits = value.strip().lstrip("+-")
        if not value.strip():
            return np.nan
        if "_" in digits or (digits.startswith("0") and digits[1:2].isdigit()):
            return None
    try:
        return float(value)
    except (TypeError, ValueError):
        return None
