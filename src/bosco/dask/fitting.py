"""`fit`: a table in memory goes whole to every worker, and a Dask collection is dealt into shards."""

import math
import warnings
from numbers import Integral
from typing import Any, TypeVar

from dask.base import is_dask_collection
from distributed import Client
from sklearn.base import clone

from bosco.dask.batches import ClusterFit, grow_everywhere
from bosco.dask.cluster import connect
from bosco.dask.partitions import Partitions, partition, survey
from bosco.dask.shards import plan_shards
from bosco.dask.sizes import check_shards_fit, default_shard_rows
from bosco.estimators.ensemble import Forest
from bosco.model import Model

AnyForest = TypeVar("AnyForest", bound=Forest)
MOST_UNDRAWN = 0.01  # the share of rows that may go to no tree without a warning


def fit(
    forest: AnyForest,
    X: Any,
    y: Any,
    client: Client | str | None = None,
    *,
    sample_weight: Any = None,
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
    forest._check_parameters()
    if is_dask_collection(X):
        _check_can_shard(forest, shard_rows)
        partitions = partition(X, y, sample_weight)
        with connect(client) as client:
            _fit_shards(client, forest, partitions, shard_rows, progress)
        return forest
    if shard_rows is not None or is_dask_collection(y) or is_dask_collection(sample_weight):
        raise TypeError(
            "X is in memory, so every tree sees all of it: y and sample_weight must be in memory too, and "
            "shard_rows does not apply. To grow trees on shards, pass X as a Dask frame or array."
        )
    with connect(client) as connected:
        return forest._fit(
            X,
            y,
            sample_weight,
            lambda factory, seeds, _: grow_everywhere(connected, factory, seeds, progress),
        )


def _check_can_shard(forest: Forest, shard_rows: int | None) -> None:
    if shard_rows is not None and not (isinstance(shard_rows, Integral) and shard_rows > 0):
        raise ValueError(f"shard_rows must be a whole number above 0, or None; got {shard_rows!r}.")
    refused = forest._parameters_needing_bags()
    refused += ["warm_start"] if forest.warm_start and forest.__sklearn_is_fitted__() else []
    if refused:
        raise ValueError(
            f"{refused[0]} cannot be used with a Dask collection: each tree then grows on one shard, and the "
            f"forest keeps no record of its rows. Set {refused[0]}=False or, if the table fits in memory, "
            "pass X.compute() and y.compute()."
        )


def _fit_shards(
    client: Client, forest: Forest, partitions: Partitions, shard_rows: int | None, progress: bool
) -> None:
    blank = clone(forest).set_params(random_state=None)  # for the workers: no earlier trees go with it
    surveyed = survey(client, blank, partitions, progress)
    n_rows, n_columns = sum(surveyed.lengths), surveyed.schema.n_columns
    shard_rows = shard_rows or default_shard_rows(n_columns)
    n_shards = math.ceil(n_rows / shard_rows)
    if n_shards > forest.n_estimators:
        raise ValueError(
            f"{n_rows:,} rows make {n_shards:,} shards with shard_rows={shard_rows}, and with n_estimators="
            f"{forest.n_estimators} some would get no tree. Set n_estimators={n_shards} or more, or "
            f"shard_rows={math.ceil(n_rows / forest.n_estimators)} or more."
        )
    largest = math.ceil(n_rows / n_shards)
    check_shards_fit(client, n_shards, largest, n_columns)
    _warn_of_undrawn_rows(forest, n_shards, largest)
    seeds = forest._new_seeds(0)
    with ClusterFit(client, seeds, progress) as fit:
        fit.grow(*plan_shards(blank, partitions, surveyed, n_shards, seeds[0]), largest)
    members = forest._members(Model(surveyed.schema, surveyed.classes, fit.trees()), seeds, fit.max_columns)
    model, attributes = forest._fitted_with(members)
    attributes |= {} if model.classes else {"_quantiles": None}  # in place of an earlier fit's
    forest._adopt(model, attributes | {"n_shards_": n_shards})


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
            stacklevel=4,
        )
