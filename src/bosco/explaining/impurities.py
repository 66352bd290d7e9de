"""The impurity of many sets of a node's rows at once: the sides of its candidate splits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from bosco.engine.deviations import running_deviations
from bosco.engine.memory import Span
from bosco.engine.state import ABSOLUTE, ENTROPY, POISSON

_ROUNDING = 1e-12  # an impurity this small beside the sums that it came from is 0


class Prefixes(NamedTuple):
    """Each set is the rows in an order, up to and including one of the `ends`."""

    order: Span
    ends: Span

    def sizes(self) -> Span:
        return self.ends + 1

    def add(self, amounts: Span) -> Span:
        return amounts.take(self.order).cumsum().take(self.ends)

    def as_prefixes(self) -> Iterator["Prefixes"]:
        yield self


class Groups(NamedTuple):
    """Each row is in a numbered group. Each set is one group, or those that its row of `members` marks."""

    numbers: Span
    members: Span | None = None

    def sizes(self) -> Span:
        return self.add(None)

    def add(self, amounts: Span | None) -> Span:
        sums = np.bincount(self.numbers, amounts)
        return sums if self.members is None else self.members @ sums

    def as_prefixes(self) -> Iterator[Prefixes]:
        for place in range(self.numbers.max() + 1 if self.members is None else len(self.members)):
            inside = self.numbers == place if self.members is None else self.members[place, self.numbers]
            rows = np.flatnonzero(inside)
            yield Prefixes(rows, np.array([len(rows) - 1]))


class Sides(NamedTuple):
    """Arrays with an entry for each set of rows."""

    rows: Span
    weight: Span
    impurity: Span


@dataclass(frozen=True)
class Scorer:
    """One node's rows. Impurity is the mean over the outputs, as in `tree_`."""

    criterion: int
    classifies: bool
    y: Span  # rows x outputs
    weights: Span

    @cached_property
    def centred(self) -> Span:
        """Outputs x rows. Around a middle value, sums of squares lose nothing to a large offset."""
        return np.ascontiguousarray((self.y - np.quantile(self.y, 0.5, axis=0, method="lower")).T)

    @cached_property
    def _unweighted(self) -> bool:
        return bool((self.weights == 1).all())

    def targets(self) -> Iterator[Span]:
        """What is summed, by row: the weight in each class that occurs, or each weighted output."""
        for output, column in enumerate(self.y.T):
            if self.classifies:
                for label in np.flatnonzero(np.bincount(column)):
                    yield self.weights * (column == label)
            else:
                yield self.weights * (column if self.criterion == POISSON else self.centred[output])

    def score(self, sets: Prefixes | Groups) -> Sides:
        rows = sets.sizes()
        weight = rows.astype(np.float64) if self._unweighted else sets.add(self.weights)
        impurity = np.zeros(len(rows))
        for output, amounts in enumerate(self.targets()):
            if self.criterion == ABSOLUTE:
                impurity += self._deviations(sets, output) / weight
                continue
            mean = sets.add(amounts) / weight
            if self.classifies:
                impurity += -xlogy(mean, mean) / np.log(2) if self.criterion == ENTROPY else mean * (1 - mean)
                continue
            if self.criterion == POISSON:
                whole, explained = sets.add(xlogy(amounts, self.y[:, output])) / weight, xlogy(mean, mean)
            else:
                whole, explained = sets.add(amounts * self.centred[output]) / weight, mean * mean
            impurity += np.where(whole - explained > _ROUNDING * np.abs(whole), whole - explained, 0)
        return Sides(rows, weight, np.maximum(impurity, 0) / self.y.shape[1])

    def _deviations(self, sets: Prefixes | Groups, output: int) -> Span:
        found = []
        for order, ends in sets.as_prefixes():
            targets = self.centred[output, order]
            by_target, places, costs = (
                np.argsort(targets),
                np.empty(len(order), np.int64),
                np.empty(len(order)),
            )
            places[by_target] = np.arange(len(order))
            tree = np.zeros(2 * len(order) + 2)
            running_deviations(places, self.weights[order[by_target]], targets[by_target], tree, costs)
            found.append(costs[ends])
        return np.concatenate(found)
