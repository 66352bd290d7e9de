"""A fitted estimator's versioned state, which is what a file holds and what a pickle holds."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from bosco.cores import thread_count
from bosco.model import Classification, Model, Regression
from bosco.storage.records.fields import Codec, Fields, Record, require
from bosco.storage.records.notations import notations_of_format_1, write_notations
from bosco.storage.records.schema import read_schema, write_schema
from bosco.storage.records.training_rows import read_bags, read_quantiles, write_bags, write_quantiles
from bosco.storage.records.tree_reading import read_trees
from bosco.storage.records.tree_writing import write_trees

Estimator: TypeAlias = Any  # one of Bosco's, whose module imports this one


def _from_format_1(fields: Fields, codec: Codec) -> Record:
    columns, metadata = fields.part("columns"), fields.part("settings").record.get("metadata_")
    if metadata is None or not (
        notations := notations_of_format_1(read_schema(columns, codec), codec.decode(metadata))
    ):
        return fields.record
    return fields.record | {"columns": columns.record | {"notations": write_notations(notations, codec)}}


VERSION = 2
# To change the records, raise VERSION and add here the function that takes the last version's to the new.
MIGRATIONS: dict[int, Callable[[Fields, Codec], Record]] = {1: _from_format_1}

_REBUILT = frozenset({"_model", "_bag", "_quantiles", "estimators_", "tree_"})


class Serializer(Codec):
    """What is kept of an estimator beside its model. A pickle keeps the class and every attribute."""

    def name_class(self, estimator: Estimator) -> Any:
        return type(estimator)

    def find_class(self, fields: Fields) -> type[Estimator]:
        return fields.any("class")

    def settings(self, estimator: Estimator) -> Record:
        own = vars(estimator).copy()  # another thread may add `tree_` meanwhile
        return {name: value for name, value in own.items() if name not in _REBUILT}

    def check_settings(self, kind: type[Estimator], settings: Record) -> None:
        pass


def _is_forest(estimator: Estimator) -> bool:
    return hasattr(estimator, "_member_class")


def check_version(fields: Fields) -> int:
    version = fields.integer("version", 1)
    if version > VERSION:
        raise ValueError(
            f"This model was stored in format {version} by a newer Bosco, and this one reads up to format "
            f"{VERSION}. Upgrade Bosco to open it."
        )
    return version


def write_state(estimator: Estimator, serializer: Serializer) -> Record:
    """All but the estimator's own class and settings."""
    model = estimator._current_model()
    model.combination.require_mean("This format")
    trees, leaves = write_trees(model, serializer, thread_count(None))
    members = list(estimator.estimators_) if _is_forest(estimator) else [estimator]
    bags = [getattr(member, "_bag", None) for member in members]
    state: Record = {
        "version": VERSION,
        "columns": write_schema(model.schema, serializer),
        "outputs": model.n_outputs,
        "classes": list(map(serializer.encode, model.classes)),
        "trees": trees,
        "bags": write_bags(bags),
    }
    if _is_forest(estimator):
        state["members"] = _write_members(members, serializer)
    quantiles = getattr(estimator, "_quantiles", None)
    if quantiles is not None and quantiles.trees == model.trees:
        state["quantiles"] = write_quantiles(quantiles, model.schema, leaves, serializer)
    return state


def encode_settings(settings: Record, serializer: Serializer) -> Record:
    return {name: serializer.encode(value) for name, value in settings.items()}


def decode_settings(fields: Fields, name: str, serializer: Serializer) -> Record:
    return {key: serializer.decode(value) for key, value in fields.part(name).record.items()}


def _write_members(members: list[Any], serializer: Serializer) -> Record:
    """What all the members have in common is written once."""
    settings = list(map(serializer.settings, members))
    shared = {
        name: value
        for name, value in settings[0].items()
        if all(name in own and own[name] is value for own in settings)
    }
    each = [
        {
            "class": serializer.name_class(member),
            "settings": encode_settings({name: own[name] for name in own if name not in shared}, serializer),
        }
        for member, own in zip(members, settings, strict=True)
    ]
    return {"settings": encode_settings(shared, serializer), "each": each}


def current(state: Any, codec: Codec) -> Fields:
    """A state of any earlier version, in this version's terms."""
    fields = Fields(state)
    for version in range(check_version(fields), VERSION):
        fields = Fields(MIGRATIONS[version](fields, codec))
    return fields


def read_state(estimator: Estimator, settings: Record, fields: Fields, serializer: Serializer) -> None:
    """Make a blank estimator a fitted one."""
    model = _read_model(fields, serializer)
    bags, derived = read_bags(fields.part("bags"), len(model.trees)), model.attributes()

    def fill(target: Estimator, own: Record, index: int) -> None:
        serializer.check_settings(type(target), own)
        alone = model.member(index)
        target.__dict__.update(derived | with_defaults(type(target), own), _model=alone)
        if bags[index] is not None:
            target.__dict__["_bag"] = bags[index]

    if not _is_forest(estimator):
        require(len(model.trees) == 1, f"a single tree has {len(model.trees)} trees")
        fill(estimator, settings, 0)
        return
    serializer.check_settings(type(estimator), settings)
    shared = decode_settings(fields.part("members"), "settings", serializer)
    each = fields.part("members").parts("each")
    require(len(each) == len(model.trees), f"there are {len(each)} members for {len(model.trees)} trees")
    members = [object.__new__(serializer.find_class(part)) for part in each]
    for index, (member, part) in enumerate(zip(members, each, strict=True)):
        part.check(isinstance(member, estimator._member_class), "class", "is not this forest's kind of tree")
        fill(member, shared | decode_settings(part, "settings", serializer), index)
    estimator.__dict__.update(derived | with_defaults(type(estimator), settings), estimators_=members)
    estimator._model = Model(model.schema, model.task, model.trees, estimator._combination())
    if "quantiles" in fields:
        estimator.__dict__["_quantiles"] = read_quantiles(fields.part("quantiles"), model, bags, serializer)


def with_defaults(kind: type[Estimator], settings: Record) -> Record:
    """A parameter that is newer than a stored model takes its default."""
    own = next(base for base in kind.__mro__ if base.__module__.startswith("bosco."))
    return (getattr(own.__init__, "__kwdefaults__", None) or {}) | settings  # type: ignore[misc]


def _read_model(fields: Fields, serializer: Serializer) -> Model:
    schema, n_outputs = read_schema(fields.part("columns"), serializer), fields.integer("outputs", 1)
    classes = list(map(serializer.decode, fields.get("classes", list)))
    are_vectors = all(
        isinstance(labels, np.ndarray) and labels.ndim == 1 and len(labels) for labels in classes
    )
    fields.check(are_vectors and len(classes) in (0, n_outputs), "classes", "are not a list for each output")
    task = Classification(n_outputs, classes) if classes else Regression(n_outputs)
    return Model(schema, task, read_trees(fields.part("trees"), schema, task, serializer, thread_count(None)))


def pickled(estimator: Estimator) -> Record:
    """Flat, like any object's state, so that a subclass may add to it or take from it."""
    if not estimator.__sklearn_is_fitted__():
        return dict(vars(estimator))
    return Serializer().settings(estimator) | {"_stored": write_state(estimator, Serializer())}


def unpickle(estimator: Estimator, state: Record) -> None:
    settings = dict(state)
    if "_stored" not in settings:
        estimator.__dict__.update(with_defaults(type(estimator), settings))
        return
    stored = settings.pop("_stored")
    fields = current(stored | {"settings": settings}, Serializer())
    read_state(estimator, fields.part("settings").record, fields, Serializer())
