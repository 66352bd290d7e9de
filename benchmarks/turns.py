"""Taking turns: sides alternate, so that a busy spell on the machine falls on all of them."""

import gc
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any

from benchmarks.results import Samples
from benchmarks.settings import Settings
from benchmarks.sides import make_model
from benchmarks.tables import Table

Trial = Callable[[int], dict[str, float]]  # from a seed to the figures of one turn
WARM_UP_TREES = 2
PREDICT_REPEATS, PREDICT_BUDGET = 5, 0.2


def seconds(action: Callable[[], object]) -> float:
    start = perf_counter()
    action()
    return perf_counter() - start


def typical_seconds(predict: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """The median time of a call, over as many of the inputs as the budget allows."""
    times: list[float] = []
    for X in inputs:
        times.append(seconds(partial(predict, X)))
        if sum(times) > PREDICT_BUDGET:
            break
    return median(times)


def take_turns(trials: Mapping[str, Trial], settings: Settings) -> dict[str, Samples]:
    """Run each trial once for each seed, until its repeats or its time budget are used up."""
    samples: dict[str, Samples] = {side: {} for side in trials}
    spent = dict.fromkeys(trials, 0.0)
    for seed in range(settings.repeats):
        for side, trial in trials.items():
            if seed > 0 and spent[side] >= settings.budget:
                continue
            gc.collect()
            start = perf_counter()
            for figure, value in trial(seed).items():
                samples[side].setdefault(figure, []).append(value)
            spent[side] += perf_counter() - start
    return samples


def default_score(model: Any, table: Table) -> float:
    return model.score(table.X_test, table.y_test)


@dataclass(frozen=True)
class Contender:
    """One side's model on one table."""

    side: str
    table: Table
    family: str = "RandomForest"
    parameters: dict[str, Any] = field(default_factory=dict)
    sample_weight: Any = None
    score: Callable[[Any, Table], float] = default_score

    def fit(self, trees: int, threads: int, seed: int) -> tuple[Any, float]:
        """The fitted model, and the seconds that its fit took."""
        table = self.table
        parameters = {"n_estimators": trees, "n_jobs": threads, "random_state": seed} | self.parameters
        model = make_model(self.side, table.task, self.family, **parameters)
        return model, seconds(lambda: model.fit(table.X_train, table.y_train, self.sample_weight))

    def warm_up(self, settings: Settings) -> None:
        # On the whole table, because a sample of it might need other kernels.
        model, _ = self.fit(WARM_UP_TREES, settings.threads, seed=0)
        model.predict(self.table.X_test)

    def trial(self, settings: Settings) -> Trial:
        """Warm up, and return the trial that fits, predicts and scores."""
        self.warm_up(settings)

        def run(seed: int) -> dict[str, float]:
            model, fit = self.fit(settings.trees, settings.threads, seed)
            predict = typical_seconds(model.predict, [self.table.X_test] * PREDICT_REPEATS)
            return {"fit": fit, "predict": predict, "score": float(self.score(model, self.table))}

        return run


def compare(contenders: Mapping[str, Contender], settings: Settings) -> dict[str, Samples]:
    """Fit time, predict time and score of each contender whose side was chosen."""
    chosen = {label: one for label, one in contenders.items() if one.side in settings.sides}
    return take_turns({label: one.trial(settings) for label, one in chosen.items()}, settings)
