"""`Surprises`: what new rows hold that a model cannot use as it is written."""

from collections import Counter
from typing import Any

import numpy as np

from bosco.cli.terminal import notice
from bosco.data import Column
from bosco.data.cells import Cells
from bosco.data.spelling import LEVEL_GAPS, trimmed
from bosco.table import counted


class Surprises:
    def __init__(self) -> None:
        self.n_blank_rows = 0
        self._n_unseen, self._unseen = Counter[str](), dict[str, str]()
        self._respelt = dict[str, tuple[str, Any]]()

    def note(self, column: Column, cells: Cells) -> None:
        """Count a category's new values, and keep one example of those and of a new spelling."""
        assert column.notation
        usual = {*LEVEL_GAPS, *column.notation.missing, *map(trimmed, column.notation.spellings)}
        usual.update(f"{level}{ending}" for level in column.levels for ending in ("", ".0"))
        unseen = []
        for cell, code in sorted((trimmed(cell), code) for code, cell in enumerate(cells.levels or ())):
            if cell in usual:
                continue
            if (level := column.decode(column.spellings.position(cell))) is None:
                unseen.append(code)
                self._unseen.setdefault(column.name, cell)
            elif isinstance(level, str):
                self._respelt.setdefault(column.name, (cell, level))
        if unseen:
            self._n_unseen[column.name] += int(np.isin(cells.values, unseen).sum())

    def tell(self) -> None:
        if self.n_blank_rows:
            notice(
                f"In {counted(self.n_blank_rows, 'row')}, every column that the model uses is missing, so "
                "the prediction says little. --skip-rows leaves out rows that are not data."
            )
        for name, (cell, level) in self._respelt.items():
            notice(f"Column {name!r} is spelt otherwise than in training: {cell!r} is taken for {level!r}.")
        for name, count in self._n_unseen.items():
            notice(
                f"In {counted(count, 'row')}, column {name!r} has a value that the model never saw, such as "
                f"{self._unseen[name]!r}. It counts as missing."
            )
