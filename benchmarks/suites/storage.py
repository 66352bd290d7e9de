"""A `.bosco` file against scikit-learn's pickle of the same forest: size, and time to save and load."""

import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.markdown import Ratio, figure_columns, forest_size, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN
from benchmarks.tables import Table, numeric_tables
from benchmarks.turns import Contender, Trial, seconds, take_turns

TREES = 100
SIDES = [BOSCO, SKLEARN]
MOST_ROWS, MOST_CELLS = 20_000, 500_000  # keep the fits short, and the pickles below a gigabyte


def dump(model: Any, path: Path) -> None:
    with path.open("wb") as file:
        pickle.dump(model, file, pickle.HIGHEST_PROTOCOL)


def undump(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def trial(model: Any, save: Callable[[Any, Path], None], load: Callable[[Path], Any]) -> Trial:
    def run(_: int) -> dict[str, float]:
        with TemporaryDirectory() as folder:
            path, loaded = Path(folder) / "model", []  # the list keeps freeing the model out of the time
            saving, loading = seconds(lambda: save(model, path)), seconds(lambda: loaded.append(load(path)))
            return {"bytes": path.stat().st_size, "save": saving, "load": loading}

    run(0)
    return run


def measure(settings: Settings) -> Iterator[Row]:
    import bosco

    for whole in numeric_tables(settings):
        rows = slice(min(MOST_ROWS, MOST_CELLS // whole.X_train.shape[1]))
        data = Table(whole.name, whole.task, whole.X_train[rows], whole.y_train[rows], None, whole.y_test)
        forest, _ = Contender(BOSCO, data).fit(settings.trees, settings.threads, seed=0)
        twin = bosco.to_sklearn(forest, data.X_train[:1].astype("f4"))  # it is only stored, and never asked
        sides = {BOSCO: (forest, bosco.save, bosco.load), SKLEARN: (twin, dump, undump)}
        trials = {side: trial(*sides[side]) for side in SIDES if side in settings.sides}
        yield Row({"Table": data.name, "Training size": data.shape}, take_turns(trials, settings))


def report(results: Results) -> str:
    def compared(figure: str, unit: str, scale: float) -> str:
        ratio = {f"Against {SKLEARN}": Ratio(figure, [SKLEARN])}
        return table(results.rows, figure_columns(SIDES, figure, unit, scale) | ratio)

    return "\n\n".join(
        [
            f"{forest_size(results)} Size of the file:",
            compared("bytes", "MB", 1e-6),
            "Time to save. Bosco waits for the disk, and the pickle does not:",
            compared("save", "ms", 1000),
            "Time to load:",
            compared("load", "ms", 1000),
        ]
    )
