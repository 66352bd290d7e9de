"""Prediction against the engines that are built for it: a batch of rows, and a single row."""

import importlib.util
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.markdown import Ratio, figure_columns, forest_size, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, INTELEX, SKLEARN
from benchmarks.suites.others import fit_ydf
from benchmarks.tables import Table, numeric_tables
from benchmarks.turns import Contender, seconds, take_turns

TREES = 100
MOST_CELLS = 400_000  # the peers take minutes to build their models of larger tables
MOST_COMPILED_NODES = 150_000  # and gcc takes about a minute for these
YDF, ONNX, TREELITE, TL2CGEN = "ydf", "onnxruntime", "treelite", "tl2cgen"
BATCH_PEERS, ROW_PEERS = [SKLEARN, INTELEX, YDF, ONNX, TL2CGEN], [TREELITE, TL2CGEN]
SINGLE_ROWS = 200
Predict = Callable[[np.ndarray], Any]


def in_onnx_runtime(forest: Any, threads: int) -> Predict:
    import onnxruntime

    import bosco

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry(
        "session.intra_op.allow_spinning", "0"
    )  # or it takes the next side's cores
    session = onnxruntime.InferenceSession(bosco.to_onnx(forest).SerializeToString(), options)
    (given,) = session.get_inputs()
    return lambda X: session.run(None, {given.name: X})


def in_treelite(forest: Any) -> Predict:
    import treelite

    return partial(treelite.gtil.predict, treelite.sklearn.import_model(forest), nthread=1)


def in_tl2cgen(forest: Any, threads: int) -> Predict:
    import tl2cgen
    import treelite

    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        library = Path(folder, "forest.so")
        tl2cgen.export_lib(treelite.sklearn.import_model(forest), "gcc", library, {"parallel_comp": 8})
        batch, row = (tl2cgen.Predictor(library, nthread=n) for n in (threads, 1))
    return lambda X: (batch if len(X) > 1 else row).predict(tl2cgen.DMatrix(X))


def predictors(data: Table, settings: Settings) -> dict[str, Predict]:
    models = {
        side: Contender(side, data).fit(settings.trees, settings.threads, 0)[0] for side in settings.sides
    }
    ready: dict[str, Predict] = {side: model.predict for side, model in models.items()}
    if importlib.util.find_spec(YDF):
        fully_grown = {"max_depth": -1, "min_examples": 1, "compute_oob_performances": False}
        ready[YDF] = fit_ydf(data, settings, 0, num_trees=settings.trees, **fully_grown)
    if importlib.util.find_spec(ONNX) and BOSCO in models:
        ready[ONNX] = in_onnx_runtime(models[BOSCO], settings.threads)
    if importlib.util.find_spec(TREELITE) and SKLEARN in models:
        ready[TREELITE] = in_treelite(models[SKLEARN])
    if importlib.util.find_spec(TL2CGEN) and shutil.which("gcc") and SKLEARN in models:
        n_nodes = sum(tree.tree_.node_count for tree in models[SKLEARN].estimators_)
        if n_nodes < MOST_COMPILED_NODES:
            ready[TL2CGEN] = in_tl2cgen(models[SKLEARN], settings.threads)
    return ready


def trial(side: str, predict: Predict, X: np.ndarray, _: int) -> dict[str, float]:
    predict(X[:100])
    figures = {} if side == TREELITE else {"batch": median(seconds(partial(predict, X)) for _ in range(3))}
    if side in (BOSCO, *ROW_PEERS):
        figures["row"] = median(seconds(partial(predict, row)) for row in X[:SINGLE_ROWS, None])
    return figures


def measure(settings: Settings) -> Iterator[Row]:
    for data in numeric_tables(settings):
        if data.X_train.size < MOST_CELLS:
            trials = {
                side: partial(trial, side, one, data.X_test)
                for side, one in predictors(data, settings).items()
            }
            yield Row(
                {"Table": data.name, "Test rows": f"{len(data.y_test):,}"}, take_turns(trials, settings)
            )


def report(results: Results) -> str:
    batch = figure_columns([BOSCO, *BATCH_PEERS], "batch", "ms", 1000)
    row = figure_columns([BOSCO, *ROW_PEERS], "row", "µs", 1e6)
    return "\n\n".join(
        [
            f"{forest_size(results)} All the test rows at once:",
            table(results.rows, batch | {"Against the fastest": Ratio("batch", BATCH_PEERS)}),
            "One row of an array at a time, a different one in each call:",
            table(results.rows, row | {"Against the faster": Ratio("row", ROW_PEERS)}),
        ]
    )
