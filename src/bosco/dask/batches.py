"""Growing trees on workers, as one-thread tasks that each take a `TreeFactory` and a few seeds."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, Self
from uuid import uuid4

import numpy as np
from dask.task_spec import TaskRef
from distributed import Client
from tqdm import tqdm

from bosco.dask.cluster import Graph, add_task, require_running, results
from bosco.dask.sizes import check_forest_fits
from bosco.engine.growing.grower import TreeArrays
from bosco.fitting.factory import TreeFactory
from bosco.model import Tree

BATCH_ROWS = 1 << 20  # over a task's trees: it bounds the task's result, and what a death loses
BATCHES_PER_THREAD = 8  # so that threads finish together
MOST_LOSSES = 3  # of the table, with no tree gained between them


class ClusterFit:
    """One fit on a cluster: it hands out the seeds, and keeps the trees as they arrive."""

    def __init__(self, client: Client, seeds: list[int], progress: bool) -> None:
        self.client, self.seeds, self.grown = client, seeds, dict[int, Tree]()
        self.max_columns = 0  # tried at each split; the workers report it
        self.bar = tqdm(total=len(seeds), desc="Growing", unit="tree", disable=not progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()

    def trees(self) -> list[Tree]:
        return [self.grown[number] for number in range(len(self.seeds))]

    def grow(self, graph: Graph, factories: Sequence[Any], n_rows: int) -> None:
        """Grow the trees that are still missing. The factories, of `n_rows` each, take them in turn."""
        name, batches = f"grow-{uuid4().hex}", dict[Any, list[int]]()
        n_threads = max(1, sum(self.client.nthreads().values()))
        batch_size = max(1, min(BATCH_ROWS // n_rows, len(self.seeds) // (BATCHES_PER_THREAD * n_threads)))
        for turn, factory in enumerate(factories):
            numbers = range(turn, len(self.seeds), len(factories))
            missing = [number for number in numbers if number not in self.grown]
            for start in range(0, len(missing), batch_size):
                key = name, len(batches)
                batches[key] = missing[start : start + batch_size]
                add_task(graph, key, _grow_batch, factory, np.take(self.seeds, batches[key]))
        with closing(results(self.client, graph, list(batches))) as finished:
            for key, (max_columns, trees) in finished:
                self.max_columns = max_columns
                if not self.grown:
                    check_forest_fits(trees[0], len(self.seeds))
                self.grown.update(zip(batches[key], map(_aligned, trees), strict=True))
                self.bar.update(len(trees))


def grow_everywhere(client: Client, factory: TreeFactory, seeds: list[int], progress: bool) -> list[Tree]:
    """Send the ranked table to each worker. Dask cannot recover it if they all die, so it is sent again."""
    with ClusterFit(client, seeds, progress) as fit:
        n_losses = 0
        while (n_grown := len(fit.grown)) < len(seeds):
            try:
                _send_and_grow(fit, factory)
            except (CancelledError, OSError) as error:  # the second, if one dies as it is sent
                require_running(client)
                n_losses = 1 if len(fit.grown) > n_grown else n_losses + 1
                if n_losses == MOST_LOSSES:
                    raise MemoryError(
                        f"The workers lost the table {n_losses} times running, most likely because they die "
                        "for lack of memory. Give them more, or pass X and y as Dask collections."
                    ) from error
        return fit.trees()


def _send_and_grow(fit: ClusterFit, factory: TreeFactory) -> None:
    """Tasks spread the copies, since Dask's own broadcast does not survive a worker's death."""
    client = fit.client
    client.wait_for_workers(1)
    sent = client.scatter(factory, hash=False)
    try:
        fetch = partial(client.submit, id, sent, allow_other_workers=True, pure=False)
        client.gather([fetch(workers=[address]) for address in client.nthreads()])
        fit.grow({}, [TaskRef(sent.key)], factory.problem.table.n_rows)
    finally:
        sent.release()


def _grow_batch(factory: TreeFactory, seeds: Sequence[int]) -> tuple[int, list[Tree]]:
    return factory.problem.settings.max_columns, factory.grow(seeds, 1)


def _aligned(tree: Tree) -> Tree:
    """Arrays come off the wire as views of a message, at any address."""
    return replace(
        tree, arrays=TreeArrays(*(np.require(array, requirements=["A", "W"]) for array in tree.arrays))
    )
