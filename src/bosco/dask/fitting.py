"""`fit`: a table in memory goes whole to every worker, and a Dask collection is dealt into shards."""

import math
import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar

from dask.base import is_dask_collection
from distributed import Client
from sklearn.base import clone

from bosco.dask.batches import ClusterFit, grow_everywhere
from bosco.dask.cluster import connect
from bosco.dask.partitions import partition, survey
from bosco.dask.shards import plan_shards
from bosco.dask.sizes import check_shards_fit, default_shard_rows
from bosco.estimators.ensemble import Forest, fit_forest
from bosco.fitting.backends import GrownForest, InMemory
from bosco.fitting.factory import TreeFactory
from bosco.model import Model, Tree

AnyForest = TypeVar("AnyForest", bound=Forest)
MOST_UNDRAWN = 0.01  # the share of rows that may go to no tree without a warning


def fit(
    forest: AnyForest,
    X: Any,
    y: Any,
    client: Client | str | None = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    shard_rows: int | None = None,
    progress: bool = True,
) -> AnyForest:
    """Fit a forest on a Dask cluster.

    With X in memory, the forest is bit for bit that of `forest.fit(X, y)`. With a Dask frame or array,
    the rows are dealt at random into shards, and each tree grows on one shard. The forest then has
    `n_shards_`, and no out-of-bag features.

    Parameters
    ----------
    forest : estimator
        A Bosco forest. It is fitted in place.
    X : {array-like, sparse matrix, dataframe}, Dask array or Dask dataframe
        The training rows.
    y : array-like or Dask collection
        Their class labels or target values. In memory if X is, and else with the partitions of X.
    client : distributed.Client, str or None, default=None
        A client, or a scheduler's address. None is Dask's current client, or else the
        `scheduler-address` in Dask's configuration. With neither, a local cluster starts on loopback
        and is closed afterwards.
    sample_weight : array-like, Dask collection or None, default=None
        The weight of each row, given in the same way as y. None is equal weights.
    groups : array-like or None, default=None
        The group of each row, as in the forest's `fit`. Only with X in memory.
    shard_rows : int or None, default=None
        The most rows in a shard. None is 64 MiB of cells, and at most 524,288 rows. Only for a Dask
        collection.
    progress : bool, default=True
        Whether to show progress bars on standard error.

    Returns
    -------
    forest : estimator
        The same forest, fitted.

    Examples
    --------
    >>> import bosco
    >>> X = [[i, i % 2] for i in range(20)]
    >>> y = [0] * 10 + [1] * 10
    >>> forest = bosco.RandomForestClassifier(n_estimators=10, random_state=0)
    >>> bosco.dask.fit(forest, X, y, progress=False).predict([[2, 0], [17, 1]]).tolist()
    [0, 1]
    """
    if not isinstance(forest, Forest):
        kind = type(forest)
        raise TypeError(
            f"bosco.dask.fit needs one of Bosco's forests, but got a {kind.__module__}.{kind.__name__}."
        )
    if groups is not None and (is_dask_collection(X) or is_dask_collection(groups)):
        raise TypeError(
            "groups needs X, y and groups in memory: shards have no out-of-bag rows to keep apart."
        )
    if is_dask_collection(X):
        fit_forest(forest, Sharded(X, y, sample_weight, client, progress, shard_rows))
    elif shard_rows is not None or is_dask_collection(y) or is_dask_collection(sample_weight):
        raise TypeError(
            "X is in memory, so every tree sees all of it: y and sample_weight must be in memory too, and "
            "shard_rows does not apply. To grow trees on shards, pass X as a Dask frame or array."
        )
    else:
        fit_forest(forest, Broadcast(X, y, sample_weight, client, progress, groups=groups))
    return forest


@dataclass
class Broadcast(InMemory):
    """The back end that ranks a table here, and sends it to every worker."""

    borrows = False
    client: Client | str | None
    progress: bool

    def grow_trees(self, forest: Forest, factory: TreeFactory, seeds: list[int]) -> list[Tree]:
        with connect(self.client) as client:
            return grow_everywhere(client, factory, seeds, self.progress)


@dataclass
class Sharded:
    """The back end that deals a collection's rows into shards, and grows each tree on one."""

    X: Any
    y: Any
    sample_weight: Any
    client: Client | str | None
    progress: bool
    shard_rows: int | None

    def read(self, forest: Forest, earlier: Model | None) -> None:
        if self.shard_rows is not None and not (
            isinstance(self.shard_rows, Integral) and self.shard_rows > 0
        ):
            raise ValueError(f"shard_rows must be a whole number above 0, or None; got {self.shard_rows!r}.")
        asked = {
            "oob_score": forest.oob_score,
            "quantiles": getattr(forest, "quantiles", False),
            "warm_start": earlier,
        }
        for name in filter(asked.get, asked):
            raise ValueError(
                f"{name} cannot be used with a Dask collection: each tree then grows on one shard, and the "
                f"forest keeps no record of its rows. Set {name}=False or, if the table fits in memory, "
                "pass X.compute() and y.compute()."
            )

    def grow(self, forest: Forest, seeds: list[int]) -> GrownForest:
        partitions = partition(self.X, self.y, self.sample_weight)
        blank = clone(forest).set_params(random_state=None)  # for the workers: no earlier trees go with it
        with connect(self.client) as client:
            surveyed = survey(client, blank, partitions, self.progress)
            n_rows, n_columns = sum(surveyed.lengths), surveyed.schema.n_columns
            n_shards = _count_shards(n_rows, self.shard_rows or default_shard_rows(n_columns), len(seeds))
            largest = math.ceil(n_rows / n_shards)
            check_shards_fit(client, n_shards, largest, n_columns)
            _warn_of_undrawn_rows(forest, n_shards, largest)
            with ClusterFit(client, seeds, self.progress) as fit:
                fit.grow(*plan_shards(blank, partitions, surveyed, n_shards, seeds[0]), largest)
        model = Model(surveyed.schema, surveyed.task, fit.trees())
        return GrownForest(model, fit.max_columns, attributes={"n_shards_": n_shards})


def _count_shards(n_rows: int, shard_rows: int, n_trees: int) -> int:
    n_shards = math.ceil(n_rows / shard_rows)
    if n_shards > n_trees:
        raise ValueError(
            f"{n_rows:,} rows make {n_shards:,} shards with shard_rows={shard_rows}, and with n_estimators="
            f"{n_trees} some would get no tree. Set n_estimators={n_shards} or more, or "
            f"shard_rows={math.ceil(n_rows / n_trees)} or more."
        )
    return n_shards


def _warn_of_undrawn_rows(forest: Forest, n_shards: int, shard_rows: int) -> None:
    """A bootstrap misses rows, and a shard may have too few trees to make up for it."""
    if not forest.bootstrap or n_shards == 1:
        return
    draws = forest.max_samples or 1.0
    draws_per_row = draws / shard_rows if isinstance(draws, Integral) else draws
    each, n_with_more = divmod(forest.n_estimators, n_shards)
    undrawn = (
        sum(math.exp(-draws_per_row * (each + (shard < n_with_more))) for shard in range(n_shards)) / n_shards
    )
    if undrawn > MOST_UNDRAWN:
        enough = n_shards * math.ceil(-math.log(MOST_UNDRAWN) / draws_per_row)
        warnings.warn(
            f"About {undrawn:.0%} of the rows will be drawn by no tree, as {forest.n_estimators} trees share "
            f"{n_shards} shards. To use nearly all, set n_estimators={enough}, raise shard_rows, or set "
            "bootstrap=False.",
            stacklevel=5,
        )
