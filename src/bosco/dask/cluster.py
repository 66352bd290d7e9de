"""Reaching a cluster, checking it, and running a graph of tasks on it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeAlias

import dask.config
from dask.task_spec import Task
from dask.utils import parse_timedelta
from distributed import Client, KilledWorker, LocalCluster, as_completed, default_client

import bosco
from bosco.cores import thread_count
from bosco.dask.sizes import room_on_workers

Graph: TypeAlias = dict[Any, Any]
LOOPBACK = "127.0.0.1"


@contextmanager
def connect(client: Client | str | None = None) -> Iterator[Client]:
    """Connect to a Dask cluster and check it, as a context manager.

    What this opens, it closes.

    Parameters
    ----------
    client : distributed.Client, str or None, default=None
        A client, or a scheduler's address. None is Dask's current client, or else the
        `scheduler-address` in Dask's configuration. With neither, a local cluster starts on loopback
        and is closed afterwards.

    Returns
    -------
    context : context manager of distributed.Client
        It gives a client whose cluster has workers, all with this version of Bosco.

    Raises
    ------
    ConnectionError
        If the scheduler cannot be reached, or no worker joins it in time.
    ImportError
        If the scheduler or a worker has another version of Bosco, or none.

    Examples
    --------
    >>> import bosco
    >>> with bosco.dask.connect() as client:
    ...     client.status
    'running'
    """
    with ExitStack() as opened:
        if client is None:
            client = current_client() or dask.config.get("scheduler-address", None)
        if client is None:
            client = opened.enter_context(_local_cluster()).scheduler_address
        if isinstance(client, str):
            client = opened.enter_context(_reach(client))
        if not isinstance(client, Client):
            raise TypeError(
                f"client must be a Dask Client, an address or None; got a {type(client).__name__}."
            )
        require_running(client)
        _wait_for_a_worker(client)
        check_versions(client)
        room_on_workers(client)  # refuses one that would pause for ever
        yield client


def current_client() -> Client | None:
    with suppress(ValueError):
        return default_client()
    return None


def _local_cluster() -> LocalCluster:
    """Kernels release the GIL, so threads will do, and a script then needs no `__main__` guard."""
    return LocalCluster(
        n_workers=1,
        threads_per_worker=thread_count(None),
        processes=False,
        protocol="tcp://",
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",  # the scheduler's health pages, which cannot be turned off
        scheduler_kwargs={"dashboard": False},
    )


def _reach(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"Cannot reach a Dask scheduler at {address!r}. Check that one is running there, and that the "
            f"address has the form tcp://HOST:PORT. Dask says: {error}"
        ) from error


def require_running(client: Client) -> None:
    if client.status != "running":
        raise ConnectionError("The Dask client is closed, or has lost its scheduler.")


def _wait_for_a_worker(client: Client) -> None:
    seconds = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    try:
        client.wait_for_workers(1, seconds)
    except TimeoutError:
        raise ConnectionError(
            f"No worker joined the Dask scheduler within {seconds:g} s. Start some, and wait for them with "
            "client.wait_for_workers(1)."
        ) from None


def check_versions(client: Client) -> None:
    def installed() -> str | None:  # nested, so that it travels as code to where there is no Bosco
        try:
            return __import__("bosco").__version__
        except ImportError:
            return None

    _require_version(bosco.__version__, client.run_on_scheduler(installed), "The scheduler")
    for address, version in client.run(installed, on_error="ignore").items():
        _require_version(bosco.__version__, version, f"The worker at {address}")


def _require_version(wanted: str, found: str | None, place: str) -> None:
    if found != wanted:
        raise ImportError(
            f"{place} has {f'Bosco {found}' if found else 'no Bosco'}, and this program has Bosco {wanted}. "
            "Install the same version on the scheduler and on every worker."
        )


def version_checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """Workers may join after the cluster was checked, so each task checks its own."""
    return partial(on_same_version, bosco.__version__, function)


def on_same_version(version: str, function: Callable[..., Any], *arguments: Any) -> Any:
    _require_version(version, bosco.__version__, "A worker")
    return function(*arguments)


def add_task(graph: Graph, key: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """Returns a reference, for other tasks to take as an argument."""
    graph[key] = Task(key, version_checked(function), *arguments)
    return graph[key].ref()


def results(client: Client, graph: Graph, keys: Sequence[Any]) -> Generator[tuple[Any, Any], None, None]:
    """Each key and its value, as they are finished. The cluster forgets a value once it is here."""
    futures = client.get(graph, list(keys), sync=False)
    try:
        for future in as_completed(futures, loop=client.loop):
            yield future.key, future.result()
            future.release()
    except KilledWorker as error:
        raise MemoryError(
            "Several workers died on the same task, most likely for lack of memory. Give them more, or "
            "pass a Dask collection with smaller partitions and a lower shard_rows."
        ) from error
    except CancelledError:
        require_running(client)
        raise
    finally:
        for future in futures:
            future.release()
