"""Merge the schemas and classes of a table's parts into those that reading it whole would give."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bosco.data.column import LEVELLED_KINDS, Column
from bosco.data.schema import Schema
from bosco.data.targets import read_labels
from bosco.data.values import family_of_kind, sorted_distinct


def merge_schemas(parts: Sequence[Schema]) -> Schema:
    first = parts[0]
    for part in parts:
        if (part.n_columns, part.names, part.labels) != (first.n_columns, first.names, first.labels):
            odd = sorted(set(part.names or part.labels or ()) ^ set(first.names or first.labels or ()))
            raise ValueError(
                "Every partition must have the same columns in the same order"
                + (f", but only some have {odd}." if odd else ".")
            )
    merged = replace(first, described=(), default_kind=max(part.default_kind for part in parts))
    indices = sorted({index for part in parts for index, _ in part.described})
    columns = [(index, _merge_columns([part.column(index) for part in parts])) for index in indices]
    return replace(merged, described=tuple(pair for pair in columns if pair[1] != merged.column(pair[0])))


def merge_classes(parts: Sequence[list[np.ndarray]]) -> list[np.ndarray]:
    """Each part is a list by output, as `read_labels` gives it."""
    merged = []
    for found in zip(*parts, strict=True):
        is_mixed = len({labels.dtype.kind for labels in found}) > 1  # NumPy would turn numbers into text
        labels = np.concatenate(found, dtype=object if is_mixed else None)
        merged += read_labels(labels, len(labels))[0]
    return merged


def _merge_columns(parts: list[Column]) -> Column:
    filled = [column for column in parts if not column.empty]
    if not filled:
        return parts[0]
    if len(families := sorted(set(map(_family, filled)))) > 1:
        raise ValueError(
            f"Column {parts[0].name!r} holds {families[0]} in one partition and {families[1]} in another. "
            "Give it one type."
        )
    # Within a family the finer kind sorts last: number after boolean, datetime after date.
    finest = max(filled, key=lambda column: column.kind)
    return replace(finest, levels=_merge_levels(filled)) if finest.kind in LEVELLED_KINDS else finest


def _family(column: Column) -> str:
    levelled = {"category": "categories", "ordered": "ordered categories"}
    return levelled.get(column.kind) or family_of_kind(column.kind, column.time_zone is not None)


def _merge_levels(parts: list[Column]) -> tuple[Any, ...]:
    lists = list(dict.fromkeys(column.levels for column in parts))
    rising = sorted_distinct(set().union(*lists))
    if parts[0].kind == "category":
        return rising
    for order in (max(lists, key=len), rising):
        places = {level: place for place, level in enumerate(order)}
        is_complete = len(order) == len(rising)
        if is_complete and all(list(own) == sorted(own, key=places.__getitem__) for own in lists):
            return order
    raise ValueError(
        f"The partitions do not agree on the order of the levels of column {parts[0].name!r}. "
        "Give them all one ordered dtype that lists every level."
    )
