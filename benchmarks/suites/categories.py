"""Test scores on tables with text columns: Bosco on the frame as it is, scikit-learn on codes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold

from benchmarks.markdown import forest_size, score_column, table
from benchmarks.results import Results, Row, Samples
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN, make_model
from benchmarks.tables import REGRESSOR, Table, coded, is_text, text_tables
from benchmarks.turns import Contender, compare

TREES = 100
FOLDS, MOST_ROWS = 5, 35_000
CODES, SUBSETS = "sklearn codes", "sklearn categorical"
SCORERS = {"R²": "r2", "AUC": "roc_auc", "accuracy": "accuracy"}


def metric(data: Table) -> str:
    if data.task == REGRESSOR:
        return "R²"
    return "AUC" if len(np.unique(data.y_train)) == 2 else "accuracy"


def score(model: Any, data: Table) -> float:
    return get_scorer(SCORERS[metric(data)])(model, data.X_test, data.y_test)


def accepts(contender: Contender, settings: Settings) -> bool:
    try:
        contender.warm_up(settings)
    except ValueError as error:
        print(f"{SUBSETS} refuses {contender.table.name}: {error}")
        return False
    return True


def folds(data: Table) -> Iterator[Table]:
    """Scores differ far more between test sets than between seeds, so every row is tested once."""
    X, y = (
        pd.concat([data.X_train, data.X_test])[:MOST_ROWS],
        np.append(data.y_train, data.y_test)[:MOST_ROWS],
    )
    for train, test in KFold(FOLDS).split(X):
        yield Table(data.name, data.task, X.iloc[train], y[train], X.iloc[test], y[test])


def scores(data: Table, settings: Settings) -> dict[str, Samples]:
    codes = Contender(SKLEARN, coded(data), score=score)
    subsets = replace(codes, parameters={"categorical_features": is_text(data.X_train)})
    contenders, refusals = {BOSCO: Contender(BOSCO, data, score=score), CODES: codes}, {}
    if SKLEARN in settings.sides and "categorical_features" in make_model(SKLEARN, REGRESSOR).get_params():
        if accepts(subsets, settings):
            contenders[SUBSETS] = subsets
        else:
            refusals[SUBSETS] = {}  # a side without samples is shown as refusing
    return compare(contenders, replace(settings, repeats=1)) | refusals


def measure(settings: Settings) -> Iterator[Row]:
    for data in text_tables(settings):
        parts = list(folds(data))
        by_fold = [scores(part, settings) for part in parts]
        samples = {
            side: {"score": [fold[side]["score"][0] for fold in by_fold]}
            if all(fold.get(side) for fold in by_fold)
            else {}
            for side in by_fold[0]
        }
        yield Row({"Table": data.name, "Training size": parts[0].shape, "Score": metric(data)}, samples)


def report(results: Results) -> str:
    columns = {side: score_column(side) for side in (BOSCO, CODES, SUBSETS)}
    method = f"{forest_size(results)} The mean of {FOLDS} folds, ± their standard deviation."
    return f"{method}\n\n{table(results.rows, columns)}"
