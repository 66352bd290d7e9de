"""The four forests. They differ only in their task, their defaults and how a tree picks its cuts."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import StrOptions

from bosco.estimators.base import CLASSIFIER_CONSTRAINTS, REGRESSOR_CONSTRAINTS, Classifier, model_of
from bosco.estimators.ensemble import FOREST_CONSTRAINTS, Forest
from bosco.estimators.manual import documented
from bosco.estimators.quantiles import fit_quantiles
from bosco.estimators.trees import DecisionTree, DecisionTreeClassifier, DecisionTreeRegressor
from bosco.fitting.bagging import Bag, require_same_rows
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


class ForestRegressor(RegressorMixin, Forest):
    _member_class = DecisionTreeRegressor
    _parameter_constraints: ClassVar = FOREST_CONSTRAINTS | REGRESSOR_CONSTRAINTS | {"quantiles": ["boolean"]}
    _quantiles: Quantiles | None = None
    quantiles: bool
    monotonic_cst: Any

    def _check_training(self, training: Training, earlier: list[Bag]) -> None:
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
        require_same_rows(earlier, training, "quantiles=True")

    def _further_state(
        self, model: Model, members: list[DecisionTree], training: Training, n_threads: int
    ) -> dict[str, Any]:
        return {"_quantiles": fit_quantiles(model, members, training, n_threads) if self.quantiles else None}

    def _fitted_quantiles(self) -> Quantiles:
        model = model_of(self)
        if self._quantiles is None:
            raise ValueError("This forest kept no quantiles. Fit it with quantiles=True.")
        if self._quantiles.trees != model.trees:
            raise ValueError("estimators_ has changed since the quantiles were fitted. Fit the forest again.")
        return self._quantiles

    def predict_quantiles(self, X: Any, quantiles: Any = (0.1, 0.5, 0.9)) -> np.ndarray:
        """Rows x quantiles of the training targets that share leaves with each row; 1-D for one number."""
        return self._fitted_quantiles().at(quantiles, *self._encode(X))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Rows x 2: ends that hold this share of new targets, as calibrated on the out-of-bag rows."""
        return self._fitted_quantiles().interval(coverage, *self._encode(X))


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
        quantiles: bool = False,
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
        quantiles: bool = False,
    ) -> None:
        self._keep(locals())
