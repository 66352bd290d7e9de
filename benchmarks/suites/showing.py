"""Showing the work, against scikit-learn: every split of a node, a picture, and text of growing size."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sklearn.datasets import make_classification

import bosco
from benchmarks.markdown import Ratio, figure_column, figure_columns, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN, TREE_MODULES, make_model
from benchmarks.tables import CLASSIFIER
from benchmarks.turns import seconds, take_turns

TREES = 1
SIDES = [BOSCO, SKLEARN]
COLUMNS = 20
PICTURE_DEPTH = 6
ROWS_A_LEAF = (1000, 100, 10)


def fitted(side: str, X: Any, y: Any, **parameters: Any) -> Any:
    return make_model(side, CLASSIFIER, "DecisionTree", **parameters).fit(X, y)


def race(
    labels: dict[str, str], actions: dict[str, Callable[[], object]], settings: Settings, characters: int = 1
) -> Row:
    chosen = {side: action for side, action in actions.items() if side in settings.sides}
    for action in chosen.values():
        action()
    trials = {
        side: lambda _, action=action: {"time": seconds(action) / characters}
        for side, action in chosen.items()
    }
    return Row(labels, take_turns(trials, settings))


def draw(side: str, tree: Any) -> None:
    """On a figure with room for every leaf, and all the way to pixels."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    figure = plt.figure(figsize=(16, 14))
    importlib.import_module(TREE_MODULES[side]).plot_tree(tree, filled=True)
    figure.canvas.draw()
    plt.close(figure)


def measure(settings: Settings) -> Iterator[Row]:
    X, y = make_classification(settings.rows, COLUMNS, n_informative=10, flip_y=0.3, random_state=0)
    stump = fitted(BOSCO, X, y, max_depth=1)
    actions = {
        BOSCO: lambda: bosco.split_table(stump, X, y),
        SKLEARN: lambda: fitted(SKLEARN, X, y, max_depth=1),
    }
    yield race(
        {"Task": f"`split_table` of {settings.rows:,} x {COLUMNS}, against fitting a stump"},
        actions,
        settings,
    )
    trees = {side: fitted(side, X, y, max_depth=PICTURE_DEPTH, min_samples_leaf=50) for side in SIDES}
    actions = {side: partial(draw, side, tree) for side, tree in trees.items()}
    yield race({"Task": f"`plot_tree` of {trees[BOSCO].get_n_leaves()} leaves"}, actions, settings)
    for rows_a_leaf in ROWS_A_LEAF if BOSCO in settings.sides else ():
        tree = fitted(BOSCO, X, y, max_leaf_nodes=max(2, settings.rows // rows_a_leaf))
        sizes = {
            "export_text": len(bosco.export_text(tree)),
            "rules": sum(map(len, bosco.rules(tree)["rule"])),
        }
        for name, size in sizes.items():
            labels = {
                "Function": f"`{name}`",
                "Leaves": f"{tree.get_n_leaves():,}",
                "Characters": f"{size:,}",
            }
            yield race(labels, {BOSCO: partial(getattr(bosco, name), tree)}, settings, size)


def report(results: Results) -> str:
    races = figure_columns(SIDES, "time", "ms", 1e3) | {f"Against {SKLEARN}": Ratio("time", [SKLEARN])}
    texts = sorted((row for row in results.rows if "Function" in row.labels), key=lambda row: row.name)
    return "\n\n".join(
        [
            table([row for row in results.rows if "Task" in row.labels], races, summarise=False),
            table(texts, {"Time for each character (ns)": figure_column(BOSCO, "time", 1e9)}),
        ]
    )
