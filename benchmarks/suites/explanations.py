"""SHAP values and permutation importance on fully grown forests, against the packages that offer them."""

import importlib.util
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from sklearn.inspection import permutation_importance

import bosco
from benchmarks.markdown import Ratio, figure_columns, forest_size, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN
from benchmarks.tables import CLASSIFIER, Table, numeric_tables
from benchmarks.turns import Contender, Trial, seconds, take_turns

TREES = 20
TABLES = ["generated_2_classes", "generated_regression", "adult", "california_housing", "letter", "magic"]
TRAINING_ROWS = 8000
SHAP, SHAPIQ = "shap", "shapiq"
EXPLAINED_ROWS = {BOSCO: 1000, SHAP: 20}  # the peers' time grows in step with the rows


def timed(figure: str, action: Callable[[], object], per: float = 1) -> Trial:
    return lambda _: {figure: seconds(action) / per}


def shap_trials(forest: Any, data: Table, with_peers: bool) -> dict[str, Trial]:
    """Seconds for each row. Making a peer's explainer is not counted."""
    # As float32, which is how the peers read rows.
    ours, theirs = (data.X_test[: EXPLAINED_ROWS[side]].astype("float32") for side in (BOSCO, SHAP))
    bosco.shap_values(forest, ours[:1])
    trials = {BOSCO: timed("shap", lambda: bosco.shap_values(forest, ours), len(ours))}
    if with_peers and importlib.util.find_spec(SHAP):
        explainer = importlib.import_module(SHAP).TreeExplainer(bosco.to_sklearn(forest, theirs))
        trials[SHAP] = timed("shap", lambda: explainer.shap_values(theirs), len(theirs))
    if with_peers and importlib.util.find_spec(SHAPIQ):
        first_tree = bosco.to_sklearn(forest, theirs)[0]
        options = {"class_index": 1} if data.task == CLASSIFIER else {}
        by_tree = importlib.import_module(SHAPIQ).TreeExplainer(
            first_tree, max_order=1, index="SV", **options
        )
        trials[SHAPIQ] = timed("shap", lambda: by_tree.explain(theirs[0]), 1 / len(forest))
    return trials


def importance_trials(forest: Any, data: Table, settings: Settings) -> dict[str, Trial]:
    X, y = data.X_train, data.y_train
    bosco.oob_importance(forest, X, y)
    trials = {BOSCO: timed("importance", lambda: bosco.oob_importance(forest, X, y))}
    if SKLEARN in settings.sides:
        theirs, _ = Contender(SKLEARN, data).fit(settings.trees, settings.threads, seed=0)
        trials[SKLEARN] = timed("importance", lambda: permutation_importance(theirs, X, y, random_state=0))
    return trials


def measure(settings: Settings) -> Iterator[Row]:
    for whole in numeric_tables(replace(settings, tables=settings.tables or TABLES)):
        data = replace(whole, X_train=whole.X_train[:TRAINING_ROWS], y_train=whole.y_train[:TRAINING_ROWS])
        forest, _ = Contender(BOSCO, data).fit(settings.trees, settings.threads, seed=0)
        samples = take_turns(shap_trials(forest, data, SKLEARN in settings.sides), settings)
        for side, figures in take_turns(importance_trials(forest, data, settings), settings).items():
            samples.setdefault(side, {}).update(figures)
        yield Row({"Table": data.name, "Training size": data.shape}, samples)


def report(results: Results) -> str:
    shap = figure_columns([BOSCO, SHAP, SHAPIQ], "shap", "ms", scale=1000)
    shap |= {f"Against {peer}": Ratio("shap", [peer]) for peer in (SHAP, SHAPIQ)}
    importance = figure_columns([BOSCO, SKLEARN], "importance", "ms", scale=1000)
    importance[f"Against {SKLEARN}"] = Ratio("importance", [SKLEARN])
    return "\n\n".join(
        [
            f"{forest_size(results)} SHAP values of the same forest, for each row. The peers use one "
            "thread. shapiq is timed on one row, one class and one tree, times the number of trees.",
            table(results.rows, shap),
            "`oob_importance`, against `permutation_importance` with its five repeats on the same rows:",
            table(results.rows, importance),
        ]
    )
