"""The check that a stored and restored estimator has lost nothing."""

import numpy as np

import bosco

TREE_ARRAYS = (
    *("children_left", "children_right", "feature", "threshold", "missing_go_to_left", "continues"),
    "saw_missing",
    *("value", "impurity", "n_node_samples", "weighted_n_node_samples"),
)
METHODS = ("predict", "predict_proba", "apply")


def assert_equal(found, wanted):
    assert type(found) is type(wanted)
    if isinstance(wanted, dict):
        assert_equal([list(found), list(found.values())], [list(wanted), list(wanted.values())])
    elif isinstance(wanted, list | tuple):
        for pair in zip(found, wanted, strict=True):
            assert_equal(*pair)
    else:
        np.testing.assert_array_equal(found, wanted, strict=True)


def public(estimator):
    apart = ("estimators_", "estimator_", "tree_")
    return {
        name: value for name, value in sorted(vars(estimator).items()) if name[0] != "_" and name not in apart
    }


def assert_same_model(found, wanted, rows):
    assert type(found) is type(wanted)
    assert_equal(public(found), public(wanted))
    for name in METHODS:
        if hasattr(wanted, name):
            assert_equal(getattr(found, name)(rows), getattr(wanted, name)(rows))
    assert_equal(found.feature_importances_, wanted.feature_importances_)
    assert found._model.schema == wanted._model.schema
    if hasattr(wanted, "tree_"):
        for name in TREE_ARRAYS:
            assert_equal(getattr(found.tree_, name), getattr(wanted.tree_, name))
        assert bosco.export_text(found) == bosco.export_text(wanted)  # its digits follow from each cut's room
        return
    assert_equal(found.estimators_samples_, wanted.estimators_samples_)
    assert_equal(public(found.estimator_), public(wanted.estimator_))
    for members in zip(found, wanted, strict=True):
        assert_same_model(*members, rows[:5])
