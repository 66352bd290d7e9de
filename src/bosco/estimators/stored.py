"""A fitted estimator's versioned state, which is what a file holds and what a pickle holds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bosco.estimators.base import BoscoEstimator, fitted_attributes, model_of
from bosco.estimators.cores import thread_count
from bosco.estimators.ensemble import Forest
from bosco.estimators.stored_rows import read_bags, read_quantiles, write_bags, write_quantiles
from bosco.model import Model
from bosco.model.stored import (
    Codec,
    Fields,
    Record,
    read_schema,
    read_trees,
    require,
    write_schema,
    write_trees,
)

VERSION = 1
# To change the records, raise VERSION and add here the function that takes the last version's to the new.
MIGRATIONS: dict[int, Callable[[Fields], Record]] = {}

_REBUILT = frozenset({"_model", "_bag", "_quantiles", "estimators_", "tree_"})


class Keeper(Codec):
    """What is kept of an estimator beside its model. A pickle keeps the class and every attribute."""

    def name_class(self, estimator: BoscoEstimator) -> Any:
        return type(estimator)

    def find_class(self, fields: Fields) -> type[BoscoEstimator]:
        return fields.any("class")

    def settings(self, estimator: BoscoEstimator) -> Record:
        own = vars(estimator).copy()  # another thread may add `tree_` meanwhile
        return {name: value for name, value in own.items() if name not in _REBUILT}

    def check_settings(self, kind: type[BoscoEstimator], settings: Record) -> None:
        pass


def check_version(fields: Fields) -> int:
    version = fields.integer("version", 1)
    if version > VERSION:
        raise ValueError(
            f"This model was stored in format {version} by a newer Bosco, and this one reads up to format "
            f"{VERSION}. Upgrade Bosco to open it."
        )
    return version


def write_state(estimator: BoscoEstimator, keeper: Keeper) -> Record:
    """All but the estimator's own class and settings."""
    model = model_of(estimator)
    trees, leaves = write_trees(model, keeper, thread_count(None))
    members = list(estimator.estimators_) if isinstance(estimator, Forest) else [estimator]
    bags = [getattr(member, "_bag", None) for member in members]
    state: Record = {
        "version": VERSION,
        "columns": write_schema(model.schema, keeper),
        "outputs": model.n_outputs,
        "classes": list(map(keeper.encode, model.classes)),
        "trees": trees,
        "bags": write_bags(bags),
    }
    if isinstance(estimator, Forest):
        state["members"] = _write_members(members, keeper)
    quantiles = getattr(estimator, "_quantiles", None)
    if quantiles is not None and quantiles.trees == model.trees:
        state["quantiles"] = write_quantiles(quantiles, model.schema, leaves, keeper)
    return state


def encode_settings(settings: Record, keeper: Keeper) -> Record:
    return {name: keeper.encode(value) for name, value in settings.items()}


def decode_settings(fields: Fields, name: str, keeper: Keeper) -> Record:
    return {key: keeper.decode(value) for key, value in fields.part(name).record.items()}


def _write_members(members: list[Any], keeper: Keeper) -> Record:
    """What all the members have in common is written once."""
    settings = list(map(keeper.settings, members))
    shared = {
        name: value
        for name, value in settings[0].items()
        if all(name in own and own[name] is value for own in settings)
    }
    each = [
        {
            "class": keeper.name_class(member),
            "settings": encode_settings({name: own[name] for name in own if name not in shared}, keeper),
        }
        for member, own in zip(members, settings, strict=True)
    ]
    return {"settings": encode_settings(shared, keeper), "each": each}


def current(state: Any) -> Fields:
    """A state of any earlier version, in this version's terms."""
    fields = Fields(state)
    for version in range(check_version(fields), VERSION):
        fields = Fields(MIGRATIONS[version](fields))
    return fields


def read_state(estimator: BoscoEstimator, settings: Record, fields: Fields, keeper: Keeper) -> None:
    """Make a blank estimator a fitted one."""
    model = _read_model(fields, keeper)
    bags, derived = read_bags(fields.part("bags"), len(model.trees)), fitted_attributes(model)

    def fill(target: BoscoEstimator, own: Record, index: int) -> None:
        keeper.check_settings(type(target), own)
        alone = Model(model.schema, model.classes, [model.trees[index]])
        target.__dict__.update(derived | with_defaults(type(target), own), _model=alone)
        if bags[index] is not None:
            target.__dict__["_bag"] = bags[index]

    if not isinstance(estimator, Forest):
        require(len(model.trees) == 1, f"a single tree has {len(model.trees)} trees")
        fill(estimator, settings, 0)
        return
    keeper.check_settings(type(estimator), settings)
    shared, each = (
        decode_settings(fields.part("members"), "settings", keeper),
        fields.part("members").parts("each"),
    )
    require(len(each) == len(model.trees), f"there are {len(each)} members for {len(model.trees)} trees")
    members = [object.__new__(keeper.find_class(part)) for part in each]
    for index, (member, part) in enumerate(zip(members, each, strict=True)):
        part.check(isinstance(member, estimator._member_class), "class", "is not this forest's kind of tree")
        fill(member, shared | decode_settings(part, "settings", keeper), index)
    estimator.__dict__.update(derived | with_defaults(type(estimator), settings), estimators_=members)
    estimator._model = Model(model.schema, model.classes, model.trees, estimator._votes_hard())
    if "quantiles" in fields:
        estimator.__dict__["_quantiles"] = read_quantiles(fields.part("quantiles"), model, bags, keeper)


def with_defaults(kind: type[BoscoEstimator], settings: Record) -> Record:
    """A parameter that is newer than a stored model takes its default."""
    own = next(base for base in kind.__mro__ if base.__module__.startswith("bosco."))
    return (getattr(own.__init__, "__kwdefaults__", None) or {}) | settings  # type: ignore[misc]


def _read_model(fields: Fields, keeper: Keeper) -> Model:
    schema, n_outputs = read_schema(fields.part("columns"), keeper), fields.integer("outputs", 1)
    classes = list(map(keeper.decode, fields.get("classes", list)))
    are_vectors = all(
        isinstance(labels, np.ndarray) and labels.ndim == 1 and len(labels) for labels in classes
    )
    fields.check(are_vectors and len(classes) in (0, n_outputs), "classes", "are not a list for each output")
    n_classes = tuple(map(len, classes))
    return Model(
        schema,
        classes,
        read_trees(fields.part("trees"), schema, n_classes, n_outputs, keeper, thread_count(None)),
    )


def pickled(estimator: BoscoEstimator) -> Record:
    """Flat, like any object's state, so that a subclass may add to it or take from it."""
    if not estimator.__sklearn_is_fitted__():
        return dict(vars(estimator))
    return Keeper().settings(estimator) | {"_stored": write_state(estimator, Keeper())}


def unpickle(estimator: BoscoEstimator, state: Record) -> None:
    settings = dict(state)
    if "_stored" not in settings:
        estimator.__dict__.update(with_defaults(type(estimator), settings))
        return
    stored = settings.pop("_stored")
    fields = current(stored | {"settings": settings})
    read_state(estimator, fields.part("settings").record, fields, Keeper())
