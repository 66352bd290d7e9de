"""How a forest's fit changes with threads, with rows, and with narrower vector instructions."""

import json
import math
import platform
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace

from benchmarks import tables
from benchmarks.markdown import Ratio, figure_columns, table
from benchmarks.processes import run_python
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, INTELEX
from benchmarks.suites import forests, memory
from benchmarks.turns import Contender, compare

TREES = 50
TALL_TREES = 10
MOST_CELLS = 2_000_000  # larger tables leave time for too few turns
ONE, TWO, FEW, MANY = "1 thread", "2 threads", "rows", "10x the rows"
AVX2 = {"NUMBA_CPU_NAME": "znver3", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+lzcnt,+popcnt"}


def measure(settings: Settings) -> Iterator[Row]:
    generated = replace(settings, data=None)
    for data in tables.numeric_tables(settings):
        if data.X_train.size > MOST_CELLS:
            continue
        sides = {
            label: Contender(BOSCO, data, parameters={"n_jobs": n}) for n, label in enumerate((ONE, TWO), 1)
        }
        yield Row({"Table": data.name, "Training size": data.shape}, compare(sides, settings))
    tall = tables.numeric_tables(replace(generated, rows=10 * settings.rows))
    for few, many in zip(tables.numeric_tables(generated), tall, strict=True):
        pair = {FEW: few, MANY: many}
        contenders = {label: Contender(BOSCO, data) for label, data in pair.items()}
        samples = compare(contenders, replace(settings, trees=TALL_TREES))
        for label, data in pair.items() if samples and sys.platform != "win32" else ():
            samples[label] |= memory.probe(data, [BOSCO], TALL_TREES, settings.threads)[BOSCO]
        yield Row({"Table": few.name, "Training size": few.shape}, samples)
    if platform.machine() in ("x86_64", "AMD64"):
        chosen = asdict(
            replace(generated, sides=[side for side in settings.sides if side in (BOSCO, INTELEX)])
        )
        for line in run_python("-m", __spec__.name, json.dumps(chosen), **AVX2).splitlines():
            yield Row(**json.loads(line))


def report(results: Results) -> str:
    def rows_with(side: str) -> list[Row]:
        return [row for row in results.rows if side in row.sides]

    rows = results.settings["rows"]
    n_log_n = 10 * math.log(10 * rows, rows)
    narrow = figure_columns([BOSCO, INTELEX], "fit", "s") | {"Fit": Ratio("fit", [INTELEX])}
    return "\n\n".join(
        [
            f"{results.settings['trees']} trees, on one thread and on two:",
            table(
                rows_with(ONE), figure_columns([ONE, TWO], "fit", "s") | {"Gain": Ratio("fit", [ONE], TWO)}
            ),
            f"{TALL_TREES} trees, on ten times the rows. n log n would be {n_log_n:.1f}x:",
            table(
                rows_with(FEW),
                figure_columns([FEW, MANY], "fit", "s")
                | {"Time": Ratio("fit", [MANY], FEW), "Memory added": Ratio("added", [MANY], FEW)},
                False,
            ),
            f"Bosco compiled for AVX2 only, against {INTELEX} with all the machine's instructions:",
            table(rows_with(BOSCO), narrow | {"Predict": Ratio("predict", [INTELEX])}),
        ]
    )


if __name__ == "__main__":  # the process in which Numba is told of an older processor
    for measured in forests.measure(Settings(**json.loads(sys.argv[1]))):
        print(json.dumps(asdict(measured)))
