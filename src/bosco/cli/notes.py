"""`Notes`: what `fit` stores beside a model, so that later files are read as the first one was."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import bosco
from bosco.cli.errors import InputError, counted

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
    training_file: str = ""  # its `signature`
    units: dict[str, str] = field(default_factory=dict)


def signature(path: Path) -> str:
    """Enough to know a file again after it has been moved."""
    return f"{path.name}, {path.stat().st_size} bytes"


def spare_training_file(output: Path | None, notes: Notes) -> None:
    if output is not None and output.exists() and signature(output) == notes.training_file:
        raise InputError(f"Writing {output} would overwrite the model's training data. Choose another name.")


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


def is_forest(model: Any) -> bool:
    return hasattr(model, "estimators_")


def member(model: Any, number: int | None) -> Any:
    """The tree that `--tree` picks, or without it the whole model."""
    if number is None:
        return model
    trees = model.estimators_ if is_forest(model) else [model]
    if number > len(trees):
        raise InputError(f"There is no --tree {number}: the model has {counted(len(trees), 'tree')}.")
    return trees[number - 1]


def is_classifier(model: Any) -> bool:
    return hasattr(model, "classes_")
