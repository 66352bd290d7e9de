"""`bosco fit` and `bosco predict` on a CSV file, as whole processes, against a script that does the same."""

import compileall
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd

import bosco
from benchmarks.markdown import Ratio, figure_columns, forest_size, score_column, table
from benchmarks.processes import run_python
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN
from benchmarks.tables import continuous_classes
from benchmarks.turns import take_turns

TREES = 60
SIDES = [BOSCO, SKLEARN]
REAL_TABLE, GENERATED_TABLE = "covertype", "generated_10_classes"
SMALL_TABLE, SMALL_ROWS = "generated_small", 2000  # 2,500 with the rows that other suites test on
WIDE_TABLE, WIDE_SHAPE = "generated_wide", (400, 8000)
WARM_UP_ROWS = 2500
FIT_SCRIPT = """
import json, sys, joblib, pandas
from sklearn.ensemble import RandomForestClassifier
data, model, trees, threads, seed = sys.argv[1:]
table = pandas.read_csv(data)
forest = RandomForestClassifier(int(trees), oob_score=True, n_jobs=int(threads), random_state=int(seed))
joblib.dump(forest.fit(table.iloc[:, :-1], table.iloc[:, -1]), model)
print(json.dumps({"score": {"value": forest.oob_score_}}))
"""
PREDICT_SCRIPT = """
import sys, joblib, pandas
model, data, output = sys.argv[1:]
forest, table = joblib.load(model), pandas.read_csv(data)
shares = forest.predict_proba(table[forest.feature_names_in_])
table["prediction"] = forest.classes_[shares.argmax(axis=1)]
table[[f"probability_{label}" for label in forest.classes_]] = shares
table.to_csv(output, index=False)
"""


@dataclass(frozen=True)
class Job:
    side: str
    data: Path
    settings: Settings

    def __call__(self, seed: int) -> dict[str, float]:
        model, output = self.data.with_name(f"{self.side}.model"), self.data.with_name("predictions.csv")
        trees, threads = self.settings.trees, self.settings.threads
        if self.side == BOSCO:
            fit = ["-m", "bosco", "fit", self.data, "-o", model, "--target", "last", "--json"]
            fit += ["--trees", trees, "--jobs", threads, "--seed", seed]
            predict = ["-m", "bosco", "predict", model, self.data, "-o", output]
        else:
            fit = ["-c", FIT_SCRIPT, self.data, model, trees, threads, seed]
            predict = ["-c", PREDICT_SCRIPT, model, self.data, output]
        start = perf_counter()
        score = json.loads(run_python(*fit))["score"]["value"]
        fitted = perf_counter()
        run_python(*predict)
        return {"fit": fitted - start, "predict": perf_counter() - fitted, "score": score}


def chosen_tables(settings: Settings) -> Iterator[tuple[str, pd.DataFrame]]:
    """A small table, a wide one, and a large one, which is generated if the folder lacks the real one."""
    wanted = settings.tables or [SMALL_TABLE, WIDE_TABLE, REAL_TABLE, GENERATED_TABLE]
    if SMALL_TABLE in wanted:
        yield SMALL_TABLE, continuous_classes(min(SMALL_ROWS, settings.rows), 2)
    if WIDE_TABLE in wanted:
        X = np.random.default_rng(0).normal(size=(WIDE_SHAPE[0], min(WIDE_SHAPE[1], settings.rows))).round(4)
        yield WIDE_TABLE, pd.DataFrame(X).add_prefix("x").assign(y=(X[:, :5].sum(axis=1) > 0).astype(int))
    if settings.data and REAL_TABLE in wanted and (path := settings.data / f"{REAL_TABLE}.parquet").exists():
        yield REAL_TABLE, pd.read_parquet(path)
    elif GENERATED_TABLE in wanted:
        yield GENERATED_TABLE, continuous_classes(settings.rows, 10)


def measure(settings: Settings) -> Iterator[Row]:
    compileall.compile_dir(bosco.__path__[0], quiet=1)  # as pip does for a package that it installs
    for name, frame in chosen_tables(settings):
        with TemporaryDirectory() as folder:
            data = Path(folder, "table.csv")
            jobs = {side: Job(side, data, settings) for side in SIDES if side in settings.sides}
            if BOSCO in jobs:  # So that no turn pays for compiling.
                frame.sample(min(WARM_UP_ROWS, len(frame)), random_state=0).to_csv(data, index=False)
                Job(BOSCO, data, replace(settings, trees=5))(0)
            frame.to_csv(data, index=False)
            labels = {"Table": name, "Shape": "{:,} x {:,}".format(*frame.shape)}
            yield Row(labels, take_turns(jobs, settings))


def report(results: Results) -> str:
    parts = [forest_size(results)]
    for figure in ("fit", "predict"):
        columns = figure_columns(SIDES, figure, "s") | {f"Against {SKLEARN}": Ratio(figure, [SKLEARN])}
        if figure == "fit":
            columns |= {f"{side} out-of-bag accuracy": score_column(side) for side in SIDES}
        parts += [f"`bosco {figure}`:", table(results.rows, columns, summarise=False)]
    return "\n\n".join(parts)
