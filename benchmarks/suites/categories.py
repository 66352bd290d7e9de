"""Test scores on tables with text columns: Bosco on the frame as it is, scikit-learn on codes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from benchmarks.markdown import forest_size, score_column, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN, make_model
from benchmarks.tables import REGRESSOR, Table, coded, is_text, text_tables
from benchmarks.turns import Contender, compare

TREES = 60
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


def measure(settings: Settings) -> Iterator[Row]:
    has_subsets = (
        SKLEARN in settings.sides and "categorical_features" in make_model(SKLEARN, REGRESSOR).get_params()
    )
    for data in text_tables(settings):
        codes = Contender(SKLEARN, coded(data), score=score)
        subsets = replace(codes, parameters={"categorical_features": is_text(data.X_train)})
        contenders = {BOSCO: Contender(BOSCO, data, score=score), CODES: codes}
        if has_subsets and accepts(subsets, settings):
            contenders[SUBSETS] = subsets
        samples = compare(contenders, settings)
        if has_subsets:
            samples.setdefault(SUBSETS, {})  # a side without samples is shown as refusing
        yield Row({"Table": data.name, "Training size": data.shape, "Score": metric(data)}, samples)


def report(results: Results) -> str:
    columns = {side: score_column(side) for side in (BOSCO, CODES, SUBSETS)}
    return f"{forest_size(results)}\n\n{table(results.rows, columns)}"
