"""What the pruning path and a cross-validated alpha cost, beside a plain fit and scikit-learn's recipe."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from benchmarks import tables
from benchmarks.markdown import Ratio, figure_column, figure_columns, score_column, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN, make_model
from benchmarks.tables import Table, coded, split
from benchmarks.turns import seconds, take_turns

TREES = 1
GROWTH, PATH, PLAIN, ONE_SE = "growth", "path", "plain fit", '"1se"'
LEAVES = 100_000
TABLES = ["generated_2_classes", "magic"]
ALPHAS_TIMED = 6  # of scikit-learn's grid, which has hundreds: the whole search takes many minutes


def tree_for(side: str, data: Table, settings: Settings, **parameters: Any) -> Any:
    return make_model(side, data.task, "DecisionTree", n_jobs=settings.threads, **parameters)


def fit_figures(tree: Any, data: Table, seed: int) -> dict[str, float]:
    fit = seconds(lambda: tree.set_params(random_state=seed).fit(data.X_train, data.y_train))
    return {"seconds": fit, "score": tree.score(data.X_test, data.y_test), "leaves": tree.get_n_leaves()}


def recipe_figures(data: Table, settings: Settings, seed: int) -> dict[str, float]:
    """The path, then a 10-fold grid search, timed on evenly spaced alphas and scaled to all of them."""
    tree, paths = tree_for(SKLEARN, data, settings, random_state=seed), []
    path_time = seconds(lambda: paths.append(tree.cost_complexity_pruning_path(data.X_train, data.y_train)))
    alphas = np.unique(paths[0].ccp_alphas.clip(0))
    timed = np.quantile(alphas, (np.arange(ALPHAS_TIMED) + 0.5) / ALPHAS_TIMED)
    search = GridSearchCV(tree, {"ccp_alpha": timed}, cv=10, refit=False)
    search_time = seconds(lambda: search.fit(data.X_train, data.y_train))
    return {"seconds": path_time + search_time * len(alphas) / ALPHAS_TIMED / settings.threads}


def path_row(settings: Settings) -> Row:
    from bosco.model.pruning import CostComplexityPath

    data = coded(split("generated_regression", tables.continuous_regression(min(settings.rows, LEAVES))))
    tree = tree_for(BOSCO, data, settings).fit(data.X_train, data.y_train)

    def path() -> object:
        return CostComplexityPath(tree.tree_.tree).path()

    path()
    trials = {GROWTH: partial(fit_figures, clone(tree), data), PATH: lambda _: {"seconds": seconds(path)}}
    return Row({"Tree": data.name, "Leaves": f"{tree.get_n_leaves():,}"}, take_turns(trials, settings))


def measure(settings: Settings) -> Iterator[Row]:
    yield path_row(settings)
    generated = {TABLES[0]: partial(tables.continuous_classes, settings.rows // 20, 2)}
    for data in map(
        coded, tables.chosen_tables(replace(settings, tables=settings.tables or TABLES), generated)
    ):
        trials = {
            label: partial(fit_figures, tree_for(BOSCO, data, settings, ccp_alpha=alpha), data)
            for label, alpha in {PLAIN: 0.0, ONE_SE: "1se"}.items()
        }
        trials[ONE_SE](0)  # compiles
        samples = take_turns(trials, settings)
        if SKLEARN in settings.sides:
            samples |= take_turns(
                {SKLEARN: partial(recipe_figures, data, settings)}, replace(settings, repeats=1)
            )
        yield Row({"Table": data.name, "Training size": data.shape}, samples)


def report(results: Results) -> str:
    path = figure_columns([GROWTH, PATH], "seconds", "s") | {
        "Against growth": Ratio("seconds", [GROWTH], PATH)
    }
    choice = figure_columns([PLAIN, ONE_SE, SKLEARN], "seconds", "s") | {
        "Cost in plain fits": Ratio("seconds", [ONE_SE], PLAIN),
        f"Against {SKLEARN}": Ratio("seconds", [SKLEARN], ONE_SE),
    }
    for side in (PLAIN, ONE_SE):
        choice |= {f"{side} leaves": figure_column(side, "leaves"), f"{side} score": score_column(side)}
    return "\n\n".join(
        [
            "Time to grow a full tree, and then to find its pruning path:",
            table([row for row in results.rows if "Tree" in row.labels], path, summarise=False),
            "Time to choose alpha by 10-fold cross-validation. scikit-learn's is estimated for its path and "
            f"a grid search over the distinct alphas: {ALPHAS_TIMED} evenly spaced ones are timed on one "
            "thread, scaled to all of them, and divided by the number of threads.",
            table([row for row in results.rows if "Table" in row.labels], choice, summarise=False),
        ]
    )
