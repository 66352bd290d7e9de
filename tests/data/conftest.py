import pytest

from bosco.data import vectors


@pytest.fixture(autouse=True, params=[0, vectors.FEW_ROWS], ids=["as long columns", "as short columns"])
def _hashed_both_ways(request, monkeypatch):
    monkeypatch.setattr(vectors, "FEW_ROWS", request.param)
