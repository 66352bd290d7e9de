"""The four forests. They differ only in their task, their defaults and how a tree picks its cuts."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from bosco.estimators.base import (
    CLASSIFIER_CONSTRAINTS,
    REGRESSOR_CONSTRAINTS,
    Classifier,
    Regressor,
    model_of,
)
from bosco.estimators.ensemble import FOREST_CONSTRAINTS, Forest, bags_of
from bosco.estimators.quantiles import fit_quantiles
from bosco.estimators.trees import DecisionTree, DecisionTreeClassifier, DecisionTreeRegressor
from bosco.fitting.bagging import require_same_rows
from bosco.fitting.training import Training
from bosco.model import Model
from bosco.model.quantiles import Quantiles


class ForestClassifier(Classifier, Forest):
    _member_class = DecisionTreeClassifier
    _parameter_constraints: ClassVar = {
        **FOREST_CONSTRAINTS,
        **CLASSIFIER_CONSTRAINTS,
        "class_weight": [dict, list, StrOptions({"balanced", "balanced_subsample"}), None],
        "voting": [StrOptions({"soft", "hard"})],
    }


class ForestRegressor(Regressor, Forest):
    _member_class = DecisionTreeRegressor
    _parameter_constraints: ClassVar = FOREST_CONSTRAINTS | REGRESSOR_CONSTRAINTS | {"quantiles": ["boolean"]}
    _quantiles: Quantiles | None = None
    quantiles: bool
    monotonic_cst: Any

    def _check_training(self, training: Training, earlier: list[DecisionTree]) -> None:
        super()._check_training(training, earlier)
        if not self.quantiles:
            return
        if training.y.shape[1] > 1:
            raise ValueError(
                f"quantiles=True needs one output, and y has {training.y.shape[1]}. Fit a forest for each."
            )
        if self.monotonic_cst is not None:
            raise ValueError(
                "quantiles=True cannot be used with monotonic_cst: quantiles are read from the training "
                "targets, which the constraint does not bind."
            )
        require_same_rows(bags_of(earlier), training, "quantiles=True")

    def _further_state(
        self, model: Model, members: list[DecisionTree], training: Training | None, n_threads: int
    ) -> dict[str, Any]:
        if not (training and self.quantiles):
            return {"_quantiles": None}
        return {"_quantiles": fit_quantiles(model, members, training, n_threads)}

    def _fitted_quantiles(self) -> Quantiles:
        model = model_of(self)
        if self._quantiles is None:
            raise ValueError("This forest kept no quantiles. Fit it with quantiles=True.")
        if self._quantiles.trees != model.trees:
            raise ValueError("estimators_ has changed since the quantiles were fitted. Fit the forest again.")
        return self._quantiles

    def predict_quantiles(self, X: Any, quantiles: Any = (0.1, 0.5, 0.9)) -> np.ndarray:
        """Predict quantiles of the target for each row.

        They are quantiles of the training targets that share leaves with the row. The forest must be
        fitted with `quantiles=True`.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.
        quantiles : float or array-like of shape (n_quantiles,), default=(0.1, 0.5, 0.9)
            The quantiles to predict, each from 0 to 1.

        Returns
        -------
        values : ndarray of shape (n_samples, n_quantiles) or (n_samples,)
            The quantiles, in the order given. It has one axis if `quantiles` is one number.
        """
        return self._fitted_quantiles().at(quantiles, *self._encode(X))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Predict an interval for each row's target, calibrated on the out-of-bag rows.

        The forest must be fitted with `quantiles=True` and `bootstrap=True`.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.
        coverage : float, default=0.9
            The share of new targets that the intervals should hold, between 0 and 1. It holds on
            average, and not for each row.

        Returns
        -------
        interval : ndarray of shape (n_samples, 2)
            The lower and the upper end for each row.
        """
        return self._fitted_quantiles().interval(coverage, *self._encode(X))


class RandomForestClassifier(ForestClassifier):
    """A forest that predicts a class, with each tree grown on its own draw of rows and columns.

    Text, categories, dates and missing values need no encoding.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : {"gini", "entropy", "log_loss", "gain_ratio"}, default="gini"
        The measure of a split's quality. "log_loss" is the same as "entropy". "gain_ratio" is that of
        C4.5: the gain in entropy, divided by the entropy of the branches' sizes.
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None is no limit.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the total weight in a leaf.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        The number of columns tried at each node. A float is a share of the columns, and None is all of
        them. A column that is constant in the node does not use up a try.
    max_leaf_nodes : int or None, default=None
        The most leaves in a tree. With a limit, the split that gains most is always made next.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity that a split must bring, weighted by the node's share of the
        rows.
    bootstrap : bool, default=True
        Whether each tree draws its rows with replacement. Sample weights are then the chances of being
        drawn. If False, every tree gets every row.
    oob_score : bool, str or callable, default=False
        Whether to score each row with the trees that did not draw it. The score is accuracy, or a given
        `metric(y_true, y_pred)`. A metric whose second argument is called `y_score` or `y_proba` gets
        probabilities. It needs `bootstrap=True`.
        A string is the name of one of scikit-learn's scorers.
    n_jobs : int or None, default=None
        The number of threads. None is every core that the process may use, unless
        `joblib.parallel_config` sets a number. -1 is all cores. Results do not depend on it.
    random_state : int, RandomState instance or None, default=None
        The seed of every random choice, ties included.
    verbose : int, default=0
        If not 0, `fit` shows a progress bar, with the time left, on standard error.
    warm_start : bool, default=False
        Whether `fit` keeps the trees that it has and grows more, up to `n_estimators`.
    class_weight : {"balanced", "balanced_subsample"}, dict, list of dict or None, default=None
        A weight for each label, as a dict, or a list of dicts for several outputs. "balanced" gives
        each class the same total weight. "balanced_subsample" does so in each tree's draw.
    ccp_alpha : float, default=0.0
        The price of a leaf in cost-complexity pruning of each tree. 0 is no pruning.
    max_samples : int, float or None, default=None
        How many rows each tree draws. A float is a share of the rows, and None is 1.0. It needs
        `bootstrap=True`.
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
    voting : {"soft", "hard"}, default="soft"
        "soft" averages the trees' probabilities. "hard" gives each tree one vote, and `predict_proba`
        is then the share of votes.

    Attributes
    ----------
    estimators_ : list of DecisionTreeClassifier
        The fitted trees.
    estimator_ : DecisionTreeClassifier
        An unfitted tree with the parameters of those trees.
    estimators_samples_ : list of ndarray
        For each tree, the positions of the rows that it drew, once for each draw.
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
        Each column's share of the decrease in impurity, averaged over the trees. It favours columns
        with many values.
    oob_score_ : float
        The out-of-bag score. Only with `oob_score`.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        Each training row's out-of-bag probabilities, with a third axis for several outputs. NaN for a
        row that every tree drew. Only with `oob_score`.

    Examples
    --------
    >>> from bosco import RandomForestClassifier
    >>> X = [[1], [2], [3], [7], [8], [9]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> forest = RandomForestClassifier(n_estimators=10, random_state=0).fit(X, y)
    >>> forest.predict([[2], [8]]).tolist()
    [0, 1]
    """

    _splitter = "best"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | str | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        voting: str = "soft",
    ) -> None:
        self._keep(locals())


class RandomForestRegressor(ForestRegressor):
    """A forest that predicts a number, with each tree grown on its own draw of rows.

    Text, categories, dates and missing values need no encoding.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : {"squared_error", "friedman_mse", "absolute_error", "poisson"}, default="squared_error"
        The loss that a split reduces. A leaf predicts its mean, or its median with "absolute_error".
        "poisson" is the Poisson deviance, and needs targets that are not negative.
        "friedman_mse" is the same as "squared_error".
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None is no limit.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the total weight in a leaf.
    max_features : {"sqrt", "log2"}, int, float or None, default=1.0
        The number of columns tried at each node. A float is a share of the columns, and None is all of
        them. A column that is constant in the node does not use up a try.
    max_leaf_nodes : int or None, default=None
        The most leaves in a tree. With a limit, the split that gains most is always made next.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity that a split must bring, weighted by the node's share of the
        rows.
    bootstrap : bool, default=True
        Whether each tree draws its rows with replacement. Sample weights are then the chances of being
        drawn. If False, every tree gets every row.
    oob_score : bool, str or callable, default=False
        Whether to score each row with the trees that did not draw it. The score is R2, or a given
        `metric(y_true, y_pred)`. It needs `bootstrap=True`.
        A string is the name of one of scikit-learn's scorers.
    n_jobs : int or None, default=None
        The number of threads. None is every core that the process may use, unless
        `joblib.parallel_config` sets a number. -1 is all cores. Results do not depend on it.
    random_state : int, RandomState instance or None, default=None
        The seed of every random choice, ties included.
    verbose : int, default=0
        If not 0, `fit` shows a progress bar, with the time left, on standard error.
    warm_start : bool, default=False
        Whether `fit` keeps the trees that it has and grows more, up to `n_estimators`.
    ccp_alpha : float, default=0.0
        The price of a leaf in cost-complexity pruning of each tree. 0 is no pruning.
    max_samples : int, float or None, default=None
        How many rows each tree draws. A float is a share of the rows, and None is 1.0. It needs
        `bootstrap=True`.
    monotonic_cst : array-like of shape (n_features,), dict or None, default=None
        For each column, 1 if the prediction may only rise with it, -1 if it may only fall, or 0. A dict
        gives these by column name. It needs one output. A category cannot be constrained.
    categorical_features : {"auto", "from_dtype"}, array-like or None, default="auto"
        Which columns are categories, and so are split by subsets of their levels.

        - "auto": text and unordered categoricals.
        - "from_dtype": those, and ordered categoricals too.
        - A mask, positions or names: these columns, and text.
        - None: no column. Text is cut in sorted order.
    quantiles : bool, default=False
        Whether to keep what `predict_quantiles` and `predict_interval` need. It needs one output, and
        no `monotonic_cst`.

    Attributes
    ----------
    estimators_ : list of DecisionTreeRegressor
        The fitted trees.
    estimator_ : DecisionTreeRegressor
        An unfitted tree with the parameters of those trees.
    estimators_samples_ : list of ndarray
        For each tree, the positions of the rows that it drew, once for each draw.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those columns. Only if they are all strings.
    n_outputs_ : int
        The number of outputs.
    is_categorical_ : ndarray of shape (n_features_in_,) or None
        Whether each column is a category. None if none is.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the decrease in impurity, averaged over the trees. It favours columns
        with many values.
    oob_score_ : float
        The out-of-bag score. Only with `oob_score`.
    oob_prediction_ : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        Each training row's out-of-bag prediction. NaN for a row that every tree drew. Only with
        `oob_score`.

    Examples
    --------
    >>> from bosco import RandomForestRegressor
    >>> X = [[1], [2], [3], [7], [8], [9]]
    >>> y = [1.0, 2.0, 3.0, 7.0, 8.0, 9.0]
    >>> forest = RandomForestRegressor(n_estimators=10, random_state=0).fit(X, y)
    >>> forest.predict([[2], [8]]).round().tolist()
    [2.0, 8.0]
    """

    _splitter = "best"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | str | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        quantiles: bool = False,
    ) -> None:
        self._keep(locals())


class ExtraTreesClassifier(ForestClassifier):
    """A forest that predicts a class, whose trees try one random cut in each column.

    Text, categories, dates and missing values need no encoding.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : {"gini", "entropy", "log_loss", "gain_ratio"}, default="gini"
        The measure of a split's quality. "log_loss" is the same as "entropy". "gain_ratio" is that of
        C4.5: the gain in entropy, divided by the entropy of the branches' sizes.
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None is no limit.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the total weight in a leaf.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        The number of columns tried at each node. A float is a share of the columns, and None is all of
        them. A column that is constant in the node does not use up a try.
    max_leaf_nodes : int or None, default=None
        The most leaves in a tree. With a limit, the split that gains most is always made next.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity that a split must bring, weighted by the node's share of the
        rows.
    bootstrap : bool, default=False
        Whether each tree draws its rows with replacement. Sample weights are then the chances of being
        drawn. If False, every tree gets every row.
    oob_score : bool, str or callable, default=False
        Whether to score each row with the trees that did not draw it. The score is accuracy, or a given
        `metric(y_true, y_pred)`. A metric whose second argument is called `y_score` or `y_proba` gets
        probabilities. It needs `bootstrap=True`.
        A string is the name of one of scikit-learn's scorers.
    n_jobs : int or None, default=None
        The number of threads. None is every core that the process may use, unless
        `joblib.parallel_config` sets a number. -1 is all cores. Results do not depend on it.
    random_state : int, RandomState instance or None, default=None
        The seed of every random choice, ties included.
    verbose : int, default=0
        If not 0, `fit` shows a progress bar, with the time left, on standard error.
    warm_start : bool, default=False
        Whether `fit` keeps the trees that it has and grows more, up to `n_estimators`.
    class_weight : {"balanced", "balanced_subsample"}, dict, list of dict or None, default=None
        A weight for each label, as a dict, or a list of dicts for several outputs. "balanced" gives
        each class the same total weight. "balanced_subsample" does so in each tree's draw.
    ccp_alpha : float, default=0.0
        The price of a leaf in cost-complexity pruning of each tree. 0 is no pruning.
    max_samples : int, float or None, default=None
        How many rows each tree draws. A float is a share of the rows, and None is 1.0. It needs
        `bootstrap=True`.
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
    voting : {"soft", "hard"}, default="soft"
        "soft" averages the trees' probabilities. "hard" gives each tree one vote, and `predict_proba`
        is then the share of votes.

    Attributes
    ----------
    estimators_ : list of DecisionTreeClassifier
        The fitted trees.
    estimator_ : DecisionTreeClassifier
        An unfitted tree with the parameters of those trees.
    estimators_samples_ : list of ndarray
        For each tree, the positions of the rows that it drew, once for each draw.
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
        Each column's share of the decrease in impurity, averaged over the trees. It favours columns
        with many values.
    oob_score_ : float
        The out-of-bag score. Only with `oob_score`.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        Each training row's out-of-bag probabilities, with a third axis for several outputs. NaN for a
        row that every tree drew. Only with `oob_score`.

    Examples
    --------
    >>> from bosco import ExtraTreesClassifier
    >>> X = [[1], [2], [3], [7], [8], [9]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> forest = ExtraTreesClassifier(n_estimators=10, random_state=0).fit(X, y)
    >>> forest.predict([[2], [8]]).tolist()
    [0, 1]
    """

    _splitter = "random"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | str | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        voting: str = "soft",
    ) -> None:
        self._keep(locals())


class ExtraTreesRegressor(ForestRegressor):
    """A forest that predicts a number, whose trees try one random cut in each column.

    Text, categories, dates and missing values need no encoding.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : {"squared_error", "friedman_mse", "absolute_error", "poisson"}, default="squared_error"
        The loss that a split reduces. A leaf predicts its mean, or its median with "absolute_error".
        "poisson" is the Poisson deviance, and needs targets that are not negative.
        "friedman_mse" is the same as "squared_error".
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None is no limit.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the total weight in a leaf.
    max_features : {"sqrt", "log2"}, int, float or None, default=1.0
        The number of columns tried at each node. A float is a share of the columns, and None is all of
        them. A column that is constant in the node does not use up a try.
    max_leaf_nodes : int or None, default=None
        The most leaves in a tree. With a limit, the split that gains most is always made next.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity that a split must bring, weighted by the node's share of the
        rows.
    bootstrap : bool, default=False
        Whether each tree draws its rows with replacement. Sample weights are then the chances of being
        drawn. If False, every tree gets every row.
    oob_score : bool, str or callable, default=False
        Whether to score each row with the trees that did not draw it. The score is R2, or a given
        `metric(y_true, y_pred)`. It needs `bootstrap=True`.
        A string is the name of one of scikit-learn's scorers.
    n_jobs : int or None, default=None
        The number of threads. None is every core that the process may use, unless
        `joblib.parallel_config` sets a number. -1 is all cores. Results do not depend on it.
    random_state : int, RandomState instance or None, default=None
        The seed of every random choice, ties included.
    verbose : int, default=0
        If not 0, `fit` shows a progress bar, with the time left, on standard error.
    warm_start : bool, default=False
        Whether `fit` keeps the trees that it has and grows more, up to `n_estimators`.
    ccp_alpha : float, default=0.0
        The price of a leaf in cost-complexity pruning of each tree. 0 is no pruning.
    max_samples : int, float or None, default=None
        How many rows each tree draws. A float is a share of the rows, and None is 1.0. It needs
        `bootstrap=True`.
    monotonic_cst : array-like of shape (n_features,), dict or None, default=None
        For each column, 1 if the prediction may only rise with it, -1 if it may only fall, or 0. A dict
        gives these by column name. It needs one output. A category cannot be constrained.
    categorical_features : {"auto", "from_dtype"}, array-like or None, default="auto"
        Which columns are categories, and so are split by subsets of their levels.

        - "auto": text and unordered categoricals.
        - "from_dtype": those, and ordered categoricals too.
        - A mask, positions or names: these columns, and text.
        - None: no column. Text is cut in sorted order.
    quantiles : bool, default=False
        Whether to keep what `predict_quantiles` and `predict_interval` need. It needs one output, and
        no `monotonic_cst`.

    Attributes
    ----------
    estimators_ : list of DecisionTreeRegressor
        The fitted trees.
    estimator_ : DecisionTreeRegressor
        An unfitted tree with the parameters of those trees.
    estimators_samples_ : list of ndarray
        For each tree, the positions of the rows that it drew, once for each draw.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those columns. Only if they are all strings.
    n_outputs_ : int
        The number of outputs.
    is_categorical_ : ndarray of shape (n_features_in_,) or None
        Whether each column is a category. None if none is.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the decrease in impurity, averaged over the trees. It favours columns
        with many values.
    oob_score_ : float
        The out-of-bag score. Only with `oob_score`.
    oob_prediction_ : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        Each training row's out-of-bag prediction. NaN for a row that every tree drew. Only with
        `oob_score`.

    Examples
    --------
    >>> from bosco import ExtraTreesRegressor
    >>> X = [[1], [2], [3], [7], [8], [9]]
    >>> y = [1.0, 2.0, 3.0, 7.0, 8.0, 9.0]
    >>> forest = ExtraTreesRegressor(n_estimators=10, random_state=0).fit(X, y)
    >>> forest.predict([[2], [8]]).round().tolist()
    [2.0, 8.0]
    """

    _splitter = "random"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | str | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        quantiles: bool = False,
    ) -> None:
        self._keep(locals())
