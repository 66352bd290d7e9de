"""Fully grown random forests with default parameters: fit time, predict time and test score."""

from collections.abc import Iterator

from benchmarks.markdown import Ratio, figure_columns, forest_size, score_column, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, INTELEX, SKLEARN
from benchmarks.tables import numeric_tables
from benchmarks.turns import Contender, compare

TREES = 100
SIDES = [BOSCO, SKLEARN, INTELEX]


def measure(settings: Settings) -> Iterator[Row]:
    for data in numeric_tables(settings):
        samples = compare({side: Contender(side, data) for side in SIDES}, settings)
        yield Row({"Table": data.name, "Training size": data.shape}, samples)


def report(results: Results) -> str:
    fit = figure_columns(SIDES, "fit", "s")
    fit |= {f"Against {peer}": Ratio("fit", [peer]) for peer in (SKLEARN, INTELEX)}
    predict = figure_columns(SIDES, "predict", "ms", scale=1000)
    predict["Against the faster"] = Ratio("predict", [SKLEARN, INTELEX])
    return "\n\n".join(
        [
            f"{forest_size(results)} Time to fit:",
            table(results.rows, fit),
            "Time to predict all the test rows:",
            table(results.rows, predict),
            "Test score (accuracy, or R² for regression):",
            table(results.rows, {side: score_column(side) for side in SIDES}),
        ]
    )
