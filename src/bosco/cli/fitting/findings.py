"""`Findings`: all that `fit` learned, for the terminal, JSON and the report to present."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

import bosco
from bosco.cli.fitting.leaks import Leak
from bosco.cli.fitting.preparing import Dataset
from bosco.cli.fitting.scoring import Figures
from bosco.cli.fitting.training import Trained
from bosco.cli.settings import ModelSettings
from bosco.cli.terminal import progress
from bosco.data import Notation
from bosco.data.column import PER_CENT
from bosco.data.spelling import trimmed
from bosco.table import counted

STYLES = {"comma": "decimal comma", "dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Findings:
    data: Dataset
    settings: ModelSettings
    trained: Trained
    evaluation: Figures
    why: str  # the rows were held out in that way
    others: list[Figures]  # by the other ways that were tried
    leaks: list[Leak]
    warnings: list[str]

    @cached_property
    def importance(self) -> list[tuple[str, float, float]]:
        """Each column's name, importance and its standard error, the most important first."""
        model, X, y = self.trained.model, self.data.X, self.data.y
        weigh = bosco.held_out_importance if self.data.rows_elsewhere else bosco.oob_importance
        trials = [partial(weigh, model, X, y)] if not self.trained.stand_ins else []
        for tree, held in self.trained.stand_ins:
            trials.append(partial(bosco.held_out_importance, tree, X[held], y.filter(held)))
        tables = []
        with progress("Weighing the columns", known=len(trials) > 1) as advance:
            for done, trial in enumerate(trials, 1):
                # A tiny table may leave no two unseen rows to shuffle.
                with suppress(ValueError):
                    tables.append(trial())
                advance(done / len(trials))
        if not tables:
            return []
        importance = np.mean([table["importance"] for table in tables], axis=0)
        errors = np.linalg.norm([table["std_error"] for table in tables], axis=0) / len(tables)
        rows = zip(self.data.places, importance.tolist(), np.nan_to_num(errors).tolist(), strict=True)
        return sorted(rows, key=lambda row: -row[1])

    def column_rows(self, with_numbers: bool = True) -> list[list[str]]:
        """How each column was read, under a row of headings."""
        rows = [["Column", "Read as", ""]]
        for name, verdict in self.data.verdicts.items():
            if verdict.kind == "number" and not with_numbers:
                continue
            details = [] if verdict.kind == "ignored" else self._details(name)
            kind = "set aside" if verdict.kind == "ignored" else verdict.kind
            rows.append([name, kind, "; ".join(filter(None, [verdict.reason, *details]))])
        return rows

    def as_dict(self) -> dict[str, Any]:
        data = self.data
        kinds = {name: "date" if one.kind == "duration" else one.kind for name, one in data.verdicts.items()}
        return {
            "task": data.task,
            "target": data.target.name,
            "rows": len(data.y) + data.rows_elsewhere,
            "rows_without_target": data.rows_without_target,
            "rows_set_aside": {reason: list(rows) for reason, rows in data.omissions.by_reason.items()},
            "columns": kinds,
            "set_aside": {name: one.reason for name, one in data.verdicts.items() if one.kind == "ignored"},
            "model": self.settings.family,
            "tuned": self.trained.tuned,
            **self.evaluation.as_dict(),
            "why": self.why,
            "other_scores": [asdict(other.score) for other in self.others],
            "leaks": [leak.columns for leak in self.leaks],
            "warnings": self.warnings,
        }

    def _details(self, name: str) -> list[str]:
        column, numbers = (
            self.data.X.schema.column(self.data.places[name]),
            self.data.X.matrix[:, self.data.places[name]],
        )
        notation, n_missing = column.notation or Notation(), int(np.isnan(numbers).sum())
        if column.levels:
            span = counted(len(column.levels), "value")
            others = [
                text
                for text in map(trimmed, notation.spellings)
                if text.removesuffix(".0") not in column.levels
            ]
            span += "".join(
                f"; {text!r} is taken for {column.decode(column.spellings.position(text))!r}"
                for text in others[:1]
            )
        else:
            show = "{:.10g}".format if column.kind == "number" else str
            span = (
                ""
                if column.empty
                else " to ".join(show(column.decode(end(numbers))) for end in (np.nanmin, np.nanmax))
            )
        in_unit = (
            "per cent, so 5% is 0.05"
            if notation.unit == PER_CENT
            else notation.unit and f"in {notation.unit}"
        )
        return [
            span,
            STYLES.get(notation.style or "", ""),
            in_unit or "",
            f"{n_missing:,} missing" if n_missing else "",
        ]
