"""How a model's trees are combined: values = link(base + the mean over the trees of weight * leaf value)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

# From the columns of the raw predictions to those of the values. It may use + - * /, np.exp, np.log and
# np.maximum and nothing else, because exports run it on symbols to write it out (`export.formulas`).
Link: TypeAlias = Callable[[list[Any]], list[Any]]


@dataclass(frozen=True)
class Combination:
    """The defaults give the plain mean. What comes before the link is the *raw prediction*."""

    hard_voting: bool = False  # whether a leaf's value is 1 for its commonest class, in place of its shares
    weights: tuple[float, ...] = ()  # by tree
    base: tuple[float, ...] = ()  # by column of the raw prediction
    link: Link | None = None

    @property
    def is_mean(self) -> bool:
        return not (self.weights or self.base or self.link)

    def require_mean(self, reader: str) -> None:
        if not self.is_mean:
            raise ValueError(f"{reader} needs a model that is the plain mean of its trees.")

    def weight(self, tree: int) -> float:
        return self.weights[tree] if self.weights else 1.0

    def raw(self, means: np.ndarray) -> np.ndarray:
        return means + self.base if self.base else means

    def linked(self, raw: np.ndarray) -> np.ndarray:
        return np.column_stack(self.link(list(raw.T))) if self.link else raw


MEAN, MAJORITY = Combination(), Combination(hard_voting=True)
