"""What the commands ask of a fitted model."""

from typing import Any

import polars as pl

import bosco
from bosco.cli.errors import InputError, counted


def is_forest(model: Any) -> bool:
    return hasattr(model, "estimators_")


def is_classifier(model: Any) -> bool:
    return hasattr(model, "classes_")


def as_seen_by(model: Any, held_out: pl.DataFrame) -> pl.DataFrame:
    """Rows of the model's own file, with a gap for each level that only they have, however it is spelt."""
    columns = bosco.describe_columns(model)
    return held_out.with_columns(
        held_out[name].set(~held_out[name].is_in(list(levels)).fill_null(False), None)
        for name, levels in zip(columns["feature"], columns["levels"], strict=True)
        if levels
    )


def pick_tree(model: Any, number: int | None) -> Any:
    """The tree that `--tree` picks, or without it the whole model."""
    if number is None:
        return model
    trees = model.estimators_ if is_forest(model) else [model]
    if number > len(trees):
        raise InputError(f"There is no --tree {number}: the model has {counted(len(trees), 'tree')}.")
    return trees[number - 1]
