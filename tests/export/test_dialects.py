"""Each SQL engine reads numbers and times as the trees do."""

import numpy as np
import pandas as pd
import pytest

import bosco
from bosco.export.dialects import DIALECTS


def test_every_double_is_read_back_exactly(engine):
    random = np.random.default_rng(0)
    anywhere = random.integers(2**63 - 2**52, size=300).view(np.float64)
    numbers = [*anywhere.tolist(), *(random.integers(-(10**9), 10**9, 3000) / 1e6).tolist(), 5e-324, np.inf]
    dialect = DIALECTS[engine.dialect]
    rows = ", ".join(f"({k}, {dialect.doubles(dialect.number(number))})" for k, number in enumerate(numbers))
    found = engine.connection.execute(
        f"WITH n(k, x) AS (VALUES {rows}) SELECT x FROM n ORDER BY k"
    ).fetchall()
    assert [x for (x,) in found] == numbers


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
@pytest.mark.parametrize(("start", "unit"), [("2024", "ns"), ("1969", "ns"), ("9999", "us")])
def test_duckdb_reads_every_unit_of_time(start, unit, engine):
    rows = pd.DataFrame({"at": np.datetime64(start, unit) + np.arange(12) * np.timedelta64(256, unit)})
    tree = bosco.DecisionTreeClassifier().fit(rows, np.arange(12) % 2)
    found = engine.connection.from_df(rows).select(bosco.to_sql(tree)).fetchall()
    assert [label for (label,) in found] == tree.predict(rows).tolist()
