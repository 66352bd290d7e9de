"""Generated tables at the extremes: tiny, tall, wide, many classes, mostly zeros, and pure noise."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.markdown import Ratio, figure_columns, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, INTELEX, SKLEARN
from benchmarks.tables import CLASSIFIER, Table, total_rows
from benchmarks.turns import Contender, compare

TREES = 100
SIDES = [BOSCO, SKLEARN, INTELEX]
# Training rows as a multiple of --rows, columns, what to divide the trees by, and what else is special.
CASES = {
    "tiny": (0.001, 5, 1, {}),
    "small": (0.01, 20, 1, {}),
    "shallow": (1, 20, 5, {"max_depth": 3}),
    "wide": (0.02, 10_000, 5, {}),
    "wide_shallow": (0.02, 12_000, 33, {"max_depth": 3}),
    "100_classes": (0.3, 20, 5, {"classes": 100}),
    "rare_class": (1, 20, 5, {"rare": 0.005}),
    "90%_zeros": (0.5, 50, 5, {"zeros": 0.9}),
    "noise": (10, 10, 50, {"signal": 0}),
    "tall": (50, 5, 50, {}),
}


def generate(
    name: str, rows: int, columns: int, classes: int = 2, rare: float = 0, zeros: float = 0, signal: float = 1
) -> Table:
    """Classes are bands of a noisy function of the first five columns."""
    random = np.random.default_rng(0)
    X = random.normal(size=(total_rows(rows), columns))
    if zeros:
        X = np.abs(X) * (random.random(X.shape) > zeros)
    score = X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3] + np.abs(X[:, 4])
    score = signal * score / score.std() + 0.3 * random.normal(size=len(X))
    y = np.digitize(score, np.quantile(score, [rare] if rare else np.arange(1, classes) / classes))
    return Table(name, CLASSIFIER, X[:rows], y[:rows], X[rows:], y[rows:])


def measure(settings: Settings) -> Iterator[Row]:
    for name, (size, columns, fewer, special) in CASES.items():
        if settings.wants(name):
            recipe, trees = dict(special), max(2, settings.trees // fewer)
            parameters = {"max_depth": recipe.pop("max_depth", None)}
            data = generate(name, settings.scaled_rows(size), columns, **recipe)
            contenders = {side: Contender(side, data, parameters=parameters) for side in SIDES}
            samples = compare(contenders, replace(settings, trees=trees))
            yield Row({"Table": name, "Training size": data.shape, "Trees": str(trees)}, samples)


def report(results: Results) -> str:
    columns = figure_columns(SIDES, "fit", "s") | {
        f"Against {peer}": Ratio("fit", [peer]) for peer in SIDES[1:]
    }
    return table(results.rows, columns | {"Predict, against the faster": Ratio("predict", SIDES[1:])})
