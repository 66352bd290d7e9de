"""`Notes`: what `fit` stores beside a model, so that later files are read as the first one was."""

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
    spellings: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    is_tuned: bool = False
    training_file: str = ""  # its `destinations.signature`
    units: dict[str, str] = field(default_factory=dict)


def save_model(model: Any, notes: Notes, path: Path) -> None:
    model.metadata_ = {KEY: asdict(notes)}
    bosco.save(model, path)


def load_model(path: Path) -> tuple[Any, Notes]:
    model = bosco.load(path)
    if model.n_outputs_ > 1:
        raise InputError(f"{path} predicts {model.n_outputs_} targets at once. Use it from Python.")
    stored = getattr(model, "metadata_", {}).get(KEY, {})
    if not _is_sound(stored):
        raise InputError(
            f"{path} is damaged: its notes on how to read files are not as `bosco fit` writes them."
        )
    return model, Notes(**{one.name: stored[one.name] for one in fields(Notes) if one.name in stored})


def _is_sound(stored: Any) -> bool:
    match stored:
        case {"target": str(), "names": list(names), "spellings": dict(spellings), "missing": list(missing)}:
            units = stored.get("units", {})
            return isinstance(units, dict) and all(
                isinstance(text, str)
                for text in (*names, *missing, *spellings, *spellings.values(), *units.values())
            )
    return stored == {}
