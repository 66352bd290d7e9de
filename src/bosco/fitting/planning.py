"""An estimator's parameters and data, turned into the engine's `Problem`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from bosco.engine import state
from bosco.engine.constants import NONE
from bosco.engine.criteria import CRITERIA
from bosco.engine.growing import grower
from bosco.engine.growing.workspace import Problem
from bosco.engine.ranking import rank_table
from bosco.fitting.identifiers import find_identifiers
from bosco.fitting.training import Training

_UNLIMITED = 2**31 - 1
FORKED_CELLS = 100_000  # a smaller tree is grown before a second thread could help
PAUSE_CELLS = 15_000  # can be ranked in the time that it takes a kernel to ask Python for more
ROWS_PER_SPLIT = 12  # a rough guess, for a tree with no limit on its size
FORK_SHARE = 0.0077  # no round share, which rounding could put on either side


def plan(
    tree: Any, training: Training, n_threads: int, in_forest: bool, borrows: bool = False, n_trees: int = 1
) -> Problem:
    """Rank the table, and settle what the parameters of an unfitted tree mean for it.

    A problem that `borrows` refers to the matrix, so it is not one to send to another machine.
    """
    n_rows, n_levels = training.n_rows, training.schema.n_levels
    max_columns = _max_columns(tree.max_features, len(n_levels))
    random_cuts = tree.splitter == "random"
    ordered = (n_levels > 0) & (in_forest or (random_cuts and not tree.multiway))
    is_lazy = borrows and _draws_few_columns(tree, n_trees, n_rows, max_columns, int((~ordered).sum()))
    n_classes = training.task.n_classes
    criterion, gain_ratio = CRITERIA[tree.criterion], tree.criterion == "gain_ratio"
    plain = not (criterion.uses_medians or gain_ratio) and tree.monotonic_cst is None
    suits_tiles = plain and isinstance(training.matrix, np.ndarray)
    suits_tiles &= len(n_classes) <= 1
    tries_most = 2 * max_columns > len(n_levels) and not random_cuts and tree.max_leaf_nodes is None
    max_bins = grower.bin_limit(sum(n_classes) or 2 * training.y.shape[1])
    sort_limit = min(grower.SORT_LIMIT, max_bins, grower.SORTED_CELLS // len(n_levels))
    settings = state.Settings(
        divergence=criterion.divergence,
        unit=criterion.unit,
        degree=criterion.degree,
        rounding=criterion.rounding,
        positive_targets=criterion.positive_targets,
        n_outputs=training.y.shape[1],
        max_depth=min(tree.max_depth or _UNLIMITED, _UNLIMITED),
        max_leaves=min(tree.max_leaf_nodes or NONE, _UNLIMITED),
        max_columns=max_columns,
        **_row_limits(tree, n_rows),
        min_leaf_share=tree.min_weight_fraction_leaf,
        min_decrease=tree.min_impurity_decrease,
        shuffles=in_forest or random_cuts or tree.random_state is not None or max_columns < len(n_levels),
        random_cuts=random_cuts,
        multiway=tree.multiway,
        gain_ratio=gain_ratio,
        monotonic_cst=_monotonic_cst(tree.monotonic_cst, training),
        fork_share=np.inf if in_forest else _fork_share(tree, n_rows * len(n_levels)),
        ignored=np.empty(0, np.int64) if in_forest else find_identifiers(training),
        tile_limit=grower.TILE_LIMIT if suits_tiles else 0,
        pair_limit=grower.PAIR_LIMIT,
        sort_limit=sort_limit if suits_tiles and tries_most and not is_lazy else 0,  # it reads every column
        max_bins=max_bins,
    )
    table, ranker = rank_table(training.matrix, n_levels, n_threads, borrows and not random_cuts, is_lazy)
    if ranker:
        ranker.rank_now(ordered)  # a tree orders their levels before it draws any column
    labels, targets = training.task.engine_outputs(training.y, criterion)
    return Problem(
        table=table,
        ranker=ranker,
        criterion=criterion,
        settings=settings,
        labels=labels,
        targets=targets,
        n_classes=sum(n_classes),
        ordered=ordered,
        in_forest=in_forest,
        ccp_alpha=float(tree.ccp_alpha) if in_forest else 0.0,  # a single tree is pruned apart
    )


def plan_for_rows(problem: Problem, tree: Any, training: Training, kept: np.ndarray) -> Problem:
    """A single tree's problem as it would be with only the rows of a mask. The ranks are shared."""
    n_rows = int(np.count_nonzero(kept))
    limits = _row_limits(tree, n_rows)
    limits["fork_share"] = _fork_share(tree, n_rows * training.schema.n_columns)
    return replace(
        problem, settings=replace(problem.settings, ignored=find_identifiers(training, kept), **limits)
    )


def _fork_share(tree: Any, n_cells: int) -> float:
    return FORK_SHARE if n_cells > FORKED_CELLS and tree.max_leaf_nodes is None else np.inf


def _draws_few_columns(tree: Any, n_trees: int, n_rows: int, max_columns: int, n_columns: int) -> bool:
    """Whether ranking columns as they are drawn will probably take less time than ranking them all."""
    n_splits = min(
        2 ** min(tree.max_depth or 31, 31) - 1,
        tree.max_leaf_nodes or _UNLIMITED,
        n_rows // ROWS_PER_SPLIT + 1,
    )
    return n_trees * n_splits * (max_columns * n_rows + PAUSE_CELLS) < n_columns * n_rows - FORKED_CELLS


def _row_limits(tree: Any, n_rows: int) -> dict[str, Any]:
    in_leaf = _rows(tree.min_samples_leaf, n_rows)
    return {
        "min_leaf_rows": in_leaf,
        "min_split_rows": max(_rows(tree.min_samples_split, n_rows), 2 * in_leaf),
    }


def _rows(limit: float, n_rows: int) -> int:
    """A number of rows, given as such or as a share."""
    return min(int(limit), n_rows + 1) if isinstance(limit, Integral) else math.ceil(limit * n_rows)


def _max_columns(max_features: str | float | None, n_columns: int) -> int:
    if max_features is None:
        return n_columns
    if isinstance(max_features, str):
        return max(1, math.isqrt(n_columns) if max_features == "sqrt" else n_columns.bit_length() - 1)
    if isinstance(max_features, Integral):
        return min(int(max_features), n_columns)
    return max(1, int(max_features * n_columns))


def _monotonic_cst(constraints: Any, training: Training) -> np.ndarray:
    if constraints is None:
        return np.empty(0, np.int8)
    schema = training.schema
    if training.y.shape[1] > 1:
        raise ValueError("Monotonicity constraints are not supported with multiple outputs.")
    if sum(training.task.n_classes) > 2:
        raise ValueError("Monotonicity constraints are not supported with multiclass classification.")
    if isinstance(constraints, Mapping):
        if unknown := [name for name in constraints if name not in (schema.names or ())]:
            raise ValueError(f"monotonic_cst names columns that X does not have: {unknown}.")
        constraints = [constraints.get(schema.column(index).name, 0) for index in range(schema.n_columns)]
    given = np.asarray(constraints)
    if given.shape != (schema.n_columns,):
        raise ValueError(
            f"monotonic_cst has shape {given.size} but the input data X has {schema.n_columns} features."
        )
    if not np.isin(given, (-1, 0, 1)).all():
        raise ValueError(
            f"monotonic_cst must be None or an array-like of -1, 0 or 1, but got {np.unique(given)}."
        )
    if names := [
        schema.column(int(index)).name for index in np.flatnonzero((given != 0) & (schema.n_levels > 0))
    ]:
        raise ValueError(
            f"Categorical features cannot have monotonic constraints, as they have no order: {names}."
        )
    # The engine follows the share of the first class, and the user that of the second.
    return given.astype(np.int8) * np.int8(-1 if training.task.classes else 1)
