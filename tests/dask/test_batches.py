"""A lost table is sent again, but not for ever. Real deaths come at no set moment, so these are scripted."""

from concurrent.futures import CancelledError
from types import SimpleNamespace

import pytest

from bosco.dask import batches


def grow_through(monkeypatch, *gains):
    """Each sending gains that many of three trees, and then the table is lost."""
    remaining = iter(gains)

    def send_and_lose(fit, _):
        for _ in range(next(remaining)):
            fit.grown[len(fit.grown)] = "tree"
        if len(fit.grown) < 3:
            raise CancelledError

    monkeypatch.setattr(batches, "_send_and_grow", send_and_lose)
    return batches.grow_everywhere(SimpleNamespace(status="running"), None, [7, 8, 9], progress=False)


def test_losses_are_forgiven_while_trees_arrive(monkeypatch):
    assert grow_through(monkeypatch, 0, 0, 1, 0, 1, 0, 1) == ["tree"] * 3


def test_three_losses_running_are_taken_for_a_lack_of_memory(monkeypatch):
    with pytest.raises(MemoryError, match="lost the table 3 times"):
        grow_through(monkeypatch, 0, 0, 0, 3)
