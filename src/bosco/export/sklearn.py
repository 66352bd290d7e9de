"""`to_sklearn`: the same trees in scikit-learn's own classes, for tools that check a model's class."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import sklearn.ensemble
import sklearn.tree
from sklearn.tree import _tree

from bosco.data import Column, Schema
from bosco.data.column import TIME_KINDS
from bosco.data.vectors import LARGEST_EXACT_INTEGER
from bosco.estimators.base import model_of
from bosco.estimators.ensemble import Forest
from bosco.export.columns import with_levels
from bosco.export.narrowing import check_no_uneven_grid, checked_cuts, cuts_for_rows
from bosco.export.trees import ExportedTree, exported_trees, passing_levels, used_columns
from bosco.model import Model

HAS_CATEGORIES = "left_cat_bitset" in _tree.NODE_DTYPE.names  # from scikit-learn 1.10
MOST_LEVELS = 255
_LEAF, _BY_NUMBER, _BY_LEVELS = -1, 0, 1  # its kinds of node
_NEAREST_CRITERIA = {"gain_ratio": "entropy", "friedman_mse": "squared_error"}
_CARRIED = ("max_features_", "oob_score_", "oob_prediction_", "oob_decision_function_")


def to_sklearn(model: Any, X: Any = None, *, allow_numeric_levels: bool = False) -> Any:
    """Convert a tree or a forest to a fitted scikit-learn estimator.

    It has the same trees, with cuts that suit its float32 input.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.
    X : {array-like, sparse matrix, dataframe} or None, default=None
        Rows that must reach the same leaves. Without them, a model is refused if narrowing to float32
        could send its training rows down another branch.
    allow_numeric_levels : bool, default=False
        Whether to convert splits on a category whose levels are or spell numbers. scikit-learn follows
        those, but tools that read only its thresholds, such as `shap.TreeExplainer`, silently do not.

    Returns
    -------
    estimator : estimator
        An instance of scikit-learn's class of the same name.

    Raises
    ------
    ValueError
        If scikit-learn cannot give the same predictions.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> converted = bosco.to_sklearn(tree, X)
    >>> converted.predict(X).tolist()
    [0, 0, 1, 1]
    """
    fitted = model_of(model)
    fitted.combination.require_mean("to_sklearn")
    trees = exported_trees(fitted)
    used = used_columns(trees)
    for column in used.values():
        _check_form(column)
        if not allow_numeric_levels:
            _check_not_numeric(column)
    if X is None:
        check_no_uneven_grid(trees)
    cuts = list(map(checked_cuts, trees)) if X is None else cuts_for_rows(fitted, trees, X)
    result = _converted(model, trees, cuts)
    _check_texts(result, model, used.values(), X)
    return result


def _converted(model: Any, trees: list[ExportedTree], cuts: list[np.ndarray]) -> Any:
    fitted = model_of(model)
    kind = "Classifier" if fitted.classes else "Regressor"
    if not isinstance(model, Forest):
        result = _estimator(getattr(sklearn.tree, f"DecisionTree{kind}"), model, fitted)
        result.tree_ = _nodes(trees[0], cuts[0], _teach_levels(result, fitted.schema))
        return result
    family, member = (
        ("ExtraTrees", "ExtraTree") if model._splitter == "random" else ("RandomForest", "DecisionTree")
    )
    result = _estimator(getattr(sklearn.ensemble, family + kind), model, fitted)
    orders, result.estimator_, result.estimators_ = _teach_levels(result, fitted.schema), result.estimator, []
    result.n_estimators = len(trees)
    for source, tree, own_cuts in zip(model.estimators_, trees, cuts, strict=True):
        made = _estimator(getattr(sklearn.tree, member + kind), source, fitted)
        made.tree_ = _nodes(tree, own_cuts, orders)
        vars(made).pop("feature_names_in_", None)  # a forest hands its members bare arrays
        if HAS_CATEGORIES:
            made.is_categorical_ = result.is_categorical_
        result.estimators_.append(made)
    return result


def _check_form(column: Column) -> None:
    if column.kind in TIME_KINDS:
        reason = f"it holds {column.kind}s, which scikit-learn does not read"
    elif column.notation and (column.notation.spellings if column.levels else column.notation.markers):
        reason = "the training file has other spellings of its levels, or numbers that mark a gap"
    elif not column.levels:
        return
    elif not HAS_CATEGORIES:
        reason = "it is a category, and scikit-learn splits those only from version 1.10"
    elif len(column.levels) > MOST_LEVELS:
        reason = f"it has {len(column.levels)} levels, and scikit-learn takes at most {MOST_LEVELS}"
    elif not _has_plain_levels(column):
        reason = "its levels are not all text or all numbers"
    else:
        return
    raise ValueError(f"A split on column {column.name!r} has no form in scikit-learn: {reason}.")


def _check_not_numeric(column: Column) -> None:
    """Other levels are safe, since a tool that takes only numbers refuses them."""
    try:
        numbers = list(map(float, column.levels))
    except ValueError:
        return
    if numbers:
        raise ValueError(
            f"Column {column.name!r} is a category of numbers, which tools such as shap.TreeExplainer would "
            "silently misread. Use bosco.shap_values for SHAP or, if only scikit-learn is to read the "
            "trees, pass allow_numeric_levels=True."
        )


def _check_texts(result: Any, model: Any, used: Iterable[Column], X: Any) -> None:
    """Bosco reads an interval, a period or an enum as its text. To scikit-learn it is an unseen level."""
    texts = [column for column in used if column.levels and isinstance(column.levels[0], str)]
    if X is None:
        texts = [column for column in texts if column.text_of]
    elif texts and not _is_misread(result, model, X):
        return
    if texts:
        raise ValueError(
            f"One of the columns {[column.name for column in texts]} holds objects, such as intervals, that "
            "scikit-learn would take for unseen levels. Turn them into text, and pass those rows as X."
        )


def _is_misread(result: Any, model: Any, X: Any) -> bool:
    try:
        leaves = result.apply(X)
    except (TypeError, ValueError):
        return False  # it will refuse such rows by itself
    return not np.array_equal(leaves, model.apply(X))


def _has_plain_levels(column: Column) -> bool:
    if all(isinstance(level, str) for level in column.levels):
        return True
    return all(
        isinstance(level, int | float) and abs(level) < LARGEST_EXACT_INTEGER for level in column.levels
    )


def _estimator(kind: type, source: Any, model: Model) -> Any:
    """One of scikit-learn's estimators with the source's parameters and attributes, and no trees yet."""
    result, given = kind(), source.get_params(deep=False)
    given["criterion"] = _NEAREST_CRITERIA.get(given["criterion"], given["criterion"])
    given |= {"n_jobs": None, "categorical_features": None}  # its threads would add the trees in any order
    if isinstance(given["ccp_alpha"], str):
        given["ccp_alpha"] = source.ccp_alpha_
    if isinstance(given["monotonic_cst"], Mapping):
        given["monotonic_cst"] = [given["monotonic_cst"].get(name, 0) for name in model.schema.names or ()]
    attributes = {name: given[name] for name in vars(result) if name in given}
    attributes |= model.attributes() | {"is_categorical_": None}
    attributes |= {name: getattr(source, name) for name in _CARRIED if hasattr(source, name)}
    if len(model.classes) > 1:  # it writes all outputs in the first one's dtype
        dtype = model.task.decode(np.zeros((1, model.n_outputs), np.intp)).dtype
        attributes["classes_"] = [classes.astype(dtype) for classes in model.classes]
    vars(result).update(copy.deepcopy(attributes))
    return result


def _teach_levels(result: Any, schema: Schema) -> dict[int, np.ndarray]:
    """Fit scikit-learn's encoder. Returns, by column, Bosco's code for each of that encoder's codes."""
    columns = {index: column for index, column in with_levels(schema).items() if _has_plain_levels(column)}
    if not columns or not HAS_CATEGORIES:
        return {}
    mask = np.isin(np.arange(schema.n_columns), list(columns))
    result.is_categorical_, result.categorical_features = mask, mask.copy()
    examples = np.zeros((max(len(column.levels) for column in columns.values()), schema.n_columns), object)
    for index, column in columns.items():
        examples[:, index] = np.resize(np.array(column.levels, object), len(examples))
    result._preprocess_X(examples, reset=True)
    encoder = result._categorical_encoder
    encoder.categories_ = [
        levels if isinstance(levels[0], str) else levels.astype(np.float64) for levels in encoder.categories_
    ]
    if schema.names is not None:
        result._preprocessor.feature_names_in_ = result.feature_names_in_
        encoder.feature_names_in_ = result.feature_names_in_[mask]
    return {index: np.argsort(np.array(column.levels, object)) for index, column in columns.items()}


def _nodes(tree: ExportedTree, cuts: np.ndarray, orders: dict[int, np.ndarray]) -> Any:
    nodes = np.zeros(tree.node_count, _tree.NODE_DTYPE)
    sizes = [tree.n_features, tree.n_classes, tree.n_outputs]
    nodes["left_child"], nodes["right_child"] = tree.children_left, tree.children_right
    for name in ("feature", "impurity", "n_node_samples", "weighted_n_node_samples"):
        nodes[name] = getattr(tree, name)
    nodes["threshold"], nodes["missing_go_to_left"] = cuts, tree.missing_go_to_left
    if HAS_CATEGORIES:
        nodes["split_kind"] = np.where(tree.is_leaf, _LEAF, _BY_NUMBER)
        for node in np.flatnonzero(np.isin(tree.feature, list(orders))).tolist():
            going_left = passing_levels(tree.branches(node)[0])[orders[tree.feature[node]]]
            bits = np.packbits(going_left, bitorder="little").tobytes().ljust(32, b"\0")
            nodes["left_cat_bitset"][node] = np.frombuffer(bits, "<u4")
            nodes["split_kind"][node], nodes["threshold"][node] = _BY_LEVELS, -np.inf
        n_levels = np.full(tree.n_features, -1, np.intp)
        n_levels[list(orders)] = list(map(len, orders.values()))
        sizes.append(n_levels)
    result, depth = _tree.Tree(*sizes), int(tree.tree.depths(by_split=False).max())
    result.__setstate__(
        {"max_depth": depth, "node_count": len(nodes), "nodes": nodes, "values": tree.voted_value}
    )
    return result
