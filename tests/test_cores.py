import joblib
import pytest

from bosco.cores import thread_count


@pytest.fixture(autouse=True)
def _eight_cores(monkeypatch):
    monkeypatch.setattr("bosco.cores._cpu_count", lambda: 8)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)


@pytest.mark.parametrize(
    ("configured", "n_threads"),
    [({}, 8), ({"prefer": "threads"}, 8), ({"n_jobs": 1}, 1), ({"n_jobs": -2}, 7)],
)
def test_joblibs_setting_stands_in_for_none(configured, n_threads):
    with joblib.parallel_config(**configured):
        assert (thread_count(None), thread_count(3)) == (n_threads, 3)


def test_the_setting_is_not_taken_again_inside_each_of_joblibs_threads():
    with joblib.parallel_config("threading", n_jobs=2):
        assert joblib.Parallel()(joblib.delayed(thread_count)(None) for _ in range(2)) == [1, 1]
