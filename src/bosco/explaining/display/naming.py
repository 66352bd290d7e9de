"""The names of columns and classes.

Given names are matched to the model's own where they can be, so a list in another order cannot mislabel.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from bosco.data import Schema
from bosco.data.schema import column_name
from bosco.model import Model
from bosco.table import printable


def own_names(schema: Schema) -> list[str]:
    return [column_name(schema.names, index) for index in range(schema.n_columns)]


def renamed_columns(schema: Schema, feature_names: Any) -> list[str] | None:
    """None where the columns keep their own names."""
    if feature_names is None:
        return None
    return _renamed(own_names(schema), feature_names, "feature_names", schema.names is not None)


def class_labels(model: Model, class_names: Any) -> list[list[str]]:
    """A list for each output. scikit-learn's `class_names=True` is accepted, and changes nothing."""
    if not model.classes or class_names is None or isinstance(class_names, bool):
        return [[printable(label) for label in classes] for classes in model.classes]
    by_output = [class_names] if model.n_outputs == 1 else list(class_names)
    if len(by_output) != model.n_outputs:
        raise ValueError(f"class_names needs a list of names for each of the {model.n_outputs} outputs.")
    return [
        _renamed(list(classes), names, "class_names", classes.dtype.kind in "OSUT")
        for classes, names in zip(model.classes, by_output, strict=True)
    ]


def _renamed(own: Sequence[Any], given: Any, what: str, own_are_words: bool) -> list[str]:
    if isinstance(given, Mapping):
        return [printable(given.get(name, name)) for name in own]
    names = [printable(name) for name in ([given] if isinstance(given, str) else given)]
    if len(names) != len(own):
        raise ValueError(f"{what} has {len(names)} names, but the model has {len(own)}.")
    own_words = [printable(name) for name in own]
    if set(names) == set(own_words):
        return own_words
    places = {name.casefold(): place for place, name in enumerate(own_words)}
    found = [places.get(name.casefold(), place) for place, name in enumerate(names)]
    if len(set(found)) == len(own) or len(places) < len(own):
        return [name for _, name in sorted(zip(found, names, strict=True))]
    if own_are_words:
        place = next(place for place, other in enumerate(found) if other != place)
        raise ValueError(
            f"{what} would print {names[place]!r} for {own_words[place]!r}, though the model has its own "
            f"{own_words[found[place]]!r}. Pass a dict from old names to new ones."
        )
    return names
