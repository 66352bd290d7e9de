"""A model's columns, classes and names, as another language can hold them."""

import re
from collections.abc import Iterable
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


def level_texts(column: Column) -> dict[str, int]:
    """For a column from a file, the texts that an export should know, each with its level's position.

    They are the levels, their other spellings in training, and those that another reader may make of them.
    """
    assert column.notation
    texts = [*column.levels, *column.notation.spellings, "false", "true"]
    for level in column.levels:
        texts += level.lower(), level.upper(), level.title()
        number = {"false": "0", "true": "1"}.get(level.lower(), level)
        if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", number):
            texts += repr(float(number)), repr(float(number)).removesuffix(".0")
    positions = {text: column.spellings.position(text) for text in texts}
    return {text: int(position) for text, position in positions.items() if position == position}


def check_plain(columns: Iterable[Column], target: str) -> None:
    if written := [column.name for column in columns if column.notation and not column.notation.is_plain]:
        raise ValueError(
            f"The training file wrote {written} in a way that {target} would misread, as with 1.234,5, 5% or "
            "31/01/2024. If your rows hold real numbers and dates there, with 5% as 0.05, pass typed=True."
        )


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
