"""`Findings`: all that `fit` learned, for the terminal, JSON and the report to present."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

import bosco
from bosco.cli.columns.units import PER_CENT
from bosco.cli.fitting.leaks import Leak
from bosco.cli.fitting.preparing import Dataset
from bosco.cli.fitting.scoring import Evaluation
from bosco.cli.fitting.training import Trained
from bosco.cli.models import is_forest
from bosco.cli.settings import ModelSettings
from bosco.cli.terminal import progress
from bosco.data import spelling_unchecked
from bosco.table import counted

SPELLINGS = {"comma": "decimal comma", "dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Findings:
    data: Dataset
    settings: ModelSettings
    trained: Trained
    evaluation: Evaluation
    leaks: list[Leak]
    warnings: list[str]

    @cached_property
    def importance(self) -> list[tuple[str, float, float]]:
        """Each column's name, importance and its standard error, the most important first."""
        model, X, y = self.trained.model, self.data.X, self.data.y
        weigh = bosco.held_out_importance if self.data.rows_elsewhere else bosco.oob_importance
        trials = [partial(weigh, model, X, y)] if is_forest(model) else []
        for tree, held in self.trained.fold_trees:
            trials.append(partial(bosco.held_out_importance, tree, X.filter(held), y.filter(held)))
        tables = []
        with progress("Weighing the columns", known=len(trials) > 1) as advance:
            for done, trial in enumerate(trials, 1):
                # A tiny table may leave no two unseen rows to shuffle.
                with suppress(ValueError), spelling_unchecked():
                    tables.append(trial())
                advance(done / len(trials))
        if not tables:
            return []
        importance = np.mean([table["importance"] for table in tables], axis=0)
        errors = np.linalg.norm([table["std_error"] for table in tables], axis=0) / len(tables)
        rows = zip(X.columns, importance.tolist(), np.nan_to_num(errors).tolist(), strict=True)
        return sorted(rows, key=lambda row: -row[1])

    def column_rows(self) -> list[list[str]]:
        """How each column was read, under a row of headings."""
        rows = [["Column", "Read as", ""]]
        for name, verdict in self.data.verdicts.items():
            details = [] if verdict.kind == "ignored" else self._details(name)
            kind = "set aside" if verdict.kind == "ignored" else verdict.kind
            rows.append([name, kind, "; ".join(filter(None, [verdict.reason, *details]))])
        return rows

    def as_dict(self) -> dict[str, Any]:
        data = self.data
        kinds = {name: "date" if one.kind == "time" else one.kind for name, one in data.verdicts.items()}
        return {
            "task": data.task,
            "target": data.y.name,
            "rows": len(data.y) + data.rows_elsewhere,
            "rows_without_target": data.rows_without_target,
            "columns": kinds,
            "set_aside": {name: one.reason for name, one in data.verdicts.items() if one.kind == "ignored"},
            "model": self.settings.family,
            "tuned": self.trained.tuned,
            **self.evaluation.as_dict(),
            "leaks": [leak.columns for leak in self.leaks],
            "warnings": self.warnings,
        }

    def _details(self, name: str) -> list[str]:
        values, kind = self.data.X[name], self.data.verdicts[name].kind
        if kind == "category":
            span = counted(values.drop_nulls().n_unique(), "value")
        else:
            show = "{:.10g}".format if kind == "number" else str
            span = "" if values.min() is None else f"{show(values.min())} to {show(values.max())}"
        spelling = SPELLINGS.get(self.data.notes.spellings.get(name, ""), "")
        unit = self.data.notes.units.get(name, "")
        in_unit = "per cent, so 5% is 0.05" if unit == PER_CENT else unit and f"in {unit}"
        return [span, spelling, in_unit, f"{values.null_count():,} missing" if values.has_nulls() else ""]
