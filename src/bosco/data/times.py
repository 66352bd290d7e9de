"""The one scale for time: microseconds, counted from 1970-01-01 (UTC where there is a time zone).

Whole microseconds are exact in float64 from 1685 to 2254, and whole days in every year that Python has.
"""

import math
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND


def array_to_microseconds(values: np.ndarray) -> np.ndarray:
    """Put datetime64 or timedelta64 values of any unit on the scale. NaT becomes NaN."""
    whole = values.astype(f"{values.dtype.kind}8[us]")
    numbers = whole.view(np.int64).astype(np.float64)
    numbers += (values - whole) / np.timedelta64(1, "us")  # The nanoseconds, or NaN for NaT.
    return numbers


def to_microseconds(value: date | timedelta) -> float:
    """Put one Python value on the scale."""
    if isinstance(value, datetime):
        value = value - (EPOCH if value.utcoffset() is None else EPOCH.replace(tzinfo=UTC))
    elif isinstance(value, date):
        value = value - EPOCH.date()
    return value // MICROSECOND + getattr(value, "nanoseconds", 0) / 1000


def from_microseconds(number: float, kind: str, time_zone: str | None) -> Any:
    """The latest date, datetime or duration that is not after `number`."""
    span = math.floor(number) * MICROSECOND
    if kind == "duration":
        return span
    moment = EPOCH + span
    if kind == "date":
        return moment.date()
    return moment if time_zone is None else moment.replace(tzinfo=UTC).astimezone(ZoneInfo(time_zone))


def are_midnights(numbers: np.ndarray) -> bool:
    """Whether none of these has a time of day. NaN has none."""
    return not (np.abs(numbers - np.rint(numbers / DAY) * DAY) > 0).any()


def since_midnight(clock: time) -> timedelta:
    return datetime.combine(EPOCH, clock, tzinfo=None) - EPOCH


def zone_name(zone: object) -> str:
    """A zone's IANA name. Instants in a zone that has none, such as a fixed offset, are shown in UTC."""
    try:
        return ZoneInfo(str(zone)).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return "UTC"
