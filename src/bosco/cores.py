"""What `n_jobs` means."""

import functools
import os
import sys

import joblib

_cpu_count = functools.cache(joblib.cpu_count)  # it reads the container's limits from disk


def thread_count(n_jobs: int | None) -> int:
    """None is joblib's setting or this process's share of the cores, -1 is all, and -2 all but one."""
    if n_jobs == 0:
        raise ValueError("n_jobs=0 has no meaning. Pass a number of threads, or None for every core.")
    if n_jobs is not None:
        return int(n_jobs) if n_jobs > 0 else max(1, _cpu_count() + 1 + n_jobs)
    if in_dask_task := _share_of_dask_worker():
        return in_dask_task
    backend, configured = joblib.parallel.get_active_backend(prefer=None, require=None)
    if configured is not None and not backend.nesting_level:  # by `joblib.parallel_config`
        return thread_count(configured)
    # joblib tells its worker processes their share in this variable.
    if share := os.environ.get("NUMBA_NUM_THREADS"):
        return max(1, int(share))
    return 1 if backend.nesting_level else _cpu_count()


def _share_of_dask_worker() -> int | None:
    """Inside a task, the worker's threads, divided among the tasks that it is running."""
    try:
        state = sys.modules["distributed"].get_worker().state  # not imported here: that is slow
    except (KeyError, AttributeError, ValueError):
        return None
    return max(1, state.nthreads // max(1, state.executing_count))
