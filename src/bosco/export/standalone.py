"""The start of every module that `to_python` writes: reading a row, with the standard library alone."""

import contextlib
import datetime
import decimal
import json
import numbers
import operator
from math import exp, inf, log, nan  # noqa: F401 (the trees and the link use them)
from typing import Any

from bosco.data.spelling import VALUE_GAPS, Spellings, trimmed

_EPOCH = datetime.datetime(1970, 1, 1)
_SIGNS: dict[str, Any] = {"<=": operator.le, ">": operator.gt, "in": lambda code, codes: code in codes}


def _read(value: Any) -> tuple[str, Any]:
    """What a value is, and its text or its number. Time is in microseconds, counted from 1970."""
    if value is None or type(value).__name__ == "NAType" or value != value:
        return "missing", nan
    if type(value).__name__ in ("datetime64", "timedelta64"):
        whole = value.astype(f"{value.dtype.kind}8[us]")
        nanoseconds = int((value - whole).astype("m8[ns]").astype("i8"))
        return _read(whole.item())[0], int(whole.astype("i8")) + nanoseconds / 1000
    if type(value).__module__ == "numpy":
        value = value.item()
    if isinstance(value, int):
        return "numbers", value
    if isinstance(value, numbers.Real | decimal.Decimal):
        return "numbers", int(value) if float(value).is_integer() else float(value)  # type: ignore[arg-type]
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        family, span = _span(value)
        return family, span // datetime.timedelta(microseconds=1) + getattr(span, "nanoseconds", 0) / 1000
    if isinstance(value, bytes):
        return "text", value.decode(errors="backslashreplace")
    return "text", str.__str__(value) if isinstance(value, str) else str(value)


def _span(value: datetime.date | datetime.time | datetime.timedelta) -> tuple[str, datetime.timedelta]:
    if isinstance(value, datetime.timedelta):
        return "durations", value
    if isinstance(value, datetime.time):
        return "durations", datetime.datetime.combine(_EPOCH, value, tzinfo=None) - _EPOCH
    if not isinstance(value, datetime.datetime):
        return "dates with no time zone", value - _EPOCH.date()
    if value.utcoffset() is None:
        return "dates with no time zone", value - _EPOCH
    return "dates with a time zone", value - _EPOCH.replace(tzinfo=datetime.timezone.utc)  # noqa: UP017


def _encode(
    row: Any, name: str, families: list[str], codes: Any = None, spellings: Spellings | None = None
) -> Any:
    """A column's number, or the code of its level. Missing values and unseen levels are NaN."""
    family, key = _read(row[name])
    if family == "missing":
        return nan
    code = codes.get((family, key), nan) if spellings else nan
    if spellings and code != code and (family in families or "text" in families):
        code = spellings.position(key if family in ("text", "numbers") else row[name])
    if family not in families and code != code:
        raise ValueError(
            f"Column {name!r} held {' and '.join(families)} in training, but now holds {row[name]!r}."
        )
    return code if spellings else float(key)


def _encode_level(row: Any, name: str, spellings: Spellings) -> float:
    """For a category that came from a file."""
    return nan if _read(row[name])[0] == "missing" else spellings.position(row[name])


def _encode_cell(
    row: Any, name: str, families: list[str], missing: Any, markers: Any, is_plain: bool
) -> float:
    """For numbers or times that came from a file. They may still be text, if the file wrote them plainly."""
    value = row[name]
    if isinstance(value, str):
        text = trimmed(value)
        if text in VALUE_GAPS or text in missing:
            return nan
        with contextlib.suppress(ValueError):  # `_encode` refuses text, and names the column
            if is_plain and families == ["numbers"]:
                value = float({"true": "1", "false": "0"}.get(text.lower(), text))
            elif is_plain:
                value = datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))
    number = _encode({name: value}, name, families)
    return nan if number in markers else number


def _place(positions: tuple[int, ...], code: Any) -> float:
    """Where one tree puts a level in its own order."""
    return positions[code] if code == code else nan


def _from_text(text: str) -> Any:
    """A large model's tree. A case lists tests, each with where it leads, and then a leaf's number."""
    tables, values, root = json.loads(text)

    def tree(x: dict[int, Any]) -> Any:
        node, x = root, x | {index: _place(positions, x[index]) for index, positions in tables}
        while type(node) is list:
            *branches, node = node
            for index, sign, limit, denied, child in branches:
                if _SIGNS[sign](x[index], limit) != denied:
                    node = child
                    break
        return values[node]

    return tree
