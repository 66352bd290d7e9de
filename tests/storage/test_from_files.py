"""Models that `bosco fit` saved in each format, with what `bosco predict` then said. Never remake them.

Each was fitted on table.csv with `--target y --trees 5 --missing -999`.
"""

import pickle
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import bosco
from bosco.cli.commands import predict
from bosco.cli.settings import FileSettings

FOLDER = Path(__file__).parent / "from_files"


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_reads_its_file_as_it_did(tmp_path, version):
    path, table = FOLDER / f"version_{version}.bosco", FOLDER / "table.csv"
    expected = list(map(float, path.with_suffix(".txt").read_text().split()))
    predict.run(path, table, tmp_path / "out.parquet", FileSettings(), None)
    assert pl.read_parquet(tmp_path / "out.parquet")["prediction"].to_list() == expected
    model = bosco.load(path)
    assert model.metadata_["command_line"]["target"] == "y"
    bosco.save(model, tmp_path / "again")
    for copy in (model, bosco.load(tmp_path / "again"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(pd.read_csv(table, sep=";")).tolist() == expected
