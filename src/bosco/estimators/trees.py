"""Single decision trees."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin, clone
from sklearn.utils import Bunch, metadata_routing
from sklearn.utils._param_validation import StrOptions

from bosco.estimators.base import (
    CLASSIFIER_CONSTRAINTS,
    GROWTH_CONSTRAINTS,
    REGRESSOR_CONSTRAINTS,
    BoscoEstimator,
    Classifier,
    model_of,
)
from bosco.estimators.manual import documented
from bosco.estimators.pruning import grow_pruned, includes_out_of_bag_rows, pruned_on
from bosco.fitting.bagging import Bag
from bosco.fitting.folds import TreeFit
from bosco.model import TreeView
from bosco.model.attributes import fitted_attributes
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

    __metadata_request__fit = __metadata_request__predict = _NOT_METADATA
    _bag: Bag  # only a forest's members have one
    ccp_alpha: float | str
    max_features_: int
    set_aside_: list[str]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        """Grow the tree. X is an array, a list of rows, a data frame or a sparse matrix."""
        fit = TreeFit(self, X, y, sample_weight)
        tree, chosen = grow_pruned(fit, self.ccp_alpha)
        model, settings = fit.model(tree), fit.factory.problem.settings
        set_aside = [model.schema.column(index).name for index in settings.ignored.tolist()]
        grown_with = {"max_features_": settings.max_columns, "set_aside_": set_aside}
        self._adopt(model, fitted_attributes(model) | grown_with | chosen)
        self.__dict__.pop("_bag", None)  # a forest's member no longer rests on its draw
        return self

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grow a tree, and list the subtrees that `ccp_alpha` can give. This estimator is not changed.

        Returns `ccp_alphas`, which rise strictly, with the `impurities` and `n_leaves` that each leaves.
        """
        path = CostComplexityPath(TreeFit(clone(self), X, y, sample_weight).grow()).path()
        return Bunch(ccp_alphas=path.alphas, impurities=path.impurities, n_leaves=path.n_leaves)

    def prune(self, X_val: Any, y_val: Any, sample_weight: Any = None) -> Self:
        """A new fitted tree, without the branches that do not lower the error on these rows."""
        model = replace(model_of(self), trees=[pruned_on(self, X_val, y_val, sample_weight)])
        grown_with = {"max_features_": self.max_features_, "set_aside_": list(self.set_aside_)}
        pruned = copy.copy(self)
        pruned._adopt(model, fitted_attributes(model) | grown_with)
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
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        return self.tree_.n_leaves

    def predict(self, X: Any, check_input: bool = True) -> np.ndarray:
        """Each row's likeliest class or its predicted value, with a column for each of several outputs."""
        return super().predict(X)

    def apply(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The leaf that each row reaches, as `tree_` numbers it."""
        _, matrix, n_threads = self._encode(X)
        return self.tree_.leaves(matrix, n_threads)

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """Rows x nodes, with a 1 where a row passes through a node."""
        return as_configured(self.tree_.paths_to(self.apply(X)))


@documented
class DecisionTreeClassifier(Classifier, DecisionTree):
    """A decision tree that predicts a class, with the exact best split at every node."""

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
        """The class shares in each row's leaf, in the order of `classes_`; a list for several outputs."""
        return super().predict_proba(X)


@documented
class DecisionTreeRegressor(RegressorMixin, DecisionTree):
    """A decision tree that predicts a number, with the exact best split at every node."""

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
