"""`save` and `load`: what a file keeps of an estimator, and how it reaches the disk whole."""

import functools
import os
import secrets
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import IO, Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils._param_validation import InvalidParameterError

import bosco
from bosco.estimators import forests, stored, trees
from bosco.estimators.base import BoscoEstimator, model_of
from bosco.estimators.ensemble import Forest
from bosco.model.stored import DamagedError, Fields, Record, require
from bosco.storage.archive import ForeignError, read_archive, write_archive
from bosco.storage.values import Values
from bosco.table import Table

LEAST_LIMIT, MOST_GROWTH = 1 << 30, 200  # by default a file may unpack to 1 GiB, or to 200 times its size
CLASSES: dict[str, type[BoscoEstimator]] = {
    "DecisionTreeClassifier": trees.DecisionTreeClassifier,
    "DecisionTreeRegressor": trees.DecisionTreeRegressor,
    "RandomForestClassifier": forests.RandomForestClassifier,
    "RandomForestRegressor": forests.RandomForestRegressor,
    "ExtraTreesClassifier": forests.ExtraTreesClassifier,
    "ExtraTreesRegressor": forests.ExtraTreesRegressor,
}
# The fitted attributes that do not follow from the model.
ATTRIBUTES: dict[str, Any] = {
    "max_features_": int,
    "set_aside_": list,
    "ccp_alpha_": Real,
    "pruning_table_": Table,
    "oob_score_": object,  # whatever the user's function gave
    "oob_prediction_": np.ndarray,
    "oob_decision_function_": np.ndarray,
    "metadata_": dict,  # plain data that a program keeps with the model, as `bosco fit` does
}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to one file, which holds no code. On failure an older file there stays whole."""
    model_of(model)
    keeper = _FileKeeper()
    state: Record = {"written_by": bosco.__version__, "class": keeper.name_class(model)}
    model._validate_params()  # as `load` will
    state |= {"settings": stored.encode_settings(keeper.settings(model), keeper)} | stored.write_state(
        model, keeper
    )
    with _replacing(Path(path)) as file:
        write_archive(state, file)


def load(path: str | os.PathLike[str], *, max_bytes: int | None = None) -> Any:
    """The estimator in a file that `save` wrote, in this release or an earlier one. Nothing in it is run.

    Raises ValueError if the file is damaged, foreign or from a newer format, or if it would unpack to more
    than `max_bytes`. That is by default 1 GiB or 200 times the file's size, whichever is more.
    """
    with Path(path).open("rb") as file:
        usual = max(LEAST_LIMIT, MOST_GROWTH * os.fstat(file.fileno()).st_size)
        keeper = _FileKeeper(usual if max_bytes is None else max_bytes)
        try:
            return _build(stored.current(read_archive(file, keeper.spend)), keeper)
        except ForeignError as error:
            raise ValueError(f"{path} is not a Bosco model: {error}.") from None
        except (DamagedError, InvalidParameterError, RecursionError) as error:
            raise ValueError(f"{path} is damaged: {error}.") from None


def _build(fields: Fields, keeper: "_FileKeeper") -> BoscoEstimator:
    estimator = object.__new__(keeper.find_class(fields))
    stored.read_state(estimator, stored.decode_settings(fields, "settings", keeper), fields, keeper)
    estimator._validate_params()
    require(
        is_classifier(estimator) == bool(estimator._model.classes), "its classes do not suit its estimator"
    )
    if isinstance(estimator, Forest):
        estimator.__dict__["estimator_"] = estimator.estimator
    return estimator


@functools.cache
def _parameters(name: str) -> list[str]:
    return CLASSES[name]._get_param_names()


class _FileKeeper(Values, stored.Keeper):
    """A file keeps Bosco's own classes, parameters and fitted attributes, and nothing else."""

    def __init__(self, limit: int = 0) -> None:
        self.limit, self.spent = limit, 0

    def spend(self, n_bytes: int) -> None:
        self.spent += n_bytes
        if self.spent > self.limit:
            raise ValueError(
                f"This file would unpack to at least {self.spent:,} bytes, past the limit of {self.limit:,}. "
                "If you trust it, pass a larger max_bytes."
            )

    def name_class(self, estimator: BoscoEstimator) -> str:
        name = type(estimator).__name__
        if CLASSES.get(name) is not type(estimator):
            raise TypeError(f"{name} is a subclass, and a file cannot hold its code. Use pickle for it.")
        return name

    def find_class(self, fields: Fields) -> type[BoscoEstimator]:
        return CLASSES[fields.choice("class", CLASSES)]

    def settings(self, estimator: BoscoEstimator) -> Record:
        own = vars(estimator)
        settings = {
            name: own[name] for name in (*_parameters(self.name_class(estimator)), *ATTRIBUTES) if name in own
        }
        if callable(settings.get("oob_score")):
            message = "A file holds no code, so oob_score is saved as True. oob_score_ keeps its value."
            warnings.warn(message, stacklevel=3)
            settings["oob_score"] = True
        return settings

    def check_settings(self, kind: type[BoscoEstimator], settings: Record) -> None:
        unknown = settings.keys() - _parameters(kind.__name__) - ATTRIBUTES.keys()
        require(not unknown, f"a {kind.__name__} has no {sorted(unknown)}")
        for name in ["n_estimators"] if issubclass(kind, Forest) else ["max_features_", "set_aside_"]:
            require(name in settings, f"{name} is missing")
        for name in settings.keys() & ATTRIBUTES.keys():
            require(isinstance(settings[name], ATTRIBUTES[name]), f"{name} is of the wrong type")


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file beside `path`, which takes its place only once it is all on the disk."""
    path = path.resolve()  # a link stays a link
    if path.exists() and not path.is_file():
        raise ValueError(f"Cannot save to {path}: it is not an ordinary file.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: there is no such folder.")
    draft = path.with_name(f".bosco-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
