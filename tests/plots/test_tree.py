import re
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from sklearn.exceptions import NotFittedError

import bosco
from bosco.explaining.display.colours import class_colours
from lessons import blobs, fitted, tree_of_kind, varied_table


def words(ax):
    return [text.get_text() for text in ax.texts]


def n_leaves_told(ax):
    """Of a classifier: the leaves that are drawn, and those that are counted."""
    folded = [re.fullmatch(r"([\d,]+) leaves", text) for text in words(ax)]
    return sum(text.startswith("p = ") for text in words(ax)), sum(
        int(m[1].replace(",", "")) for m in folded if m
    )


def overlaps(boxes):
    lows, highs = boxes[:, 0], boxes[:, 1]
    meets = ((lows[:, None] < highs - 1) & (highs[:, None] - 1 > lows)).all(axis=2)
    return np.triu(meets, 1).sum()


def assert_readable(ax):
    ax.apply_aspect()
    texts = np.array([text.get_window_extent().get_points() for text in ax.texts])
    (frames,) = [
        shapes for shapes in ax.collections if len(shapes.get_facecolor()) and len(shapes.get_edgecolor())
    ]
    boxes = np.array([ax.transData.transform(path.vertices[:-1]) for path in frames.get_paths()])
    boxes = np.stack([boxes.min(axis=1), boxes.max(axis=1)], axis=1)
    assert min(text.get_fontsize() for text in ax.texts) >= 7
    assert overlaps(texts) == overlaps(boxes) == 0
    assert (texts[:, 0] >= ax.bbox.min - 2).all()
    assert (texts[:, 1] <= ax.bbox.max + 2).all()
    inside = ((texts[:, None, 0] >= boxes[:, 0] - 2) & (texts[:, None, 1] <= boxes[:, 1] + 2)).all(axis=2)
    outside = ((texts[:, None, 1] <= boxes[:, 0] + 1) | (texts[:, None, 0] >= boxes[:, 1] - 1)).any(axis=2)
    assert (inside | outside).all()


@pytest.mark.parametrize("size", [None, (6.4, 4.8), (20, 10)])
@pytest.mark.parametrize(("n_leaves", "n_classes"), [(2, 2), (9, 3), (16, 26), (64, 3)])
def test_nothing_overlaps_and_no_leaf_goes_untold(n_leaves, n_classes, size):
    tree = fitted(*varied_table(n_leaves, 400, n_classes), max_leaf_nodes=n_leaves)
    figure = size and plt.figure(figsize=size)
    ax = bosco.plot_tree(tree)
    assert_readable(ax)
    drawn, folded = n_leaves_told(ax)
    assert drawn + folded == n_leaves
    assert (ax.figure is figure and tuple(figure.get_size_inches()) == size) if size else folded == 0


@pytest.mark.parametrize("kind", ["multiway", "random", "member", "regression"])
def test_histograms_and_a_path_are_readable_on_every_kind_of_tree(kind):
    X, y = varied_table(2)
    assert_readable(
        bosco.plot_tree(tree_of_kind(kind, X, y), X=X, y=y, row=X[:1], max_leaves=18, impurity=True)
    )


def test_the_lessons_call_runs_as_it_is():
    model = fitted(*blobs(), max_depth=2)
    ax = bosco.plot_tree(model, filled=True, feature_names=["Feature 1", "Feature 2"], class_names=["A", "B"])
    assert {"Feature 2", "≤ 0.315", "84 / 3", "p = 0.97", "A", "B"} <= set(words(ax))
    assert bosco.plot_tree(model).figure is not ax.figure


def test_a_histograms_bars_lie_on_their_own_side_of_the_cut():
    X, y = pd.DataFrame({"x": [0.1, 0.7, 1, 2.01, 2.02, 3, np.inf, np.nan]}), list("aaaabbbb")
    shapes = bosco.plot_tree(fitted(X, y), X=X, y=y).collections[-1]
    spans = [
        (path.get_extents(), tuple(colour[:3]))
        for path, colour in zip(shapes.get_paths(), shapes.get_facecolor(), strict=True)
    ]
    cut = max((span for span, _ in spans), key=lambda span: span.height)
    bars = [
        (span.x0 > cut.x0, colour)
        for span, colour in spans
        if cut.y0 < span.y0 and span.y1 < cut.y1 and span.height > 0.5
    ]
    assert set(bars) == set(zip((False, True), map(to_rgb, class_colours(2)), strict=True))


def test_a_rows_path_stays_open_and_stands_out():
    tree = fitted(*blobs())
    row = blobs()[0][tree.tree_.compute_node_depths()[tree.apply(blobs()[0])].argmax()]
    ax = bosco.plot_tree(tree, row=row, max_leaves=tree.get_depth() + 1)
    strong = [text.get_text() for text in ax.texts if text.get_alpha() == 1 and text.get_weight() == "bold"]
    found = bosco.explain(tree, row)
    assert strong == [step.feature for step in found.steps] + [f"class {found.prediction}"]


def test_any_depth_and_any_number_of_arms_fold():
    deep = fitted(np.arange(1200), np.arange(1200) % 2)
    wide = fitted([f"k{n}" for n in range(300)] * 2, np.arange(600) % 2, multiway=True)
    for tree in (deep, wide, fitted([0], [0])):
        ax = bosco.plot_tree(tree, ax=plt.subplots()[1])
        assert_readable(ax)
        assert sum(n_leaves_told(ax)) == tree.get_n_leaves()
        assert n_leaves_told(ax)[0] > 0
    assert n_leaves_told(bosco.plot_tree(deep, max_depth=2)) == (2, 1198)


def test_text_stays_text(tmp_path):
    ax = bosco.plot_tree(fitted(pd.DataFrame({"R&D <5 $x^$": ["O'Neil", "_"]}), ["$a", r"$\b$"]))
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(tmp_path / "tree.svg")
    assert ">R&amp;D &lt;5 $x^$</text>" in (tmp_path / "tree.svg").read_text()


def test_mistakes_are_refused_before_a_figure_opens():
    X, y = blobs()
    with pytest.raises(NotFittedError):
        bosco.plot_tree(bosco.DecisionTreeRegressor())
    for options in (
        {"X": X},
        {"label": "some"},
        {"max_leaves": 0},
        {"fill_colors": ["red"]},
        {"fontsize": 0},
    ):
        with pytest.raises(ValueError, match=next(iter(options))):
            bosco.plot_tree(fitted(X, y), **options)
    assert not plt.get_fignums()


def test_text_needs_no_matplotlib():
    program = "import sys, bosco; bosco.export_graphviz, bosco.explain; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
