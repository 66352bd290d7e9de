"""A tree that is built by hand is an ordinary one."""

import copy

import numpy as np
import pandas as pd
import pytest

import bosco
from bosco.engine.criteria import CRITERIA
from bosco.estimators.base import model_of
from bosco.fitting.training import read_training
from bosco.model import Between, Listed, Threshold, branches
from bosco.model.builder import TreeBuilder

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"hours": RANDOM.normal(size=200), "town": RANDOM.choice(list("abcd"), 200)})
X = X.mask(RANDOM.random(X.shape) < 0.1)
NUMBERS = np.exp(X.hours.fillna(0) + (X.town == "b") + RANDOM.normal(size=200)).to_numpy()
CLASSES = np.digitize(NUMBERS, [0.7, 2])


def holding(model, like):
    """An estimator with the parameters of another, and this model."""
    estimator = copy.copy(like)
    vars(estimator).pop("tree_", None)
    estimator._model = model
    return estimator


@pytest.mark.parametrize("weights", [None, RANDOM.uniform(0.5, 2, 200)])
@pytest.mark.parametrize(
    ("tree", "y"),
    [
        (bosco.DecisionTreeClassifier(), CLASSES),
        (bosco.DecisionTreeClassifier(criterion="entropy"), np.column_stack([CLASSES, CLASSES > 0])),
        (bosco.DecisionTreeRegressor(), np.column_stack([NUMBERS, -CLASSES])),
        (bosco.DecisionTreeRegressor(criterion="poisson"), NUMBERS),
    ],
)
def test_the_engines_splits_give_the_engines_tree(tree, y, weights, tmp_path):
    view = tree.set_params(max_depth=4).fit(X, y, weights).tree_
    training = read_training(tree, X, y, weights)
    builder, waiting = TreeBuilder(training.schema, training.matrix), [(0, 0)]
    for node, own in waiting:
        if view.children_left[node] >= 0:
            children = builder.add_split(own, branches(view, node)[0])
            waiting += zip((view.children_left[node], view.children_right[node]), children, strict=True)
    model = builder.finish(training.task, training.y, training.weights, CRITERIA[tree.criterion])
    bosco.save(holding(model, tree), tmp_path / "built")
    for built in holding(model, tree), bosco.load(tmp_path / "built"):
        for name in "value", "impurity", "weighted_n_node_samples", "threshold", "saw_missing":
            np.testing.assert_allclose(getattr(built.tree_, name), getattr(view, name), atol=1e-9)
        np.testing.assert_allclose(built.predict(X), tree.predict(X))
        np.testing.assert_allclose(
            bosco.shap_values(built, X).values, bosco.shap_values(tree, X).values, atol=1e-9
        )
        assert bosco.export_text(built) == bosco.export_text(tree)


@pytest.fixture
def start():
    tree = bosco.DecisionTreeClassifier().fit(X, CLASSES)
    training = read_training(tree, X, CLASSES, None)
    return tree, training, TreeBuilder(training.schema, training.matrix)


def test_a_multiway_split_may_group_levels(start):
    tree, training, builder = start
    town = model_of(tree).schema.column(1)
    children = builder.add_split(
        0, Listed(1, town, False, np.array([0, 2])), Listed(1, town, False, np.array([1]))
    )
    assert X.town[builder.rows[children[0]]].isin(["a", "c"]).all()
    built = holding(builder.finish(training.task, training.y, None, CRITERIA["gini"]), tree)
    assert built.get_depth() == 1
    assert bosco.rules(built)["rule"].tolist() == ["town in {a, c}", "town is b", "town is d or missing"]


def test_what_a_tree_cannot_hold_is_refused(start):
    _, training, builder = start
    hours, town = training.schema.column(0), training.schema.column(1)
    low, high = (Between(0, hours, False, up_to=Threshold(value)) for value in (0.0, 1.0))
    for conditions, message in [
        ([low, high], "Only a category"),
        ([Between(0, hours, False, up_to=Threshold(-99.0))], "no rows"),
        ([Between(0, hours, False, above=Threshold(0.0))], "up to it"),
        ([Between(1, town, False, up_to=Threshold(1.5))], "list of levels"),
    ]:
        with pytest.raises(ValueError, match=message):
            builder.add_split(0, *conditions)
    assert list(builder.rows) == [0]
    with pytest.raises(ValueError, match="medians"):
        builder.finish(training.task, training.y, None, CRITERIA["absolute_error"])
