"""Whole processes that import a library, fit a forest on iris and predict."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.markdown import Ratio, figure_columns, forest_size, table
from benchmarks.processes import run_python
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, FOREST_MODULES, SKLEARN
from benchmarks.turns import seconds, take_turns

TREES = 100
SIDES = [BOSCO, SKLEARN]
PROGRAM = """
from sklearn.datasets import load_iris
from {module} import RandomForestClassifier
X, y = load_iris(return_X_y=True)
RandomForestClassifier({trees}, n_jobs={threads}, random_state={seed}).fit(X, y).predict(X)
"""


def run_program(side: str, settings: Settings, cache: str, seed: int) -> dict[str, float]:
    program = PROGRAM.format(
        module=FOREST_MODULES[side], trees=settings.trees, threads=settings.threads, seed=seed
    )
    return {"process": seconds(lambda: run_python("-c", program, NUMBA_CACHE_DIR=cache))}


def measure(settings: Settings) -> Iterator[Row]:
    with TemporaryDirectory() as cache:
        trials = {
            side: partial(run_program, side, settings, cache) for side in SIDES if side in settings.sides
        }
        first = {side: {"process": [trial(0)["process"]]} for side, trial in trials.items()}
        yield Row({"Process": "The first, with an empty kernel cache"}, first)
        yield Row({"Process": "A later one"}, take_turns(trials, settings))


def report(results: Results) -> str:
    columns = figure_columns(SIDES, "process", "s") | {f"Against {SKLEARN}": Ratio("process", [SKLEARN])}
    return f"{forest_size(results)}\n\n{table(results.rows, columns, summarise=False)}"
