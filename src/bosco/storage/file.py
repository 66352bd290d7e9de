"""`save` and `load`: what a file keeps of an estimator."""

import functools
import os
import sys
import warnings
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils._param_validation import InvalidParameterError

import bosco
from bosco.atomic_writes import write_atomically
from bosco.estimators import forests, trees
from bosco.estimators.base import BoscoEstimator, model_of
from bosco.estimators.ensemble import Forest
from bosco.storage.archive import ForeignError, read_archive, write_archive
from bosco.storage.records.estimator import (
    Serializer,
    current,
    decode_settings,
    encode_settings,
    read_state,
    write_state,
)
from bosco.storage.records.fields import DamagedError, Fields, Record, require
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
    "n_shards_": int,
    "metadata_": dict,  # plain data that a program keeps with the model, as `bosco fit` does
}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Save a fitted tree or forest to one file, which holds no code.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.
    path : str or path-like
        The file to write. On failure, an older file there stays whole.

    Returns
    -------
    None
        Read the file with `load`.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder) / "tree.bosco"
    ...     bosco.save(tree, path)
    ...     path.exists()
    True
    """
    model_of(model)
    serializer = _FileSerializer()
    state: Record = {"written_by": bosco.__version__, "class": serializer.name_class(model)}
    state["settings"] = encode_settings(serializer.settings(model), serializer)
    _check_loadable(type(model), state, serializer)
    state |= write_state(model, serializer)
    with write_atomically(Path(path)) as file:
        write_archive(state, file, serializer.least_size)


def _check_loadable(kind: type[BoscoEstimator], state: Record, serializer: "_FileSerializer") -> None:
    """Settings that `load` would refuse must be refused now, while the model is still there."""
    try:
        settings = decode_settings(Fields(state), "settings", serializer)
        serializer.check_settings(kind, settings)
    except DamagedError as error:
        raise ValueError(f"Cannot save this model: {error}.") from None
    blank = object.__new__(kind)
    blank.__dict__.update(settings)
    blank._validate_params()


def load(path: str | os.PathLike[str], *, max_bytes: int | None = None) -> Any:
    """Load a model that `save` wrote, in this release or an earlier one.

    Nothing in the file is run.

    Parameters
    ----------
    path : str or path-like
        The file to read.
    max_bytes : int or None, default=None
        The most bytes that the file may unpack to. None is 1 GiB or 200 times the file's size,
        whichever is more.

    Returns
    -------
    model : estimator
        The fitted tree or forest.

    Raises
    ------
    ValueError
        If the file is damaged, foreign or from a newer format, or would unpack to more than
        `max_bytes`.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder) / "tree.bosco"
    ...     bosco.save(tree, path)
    ...     loaded = bosco.load(path)
    >>> loaded.predict(X).tolist()
    [0, 0, 1, 1]
    """
    with Path(path).open("rb") as file:
        usual = max(LEAST_LIMIT, MOST_GROWTH * os.fstat(file.fileno()).st_size)
        serializer = _FileSerializer(usual if max_bytes is None else max_bytes)
        state: Record = {}
        try:
            state = read_archive(file, serializer.spend)
            return _build(current(state, serializer), serializer)
        except ForeignError as error:
            raise ValueError(f"{path} is not a Bosco model: {error}.") from None
        except (DamagedError, InvalidParameterError, RecursionError) as error:
            raise ValueError(f"{path} is damaged: {error}.{_upgrade_hint(state)}") from None


def _upgrade_hint(state: Record) -> str:
    """A later release may add a parameter or a criterion and keep the format."""
    release = state.get("written_by")
    if type(release) is not str or release == bosco.__version__:
        return ""
    return f" Bosco {release[:50]!r} wrote it, and this is {bosco.__version__!r}. If that is newer, upgrade."


def _build(fields: Fields, serializer: "_FileSerializer") -> BoscoEstimator:
    estimator = object.__new__(serializer.find_class(fields))
    read_state(estimator, decode_settings(fields, "settings", serializer), fields, serializer)
    estimator._validate_params()
    require(
        is_classifier(estimator) == bool(estimator._model.classes), "its classes do not suit its estimator"
    )
    if isinstance(estimator, Forest):
        estimator.__dict__["estimator_"] = estimator.estimator
    return estimator


@functools.cache
def _kept(name: str) -> dict[str, Any]:
    """The names of a class's settings, in order."""
    return dict.fromkeys(CLASSES[name]._get_param_names()) | ATTRIBUTES


class _FileSerializer(Values, Serializer):
    """A file keeps Bosco's own classes, parameters and fitted attributes, and nothing else."""

    def __init__(self, limit: int = sys.maxsize) -> None:
        self.limit, self.spent = limit, 0

    def spend(self, n_bytes: int) -> None:
        self.spent += n_bytes
        if self.spent > self.limit:
            raise ValueError(
                f"This file would unpack to at least {self.spent:,} bytes, past the limit of {self.limit:,}. "
                "If you trust it, pass a larger max_bytes."
            )

    def least_size(self, n_more: int) -> int:
        """Of a file that `load` takes by default, if reading spends what writing has and this much more."""
        self.spend(n_more)
        return -(-self.spent // MOST_GROWTH) if self.spent > LEAST_LIMIT else 0

    def name_class(self, estimator: BoscoEstimator) -> str:
        name = type(estimator).__name__
        if CLASSES.get(name) is not type(estimator):
            raise TypeError(f"{name} is a subclass, and a file cannot hold its code. Use pickle for it.")
        return name

    def find_class(self, fields: Fields) -> type[BoscoEstimator]:
        return CLASSES[fields.choice("class", CLASSES)]

    def settings(self, estimator: BoscoEstimator) -> Record:
        own = vars(estimator)
        settings = {name: own[name] for name in _kept(self.name_class(estimator)) if name in own}
        if callable(settings.get("oob_score")):
            message = "A file holds no code, so oob_score is saved as True. oob_score_ keeps its value."
            warnings.warn(message, stacklevel=3)
            settings["oob_score"] = True
        return settings

    def check_settings(self, kind: type[BoscoEstimator], settings: Record) -> None:
        if unknown := settings.keys() - _kept(kind.__name__).keys():
            raise DamagedError(f"a {kind.__name__} has no {sorted(unknown)}")
        for name in ["n_estimators"] if issubclass(kind, Forest) else ["max_features_", "set_aside_"]:
            require(name in settings, f"{name} is missing")
        for name in settings.keys() & ATTRIBUTES.keys():
            require(isinstance(settings[name], ATTRIBUTES[name]), f"{name} is of the wrong type")
