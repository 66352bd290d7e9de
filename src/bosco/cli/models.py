"""What the commands ask of a fitted model."""

from typing import Any

from bosco.cli.errors import InputError
from bosco.table import counted


def is_forest(model: Any) -> bool:
    return hasattr(model, "estimators_")


def pick_tree(model: Any, number: int | None) -> Any:
    """The tree that `--tree` picks, or without it the whole model."""
    if number is None:
        return model
    trees = model.estimators_ if is_forest(model) else [model]
    if number > len(trees):
        raise InputError(f"There is no --tree {number}: the model has {counted(len(trees), 'tree')}.")
    return trees[number - 1]
