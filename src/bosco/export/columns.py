"""A model's columns, classes and names, as another language can hold them."""

from typing import Any

from bosco.data import Column, Kind, Schema
from bosco.data.column import LEVELLED_KINDS
from bosco.data.values import kind_of, level_key, plain
from bosco.model import Model


def with_levels(schema: Schema) -> dict[int, Column]:
    return {index: column for index, column in schema.described if column.kind in LEVELLED_KINDS}


def family(column: Column, target: str) -> Kind:
    """The kind of value that a column holds, whether or not it has levels. Text is "category"."""
    if not column.levels:
        return column.kind
    families = sorted({level_key(level)[0] for level in column.levels})
    if len(families) > 1:
        raise ValueError(
            f"Column {column.name!r} mixes {' and '.join(families)}, and a column in {target} has one type."
        )
    return max(map(kind_of, column.levels))  # the finer kind sorts last


def plain_labels(model: Model) -> list[list[Any]]:
    """By output, the classes as text, numbers, booleans, dates or durations."""
    return [
        classes.tolist() if classes.dtype.kind == "f" else [plain(label, "y") for label in classes]
        for classes in model.classes
    ]


def free_prefix(wanted: str, schema: Schema) -> str:
    """A start for an export's own names that no column's name has, in either case."""
    while any(name.lower().startswith(wanted) for name in schema.names or ()):
        wanted += "_"
    return wanted


def writable(text: str, target: str) -> str:
    """The text, unless it has a NUL or half a surrogate pair."""
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise ValueError(f"{text!r} has a character that {target} cannot hold.")
    return text
