"""What a model predicts. A task is one module, with a subclass of `Task` and one of `Tree`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse

from bosco.engine.criteria import Criterion
from bosco.engine.growing.grower import TreeArrays
from bosco.model.seen import SeenRows
from bosco.model.tree import Tree


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """How y is read, which kind of tree holds it, and how a model's values become predictions.

    Encoded y is rows x outputs. *Values* are rows x `n_values`: numbers, or probabilities.
    """

    name: ClassVar[str]
    tree_class: ClassVar[type[Tree]]
    n_outputs: int
    classes: list[np.ndarray] = field(default_factory=list)  # by output, if y has any

    @classmethod
    @abstractmethod
    def read(cls, y: Any, n_rows: int) -> tuple[Self, np.ndarray]:
        """The task that the user's y sets, and y encoded."""

    def encode(self, y: Any, n_rows: int) -> np.ndarray:
        """Other rows' y, encoded as that of the training rows was."""
        found, encoded = self.read(y, n_rows)
        if found.n_outputs != self.n_outputs:
            raise ValueError(f"The model has {self.n_outputs} output(s), but y has {found.n_outputs}.")
        return self.translate(found, encoded)

    def translate(self, source: "Task", y: np.ndarray, refusal: str | None = None) -> np.ndarray:
        """From another table's encoding to this one. With a `refusal`, what this lacks is an error."""
        return y

    @abstractmethod
    def decode(self, y: np.ndarray) -> np.ndarray:
        """Encoded y in the form that the user gave it."""

    @abstractmethod
    def choose(self, values: np.ndarray) -> np.ndarray:
        """The encoded y that values predict."""

    def predictions(self, values: np.ndarray) -> np.ndarray:
        return self.decode(self.choose(values))

    @abstractmethod
    def losses(self, values: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Each row's error: the mean over the outputs."""

    @abstractmethod
    def score(self, values: np.ndarray, y: np.ndarray) -> float:
        """What an estimator's `score` gives."""

    @abstractmethod
    def targets(self, y: np.ndarray) -> scipy.sparse.csr_array:
        """Rows x values: numbers within 1, whose means tell groups of rows apart."""

    @abstractmethod
    def engine_outputs(
        self, y: np.ndarray, criterion: Criterion
    ) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The engine's `labels` and `targets`."""

    def check(self, y: np.ndarray, criterion: Criterion) -> None:  # noqa: B027
        """Refuse a y that no tree can be grown on."""

    @abstractmethod
    def oob_attributes(self, values: np.ndarray) -> dict[str, Any]:
        """scikit-learn's attribute for the out-of-bag values."""

    def attributes(self) -> dict[str, Any]:
        """scikit-learn's fitted attributes that describe y."""
        return {"n_outputs_": self.n_outputs}

    @property
    def n_classes(self) -> tuple[int, ...]:
        return tuple(map(len, self.classes))

    def by_output(self, values: np.ndarray) -> list[np.ndarray]:
        """A table of values for each output."""
        if self.n_outputs == 1:
            return [values]
        return np.split(values, np.cumsum(self.n_classes or [1] * self.n_outputs)[:-1], axis=1)

    def is_like(self, other: "Task") -> bool:
        is_same_kind = (self.name, self.n_outputs) == (other.name, other.n_outputs)
        return is_same_kind and all(map(np.array_equal, self.classes, other.classes))

    def make_tree(
        self, arrays: TreeArrays, criterion: Criterion, best_first: bool = False, seen: SeenRows | None = None
    ) -> Tree:
        return self.tree_class(arrays, criterion, self.n_classes, self.n_outputs, best_first, seen)
