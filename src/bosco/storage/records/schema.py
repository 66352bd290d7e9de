"""The record of a model's columns."""

from datetime import date, timedelta
from typing import get_args

from bosco.data import Column, Kind, Schema
from bosco.data.column import LEVELLED_KINDS, NUMERIC_KINDS, TextOf
from bosco.data.schema import column_name
from bosco.storage.records.fields import Codec, Fields, Record
from bosco.storage.records.notations import read_notations, write_notations

_COLUMN_BYTES = 32  # what the arrays by column take
_LEVEL_TYPES = (str, int, float, date, timedelta)


def write_schema(schema: Schema, codec: Codec) -> Record:
    codec.spend(schema.n_columns * _COLUMN_BYTES)
    record: Record = {
        "count": schema.n_columns,
        "usual_kind": schema.default_kind,
        "described": [{"index": index} | _write_column(column, codec) for index, column in schema.described],
        "named_as_categories": list(schema.chosen_indices),
    }
    if schema.notations:
        record["notations"] = write_notations(schema.notations, codec)
    headings = {"names": schema.names, "labels": schema.labels}
    return record | {field: list(texts) for field, texts in headings.items() if texts is not None}


def _write_column(column: Column, codec: Codec) -> Record:
    record: Record = {"kind": column.kind, "empty": column.empty}
    if column.levels:
        record["levels"] = codec.encode(list(column.levels))
    if column.text_of:
        record["text_of"] = column.text_of
    return record if column.time_zone is None else record | {"time_zone": column.time_zone}


def read_schema(fields: Fields, codec: Codec) -> Schema:
    count = fields.integer("count", 1)
    codec.spend(count * _COLUMN_BYTES)
    names, labels = (_read_headings(fields, field, count) for field in ("names", "labels"))
    described = {}
    for part in fields.parts("described"):
        index = part.integer("index", 0, count - 1)
        part.check(index not in described, "index", "is repeated")
        described[index] = _read_column(part, column_name(names, index), codec)
    chosen = fields.items("named_as_categories", int)
    fields.check(all(0 <= index < count for index in chosen), "named_as_categories", "is out of range")
    usual_kind = fields.choice("usual_kind", NUMERIC_KINDS)
    notations = read_notations(fields.part("notations"), count, codec) if "notations" in fields else ()
    return Schema(
        count, names, tuple(described.items()), tuple(map(int, chosen)), usual_kind, labels, notations
    )


def _read_headings(fields: Fields, field: str, count: int) -> tuple[str, ...] | None:
    if field not in fields:
        return None
    texts = tuple(fields.items(field, str))
    fields.check(len(texts) == len(set(texts)) == count, field, f"are not {count} different {field}")
    return texts


def _read_column(fields: Fields, name: str, codec: Codec) -> Column:
    kind, levels = fields.choice("kind", get_args(Kind)), []
    if kind in LEVELLED_KINDS:
        levels = codec.decode(fields.any("levels"))
        is_plain = type(levels) is list and all(isinstance(level, _LEVEL_TYPES) for level in levels)
        fields.check(is_plain and levels, "levels", "are not text, numbers, dates or durations")
        fields.check(all(level == level for level in levels), "levels", "include a missing value")
    zone = fields.get("time_zone", str) if "time_zone" in fields else None
    text_of = fields.choice("text_of", get_args(TextOf)) if "text_of" in fields else None
    return Column(name, kind, tuple(levels), zone, fields.get("empty", bool), text_of)
