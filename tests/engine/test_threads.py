import _thread
import multiprocessing
import os
import signal
import threading

import numpy as np
import pytest

from bosco import DecisionTreeClassifier, DecisionTreeRegressor
from bosco.engine import threads
from bosco.engine.growing import grower
from bosco.engine.threads import parallel_loop


def test_every_job_is_taken_once():
    taken = []
    parallel_loop(lambda jobs, _: taken.extend(jobs), range(1000), 5)
    assert sorted(taken) == list(range(1000))


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_loop(lambda jobs, _: [1 / job for job in jobs], range(10), 2, brief=False)


@pytest.mark.parametrize("brief", [False, True])
def test_the_caller_does_the_work_if_no_thread_can_start(monkeypatch, brief):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    taken = []
    monkeypatch.setattr(threads, "_idle", [])
    monkeypatch.setattr(threading.Thread, "start", refuse)
    parallel_loop(lambda jobs, _: taken.extend(jobs), range(10), 3, brief)
    assert (taken, threads._idle) == (list(range(10)), [])


def wait_at_barriers(jobs, _):
    for barrier in jobs:
        barrier.wait(60)


def test_jobs_that_share_in_turn_get_all_their_threads():
    barrier = threading.Barrier(9)
    parallel_loop(
        lambda jobs, _: [parallel_loop(wait_at_barriers, [barrier] * 3, 3) for _ in jobs], range(3), 3
    )
    assert not barrier.broken


def test_threads_are_used_again():
    parallel_loop(lambda jobs, _: list(jobs), range(8), 4)
    before = threading.active_count()
    for _ in range(2000):
        parallel_loop(lambda jobs, _: list(jobs), range(8), 4)
    assert threading.active_count() <= before


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_starts_its_own_threads():
    def meet():
        parallel_loop(wait_at_barriers, [threading.Barrier(3)] * 3, 3)

    meet()
    child = multiprocessing.get_context("fork").Process(target=meet, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.fixture
def ctrl_c():
    """A process that was started in the background ignores it."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield _thread.interrupt_main
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "tree", [DecisionTreeClassifier(), DecisionTreeRegressor(criterion="absolute_error")]
)
def test_ctrl_c_stops_the_kernel_and_keeps_the_fitted_model(monkeypatch, ctrl_c, tree, n_jobs):
    X = np.arange(200_000.0)[:, None]  # alternating labels make the deepest tree there is
    tree.set_params(n_jobs=n_jobs, max_depth=1).fit(X, X[:, 0] % 2)
    grow, stopped, timers = grower.grow, threading.Event(), [threading.Timer(0.05, ctrl_c)]

    def grow_until_interrupted(work):
        if timers:
            timers.pop().start()
        reason = grow(work)
        if work.stop[0]:
            stopped.set()
        return reason

    monkeypatch.setattr(grower, "grow", grow_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        tree.set_params(max_depth=None).fit(X, X[:, 0] % 2, np.where(X[:, 0] % 4 < 2, 1, 99))
    assert stopped.wait(60)
    assert tree.get_n_leaves() == 2
