"""Single decision trees."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch, metadata_routing
from sklearn.utils._param_validation import StrOptions

from bosco.estimators.base import (
    CLASSIFIER_CONSTRAINTS,
    GROWTH_CONSTRAINTS,
    REGRESSOR_CONSTRAINTS,
    BoscoEstimator,
    Classifier,
    Regressor,
    model_of,
)
from bosco.estimators.pruning import grow_pruned, includes_out_of_bag_rows, pruned_on
from bosco.fitting.bagging import Bag
from bosco.fitting.folds import TreeFit
from bosco.model import TreeView
from bosco.model.pruning import CostComplexityPath
from bosco.model.view import as_configured

_TREE_CONSTRAINTS = GROWTH_CONSTRAINTS | {
    "splitter": [StrOptions({"best", "random"})],
    "multiway": ["boolean"],
    "ccp_alpha": [*GROWTH_CONSTRAINTS["ccp_alpha"], StrOptions({"cv", "1se"})],
}
_NOT_METADATA = {"check_input": metadata_routing.UNUSED}


class DecisionTree(BoscoEstimator):
    """scikit-learn's trees take `check_input`, and so do these. The input is checked all the same."""

    __metadata_request__fit = _NOT_METADATA | {"groups": True}  # as scikit-learn's splitters ask for them
    __metadata_request__predict = _NOT_METADATA
    _bag: Bag  # only a forest's members have one
    ccp_alpha: float | str
    max_features_: int
    set_aside_: list[str]

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True, groups: Any = None
    ) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The training rows: an array, a list of rows, a data frame or a sparse matrix.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The class labels or the target values.
        sample_weight : float, array-like of shape (n_samples,) or None, default=None
            The weight of each row. None is equal weights. A weight of 0 is the same as dropping the
            row.
        check_input : bool, default=True
            Accepted as in scikit-learn. The input is always checked.
        groups : array-like of shape (n_samples,) or None, default=None
            The group of each row, such as its customer. The folds of `ccp_alpha="cv"` and
            `"1se"` keep each group whole.

        Returns
        -------
        self : object
            The fitted tree.
        """
        fit = TreeFit(self, X, y, sample_weight, groups)
        tree, chosen = grow_pruned(fit, self.ccp_alpha)
        model, settings = fit.model(tree), fit.factory.problem.settings
        set_aside = [model.schema.column(index).name for index in settings.ignored.tolist()]
        grown_with = {"max_features_": settings.max_columns, "set_aside_": set_aside}
        self._adopt(model, model.attributes() | grown_with | chosen)
        self.__dict__.pop("_bag", None)  # a forest's member no longer rests on its draw
        return self

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grow a tree, and list the subtrees that `ccp_alpha` can give.

        This estimator is not changed.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The training rows: an array, a list of rows, a data frame or a sparse matrix.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The class labels or the target values.
        sample_weight : float, array-like of shape (n_samples,) or None, default=None
            The weight of each row. None is equal weights. A weight of 0 is the same as dropping the
            row.

        Returns
        -------
        path : sklearn.utils.Bunch
            Three arrays, with an entry for each subtree.

            - `ccp_alphas`: the least price that gives it. These rise strictly.
            - `impurities`: the impurity of its leaves, each weighted by its share of the weight.
            - `n_leaves`: its number of leaves.
        """
        path = CostComplexityPath(TreeFit(clone(self), X, y, sample_weight).grow()).path()
        return Bunch(ccp_alphas=path.alphas, impurities=path.impurities, n_leaves=path.n_leaves)

    def prune(self, X_val: Any, y_val: Any, sample_weight: Any = None) -> Self:
        """Make a copy without the branches that do not lower the error on a validation set.

        This tree is not changed. A branch that no validation row reaches is cut.

        Parameters
        ----------
        X_val : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The validation rows.
        y_val : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Their class labels or target values.
        sample_weight : float, array-like of shape (n_samples,) or None, default=None
            The weight of each row. None is equal weights. A weight of 0 is the same as dropping the
            row.

        Returns
        -------
        pruned : object
            A new fitted tree: the smallest subtree with the least error on these rows.
        """
        model = replace(model_of(self), trees=[pruned_on(self, X_val, y_val, sample_weight)])
        grown_with = {"max_features_": self.max_features_, "set_aside_": list(self.set_aside_)}
        pruned = copy.copy(self)
        pruned._adopt(model, model.attributes() | grown_with)
        if hasattr(self, "_bag") and includes_out_of_bag_rows(self, X_val, y_val):
            del pruned._bag
        return pruned

    @cached_property
    def tree_(self) -> TreeView:
        """The nodes, as scikit-learn's read-only arrays."""
        return TreeView(model_of(self))

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the fall in impurity. It favours columns with many values."""
        return self.tree_.compute_feature_importances()

    def get_depth(self) -> int:
        """Return the depth of the tree.

        Returns
        -------
        depth : int
            The most splits from the root to a leaf.
        """
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves of the tree.

        Returns
        -------
        n_leaves : int
            The number of leaves.
        """
        return self.tree_.n_leaves

    def predict(self, X: Any, check_input: bool = True) -> np.ndarray:
        """Predict the class or the value of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.
        check_input : bool, default=True
            Accepted as in scikit-learn. The input is always checked.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            Each row's likeliest class, or its predicted value.
        """
        return super().predict(X)

    def apply(self, X: Any, check_input: bool = True) -> np.ndarray:
        """Find the leaf that each row reaches.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.
        check_input : bool, default=True
            Accepted as in scikit-learn. The input is always checked.

        Returns
        -------
        leaves : ndarray of shape (n_samples,)
            Each row's leaf, as `tree_` numbers it.
        """
        _, matrix, n_threads = self._encode(X)
        return self.tree_.leaves(matrix, n_threads)

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """Find the nodes that each row passes through.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.
        check_input : bool, default=True
            Accepted as in scikit-learn. The input is always checked.

        Returns
        -------
        indicator : sparse matrix of shape (n_samples, n_nodes)
            In CSR format, with a 1 where a row passes through a node.
        """
        return as_configured(self.tree_.paths_to(self.apply(X)))


class DecisionTreeClassifier(Classifier, DecisionTree):
    """A decision tree that predicts a class, with the exact best split at every node.

    Text, categories, dates and missing values need no encoding.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss", "gain_ratio"}, default="gini"
        The measure of a split's quality. "log_loss" is the same as "entropy". "gain_ratio" is that of
        C4.5: the gain in entropy, divided by the entropy of the branches' sizes.
    splitter : {"best", "random"}, default="best"
        "best" tries every cut of a column. "random" tries one random cut.
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None is no limit.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the total weight in a leaf.
    max_features : {"sqrt", "log2"}, int, float or None, default=None
        The number of columns tried at each node. A float is a share of the columns, and None is all of
        them. A column that is constant in the node does not use up a try.
    random_state : int, RandomState instance or None, default=None
        The seed of every random choice, ties included. A tree that has none, and tries every cut of
        every column, breaks ties by the first column and then the lowest threshold.
    max_leaf_nodes : int or None, default=None
        The most leaves in a tree. With a limit, the split that gains most is always made next.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity that a split must bring, weighted by the node's share of the
        rows.
    class_weight : "balanced", dict, list of dict or None, default=None
        A weight for each label, as a dict, or a list of dicts for several outputs. "balanced" gives
        each class the same total, by its number of rows. These weights multiply `sample_weight`.
    ccp_alpha : float or {"cv", "1se"}, default=0.0
        The price of a leaf in cost-complexity pruning. 0 is no pruning. "cv" takes the price with the
        lowest cross-validated error. "1se" takes the smallest tree within one standard error of that.
    monotonic_cst : array-like of shape (n_features,), dict or None, default=None
        For each column, 1 if the probability of the second class may only rise with it, -1 if it may
        only fall, or 0. A dict gives these by column name. It needs two classes and one output. A
        category cannot be constrained.
    categorical_features : {"auto", "from_dtype"}, array-like or None, default="auto"
        Which columns are categories, and so are split by subsets of their levels.

        - "auto": text and unordered categoricals.
        - "from_dtype": those, and ordered categoricals too.
        - A mask, positions or names: these columns, and text.
        - None: no column. Text is cut in sorted order.
    multiway : bool, default=False
        Whether a category splits into one branch for each level, in place of two subsets.
    n_jobs : int or None, default=None
        The number of threads. None is every core that the process may use, unless
        `joblib.parallel_config` sets a number. -1 is all cores. Results do not depend on it.

    Attributes
    ----------
    tree_ : TreeView
        The nodes, as scikit-learn's read-only arrays.
    classes_ : ndarray of shape (n_classes,) or list of ndarray
        The class labels. A list for several outputs.
    n_classes_ : int or ndarray of shape (n_outputs,)
        The number of classes, for each output if there are several.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those columns. Only if they are all strings.
    n_outputs_ : int
        The number of outputs.
    is_categorical_ : ndarray of shape (n_features_in_,) or None
        Whether each column is a category. None if none is.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the decrease in impurity. It favours columns with many values.
    max_features_ : int
        The number of columns tried at each node.
    set_aside_ : list of str
        The columns of names or ids that were not used.
    ccp_alpha_ : float
        The chosen price of a leaf. Only with `ccp_alpha="cv"` or `"1se"`.
    pruning_table_ : dict of ndarray
        The `alpha`, `leaves`, `train_error`, `cv_error` and `std_error` of each subtree, and the
        `cv_brier` and `brier_std_error` by which one is chosen. Only with
        `ccp_alpha="cv"` or `"1se"`.

    Examples
    --------
    >>> from bosco import DecisionTreeClassifier
    >>> X = [[1], [2], [3], [7], [8], [9]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> tree = DecisionTreeClassifier(max_depth=1).fit(X, y)
    >>> tree.predict([[2], [8]]).tolist()
    [0, 1]
    """

    __metadata_request__predict_proba = _NOT_METADATA
    _parameter_constraints: ClassVar = _TREE_CONSTRAINTS | CLASSIFIER_CONSTRAINTS

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float | str = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        multiway: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def predict_proba(self, X: Any, check_input: bool = True) -> np.ndarray | list[np.ndarray]:
        """Predict the class probabilities of each row: the class shares in its leaf.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.
        check_input : bool, default=True
            Accepted as in scikit-learn. The input is always checked.

        Returns
        -------
        proba : ndarray of shape (n_samples, n_classes) or list of ndarray
            The probabilities, in the order of `classes_`. A list for several outputs.
        """
        return super().predict_proba(X)


class DecisionTreeRegressor(Regressor, DecisionTree):
    """A decision tree that predicts a number, with the exact best split at every node.

    Text, categories, dates and missing values need no encoding.

    Parameters
    ----------
    criterion : {"squared_error", "friedman_mse", "absolute_error", "poisson"}, default="squared_error"
        The loss that a split reduces. A leaf predicts its mean, or its median with "absolute_error".
        "poisson" is the Poisson deviance, and needs targets that are not negative.
        "friedman_mse" is the same as "squared_error".
    splitter : {"best", "random"}, default="best"
        "best" tries every cut of a column. "random" tries one random cut.
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None is no limit.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the total weight in a leaf.
    max_features : {"sqrt", "log2"}, int, float or None, default=None
        The number of columns tried at each node. A float is a share of the columns, and None is all of
        them. A column that is constant in the node does not use up a try.
    random_state : int, RandomState instance or None, default=None
        The seed of every random choice, ties included. A tree that has none, and tries every cut of
        every column, breaks ties by the first column and then the lowest threshold.
    max_leaf_nodes : int or None, default=None
        The most leaves in a tree. With a limit, the split that gains most is always made next.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity that a split must bring, weighted by the node's share of the
        rows.
    ccp_alpha : float or {"cv", "1se"}, default=0.0
        The price of a leaf in cost-complexity pruning. 0 is no pruning. "cv" takes the price with the
        lowest cross-validated error. "1se" takes the smallest tree within one standard error of that.
    monotonic_cst : array-like of shape (n_features,), dict or None, default=None
        For each column, 1 if the prediction may only rise with it, -1 if it may only fall, or 0. A dict
        gives these by column name. It needs one output. A category cannot be constrained.
    categorical_features : {"auto", "from_dtype"}, array-like or None, default="auto"
        Which columns are categories, and so are split by subsets of their levels.

        - "auto": text and unordered categoricals.
        - "from_dtype": those, and ordered categoricals too.
        - A mask, positions or names: these columns, and text.
        - None: no column. Text is cut in sorted order.
    multiway : bool, default=False
        Whether a category splits into one branch for each level, in place of two subsets.
    n_jobs : int or None, default=None
        The number of threads. None is every core that the process may use, unless
        `joblib.parallel_config` sets a number. -1 is all cores. Results do not depend on it.

    Attributes
    ----------
    tree_ : TreeView
        The nodes, as scikit-learn's read-only arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those columns. Only if they are all strings.
    n_outputs_ : int
        The number of outputs.
    is_categorical_ : ndarray of shape (n_features_in_,) or None
        Whether each column is a category. None if none is.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the decrease in impurity. It favours columns with many values.
    max_features_ : int
        The number of columns tried at each node.
    set_aside_ : list of str
        The columns of names or ids that were not used.
    ccp_alpha_ : float
        The chosen price of a leaf. Only with `ccp_alpha="cv"` or `"1se"`.
    pruning_table_ : dict of ndarray
        The `alpha`, `leaves`, `train_error`, `cv_error` and `std_error` of each subtree. Only with
        `ccp_alpha="cv"` or `"1se"`.

    Examples
    --------
    >>> from bosco import DecisionTreeRegressor
    >>> X = [[1], [2], [3], [7], [8], [9]]
    >>> y = [1.0, 2.0, 3.0, 7.0, 8.0, 9.0]
    >>> tree = DecisionTreeRegressor(max_depth=1).fit(X, y)
    >>> tree.predict([[2], [8]]).tolist()
    [2.0, 8.0]
    """

    _parameter_constraints: ClassVar = _TREE_CONSTRAINTS | REGRESSOR_CONSTRAINTS

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float | str = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        multiway: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())
