"""The impurity of many sets of a node's rows at once: the sides of its candidate splits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bosco.engine.constants import TIE
from bosco.engine.criteria import Criterion, class_impurity, diverge
from bosco.engine.splitting.deviations import fenwick_size, links_size, running_deviations


class Prefixes(NamedTuple):
    """Sets of rows: set i is `order[: ends[i] + 1]`."""

    order: np.ndarray
    ends: np.ndarray

    def sizes(self) -> np.ndarray:
        return self.ends + 1

    def add(self, amounts: np.ndarray) -> np.ndarray:
        return amounts.take(self.order).cumsum().take(self.ends)

    def add_by_class(self, labels: np.ndarray, weights: np.ndarray) -> Iterator[np.ndarray]:
        labels, weights = labels.take(self.order), weights.take(self.order)
        for label in np.flatnonzero(np.bincount(labels)):
            yield (weights * (labels == label)).cumsum().take(self.ends)

    def as_prefixes(self) -> Iterator["Prefixes"]:
        yield self


@dataclass(frozen=True)
class Groups:
    """Sets of rows: set i is the rows whose entry in `numbers` is i."""

    numbers: np.ndarray

    def joined(self, by_group: np.ndarray) -> np.ndarray:
        """Each set's sum, from those of the groups."""
        return by_group

    def sizes(self) -> np.ndarray:
        return self.joined(np.bincount(self.numbers))

    def add(self, amounts: np.ndarray) -> np.ndarray:
        return self.joined(np.bincount(self.numbers, amounts))

    def add_by_class(self, labels: np.ndarray, weights: np.ndarray) -> Iterator[np.ndarray]:
        n_groups, n_classes = int(self.numbers.max()) + 1, int(labels.max()) + 1
        table = np.bincount(labels.astype(np.intp) * n_groups + self.numbers, weights, n_classes * n_groups)
        return map(self.joined, table.reshape(n_classes, n_groups))

    def as_prefixes(self) -> Iterator[Prefixes]:
        by_group = np.argsort(self.numbers, kind="stable")
        return map(_whole, np.split(by_group, self.sizes().cumsum()[:-1]))


@dataclass(frozen=True)
class Subsets(Groups):
    """Sets of rows: set i joins the groups that `members[i]` marks."""

    members: np.ndarray

    def joined(self, by_group: np.ndarray) -> np.ndarray:
        return self.members @ by_group

    def as_prefixes(self) -> Iterator[Prefixes]:
        return (_whole(np.flatnonzero(marks[self.numbers])) for marks in self.members)


@dataclass(frozen=True)
class FirstGroups(Groups):
    """Sets of rows: set i joins the groups `order[: ends[i] + 1]`."""

    order: np.ndarray
    ends: np.ndarray

    def joined(self, by_group: np.ndarray) -> np.ndarray:
        return Prefixes(self.order, self.ends).add(by_group)

    def as_prefixes(self) -> Iterator[Prefixes]:
        yield Prefixes(np.argsort(np.argsort(self.order)[self.numbers]), self.sizes() - 1)


def _whole(rows: np.ndarray) -> Prefixes:
    return Prefixes(rows, np.array([len(rows) - 1]))


class Sides(NamedTuple):
    """Arrays with an entry for each set of rows."""

    rows: np.ndarray
    weight: np.ndarray
    impurity: np.ndarray


@dataclass(frozen=True)
class NodeTargets:
    """The targets and weights of one node's rows. Impurity is the mean over the outputs, as in `tree_`."""

    criterion: Criterion
    y: np.ndarray  # rows x outputs
    weights: np.ndarray

    @cached_property
    def centred(self) -> np.ndarray:
        """Outputs x rows, minus their median, so that a large offset costs sums of squares no precision."""
        return np.ascontiguousarray((self.y - np.quantile(self.y, 0.5, axis=0, method="lower")).T)

    @cached_property
    def _unweighted(self) -> bool:
        return bool((self.weights == 1).all())

    def summands(self) -> Iterator[np.ndarray]:
        """What each row adds to each sum: its weight in each class that occurs, or each weighted output."""
        for output, column in enumerate(self.y.T):
            if self.criterion.classifies:
                for label in np.flatnonzero(np.bincount(column)):
                    yield self.weights * (column == label)
            else:
                yield self.weights * self._values(output)

    def _values(self, output: int) -> np.ndarray:
        return self.y[:, output] if self.criterion.positive_targets else self.centred[output]

    def whole(self) -> Sides:
        """All the rows, as one set."""
        return self.sides(Groups(np.zeros(len(self.y), np.intp)))

    def sides(self, sets: Prefixes | Groups) -> Sides:
        rows = sets.sizes()
        weight = rows.astype(np.float64) if self._unweighted else sets.add(self.weights)
        of_numbers = self._absolute_error if self.criterion.uses_medians else self._mean_divergence
        measure = self._class_impurity if self.criterion.classifies else of_numbers
        impurity = sum(measure(sets, output, weight) for output in range(self.y.shape[1]))
        return Sides(rows, weight, np.maximum(impurity, 0) * self.criterion.unit / self.y.shape[1])

    def _class_impurity(self, sets: Prefixes | Groups, output: int, weight: np.ndarray) -> np.ndarray:
        by_class = sets.add_by_class(self.y[:, output], self.weights)
        terms = (class_impurity(self.criterion.divergence, part / weight, 1.0) for part in by_class)
        return sum(terms, np.zeros(len(weight)))

    def _mean_divergence(self, sets: Prefixes | Groups, output: int, weight: np.ndarray) -> np.ndarray:
        """The targets' mean divergence from their mean.

        It is their mean divergence from any fixed point, minus the mean's own divergence from that point.
        """
        divergence = self.criterion.divergence
        values = self._values(output)
        point = (values.max() or 1.0) if self.criterion.positive_targets else 0.0
        whole = sets.add(self.weights * diverge(divergence, values, point)) / weight
        explained = diverge(divergence, sets.add(self.weights * values) / weight, point)
        return np.where(whole - explained > TIE * np.abs(whole), whole - explained, 0)

    def _absolute_error(self, sets: Prefixes | Groups, output: int, weight: np.ndarray) -> np.ndarray:
        """The targets' mean distance from their median."""
        found = []
        for order, ends in sets.as_prefixes():
            targets, n_rows = self.centred[output, order], len(order)
            by_target, places = np.argsort(targets), np.empty(n_rows, np.int64)
            places[by_target] = np.arange(n_rows)
            scratch, costs = (
                (np.empty(links_size(n_rows), np.int32), np.empty(fenwick_size(n_rows))),
                np.empty(n_rows),
            )
            running_deviations(places, self.weights[order[by_target]], targets[by_target], *scratch, costs)
            found.append(costs[ends])
        return np.concatenate(found) / weight
