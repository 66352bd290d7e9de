"""One tree: fully grown with default parameters, and then tiny, shallow or sparse."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.markdown import Ratio, figure_columns, score_column, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN
from benchmarks.suites.options import bag_of_words
from benchmarks.suites.shapes import generate
from benchmarks.tables import REGRESSOR, numeric_tables
from benchmarks.turns import Contender, compare

TREES = 1
SIDES = [BOSCO, SKLEARN]
# Training rows as a multiple of --rows, columns, and depth.
SMALL_FITS = {"tiny": (0.001, 5, None), "stump": (1, 20, 1), "wide_stump": (0.005, 10_000, 1)}


def measure(settings: Settings) -> Iterator[Row]:
    for data in numeric_tables(settings):
        samples = compare({side: Contender(side, data, "DecisionTree") for side in SIDES}, settings)
        yield Row({"Table": data.name, "Training size": data.shape}, samples)
    for name, (size, columns, depth) in SMALL_FITS.items():
        if not settings.wants(name):
            continue
        classes = generate(name, settings.scaled_rows(size), columns)
        for data in (classes, replace(classes, task=REGRESSOR)):
            contenders = {side: Contender(side, data, "DecisionTree", {"max_depth": depth}) for side in SIDES}
            yield Row(
                {"Table": name, "Training size": data.shape, "Task": data.task}, compare(contenders, settings)
            )
    if settings.wants("sparse_words"):
        words = bag_of_words(settings.scaled_rows(0.2))
        samples = compare({side: Contender(side, words, "DecisionTree") for side in SIDES}, settings)
        yield Row({"Table": "sparse_words", "Training size": words.shape, "Task": words.task}, samples)


def report(results: Results) -> str:
    columns = figure_columns(SIDES, "fit", "ms", 1000) | {"Fit": Ratio("fit", [SKLEARN])}
    columns |= {"Predict": Ratio("predict", [SKLEARN])}
    scores = {f"{side} score": score_column(side) for side in SIDES}
    return "\n\n".join(
        [
            table([row for row in results.rows if "Task" not in row.labels], columns | scores),
            "Tiny, shallow and sparse fits, on generated tables with a target of 0 or 1:",
            table([row for row in results.rows if "Task" in row.labels], columns, summarise=False),
        ]
    )
