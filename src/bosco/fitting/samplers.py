"""The ways in which a forest's trees draw their rows. A new one is a class here, listed in `SAMPLERS`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar, Self

import numpy as np

from bosco.engine.growing.bootstrap import draw_by_chances, draw_evenly
from bosco.storage.records.fields import Fields, Record

MOST_DRAWS = 2**31 - 2
_DRAW_STREAM = 1 << 40  # added to a tree's seed, so that its rows do not depend on its columns' draws


class Sampler(ABC):
    """A saved model holds a sampler and each tree's seed, and no rows. So a sampler's draws never change."""

    name: ClassVar[str]  # in saved models

    @abstractmethod
    def counts(self, seed: int) -> np.ndarray:
        """How often the tree with this seed draws each row, as int32."""

    @abstractmethod
    def record(self) -> Record:
        """What a saved model keeps of it."""

    @classmethod
    @abstractmethod
    def from_record(cls, fields: Fields, n_rows: int) -> Self: ...


@dataclass(frozen=True, eq=False)
class Bootstrap(Sampler):
    """Draws rows with replacement."""

    name = "splitmix64"
    n_rows: int
    n_draws: int
    chances: np.ndarray | None = None  # of each row, relative to the likeliest; None if all are equal

    @classmethod
    def of(cls, n_rows: int, max_samples: float | None, weights: np.ndarray | None = None) -> Self:
        n_draws = int(
            max_samples if isinstance(max_samples, Integral) else max(1, n_rows * (max_samples or 1))
        )
        if n_draws > MOST_DRAWS:
            raise ValueError(
                f"max_samples={max_samples} asks for {n_draws} draws, and the most is {MOST_DRAWS}."
            )
        if weights is None or weights.min() == weights.max():
            return cls(n_rows, n_draws)
        return cls(n_rows, n_draws, weights / weights.max())

    def counts(self, seed: int) -> np.ndarray:
        counts, seed = np.zeros(self.n_rows, np.int32), seed + _DRAW_STREAM
        if self.chances is None:
            draw_evenly(counts, self.n_draws, seed)
        else:
            scratch = np.empty(self.n_rows), np.empty(self.n_rows, np.int32)
            draw_by_chances(counts, self.n_draws, seed, self.chances, float(self.chances.sum()), *scratch)
        return counts

    def record(self) -> Record:
        return {"draws": self.n_draws} | ({} if self.chances is None else {"chances": self.chances})

    @classmethod
    def from_record(cls, fields: Fields, n_rows: int) -> Self:
        chances = fields.array("chances", np.float64, n_rows, 0, 1) if "chances" in fields else None
        fields.check(chances is None or chances.max() == 1, "chances", "do not reach 1")
        return cls(n_rows, fields.integer("draws", 1, MOST_DRAWS), chances)


SAMPLERS: dict[str, type[Sampler]] = {Bootstrap.name: Bootstrap}
