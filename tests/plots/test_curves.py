import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import bosco
from lessons import blobs, fitted


def test_pruning_rings_the_chosen_tree():
    X, y = blobs()
    tree = fitted(X, y, ccp_alpha="cv")
    for ax in (bosco.plot_pruning(tree), bosco.plot_pruning(fitted(X, y), X, y)):
        assert np.array_equal(ax.lines[0].get_ydata(), tree.pruning_table_["cv_error"])
        assert ax.lines[2].get_xdata() == [tree.get_n_leaves()]
    with pytest.raises(ValueError, match="Pass X and y"):
        bosco.plot_pruning(fitted(X, y))
    with pytest.raises(NotFittedError):
        bosco.plot_pruning(bosco.DecisionTreeClassifier())


def test_complexity_is_drawn_from_a_tree_or_its_table():
    X, y = blobs()
    tree = bosco.DecisionTreeRegressor()
    table = bosco.complexity_curve(tree, X, y)
    for ax in (bosco.plot_complexity(tree, X, y), bosco.plot_complexity(table)):
        assert np.array_equal(ax.lines[1].get_ydata(), table["train_error"])
    with pytest.raises(TypeError, match="pass its data too"):
        bosco.plot_complexity(tree)


def test_forests_share_one_picture():
    X, y = blobs()
    forest = bosco.RandomForestClassifier(9, random_state=0).fit(X, y)
    table = bosco.oob_curve(forest, X, y)
    ax = bosco.plot_oob_curve(table, label="b", ax=bosco.plot_oob_curve(forest, X, y, label="a"))
    assert np.array_equal(ax.lines[0].get_ydata(), table["oob_error"])
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    assert [text.get_text() for text in ax.get_legend().texts] == ["a", "b"]
