"""Peak memory of a forest's fit on the large tables, each in a fresh process."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.markdown import Ratio, figure_columns, table
from benchmarks.processes import run_python
from benchmarks.results import Results, Row, Samples
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, INTELEX, SKLEARN
from benchmarks.tables import numeric_tables
from benchmarks.turns import Contender

THREADS = [2, 16]
TREES = 100
LARGE = 2_000_000  # values in the training table
SIDES = [BOSCO, SKLEARN, INTELEX]


def probe(folder: str, side: str, task: str, trees: int, threads: int) -> Samples:
    figures = json.loads(run_python("-m", "benchmarks.memory_probe", folder, side, task, trees, threads))
    return {figure: [value] for figure, value in figures.items()}


def measure(settings: Settings) -> Iterator[Row]:
    for data in numeric_tables(settings):
        if data.X_train.size < LARGE and settings.tables is None:
            continue
        if BOSCO in settings.sides:
            Contender(BOSCO, data).warm_up(settings)  # fills the kernel cache
        with TemporaryDirectory() as folder:
            np.save(Path(folder, "X.npy"), data.X_train)
            np.save(Path(folder, "y.npy"), data.y_train)
            for threads in THREADS:
                sides = {
                    side: probe(folder, side, data.task, settings.trees, threads) for side in settings.sides
                }
                yield Row({"Table": data.name, "Training size": data.shape, "Threads": str(threads)}, sides)


def report(results: Results) -> str:
    def memory_table(figure: str) -> str:
        ratio = {f"Against {SKLEARN}": Ratio(figure, [SKLEARN])}
        return table(results.rows, figure_columns(SIDES, figure, "MB") | ratio)

    return "\n\n".join(
        [
            f"{results.settings['trees']} trees, one turn. The whole process, with imports and table:",
            memory_table("peak"),
            "What the fit added to that peak:",
            memory_table("added"),
        ]
    )
