"""Finding a cluster, and refusing one that will not do."""

import socket
import subprocess
import sys

import dask.config
import psutil
import pytest
from distributed import Client, LocalCluster

import bosco
from bosco.cores import thread_count
from bosco.dask import cluster as reaching

X, y = [[0], [1], [2], [3]] * 9, [0, 0, 1, 1] * 9
QUIET = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


def listening():
    return {link.laddr for link in psutil.Process().net_connections() if link.status == psutil.CONN_LISTEN}


def test_with_no_client_a_cluster_starts_on_loopback_and_is_closed():
    before = listening()
    with bosco.dask.connect() as client:
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}
        forest = bosco.dask.fit(bosco.RandomForestClassifier(9, random_state=0), X, y, client)
    assert listening() == before
    assert forest.predict(X).tolist() == y


def test_a_scheduler_that_is_not_there():
    with socket.socket() as reserved, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        reserved.bind(("127.0.0.1", 0))  # and does not listen
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"Cannot reach a Dask scheduler at '{address}'"):
            bosco.dask.fit(bosco.RandomForestClassifier(), X, y, address)


def test_a_cluster_with_no_workers_and_a_closed_client():
    with LocalCluster(n_workers=0, **QUIET) as empty, Client(empty) as client:
        hurry = dask.config.set({"distributed.comm.timeouts.connect": "0.3s"})
        with hurry, pytest.raises(ConnectionError, match="No worker joined"):
            bosco.dask.fit(bosco.RandomForestClassifier(), X, y)
    with pytest.raises(ConnectionError, match="closed"):
        bosco.dask.fit(bosco.RandomForestClassifier(), X, y, client)


def test_a_worker_with_another_version(client):
    def set_version(version):
        __import__("bosco").__version__ = version

    graph = {}
    reaching.add_task(graph, "late", abs, -1)
    client.run(set_version, "0.0.1")
    try:
        with pytest.raises(ImportError, match=r"worker at tcp://127.0.0.1:\d+ has Bosco 0.0.1"):
            bosco.dask.fit(bosco.RandomForestClassifier(), X, y, client)
        with pytest.raises(ImportError, match=r"A worker has Bosco 0\.0\.1"):  # as if it had joined later
            list(reaching.results(client, graph, ["late"]))
    finally:
        client.run(set_version, bosco.__version__)


def test_threads_follow_the_workers_share(client):
    assert client.submit(thread_count, None).result() == 1
    wide = LocalCluster(n_workers=1, threads_per_worker=5, processes=False, protocol="tcp://", **QUIET)
    with wide, Client(wide, set_as_default=False) as other:
        assert other.submit(thread_count, None).result() == 5


def test_without_dask_the_import_says_what_to_install():
    program = "import sys; sys.modules['distributed'] = None; import bosco; bosco.dask"
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert 'pip install "dask[' in ended.stderr
