"""The ways in which a forest's trees draw their rows. A new one is a class here, listed in `SAMPLERS`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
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
    groups: np.ndarray | None = None
    """Of the rows, if it draws whole groups. The rows' weights then multiply their counts."""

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


@dataclass(frozen=True, eq=False)
class GroupBootstrap(Sampler):
    """Draws groups with replacement, each with all its rows."""

    name = "splitmix64_groups"
    of_groups: Bootstrap
    groups: np.ndarray = field()

    def counts(self, seed: int) -> np.ndarray:
        return self.of_groups.counts(seed).take(self.groups)

    def record(self) -> Record:
        return self.of_groups.record() | {"groups": self.groups}

    @classmethod
    def from_record(cls, fields: Fields, n_rows: int) -> Self:
        groups = fields.array("groups", np.int32, n_rows, 0, n_rows - 1)
        return cls(Bootstrap.from_record(fields, int(groups.max()) + 1), groups)


def bootstrap_for(
    n_rows: int, max_samples: float | None, weights: np.ndarray | None, groups: np.ndarray | None
) -> Sampler:
    """With groups, `max_samples` still counts rows: as many groups are drawn as hold so many on average."""
    of_rows = Bootstrap.of(n_rows, max_samples, weights)
    if groups is None:
        return of_rows
    n_groups = int(groups.max()) + 1
    return GroupBootstrap(Bootstrap(n_groups, max(1, of_rows.n_draws * n_groups // n_rows)), groups)


SAMPLERS: dict[str, type[Sampler]] = {kind.name: kind for kind in (Bootstrap, GroupBootstrap)}
