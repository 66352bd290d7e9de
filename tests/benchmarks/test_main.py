"""Each suite runs on tiny tables, and its results reach the docs."""

import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks import headlines, suites
from benchmarks.__main__ import main, publish
from benchmarks.processes import ROOT
from benchmarks.results import Results, Row
from benchmarks.tables import noise_levels

TINY = ["--sides", "bosco", "sklearn", "--rows", "500", "--trees", "2", "--threads", "1", "--repeats", "1"]
SHORT, FULL = Path("docs/performance.md"), Path("benchmarks/results/README.md")


@pytest.fixture
def root(tmp_path: Path) -> Path:
    """A project with both pages, their marked sections emptied, and no results."""
    root = tmp_path / "project"
    for page in (SHORT, FULL):
        text = re.sub(r"(?s)(<!-- begin \w+ -->).*?(?=<!-- end )", r"\1", (ROOT / page).read_text("utf-8"))
        (root / page).parent.mkdir(parents=True)
        (root / page).write_text(text, "utf-8")
    return root


@pytest.mark.benchmark_suite
@pytest.mark.parametrize("suite", suites.NAMES)
def test_a_suite_is_measured_and_published(suite, tmp_path, root):
    if suite == "memory" and sys.platform == "win32":
        pytest.skip("The memory suite needs Linux or macOS.")
    noise_levels(80).to_parquet(tmp_path / "mine.parquet")
    tables = ["--tables", "mine"] if suite == "memory" else []
    main([*TINY, *tables, "--suites", suite, "--data", str(tmp_path), "--output", str(tmp_path)])

    publish(suite, tmp_path, root=root)

    kept = root / "benchmarks" / "results" / f"{suite}.json"
    results = Results.load(kept)
    assert results.rows
    assert tmp_path.name not in kept.read_text()
    for row in results.rows:
        assert any(row.sides.values())
        assert f"| {' | '.join(row.labels.values())} |" in (root / FULL).read_text("utf-8")
    for section in headlines.SECTIONS.values():
        for line in section.get(suite, []):
            assert f"| {line.title.format(**results.settings)} |" in (root / SHORT).read_text("utf-8")


def test_both_pages_are_what_publish_writes_from_the_stored_results(root: Path, tmp_path: Path) -> None:
    for suite in suites.NAMES:
        shutil.copy(ROOT / FULL.parent / f"{suite}.json", root / FULL.parent)
        publish(suite, tmp_path / "no_run", root=root)
    for page in (SHORT, FULL):
        assert (root / page).read_text("utf-8") == (ROOT / page).read_text("utf-8")


def test_every_headline_finds_its_sides_in_the_stored_results() -> None:
    for section in headlines.SECTIONS.values():
        for suite, lines in section.items():
            rows = Results.load(ROOT / FULL.parent / f"{suite}.json").rows
            for line in lines:
                for peer in line.ratio.peers:
                    ratio = replace(line.ratio, peers=[peer])
                    assert any(line.only(row) and ratio.value(row) for row in rows), (line.title, peer)


def test_headlines_name_the_processors_and_peers_of_the_runs(root: Path, tmp_path: Path) -> None:
    row = Row({"Table": "mine"}, {"bosco": {"predict": [2]}, "sklearn": {"predict": [1]}})
    for suite in ("forests", "trees"):
        stored = Results.load(ROOT / FULL.parent / f"{suite}.json")
        machine = stored.machine | {"processor": f"chip of {suite}"}
        Results(machine, stored.settings | {"trees": 7}, [row]).save(tmp_path / f"{suite}.json")
        publish(suite, tmp_path, root=root)
    page = (root / SHORT).read_text("utf-8")
    assert "| Predict with 7 trees | sklearn | 1 | **0.50x** |  |" in page
    assert "(chip of forests)" in page
    assert "(chip of trees)" in page


def test_a_folder_without_tables_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["--data", str(tmp_path)])
    assert "no .parquet files" in capsys.readouterr().err
