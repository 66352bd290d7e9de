"""The four forests. They differ only in their task, their defaults and how a tree picks its cuts."""

from collections.abc import Callable
from typing import Any, ClassVar

from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import StrOptions

from bosco.estimators.base import CLASSIFIER_CONSTRAINTS, REGRESSOR_CONSTRAINTS, Classifier
from bosco.estimators.ensemble import FOREST_CONSTRAINTS, Forest
from bosco.estimators.manual import documented
from bosco.estimators.trees import DecisionTreeClassifier, DecisionTreeRegressor


class ForestClassifier(Classifier, Forest):
    _member_class = DecisionTreeClassifier
    _parameter_constraints: ClassVar = {
        **FOREST_CONSTRAINTS,
        **CLASSIFIER_CONSTRAINTS,
        "class_weight": [dict, list, StrOptions({"balanced", "balanced_subsample"}), None],
        "voting": [StrOptions({"soft", "hard"})],
    }


class ForestRegressor(RegressorMixin, Forest):
    _member_class = DecisionTreeRegressor
    _parameter_constraints: ClassVar = FOREST_CONSTRAINTS | REGRESSOR_CONSTRAINTS


@documented
class RandomForestClassifier(ForestClassifier):
    """Trees that predict a class together, each grown on its own draw of rows and columns."""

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
        oob_score: bool | Callable[..., float] = False,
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


@documented
class RandomForestRegressor(ForestRegressor):
    """Trees that predict a number together, each grown on its own draw of rows."""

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
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
    ) -> None:
        self._keep(locals())


@documented
class ExtraTreesClassifier(ForestClassifier):
    """A forest that predicts a class, whose trees try one random cut in each column."""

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
        oob_score: bool | Callable[..., float] = False,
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


@documented
class ExtraTreesRegressor(ForestRegressor):
    """A forest that predicts a number, whose trees try one random cut in each column."""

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
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
    ) -> None:
        self._keep(locals())
