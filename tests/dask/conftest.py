import pytest
from distributed import Client


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2, 60)
        yield connected
