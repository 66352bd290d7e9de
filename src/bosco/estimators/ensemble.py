"""What every forest does: grow its members, keep them, and predict with their mean."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from sklearn.base import MetaEstimatorMixin, is_classifier
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, RealNotInt

from bosco.cores import thread_count
from bosco.estimators.base import GROWTH_CONSTRAINTS, BoscoEstimator, model_of
from bosco.estimators.trees import DecisionTree
from bosco.fitting.backends import Backend, GrownForest, InMemory
from bosco.fitting.bagging import Bag, require_same_rows
from bosco.fitting.factory import SEED_LIMIT
from bosco.fitting.oob_scores import check_scorer_name, out_of_bag_attributes
from bosco.fitting.training import Training
from bosco.model import Model
from bosco.model.combination import MAJORITY, MEAN, Combination
from bosco.model.view import as_configured

FOREST_CONSTRAINTS = GROWTH_CONSTRAINTS | {
    "n_estimators": [Interval(Integral, 1, None, closed="left")],
    "bootstrap": ["boolean"],
    "oob_score": ["boolean", callable, str],
    "verbose": ["verbose"],
    "warm_start": ["boolean"],
    "max_samples": [
        Interval(Integral, 1, None, closed="left"),
        Interval(RealNotInt, 0, None, closed="neither"),
        None,
    ],
}


class Forest(MetaEstimatorMixin, BoscoEstimator):
    __metadata_request__fit: ClassVar = {"groups": True}  # as scikit-learn's splitters ask for them
    _member_class: ClassVar[type[DecisionTree]]
    _splitter: ClassVar[str]
    estimator_params = ("criterion", *GROWTH_CONSTRAINTS)
    estimators_: list[DecisionTree]
    n_estimators: int
    bootstrap: bool
    oob_score: Any
    verbose: int
    warm_start: bool
    max_samples: float | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The training rows: an array, a list of rows, a data frame or a sparse matrix.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The class labels or the target values.
        sample_weight : float, array-like of shape (n_samples,) or None, default=None
            The weight of each row. None is equal weights. A weight of 0 is the same as dropping the
            row.
        groups : array-like of shape (n_samples,) or None, default=None
            The group of each row, such as its customer. The bootstrap then draws whole groups, so
            that all that is out of bag holds for new groups.

        Returns
        -------
        self : object
            The fitted forest.
        """
        fit_forest(self, InMemory(X, y, sample_weight, groups=groups))
        return self

    def _check_training(self, training: Training, earlier: list[DecisionTree]) -> None:
        """Refuse, before any tree is grown, what would fail afterwards."""
        if self.oob_score and earlier:
            require_same_rows(bags_of(earlier), training, "oob_score")

    def _further_state(
        self, model: Model, members: list[DecisionTree], training: Training | None, n_threads: int
    ) -> dict[str, Any]:
        """What else a kind of forest keeps from its fit."""
        return {}

    def _check_parameters(self) -> None:
        self._validate_params()
        if isinstance(self.oob_score, str):
            check_scorer_name(self.oob_score, is_classifier(self))
        if self.oob_score and not self.bootstrap:
            raise ValueError(
                "Out of bag estimation only available if bootstrap=True: without it no row is left out."
            )
        if self.max_samples is not None and not self.bootstrap:
            raise ValueError(
                "max_samples cannot be set if bootstrap=False, since every tree then gets every row."
            )

    def _new_seeds(self, n_kept: int) -> list[int]:
        """The same seeds whether the forest is grown at once or in steps."""
        if self.n_estimators < n_kept:
            raise ValueError(
                f"n_estimators={self.n_estimators} must be larger or equal to len(estimators_)={n_kept} "
                "when warm_start==True."
            )
        if self.n_estimators == n_kept:
            warnings.warn(
                "Warm-start fitting without increasing n_estimators does not fit new trees.", stacklevel=4
            )
        return (
            check_random_state(self.random_state)
            .randint(SEED_LIMIT, size=self.n_estimators)[n_kept:]
            .tolist()
        )

    def _members(self, grown: GrownForest, seeds: list[int]) -> list[DecisionTree]:
        shared = vars(self.estimator) | grown.model.attributes()
        shared |= {"max_features_": grown.max_features, "set_aside_": []}
        members: list[Any] = [object.__new__(self._member_class) for _ in seeds]
        for index, member in enumerate(members):
            vars(member).update(shared, random_state=seeds[index], _model=grown.model.member(index))
            if grown.bags:
                member._bag = grown.bags[index]
        return members

    def _model_with(self, members: list[DecisionTree]) -> Model:
        if not len(members):
            raise ValueError("This forest has no trees: estimators_ is empty.")
        models = [model_of(member) for member in members]
        if not all(model.can_join(models[0]) for model in models):
            raise ValueError(
                "The trees in estimators_ were not all grown by forests on the same columns and classes."
            )
        return Model(
            models[0].schema, models[0].task, [model.trees[0] for model in models], self._combination()
        )

    def _combination(self) -> Combination:
        return MAJORITY if getattr(self, "voting", None) == "hard" else MEAN

    def _current_model(self) -> Model:
        """Programs edit `estimators_` to shrink or merge forests, and set `voting` on a fitted one."""
        trees, model = [member._model.trees[0] for member in self.estimators_], self._model
        if trees != model.trees or self._combination() != model.combination:
            fitted, model = model, self._model_with(self.estimators_)
            if not model.looks_like(fitted):
                raise ValueError(
                    "The trees in estimators_ have other columns or classes than this forest was fitted on."
                )
            self._model = model
        return model

    @property
    def estimator(self) -> DecisionTree:
        """An unfitted tree with the members' parameters."""
        parameters = {name: getattr(self, name) for name in self.estimator_params}
        return self._member_class(splitter=self._splitter, **parameters)

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """For each tree, the positions of the rows that it drew, once for each draw."""
        model_of(self)
        return [
            np.repeat(np.arange(bag.n_given, dtype=np.int32), bag.counts())
            for bag in bags_of(self.estimators_)
        ]

    @property
    def feature_importances_(self) -> np.ndarray:
        """The mean of the trees' shares of the fall in impurity. It favours columns with many values."""
        model_of(self)
        shares = np.sum([member.feature_importances_ for member in self.estimators_], axis=0)
        return shares / shares.sum() if shares.any() else shares

    def apply(self, X: Any) -> np.ndarray:
        """Find the leaf that each row reaches in each tree.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.

        Returns
        -------
        leaves : ndarray of shape (n_samples, n_estimators)
            The leaves, as each tree's `tree_` numbers them.
        """
        model, matrix, n_threads = self._encode(X)
        leaves = model.leaves(matrix, n_threads)
        return np.array(
            [tree.numbers[found] for tree, found in zip(model.trees, leaves.T, strict=True)], np.intp
        ).T

    def decision_path(self, X: Any) -> tuple[Any, np.ndarray]:
        """Find the nodes that each row passes through in each tree.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`. A data frame's columns are matched by name.

        Returns
        -------
        indicator : sparse matrix of shape (n_samples, n_nodes)
            In CSR format, over the nodes of all trees, with a 1 where a row passes through a node.
        n_nodes_ptr : ndarray of shape (n_estimators + 1,)
            Where each tree's nodes start. Tree `i` has the columns `n_nodes_ptr[i]:n_nodes_ptr[i + 1]`.
        """
        leaves = self.apply(X)
        paths = [
            member.tree_.paths_to(found) for member, found in zip(self.estimators_, leaves.T, strict=True)
        ]
        return as_configured(scipy.sparse.hstack(paths, "csr")), np.cumsum(
            [0, *(path.shape[1] for path in paths)]
        )

    def __len__(self) -> int:
        return len(self.estimators_)

    def __getitem__(self, index: int) -> DecisionTree:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[DecisionTree]:
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        return True  # or `forest or other` would ask an unfitted forest for its length


def fit_forest(forest: Forest, backend: Backend) -> None:
    """Fit a forest on a back end's data. An error leaves it as it was."""
    forest._check_parameters()
    earlier = model_of(forest) if forest.warm_start and forest.__sklearn_is_fitted__() else None
    members = list(forest.estimators_) if earlier else []
    n_threads, training = thread_count(forest.n_jobs), backend.read(forest, earlier)
    if training:
        forest._check_training(training, members)
    seeds = forest._new_seeds(len(members))
    grown = backend.grow(forest, seeds)
    members += forest._members(grown, seeds)
    model = forest._model_with(members)
    attributes = (
        model.attributes() | grown.attributes | {"estimators_": members, "estimator_": forest.estimator}
    )
    if training and forest.oob_score:
        attributes |= out_of_bag_attributes(model, bags_of(members), training, forest.oob_score, n_threads)
    forest._adopt(model, attributes | forest._further_state(model, members, training, n_threads))


class NoBagsError(ValueError, AttributeError):
    """Also an AttributeError, so that tools which list a forest's attributes pass over its samples."""


def bags_of(members: list[DecisionTree]) -> list[Bag]:
    if not all(hasattr(member, "_bag") for member in members):
        raise NoBagsError(
            "This forest has no record of the rows that each tree drew, as its trees were grown on shards "
            "of a Dask collection, or fitted one by one. So no row is known to be out of bag. Use rows "
            "that were held out, with score or held_out_importance."
        )
    return [member._bag for member in members]
