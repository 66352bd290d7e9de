"""`predict --scheduler`: a cluster's workers predict the batches, which come back in order."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from uuid import uuid4

import polars as pl

import bosco

MOST_WAITING = 32  # batches, which this process holds until their predictions are back


def with_predictions(
    batches: Iterable[tuple[pl.DataFrame, Any]],
    predict: Callable[[Any, Any], pl.DataFrame],
    model: Any,
    scheduler: str | None,
) -> Iterator[pl.DataFrame]:
    """Each batch's cells, in order, with the columns of `predict(model, features)` added."""
    if not scheduler:
        yield from (cells.hstack(predict(model, features)) for cells, features in batches)
        return
    with bosco.dask.connect(scheduler) as client:
        import dask  # after `bosco.dask`, which says what to install

        # Scattered data would not outlive its workers, so all of it goes in the graph.
        warnings.filterwarnings("ignore", "Sending large graph")
        held = client.compute(dask.delayed(model, name=f"model-{uuid4().hex}", traverse=False))
        waiting = deque[tuple[pl.DataFrame, Any]]()
        most = min(2 * sum(client.nthreads().values()), MOST_WAITING)

        def finish_oldest() -> pl.DataFrame:
            cells, future = waiting.popleft()
            return cells.hstack(future.result())

        for cells, features in batches:
            waiting.append((cells, client.submit(predict, held, features, pure=False)))
            if len(waiting) > most:
                yield finish_oldest()
        while waiting:
            yield finish_oldest()
