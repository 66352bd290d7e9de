"""Sharing jobs out among Python threads. Kernels release the GIL, so the threads run at once."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TypeVar

import numpy as np

from bosco.engine.jit.memory import Span

Job = TypeVar("Job")
Result = TypeVar("Result")
Worker = Callable[[Iterator[Job], Span], None]

SIGNAL_SECONDS = 0.1  # Windows delivers Ctrl-C only between waits


# Threads are kept between calls, since starting one takes as long as predicting a small batch. Each is
# an executor of its own: a shared one with a limit could deadlock, and one without grows for ever.
_idle = list[ThreadPoolExecutor]()


def _take_helper() -> ThreadPoolExecutor:
    try:
        return _idle.pop()
    except IndexError:
        return ThreadPoolExecutor(1, thread_name_prefix="bosco")


def _end_idle_helpers() -> None:
    while _idle:
        _take_helper().shutdown()


if sys.platform != "win32":  # a forked process has none of its parent's threads
    os.register_at_fork(before=_end_idle_helpers, after_in_child=_idle.clear)


def parallel_loop(worker: Worker[Job], jobs: Iterable[Job], n_threads: int, brief: bool = True) -> None:
    """Run `worker(jobs, stop)` on each thread, until the threads have taken every job.

    `stop[0]` becomes true on Ctrl-C or an error, for long kernels to see. Python handles Ctrl-C
    only on the calling thread, so that thread takes jobs too only if each of them is `brief`.
    """
    jobs = list(jobs)
    waiting, lock, stop = iter(jobs), threading.Lock(), np.zeros(1, bool)

    def take_jobs() -> Iterator[Job]:
        while not stop[0]:
            with lock:
                job = next(waiting, None)
            if job is None:
                return
            yield job

    n_helpers = min(n_threads, len(jobs)) - brief
    if n_helpers <= 0:
        worker(take_jobs(), stop)
        return
    helpers, running = [_take_helper() for _ in range(n_helpers)], set[Future[None]]()
    try:
        # Python lends no thread once its main one has ended, or past the system's limit.
        with suppress(RuntimeError):
            for helper in helpers:
                running.add(helper.submit(worker, take_jobs(), stop))
        del helpers[len(running) :]
        if brief or not running:
            worker(take_jobs(), stop)
            running = {future for future in running if not future.cancel()}
        while running:
            finished, running = wait(running, SIGNAL_SECONDS, FIRST_EXCEPTION)
            for future in finished:
                future.result()
        _idle.extend(helpers)  # after an error they may be busy, and are left to end
    finally:
        stop[0] = True


def parallel_map(function: Callable[[Job], Result], jobs: Iterable[Job], n_threads: int) -> list[Result]:
    """The function's result for each of some brief jobs, in their order."""
    results = dict[int, Result]()

    def work(numbered: Iterator[tuple[int, Job]], _: Span) -> None:
        for number, job in numbered:
            results[number] = function(job)

    parallel_loop(work, enumerate(jobs), n_threads)
    return [results[number] for number in range(len(results))]


def blocks(count: int, size: int) -> list[slice]:
    """Slices of at most `size`, and at least one, that cover `count` items."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
