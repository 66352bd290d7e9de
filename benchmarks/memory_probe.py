"""One fit in a process of its own, which prints its memory use as JSON. It imports only that side."""

import json
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.sides import make_model


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def fit(folder: str, side: str, task: str, trees: str, threads: str) -> dict[str, float]:
    import numpy as np  # here, so that the launching process stays small

    model = make_model(side, task, n_estimators=int(trees), n_jobs=int(threads), random_state=0)
    X, y = np.load(Path(folder, "X.npy")), np.load(Path(folder, "y.npy"))
    before = peak_megabytes()
    model.fit(X, y)
    peak = peak_megabytes()
    return {"peak": peak, "added": peak - before}


if __name__ == "__main__":
    # Linux starts a process's peak at its parent's, so this small process stands between the
    # benchmark, which is large, and the fit.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(json.dumps(pool.submit(fit, *sys.argv[1:]).result()))
