"""What `n_jobs` means."""

import functools
import os
import sys

import joblib

_cpu_count = functools.cache(joblib.cpu_count)  # it reads the container's limits from disk


def thread_count(n_jobs: int | None) -> int:
    """None is this process's share of the cores, -1 is all of them, and -2 all but one."""
    if n_jobs == 0:
        raise ValueError("n_jobs=0 has no meaning. Pass a number of threads, or None for every core.")
    if n_jobs is not None:
        return int(n_jobs) if n_jobs > 0 else max(1, _cpu_count() + 1 + n_jobs)
    if in_dask_task := _share_of_dask_worker():
        return in_dask_task
    # joblib tells its worker processes their share in this variable.
    if share := os.environ.get("NUMBA_NUM_THREADS"):
        return max(1, int(share))
    in_joblib_thread = joblib.parallel.get_active_backend()[0].nesting_level
    return 1 if in_joblib_thread else _cpu_count()


def _share_of_dask_worker() -> int | None:
    """Inside a task, the worker's threads, divided among the tasks that it is running."""
    try:
        state = sys.modules["distributed"].get_worker().state  # not imported here: that is slow
    except (KeyError, AttributeError, ValueError):
        return None
    return max(1, state.nthreads // max(1, state.executing_count))
