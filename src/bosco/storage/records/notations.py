"""The record of how a file wrote a model's columns. Most columns share theirs, so each is listed once."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from bosco.data import Notation, Schema
from bosco.data.column import BARE, NUMERIC_KINDS
from bosco.storage.records.fields import Codec, Fields, Record

_STYLES = ("point", "comma", "dmy", "mdy", "ymd")


def write_notations(notations: tuple[Notation, ...], codec: Codec) -> Record:
    numbers = {notation: number for number, notation in enumerate(dict.fromkeys(notations))}
    distinct = [
        {
            name: codec.encode(list(value)) if isinstance(value, tuple) else value
            for name, value in asdict(notation).items()
            if value is not None
        }
        for notation in numbers
    ]
    return {"distinct": distinct, "each": [numbers[notation] for notation in notations]}


def read_notations(fields: Fields, n_columns: int, codec: Codec) -> tuple[Notation, ...]:
    distinct, each = [_read_one(part, codec) for part in fields.parts("distinct")], fields.items("each", int)
    is_sound = len(each) == n_columns and all(0 <= number < len(distinct) for number in each)
    fields.check(is_sound, "each", "does not give each column a notation")
    return tuple(distinct[number] for number in each)


def _read_one(fields: Fields, codec: Codec) -> Notation:
    markers = Fields({"markers": codec.decode(fields.any("markers"))}, fields.path).items("markers", float)
    years = fields.items("years", int) if "years" in fields else None
    is_span = years is None or (len(years) == 2 and 0 <= years[0] <= years[1] < 10_000)
    fields.check(is_span, "years", "are not a first and a last year")
    return Notation(
        tuple(fields.items("missing", str)),
        tuple(markers),
        tuple(fields.items("spellings", str)),
        fields.choice("style", _STYLES) if "style" in fields else None,
        fields.get("unit", str) if "unit" in fields else None,
        (years[0], years[1]) if years else None,
        fields.get("is_plain", bool),
        fields.get("any_zone", bool),
    )


def notations_of_format_1(schema: Schema, metadata: Any) -> tuple[Notation, ...]:
    """There `bosco fit` kept them in the model's `metadata_`, and took every time to UTC."""
    match metadata:
        case {"command_line": {"missing": list(missing), "spellings": dict(styles), **rest}}:
            units: Any = rest["units"] if isinstance(rest.get("units"), dict) else {}
        case _:
            return ()
    markers = []
    for text in missing:
        with suppress(ValueError):
            markers.append(float(str(text).replace(",", "")))
    notations = []
    for column in map(schema.column, range(schema.n_columns)):
        style, unit = styles.get(column.name), units.get(column.name)
        own = tuple(markers) if column.kind in NUMERIC_KINDS else ()
        is_plain, any_zone = style in (None, "point") and unit in (None, BARE), column.kind.startswith("date")
        notations.append(Notation(tuple(missing), own, (), style, unit, None, is_plain, any_zone))
    return tuple(notations)
