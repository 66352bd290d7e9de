"""What trees and forests have in common: their growth parameters, fitted attributes and predictions."""

import functools
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions, validate_parameter_constraints

from bosco.cores import thread_count
from bosco.data import Matrix
from bosco.engine.criteria import criterion_names
from bosco.model import Classification, Model, Regression
from bosco.model.model import THREAD_TRAVERSALS
from bosco.storage.records.estimator import pickled, unpickle

GROWTH_CONSTRAINTS: dict[str, list[Any]] = {
    "max_depth": [Interval(Integral, 1, None, closed="left"), None],
    "min_samples_split": [
        Interval(Integral, 2, None, closed="left"),
        Interval(RealNotInt, 0, 1, closed="right"),
    ],
    "min_samples_leaf": [
        Interval(Integral, 1, None, closed="left"),
        Interval(RealNotInt, 0, 1, closed="neither"),
    ],
    "min_weight_fraction_leaf": [Interval(Real, 0, 0.5, closed="both")],
    "max_features": [
        Interval(Integral, 1, None, closed="left"),
        Interval(RealNotInt, 0, 1, closed="right"),
        StrOptions({"sqrt", "log2"}),
        None,
    ],
    "max_leaf_nodes": [Interval(Integral, 2, None, closed="left"), None],
    "min_impurity_decrease": [Interval(Real, 0, None, closed="left")],
    "ccp_alpha": [Interval(Real, 0, None, closed="left")],
    "monotonic_cst": ["array-like", dict, None],
    "categorical_features": ["array-like", StrOptions({"auto", "from_dtype"}), None],
    "random_state": ["random_state"],
    "n_jobs": [Integral, None],
}
CLASSIFIER_CONSTRAINTS: dict[str, list[Any]] = {
    "criterion": [StrOptions(criterion_names(classifies=True))],
    "class_weight": [dict, list, StrOptions({"balanced"}), None],
}
REGRESSOR_CONSTRAINTS: dict[str, list[Any]] = {"criterion": [StrOptions(criterion_names(classifies=False))]}


def model_of(estimator: Any) -> Model:
    """The fitted model inside one of Bosco's estimators: how explanations and exports read it."""
    if not isinstance(estimator, BoscoEstimator):
        kind = type(estimator)
        raise TypeError(
            f"Expected one of Bosco's trees or forests, but got a {kind.__module__}.{kind.__name__}."
        )
    if not estimator.__sklearn_is_fitted__():
        raise NotFittedError(
            f"This {type(estimator).__name__} instance is not fitted yet. "
            "Call 'fit' with appropriate arguments before using this estimator."
        )
    return estimator._current_model()


def _check_parameter(kind: Any, name: str, value: Any) -> None:
    validate_parameter_constraints(kind._parameter_constraints, {name: value}, kind.__name__)


_check_plain_parameter: Any = functools.lru_cache(typed=True)(_check_parameter)


class BoscoEstimator(MultiOutputMixin, BaseEstimator):
    _parameter_constraints: ClassVar[dict[str, list[Any]]]
    _model: Model
    n_jobs: int | None
    random_state: Any

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's `locals()` as the parameters."""
        self.__dict__.update(
            {name: value for name, value in arguments.items() if name not in ("self", "__class__")}
        )

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        return super()._get_param_names()

    def _validate_params(self) -> None:
        """scikit-learn's check. It takes longer than growing a small tree, so what passed is remembered."""
        for name, value in self.get_params(deep=False).items():
            is_plain = value is None or isinstance(value, int | float | str)
            (_check_plain_parameter if is_plain else _check_parameter)(type(self), name, value)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return pickled(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        unpickle(self, state)

    def __copy__(self) -> Self:
        """A shallow copy shares the trees, where one made from the state would build them again."""
        copied = object.__new__(type(self))
        copied.__dict__.update(vars(self))
        return copied

    def _current_model(self) -> Model:
        return self._model

    def _adopt(self, model: Model, attributes: dict[str, Any]) -> None:
        """Become fitted. Nothing here can fail, so an error in `fit` leaves the earlier model whole."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        self._model = model
        self.__dict__.update(attributes)

    def _encode(self, X: Any) -> tuple[Model, Matrix, int]:
        """The model, the rows as it reads them, and the threads to use."""
        model = model_of(self)
        matrix = model.encode(X, type(self).__name__)
        return (
            model,
            matrix,
            thread_count(self.n_jobs) if matrix.shape[0] * len(model.trees) > THREAD_TRAVERSALS else 1,
        )

    def predict(self, X: Any) -> np.ndarray:
        """Predict the class or the value of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            Each row's likeliest class, or its predicted value.
        """
        model, matrix, n_threads = self._encode(X)
        return model.predict(matrix, n_threads)


class Regressor(RegressorMixin):
    _task_class = Regression


class Classifier(ClassifierMixin):
    _task_class = Classification
    _encode: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def predict_proba(self, X: Any) -> np.ndarray | list[np.ndarray]:
        """Predict the class probabilities of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.

        Returns
        -------
        proba : ndarray of shape (n_samples, n_classes) or list of ndarray
            The probabilities, in the order of `classes_`. A list for several outputs.
        """
        model, matrix, n_threads = self._encode(X)
        tables = model.task.by_output(model.predict_values(matrix, n_threads))
        return tables[0] if len(tables) == 1 else tables

    def predict_log_proba(self, X: Any) -> np.ndarray | list[np.ndarray]:
        """Predict the logarithm of each row's class probabilities.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.

        Returns
        -------
        log_proba : ndarray of shape (n_samples, n_classes) or list of ndarray
            The logarithm of `predict_proba`: -inf where a class has no chance. A list for several
            outputs.
        """
        shares = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return [np.log(table) for table in shares] if isinstance(shares, list) else np.log(shares)
