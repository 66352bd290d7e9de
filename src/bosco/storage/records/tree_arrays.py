"""What writing and reading trees share. Each array runs through all the trees, each listed depth first."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bosco.engine.threads import parallel_map

THREAD_NODES = 2000  # for each tree: smaller ones spend their time in Python, where threads only queue
TREE_BYTES = 4000  # what the objects around a tree's arrays take
NO_INTEGERS, NO_FLOATS = np.empty(0, np.int32), np.empty(0)


def each_tree(task: Callable[[int], Any], sizes: Sequence[int], n_threads: int) -> list[Any]:
    return parallel_map(task, range(len(sizes)), n_threads if sum(sizes) > THREAD_NODES * len(sizes) else 1)


def rises(numbers: np.ndarray) -> bool:
    return not np.count_nonzero(numbers[1:] <= numbers[:-1])
