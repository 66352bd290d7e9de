"""A fitted model is safe in any thread, from its first call."""

from pathlib import Path

import pytest

import bosco
import first_calls
from processes import run_python

# Python then overwrites what it frees, so an address that has lost its memory cannot work by luck.
POISONED = {"PYTHONMALLOC": "debug"}


def test_threads_that_make_the_first_calls_get_one_threads_answers(tmp_path):
    first_calls.save_models(tmp_path)
    run_python(first_calls.__file__, tmp_path, **POISONED)


def test_every_public_function_is_tried_from_threads():
    program = Path(first_calls.__file__).read_text("utf-8")
    functions = {name for name in bosco.__all__ if name.islower()} - {"plot_bias_variance"}  # it has no model
    assert {name for name in functions if f"bosco.{name}" not in program} == set()


def test_a_large_forests_own_threads_agree_with_one():
    program = """
import sys, bosco, numpy as np
sys.setswitchinterval(1e-6)
X = np.random.default_rng(0).normal(size=(2000, 4))
forest = bosco.RandomForestRegressor(500, max_depth=3, quantiles=True, n_jobs=4, random_state=0)
forest.fit(X, X[:, 0])
for method in "predict", "apply":
    forest.estimators_.pop()  # so that nothing is left of the last call
    found = getattr(forest.set_params(n_jobs=4), method)(X)
    assert np.array_equal(found, getattr(forest.set_params(n_jobs=1), method)(X))
"""
    run_python("-c", program, **POISONED)


@pytest.mark.parametrize(
    "start",
    ["atexit.register(work)", "threading.Thread(target=work).start()"],
    ids=["atexit", "thread"],
)
def test_a_first_fit_works_after_the_main_thread_has_ended(start):
    program = """
import atexit, threading, bosco, numpy as np
def work():
    if threading.current_thread() is not threading.main_thread():
        threading.main_thread().join()
    X = np.random.default_rng(0).normal(size=(3000, 4))
    forest = bosco.RandomForestClassifier(20, n_jobs=2, bootstrap=False).fit(X, X[:, 0] > 0)
    print(forest.score(X, X[:, 0] > 0))
"""
    assert run_python("-c", program + start).stdout == "1.0\n"
