"""Where a forest's trees grow. A back end holds the user's data, and turns seeds into trees."""

import warnings
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from sklearn.exceptions import DataConversionWarning

from bosco.cores import thread_count
from bosco.fitting.bagging import Bag, fingerprint
from bosco.fitting.factory import TreeFactory
from bosco.fitting.planning import plan
from bosco.fitting.samplers import bootstrap_for
from bosco.fitting.training import Training, read_training
from bosco.model import Model, Tree
from bosco.model.seen import SeenRows


@dataclass(frozen=True)
class GrownForest:
    model: Model  # with a tree for each seed
    max_features: int
    bags: list[Bag] = field(default_factory=list)  # empty if the trees' rows are not known
    attributes: dict[str, Any] = field(default_factory=dict)  # further fitted ones


class Backend(Protocol):
    """What `fit_forest` calls, in this order. Of the forest, a back end reads only the parameters."""

    def read(self, forest: Any, earlier: Model | None) -> Training | None:
        """The rows, or None if they are never in one place. `earlier` is the model of a warm start."""

    def grow(self, forest: Any, seeds: list[int]) -> GrownForest: ...


def forest_factory(forest: Any, training: Training, n_threads: int, borrows: bool = False) -> TreeFactory:
    drawing = training.n_rows, forest.max_samples, training.weights, training.groups
    sampler = bootstrap_for(*drawing) if forest.bootstrap else None
    problem = plan(
        forest.estimator, training, n_threads, in_forest=True, borrows=borrows, n_trees=forest.n_estimators
    )
    seen = SeenRows.of(training.matrix, training.y)
    if sampler is None:
        return TreeFactory(problem, training.task, training.weights, seen=seen)
    balances_draws = getattr(forest, "class_weight", None) == "balanced_subsample"
    weights = None if sampler.groups is None else training.weights
    return TreeFactory(problem, training.task, weights, sampler, balances_draws, seen)


@dataclass
class InMemory:
    """A table in this process, and trees grown on its threads."""

    borrows: ClassVar[bool] = True  # whether the factory may refer to the user's array
    X: Any
    y: Any
    sample_weight: Any
    groups: Any = field(default=None, kw_only=True)

    def read(self, forest: Any, earlier: Model | None) -> Training:
        self.training = read_training(forest, self.X, self.y, self.sample_weight, earlier, self.groups)
        if self.training.task.n_outputs == 1 and len(getattr(self.y, "shape", ())) == 2:
            message = "A column-vector y was passed when a 1d array was expected. It is read as one output."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        return self.training

    def grow(self, forest: Any, seeds: list[int]) -> GrownForest:
        training = self.training
        factory = forest_factory(forest, training, thread_count(forest.n_jobs), self.borrows)
        model = Model(training.schema, training.task, self.grow_trees(forest, factory, seeds))
        n_given, checksum = training.given_matrix.shape[0], fingerprint(training.matrix, training.y, None)
        bags = [Bag(n_given, training.rows, factory.sampler, seed, checksum) for seed in seeds]
        return GrownForest(model, factory.problem.settings.max_columns, bags)

    def grow_trees(self, forest: Any, factory: TreeFactory, seeds: list[int]) -> list[Tree]:
        if not forest.verbose:
            return factory.grow(seeds, thread_count(forest.n_jobs))
        from tqdm import tqdm  # slow to import, and most fits are silent

        with tqdm(total=len(seeds), desc="Growing", unit="tree") as bar:

            def count_tree() -> None:
                with bar.get_lock():
                    bar.update()

            return factory.grow(seeds, thread_count(forest.n_jobs), count_tree)
