import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import bosco
from lessons import blobs, fitted, varied_table


def is_second_class(colours):
    """The first class is blue and the second orange."""
    return colours[..., 0] > colours[..., 2]


@pytest.mark.parametrize(
    "columns", [["number", "many"], ["day", "size"], ["wait", "flag"], ["moment", "few"]]
)
def test_a_trees_rectangles_tile_the_plane_and_agree_with_predict(columns):
    X, y = varied_table(3, n_classes=2)
    tree = fitted(X[columns], y)
    ax = bosco.plot_decision_boundary(tree, X[columns], y)
    corners = np.array([path.vertices[[0, 2]] for path in ax.collections[0].get_paths()])
    assert np.ptp(corners, axis=1).prod(axis=1).sum() == pytest.approx(
        np.ptp(ax.get_xlim()) * np.ptp(ax.get_ylim())
    )
    whole = X[columns].dropna()
    points = tree.tree_.model.schema.encode(whole)[:, None]
    inside = ((points > corners[:, 0]) & (points <= corners[:, 1])).all(axis=2)
    assert (inside.sum(axis=1) == 1).all()
    assert np.array_equal(
        is_second_class(ax.collections[0].get_facecolor())[inside.argmax(axis=1)], tree.predict(whole)
    )
    assert len(ax.get_xticklabels()) >= 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model", [bosco.RandomForestClassifier(5, random_state=0), LogisticRegression(), SVC()]
)
def test_other_models_are_shaded_by_their_predictions(model):
    X, y = blobs()
    X = pd.DataFrame(X, columns=["$a^$", "b"])
    ax = bosco.plot_decision_boundary(model.fit(X, y), X, y, resolution=20)
    ax.figure.draw_without_rendering()
    across, up = (np.linspace(*ends, 41)[1::2] for ends in (ax.get_xlim(), ax.get_ylim()))
    grid = pd.DataFrame([(a, b) for b in up for a in across], columns=X.columns)
    assert np.array_equal(is_second_class(ax.images[0].get_array()).ravel(), model.predict(grid))
    assert [text.get_text() for text in ax.get_legend().texts] == ["0", "1"]


def test_a_regression_pipeline_with_a_category_gets_a_colour_bar():
    X = pd.DataFrame({"colour": ["red", "blue"] * 3, "size": range(6)})
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), LinearRegression())
    ax = bosco.plot_decision_boundary(model.fit(X, [1, 5] * 3), X, resolution=4)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["blue", "red"]
    assert ax.figure.axes[1].get_ylim() == pytest.approx((1, 5))


def test_no_class_hides_another_on_a_grid_of_whole_numbers():
    X, y = np.random.default_rng(0).integers(3, size=(90, 2)), np.repeat([0, 1], 45)
    points = bosco.plot_decision_boundary(fitted(X, y), X, y).collections[1]
    assert len(np.unique(points.get_offsets(), axis=0)) == 90
    assert sorted(points.get_offsets().round().tolist()) == sorted(X.tolist())
    assert 0 < is_second_class(points.get_facecolor()[-20:]).sum() < 20


def test_a_regressions_regions_have_the_colours_of_its_bar():
    X, y = np.array([[0, 0], [1, 1]]), [3, 5]
    ax = bosco.plot_decision_boundary(bosco.DecisionTreeRegressor().fit(X, y), X, y)
    assert np.allclose(ax.collections[0].get_facecolor(), colormaps["viridis"]([0.0, 1.0]))


def test_mistakes_are_refused():
    X, y = varied_table(0)
    with pytest.raises(NotFittedError):
        bosco.plot_decision_boundary(bosco.DecisionTreeClassifier(), X, y)
    with pytest.raises(ValueError, match="two columns, not 8"):
        bosco.plot_decision_boundary(fitted(X, y), X, y)
