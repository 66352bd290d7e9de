"""One fully grown tree with default parameters."""

from collections.abc import Iterator

from benchmarks.markdown import Ratio, figure_columns, score_column, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN
from benchmarks.tables import numeric_tables
from benchmarks.turns import Contender, compare

TREES = 1
SIDES = [BOSCO, SKLEARN]


def measure(settings: Settings) -> Iterator[Row]:
    for data in numeric_tables(settings):
        samples = compare({side: Contender(side, data, "DecisionTree") for side in SIDES}, settings)
        yield Row({"Table": data.name, "Training size": data.shape}, samples)


def report(results: Results) -> str:
    columns = figure_columns(SIDES, "fit", "ms", 1000) | {"Fit": Ratio("fit", [SKLEARN])}
    columns |= {"Predict": Ratio("predict", [SKLEARN])} | {
        f"{side} score": score_column(side) for side in SIDES
    }
    return table(results.rows, columns)
