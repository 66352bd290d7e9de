"""Measurements, the machine that they came from, and their JSON file."""

import json
import platform
from dataclasses import asdict, dataclass
from datetime import date
from importlib import metadata
from pathlib import Path
from statistics import median
from typing import Any, Self

import joblib
from llvmlite.binding import get_host_cpu_name

from benchmarks.settings import Settings

Samples = dict[str, list[float]]  # for each figure, its value in each turn
PACKAGES = ["bosco", "numba", "numpy", "scikit-learn", "scikit-learn-intelex"]


@dataclass(frozen=True)
class Row:
    labels: dict[str, str]  # the leading cells of a table's row, by heading
    sides: dict[str, Samples]

    @property
    def name(self) -> str:
        return next(iter(self.labels.values()))

    def samples(self, side: str, figure: str) -> list[float]:
        return self.sides.get(side, {}).get(figure, [])

    def median(self, side: str, figure: str) -> float | None:
        samples = self.samples(side, figure)
        return median(samples) if samples else None

    def __str__(self) -> str:
        lines = [", ".join(self.labels.values())]
        for side, samples in self.sides.items():
            figures = [f"{figure} {median(values):<9.4g}" for figure, values in samples.items()]
            turns = max(map(len, samples.values()), default=0)
            lines.append(f"    {side:<20}{' '.join(figures)} turns {turns}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Results:
    machine: dict[str, Any]
    settings: dict[str, Any]
    rows: list[Row]

    @classmethod
    def of(cls, rows: list[Row], settings: Settings) -> Self:
        portable = {name: value for name, value in asdict(settings).items() if name != "data"}
        return cls(describe_machine(), portable, rows)

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = json.loads(path.read_text(encoding="utf-8"))
        return cls(stored["machine"], stored["settings"], [Row(**row) for row in stored["rows"]])

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")


def describe_machine() -> dict[str, Any]:
    versions = {"Python": platform.python_version()}
    for name in PACKAGES:
        for installed in metadata.distributions(name=name):
            versions[name] = installed.version
    return {
        "date": date.today().isoformat(),
        "system": f"{platform.system()} {platform.machine()}",
        "processor": get_host_cpu_name(),
        "cores": joblib.cpu_count(),
        "versions": versions,
    }
