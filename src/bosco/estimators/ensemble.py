"""What every forest does: grow its members, keep them, and answer with their mean."""

import warnings
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from sklearn.base import MetaEstimatorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, RealNotInt

from bosco.cores import thread_count
from bosco.estimators.base import GROWTH_CONSTRAINTS, BoscoEstimator, model_of
from bosco.estimators.trees import DecisionTree
from bosco.fitting.bagging import Bag, fingerprint, make_bootstrap, require_same_rows
from bosco.fitting.factory import SEED_LIMIT, TreeFactory
from bosco.fitting.oob_scores import out_of_bag_attributes
from bosco.fitting.planning import plan
from bosco.fitting.training import Training, read_training
from bosco.model import Model, Tree
from bosco.model.attributes import fitted_attributes
from bosco.model.seen import SeenRows
from bosco.model.view import as_configured

FOREST_CONSTRAINTS = GROWTH_CONSTRAINTS | {
    "n_estimators": [Interval(Integral, 1, None, closed="left")],
    "bootstrap": ["boolean"],
    "oob_score": ["boolean", callable],
    "verbose": ["verbose"],
    "warm_start": ["boolean"],
    "max_samples": [
        Interval(Integral, 1, None, closed="left"),
        Interval(RealNotInt, 0, None, closed="neither"),
        None,
    ],
}


class Forest(MetaEstimatorMixin, BoscoEstimator):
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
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

        Returns
        -------
        self : object
            The fitted forest.
        """
        return self._fit(X, y, sample_weight, None)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        grow_elsewhere: Callable[[TreeFactory, list[int], int], list[Tree]] | None,
    ) -> Self:
        """`grow_elsewhere` turns seeds into trees on a cluster."""
        self._check_parameters()
        earlier = model_of(self) if self.warm_start and self.__sklearn_is_fitted__() else None
        members = list(self.estimators_) if earlier else []
        n_threads, training = thread_count(self.n_jobs), read_training(self, X, y, sample_weight, earlier)
        if training.y.shape[1] == 1 and len(getattr(y, "shape", ())) == 2:
            message = "A column-vector y was passed when a 1d array was expected. It is read as one output."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        self._check_training(training, bags_of(members) if self._parameters_needing_bags() else [])
        seeds, factory = (
            self._new_seeds(len(members)),
            self._factory(training, n_threads, borrows=grow_elsewhere is None),
        )
        grown = Model(
            training.schema, training.classes, (grow_elsewhere or self._grow)(factory, seeds, n_threads)
        )
        added = self._members(grown, seeds, factory.problem.settings.max_columns)
        checksum = fingerprint(training.matrix, training.y, None)
        for member, seed in zip(added, seeds, strict=True):
            member._bag = Bag(
                training.given_matrix.shape[0], training.rows, factory.bootstrap, seed, checksum
            )
        members += added
        model, attributes = self._fitted_with(members)
        if self.oob_score:
            attributes |= out_of_bag_attributes(model, bags_of(members), training, self.oob_score, n_threads)
        self._adopt(model, attributes | self._further_state(model, members, training, n_threads))
        return self

    def _fitted_with(self, members: list[DecisionTree]) -> tuple[Model, dict[str, Any]]:
        model = self._model_with(members)
        return model, fitted_attributes(model) | {"estimators_": members, "estimator_": self.estimator}

    def _parameters_needing_bags(self) -> list[str]:
        return [name for name in ("oob_score", "quantiles") if getattr(self, name, False)]

    def _check_training(self, training: Training, earlier: list[Bag]) -> None:
        """Refuse, before any tree is grown, what would fail afterwards."""
        if self.oob_score and earlier:
            require_same_rows(earlier, training, "oob_score")

    def _further_state(
        self, model: Model, members: list[DecisionTree], training: Training, n_threads: int
    ) -> dict[str, Any]:
        """What else a kind of forest keeps from its fit."""
        return {}

    def _check_parameters(self) -> None:
        self._validate_params()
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

    def _factory(self, training: Training, n_threads: int, borrows: bool = False) -> TreeFactory:
        n_classes = tuple(map(len, training.classes))
        bootstrap = make_bootstrap(training, self.max_samples) if self.bootstrap else None
        problem = plan(self.estimator, training, n_threads, in_forest=True, borrows=borrows)
        seen = SeenRows.of(training.matrix, training.y)
        if bootstrap is None:
            return TreeFactory(problem, n_classes, training.weights, seen=seen)
        balances_draws = getattr(self, "class_weight", None) == "balanced_subsample"
        return TreeFactory(problem, n_classes, None, bootstrap, balances_draws, seen)

    def _grow(self, factory: TreeFactory, seeds: list[int], n_threads: int) -> list[Tree]:
        if not self.verbose:
            return factory.grow(seeds, n_threads)
        from tqdm import tqdm  # slow to import, and most fits are silent

        with tqdm(total=len(seeds), desc="Growing", unit="tree") as bar:

            def count_tree() -> None:
                with bar.get_lock():
                    bar.update()

            return factory.grow(seeds, n_threads, count_tree)

    def _members(self, grown: Model, seeds: list[int], max_columns: int) -> list[DecisionTree]:
        models = [Model(grown.schema, grown.classes, [tree]) for tree in grown.trees]
        shared = vars(self.estimator) | {"max_features_": max_columns, "set_aside_": []}
        shared |= fitted_attributes(models[0]) if models else {}
        members: list[Any] = [object.__new__(self._member_class) for _ in models]
        for member, model, seed in zip(members, models, seeds, strict=True):
            vars(member).update(shared, random_state=seed, _model=model)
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
            models[0].schema, models[0].classes, [model.trees[0] for model in models], self._votes_hard()
        )

    def _votes_hard(self) -> bool:
        return getattr(self, "voting", None) == "hard"

    def _current_model(self) -> Model:
        """Programs edit `estimators_` to shrink or merge forests, and set `voting` on a fitted one."""
        trees, model = [member._model.trees[0] for member in self.estimators_], self._model
        if trees != model.trees or self._votes_hard() != model.hard_voting:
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
