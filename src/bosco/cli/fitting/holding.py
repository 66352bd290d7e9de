"""Choosing how to hold rows out, so that the headline score is the one that new data will get.

Random rows are scored first. Where the table has subjects or dates, new subjects or later dates are scored
too, and a score that is clearly lower becomes the headline.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import scipy.sparse

from bosco.cli.columns.kinds import Verdict
from bosco.cli.errors import InputError
from bosco.cli.files.layout import find_column
from bosco.cli.fitting import structure
from bosco.cli.fitting.preparing import Dataset
from bosco.cli.fitting.scoring import Figures, figures_of, headline_name
from bosco.cli.fitting.structure import Subjects
from bosco.cli.fitting.training import Trained, fit_tree, train, train_on_earlier
from bosco.cli.settings import FileSettings, HoldingSettings, ModelSettings
from bosco.data.targets import renumbered
from bosco.diagnostics.intervals import standard_error
from bosco.table import counted

LATER_SHARE, FEWEST_LATER_ROWS, FEWEST_ROWS_TO_LOOK = 0.25, 5, 50
CLEAR_ERRORS, CLEAR_DROP = 2.5, 0.02  # a score is clearly lower by so many standard errors, and by so much
ALLOWANCE = 1.05  # on the loss, since a model of earlier rows has fewer to learn from
FILE_ORDER = "rows"  # for --time


@dataclass(frozen=True, eq=False)
class Outcome:
    data: Dataset
    trained: Trained
    figures: Figures
    why: str = ""  # the rows were held out in this way
    others: list[Figures] = field(default_factory=list)

    def remarking(self, sentence: str) -> "Outcome":
        return replace(self, why=f"{self.why} {sentence}".strip())


def fit_and_score(
    data: Dataset, files: FileSettings, settings: ModelSettings, holding: HoldingSettings
) -> Outcome:
    fitter = _Fitter(data, settings, holding)
    if holding.group or holding.time:
        return fitter.as_stated(files)
    usual = fitter.by_random_rows()
    if holding.is_independent or len(data.y) < FEWEST_ROWS_TO_LOOK:
        return usual
    subjects, dates = structure.find_subjects(data, fitter.copies), structure.find_dates(data, files)
    chosen, others = usual, list[Outcome]()
    if subjects:
        chosen, other = _weigh_groups(fitter, usual, subjects)
        others.append(other)
    if dates and (later := fitter.by_time(chosen, *dates)):
        chosen, other = (later, chosen) if fitter.is_clearly_lower(later, chosen) else (chosen, later)
        others.append(other)
    is_random = not dates and chosen.trained is usual.trained
    is_in_order = is_random and structure.errors_follow_neighbours(*fitter.in_file_order(chosen))
    if is_in_order and (later := fitter.by_time(chosen, FILE_ORDER, np.arange(len(data.y), dtype=float))):
        chosen = chosen.remarking(
            "Neighbouring rows have like errors, as rows in time order do. If new rows will follow these, "
            f"expect the score on later rows, and fit again with --time {FILE_ORDER}."
        )
        others.append(later)
    return fitter.pruned_alike(replace(chosen, others=[other.figures for other in others]))


def _weigh_groups(fitter: "_Fitter", usual: Outcome, subjects: Subjects) -> tuple[Outcome, Outcome]:
    """The scores on random rows and on new groups, with the headline first."""
    grouped, name = fitter.by_groups(subjects), subjects.name
    is_lower = fitter.is_clearly_lower(grouped, usual)
    if subjects.may_be_category:
        advice = f"If new rows will be of other values of {name!r}, fit again with --group."
        return usual.remarking(advice) if is_lower else usual, grouped
    if is_lower:
        return grouped, usual
    if subjects.is_named_so and name in usual.data.places:
        return replace(grouped, why=f"{name!r} names groups of rows, so whole groups were held out."), usual
    return usual, grouped


class _Fitter:
    def __init__(self, data: Dataset, settings: ModelSettings, holding: HoldingSettings) -> None:
        self.data, self.settings, self.holding = data, settings, holding
        self.copies = None if holding.is_independent else structure.find_copies(data.X.matrix, data.y)
        self.name = headline_name(data.y, data.task)

    def as_stated(self, files: FileSettings) -> Outcome:
        group, time = self.holding.group, self.holding.time
        if group:
            name = self._find(group)
            outcome = self.by_groups(Subjects(name, structure.groups_in(self.data, name), True))
            outcome = replace(outcome, why="Whole groups were held out, as you asked.")
        else:
            outcome = self.by_random_rows()
        if not time:
            return outcome
        is_order = time == FILE_ORDER and time not in self.data.verdicts
        name = time if is_order else self._find(time)
        times = (
            np.arange(len(self.data.y), dtype=float)
            if is_order
            else structure.times_in(self.data, name, files)
        )
        if times is None:
            raise InputError(f"--time needs a column of dates or numbers, and {name!r} holds neither.")
        if not (later := self.by_time(outcome, name, times, keeps_apart=bool(group))):
            rows = "rows of new groups" if group else "rows"
            raise InputError(f"Too few {rows} with different targets come late enough to give a score.")
        return self.pruned_alike(
            replace(later, why="The latest rows were held out, as you asked.", others=[outcome.figures])
        )

    def by_random_rows(self) -> Outcome:
        trained = train(self.data.X, self.data.y, self.data.task, self.settings, self.copies)
        if self.copies is None:
            return self._outcome(self.data, trained)
        n_copies = counted(len(self.copies) - self.copies.max() - 1, "row is a copy", "rows are copies")
        return self._outcome(
            self.data, trained, f"{n_copies} of others, so each row was held out with its copies."
        )

    def by_groups(self, subjects: Subjects) -> Outcome:
        data, name = self.data, subjects.name
        if name in data.places and (subjects.is_named_so or data.verdicts[name].kind != "number"):
            data = data.without([name], Verdict("ignored", "it names groups of rows"))
        trained = train(data.X, data.y, data.task, self.settings, _joined(subjects.groups, self.copies))
        why = (
            f"Rows that share their {name!r} are alike, so a model that has seen one knows the others. If "
            "new rows will be of the same groups, pass --independent."
        )
        return self._outcome(data, replace(trained, method=f"new groups of {name!r}"), why)

    def by_time(
        self, whole: Outcome, name: str, times: np.ndarray, keeps_apart: bool = False
    ) -> Outcome | None:
        """The model of `whole`, scored on the latest rows. None if they are too few."""
        if np.isnan(times).all():
            return None
        cut = np.nanquantile(times, 1 - LATER_SHARE, method="lower")
        is_later = times > cut if (times > cut).any() else times >= cut
        is_earlier, apart = ~is_later & (times == times), whole.trained.groups if keeps_apart else self.copies
        if apart is not None:
            is_later &= ~np.isin(apart, apart[is_earlier])
        data = whole.data
        if any(
            mask.sum() < FEWEST_LATER_ROWS or data.y.filter(mask).n_unique() < 2
            for mask in (is_earlier, is_later)
        ):
            return None
        trained = train_on_earlier(
            data.X, data.y, data.task, self.settings, whole.trained, times, is_earlier, is_later
        )
        method = "later rows" if name == FILE_ORDER else f"later {name!r}"
        why = (
            f"Rows that are close in {name!r} are alike, so random rows are easier than the future. If new "
            "rows will be of the same period, pass --independent."
        )
        return self._outcome(data, replace(trained, method=method), why)

    def pruned_alike(self, outcome: Outcome) -> Outcome:
        """A tree that is scored on later rows is pruned on whole periods."""
        data, trained = outcome.data, outcome.trained
        if self.settings.family != "tree" or trained.periods is None:
            return outcome
        tree = fit_tree(data.X, data.y, data.task, self.settings, trained.periods, by_period=True)
        return replace(outcome, trained=replace(trained, model=tree))

    def is_clearly_lower(self, outcome: Outcome, usual: Outcome) -> bool:
        """Judged on the rows that both have scored, against what independent rows would allow."""
        rows = np.intersect1d(outcome.trained.rows, usual.trained.rows)
        if len(rows) < FEWEST_LATER_ROWS:
            return False
        own, other = (
            one.trained.evaluation(self.data.y, self.holding.positive, rows) for one in (outcome, usual)
        )
        rises = own.losses() - ALLOWANCE * other.losses()
        is_large = other.score(self.name) - own.score(self.name) > CLEAR_DROP
        return bool(is_large and rises.mean() > CLEAR_ERRORS * standard_error(rises, None))

    def in_file_order(self, outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
        """The truth and the predictions of the rows that were scored, less copies."""
        rows = outcome.trained.rows
        if self.copies is not None:
            rows = np.intersect1d(rows, np.unique(self.copies, return_index=True)[1])
        evaluation = outcome.trained.evaluation(self.data.y, None, rows)
        return evaluation.truth, evaluation.values

    def _outcome(self, data: Dataset, trained: Trained, why: str = "") -> Outcome:
        evaluation = trained.evaluation(data.y, self.holding.positive)
        return Outcome(data, trained, figures_of(evaluation, self.name, trained.method), why)

    def _find(self, wanted: str) -> str:
        if (name := find_column(wanted, self.data.notes.names)) == self.data.target.name:
            raise InputError(f"{name!r} is the target, so it cannot say which rows to hold out.")
        return name


def _joined(groups: np.ndarray, copies: np.ndarray | None) -> np.ndarray:
    """Groups that share a copied row are one."""
    if copies is None:
        return groups
    from scipy.sparse.csgraph import connected_components

    firsts = np.unique(copies, return_index=True)[1]
    links = scipy.sparse.coo_array(
        (np.ones(len(groups)), (groups, groups[firsts][copies])), (groups.max() + 1,) * 2
    )
    joined = renumbered(connected_components(links, directed=False)[1][groups])
    return joined if 2 * joined.max() >= groups.max() else groups  # or they are equal by nature, and join all
