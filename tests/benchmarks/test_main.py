"""Each suite runs on tiny tables, and its results reach the docs."""

import shutil
import sys

import pytest

from benchmarks import suites
from benchmarks.__main__ import main, publish
from benchmarks.processes import ROOT
from benchmarks.results import Results
from benchmarks.tables import noise_levels

TINY = ["--sides", "bosco", "sklearn", "--rows", "500", "--trees", "2", "--threads", "1", "--repeats", "1"]


@pytest.mark.benchmark_suite
@pytest.mark.parametrize("suite", suites.NAMES)
def test_a_suite_is_measured_and_published(suite, tmp_path):
    if suite == "memory" and sys.platform == "win32":
        pytest.skip("The memory suite needs Linux or macOS.")
    noise_levels(80).to_parquet(tmp_path / "mine.parquet")
    tables = ["--tables", "mine"] if suite == "memory" else []
    main([*TINY, *tables, "--suites", suite, "--data", str(tmp_path), "--output", str(tmp_path)])

    (tmp_path / "docs").mkdir()
    page = shutil.copy(ROOT / "docs" / "performance.md", tmp_path / "docs" / "performance.md")
    publish(suite, tmp_path, root=tmp_path)

    kept = tmp_path / "benchmarks" / "results" / f"{suite}.json"
    rows = Results.load(kept).rows
    assert rows
    assert tmp_path.name not in kept.read_text()
    for row in rows:
        assert any(row.sides.values())
        assert f"| {' | '.join(row.labels.values())} |" in page.read_text(encoding="utf-8")


def test_a_folder_without_tables_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["--data", str(tmp_path)])
    assert "no .parquet files" in capsys.readouterr().err
