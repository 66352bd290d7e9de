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
from benchmarks.suites.shapes import generate
from benchmarks.tables import Table, numeric_tables
from benchmarks.turns import Contender

THREADS = [2, 16]
TREES = 100
LARGE = 1_000_000  # values in the training table
WIDE, WIDE_COLUMNS = "generated_wide", 500
SIDES = [BOSCO, SKLEARN, INTELEX]


def probe(data: Table, sides: list[str], trees: int, threads: int) -> dict[str, Samples]:
    with TemporaryDirectory() as folder:
        np.save(Path(folder, "X.npy"), data.X_train)
        np.save(Path(folder, "y.npy"), data.y_train)
        printed = {
            side: run_python("-m", "benchmarks.memory_probe", folder, side, data.task, trees, threads)
            for side in sides
        }
    return {
        side: {name: [value] for name, value in json.loads(text).items()} for side, text in printed.items()
    }


def large_tables(settings: Settings) -> Iterator[Table]:
    yield from (data for data in numeric_tables(settings) if settings.tables or data.X_train.size >= LARGE)
    if settings.wants(WIDE):
        yield generate(WIDE, settings.rows // 5, WIDE_COLUMNS)


def measure(settings: Settings) -> Iterator[Row]:
    for data in large_tables(settings):
        if BOSCO in settings.sides:
            Contender(BOSCO, data).warm_up(settings)  # fills the kernel cache
        for threads in THREADS:
            labels = {"Table": data.name, "Training size": data.shape, "Threads": str(threads)}
            yield Row(labels, probe(data, settings.sides, settings.trees, threads))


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
