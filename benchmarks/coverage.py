"""How often the headline of `bosco fit` holds the score on new rows. Run `python -m benchmarks.coverage`."""

import io
import sys
from contextlib import redirect_stderr
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

import bosco
from bosco.cli.fitting.holding import fit_and_score
from bosco.cli.fitting.preparing import prepare
from bosco.cli.settings import ColumnSettings, FileSettings, HoldingSettings, ModelSettings

KINDS = ("independent", "grouped", "copied", "drifting")
N_NEW_ROWS = 20_000


class Trial(NamedTuple):
    is_held: bool  # by the interval
    excess: float  # of the headline over the score on new rows
    random_excess: float  # the same with --independent
    is_taken_for_other: bool


def tables(kind: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """300 to 1,500 rows, and new ones. Half have two classes, and half have a category and a date."""
    random = np.random.default_rng([seed, KINDS.index(kind)])
    n_rows, size = random.integers(300, 1500), random.integers(3, 9)
    total = n_rows + (n_rows // 4 if kind == "drifting" else N_NEW_ROWS)
    X, shop = random.normal(size=(total, 5)).round(2), random.integers(25, size=total)
    frame, effect = pd.DataFrame(X).add_prefix("x"), np.zeros(total)
    if kind == "grouped":
        customer = np.append(random.integers(n_rows // size, size=n_rows), n_rows + np.arange(N_NEW_ROWS))
        X[:, 1:3] = frame[["x1", "x2"]] = X[customer, 1:3]
        frame["customer_id"], effect = 1000 + customer, 1.5 * random.normal(size=total)[customer]
    if kind == "drifting":
        effect = 3 * np.sin(np.arange(total) * 6 * np.pi / n_rows + random.uniform(0, 7)) * X[:, 4]
        effect += 2 * np.sin(np.arange(total) * 8 * np.pi / n_rows + random.uniform(0, 7))
    if kind == "drifting" or seed % 4 > 1:
        days = np.arange(total) if kind == "drifting" else random.integers(1000, size=total)
        frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
        frame["shop"], effect = [f"s{own}" for own in shop], effect + random.normal(size=25)[shop] / 2
    signal = X[:, 0] + X[:, 1] * (X[:, 2] > 0) + effect + random.normal(size=total)
    frame["y"] = np.where(signal > 0, "yes", "no") if seed % 2 else signal.round(3)
    old, new = frame[:n_rows], frame[n_rows:]
    if kind == "copied":
        old = pd.concat([old, old.sample(frac=random.uniform(0.1, 1), random_state=seed)]).sample(
            frac=1, random_state=seed
        )
    return old, new


def trial(kind: str, seed: int) -> Trial:
    old, new = tables(kind, seed)
    with TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        old.to_csv(path := Path(folder, "table.csv"), index=False)
        data = prepare(path, FileSettings(), ColumnSettings("y"))
        chosen, plain = (
            fit_and_score(data, FileSettings(), ModelSettings(), HoldingSettings(is_independent=stated))
            for stated in (False, True)
        )
    score = chosen.figures.score
    truth, plain_truth = (
        bosco.evaluate(one.trained.model, new, new["y"]).score(score.name) for one in (chosen, plain)
    )
    is_other = score != plain.figures.score
    return Trial(
        score.low <= truth <= score.high,
        score.value - truth,
        plain.figures.score.value - plain_truth,
        is_other,
    )


if __name__ == "__main__":
    n_tables = int(sys.argv[1]) if sys.argv[1:] else 200
    print("| Rows | Not scored by random rows | The interval holds | Too high by | With `--independent` |")
    print("|---|---:|---:|---:|---:|")
    for kind in KINDS:
        held, excess, random_excess, other = np.mean([trial(kind, seed) for seed in range(n_tables)], axis=0)
        print(f"| {kind.title()} | {other:.1%} | {held:.1%} | {excess:.3f} | {random_excess:.3f} |")
