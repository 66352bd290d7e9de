"""The command line: measure suites, or publish what they last measured."""

import argparse
from pathlib import Path

import joblib

from benchmarks import headlines, markdown, sides, suites
from benchmarks.processes import ROOT
from benchmarks.results import Results
from benchmarks.settings import Settings


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("command", nargs="?", choices=["run", "publish"], default="run")
    add("--suites", nargs="+", choices=suites.NAMES, default=suites.NAMES)
    add("--sides", nargs="+", choices=sides.installed(), default=sides.installed())
    add("--data", type=Path, help="a folder of Parquet files, each with its target last")
    add("--tables", nargs="+", metavar="NAME", help="only these tables, named as in the output")
    add("--rows", type=positive, default=100_000, help="training rows of generated tables (%(default)s)")
    add("--trees", type=positive, help="trees in a forest (each suite has its own default)")
    add("--threads", type=positive, default=joblib.cpu_count(), help="threads for each side (%(default)s)")
    add("--repeats", type=positive, default=3, help="most turns of a side at a row (%(default)s)")
    add("--budget", type=float, default=2.0, help="seconds after which a side stops repeating (%(default)s)")
    add("--output", type=Path, default=ROOT / "build" / "benchmarks", help="where a run's results go")
    options = parser.parse_args(arguments)
    if options.data and not any(options.data.glob("*.parquet")):
        parser.error(f"there are no .parquet files in {options.data}")
    return options


def section(name: str, results: Results) -> str:
    return f"{suites.load(name).report(results)}\n\n{markdown.provenance(results)}"


def run(name: str, options: argparse.Namespace) -> None:
    suite = suites.load(name)
    chosen = {field: getattr(options, field) for field in Settings.__dataclass_fields__}
    settings = Settings(**chosen | {"trees": options.trees or suite.TREES})
    print(f"## {name}\n", flush=True)
    rows = []
    for row in suite.measure(settings):
        print(row, flush=True)
        rows.append(row)
    if not rows:
        print("None of the chosen tables belongs to this suite.\n")
        return
    results = Results.of(rows, settings)
    results.save(options.output / f"{name}.json")
    print(f"\n{section(name, results)}\n", flush=True)


def rewrite(page: Path, name: str, text: str) -> None:
    page.write_text(markdown.replace_section(page.read_text(encoding="utf-8"), name, text), encoding="utf-8")


def publish(name: str, output: Path, root: Path = ROOT) -> None:
    """Keep a suite's last results in the repository, and rewrite its full tables and the headlines."""
    folder = root / "benchmarks" / "results"
    measured, kept = output / f"{name}.json", folder / f"{name}.json"
    if not (measured.exists() or kept.exists()):
        print(f"{name}: not measured yet")
        return
    results = Results.load(measured if measured.exists() else kept)
    rewrite(folder / "README.md", name, section(name, results))
    results.save(kept)
    stored = {path.stem: Results.load(path) for path in folder.glob("*.json")}
    for place, lines in headlines.SECTIONS.items():
        rewrite(root / "docs" / "performance.md", place, headlines.report(lines, stored))
    print(f"{name}: published {len(results.rows)} rows")


def main(arguments: list[str] | None = None) -> None:
    options = parse(arguments)
    for name in options.suites:
        if options.command == "run":
            run(name, options)
        else:
            publish(name, options.output)


if __name__ == "__main__":
    main()
