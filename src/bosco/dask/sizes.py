"""What trees, shards and forests weigh, and the refusal of those that will not fit in memory."""

import math

import psutil  # type: ignore[import-untyped, unused-ignore]
from dask.sizeof import sizeof
from dask.utils import format_bytes
from distributed import Client
from distributed.system import MEMORY_LIMIT

from bosco.fitting.factory import TreeFactory
from bosco.model import Model, Tree

SHARD_CELLS = 1 << 23  # 64 MiB of float64
FEWEST_COLUMNS = 16  # in a narrower table, a tree and its scratch outweigh the cells
CELL_BYTES, SCRATCH_ROW_BYTES = 20, 100  # to rank a shard: its cells, their distinct values and their ranks
# Dask lets data fill 60% of a worker's limit before it spills any, and ends the worker at 95%.
WORKER_SHARE = 0.35
# Dask pauses a worker at 80%, and cannot spill what Python, Dask and the compiled kernels take.
PAUSE_SHARE, IDLE_WORKER_BYTES = 0.8, 280_000_000
FOREST_SHARE = 0.8  # of the memory that is free


# Dask places and spills data by these sizes.
@sizeof.register(Tree)
def _tree_bytes(tree: Tree) -> int:
    return sum(array.nbytes for array in tree.arrays)


@sizeof.register(Model)
def _model_bytes(model: Model) -> int:
    return sum(map(_tree_bytes, model.trees))


@sizeof.register(TreeFactory)
def _factory_bytes(factory: TreeFactory) -> int:
    problem, table = factory.problem, factory.problem.table
    holders = filter(None, (factory, factory.sampler, problem, table, table.sparse))
    return sum(getattr(value, "nbytes", 0) for holder in holders for value in vars(holder).values())


def default_shard_rows(n_columns: int) -> int:
    return max(1, SHARD_CELLS // max(n_columns, FEWEST_COLUMNS))


def room_on_workers(client: Client) -> dict[str, tuple[int, int]]:
    """For each worker that has a memory limit: the bytes that its tasks may take, and its threads."""
    rooms = {}
    for address, worker in client.scheduler_info(n_workers=-1)["workers"].items():
        if not (limit := worker["memory_limit"]):
            continue
        room = int(min(WORKER_SHARE * limit, PAUSE_SHARE * limit - IDLE_WORKER_BYTES))
        if room <= 0:
            raise MemoryError(
                f"The worker at {address} is limited to {format_bytes(limit)}, and takes about "
                f"{format_bytes(IDLE_WORKER_BYTES)} before it holds any rows, so Dask would pause it. "
                "Raise the workers' memory_limit."
            )
        rooms[address] = room, worker["nthreads"]
    return rooms


def check_shards_fit(client: Client, n_shards: int, shard_rows: int, n_columns: int) -> None:
    row_bytes = n_columns * CELL_BYTES + SCRATCH_ROW_BYTES
    rooms = room_on_workers(client)
    for address, (room, n_threads) in rooms.items():
        if (needed := min(n_threads, n_shards) * shard_rows * row_bytes) > room:
            # Smaller shards are more, and may keep every thread of every worker busy.
            most = max(1, min(free // (threads * row_bytes) for free, threads in rooms.values()))
            raise MemoryError(
                f"Shards of {shard_rows:,} rows need about {format_bytes(needed)} on the worker at "
                f"{address}, which has room for {format_bytes(room)}. "
                f"Set shard_rows={most} or less, or give the workers more memory."
            )


def free_bytes() -> int:
    return min(psutil.virtual_memory().available, MEMORY_LIMIT - psutil.Process().memory_info().rss)


def check_forest_fits(first: Tree, n_trees: int) -> None:
    needed, room = _tree_bytes(first) * n_trees, max(1, int(FOREST_SHARE * free_bytes()))
    if needed > room:
        leaves = max(2, math.floor(len(first.arrays.leaf_rows) * room / needed))
        raise MemoryError(
            f"Judging by the first, {n_trees:,} trees would take {format_bytes(needed)}, and this machine "
            f"has room for {format_bytes(room)}. Set max_leaf_nodes={leaves} or less, "
            "raise min_samples_leaf, or lower n_estimators."
        )
