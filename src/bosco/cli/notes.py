"""`Notes`: what `fit` stores beside a model about the training file. Its schema says how to read cells."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import bosco
from bosco.cli.errors import InputError

KEY = "command_line"


@dataclass(frozen=True)
class Notes:
    """A model that was saved from Python has the defaults."""

    target: str | None = None
    names: list[str] = field(default_factory=list)  # every column of the file, in order
    separator: str | None = None
    is_tuned: bool = False
    training_file: str = ""  # its `destinations.signature`
    score: str = ""  # in words, if it was on later rows, and so is not the out-of-bag one


def save_model(model: Any, notes: Notes, path: Path) -> None:
    model.metadata_ = {KEY: asdict(notes)}
    bosco.save(model, path)


def load_model(path: Path) -> tuple[Any, Notes]:
    model = bosco.load(path)
    if model.n_outputs_ > 1:
        raise InputError(f"{path} predicts {model.n_outputs_} targets at once. Use it from Python.")
    stored = getattr(model, "metadata_", {}).get(KEY, {})
    known = {
        one.name: stored[one.name] for one in fields(Notes) if isinstance(stored, dict) and one.name in stored
    }
    match notes := Notes(**known):
        case Notes(str() | None, list(names), str() | None, bool(), str(), str()) if isinstance(stored, dict):
            if all(isinstance(name, str) for name in names):
                return model, notes
    raise InputError(f"{path} is damaged: its notes on the training file are not as `bosco fit` writes them.")
