"""Making an ordering of a column the loaded one, without losing the ranks of the best column so far."""

from bosco.engine.constants import NONE
from bosco.engine.jit.compiling import inlined, optional, step
from bosco.engine.jit.memory import swap
from bosco.engine.splitting.columns import gather, put_missing_first
from bosco.engine.splitting.levels import arrange_levels, number_levels
from bosco.engine.state import MISSING_FIRST, MISSING_LAST, Levels, Work


@inlined
def splits_by_levels(work: Work, index: int) -> bool:
    return (
        work.levels is not None
        and work.table.columns[index].n_levels > 0
        and work.orders.starts[index] == NONE
    )


@inlined
def _swap_columns(work: Work) -> None:
    swap(work, "column", "spare_column")


@inlined
def load_plain(work: Work, index: int) -> None:
    if work.column.index == work.best.column and work.column.ordering == work.best.ordering:
        _swap_columns(work)
    gather(work, index)


@step
def load_ordering(work: Work, index: int, ordering: int) -> None:
    if splits_by_levels(work, index):
        load_plain(work, index)
        _load_levels(work.levels, work, ordering)
    elif work.spare_column.index == index and work.spare_column.ordering == ordering:
        _swap_columns(work)
    elif work.column.index != index or work.column.ordering != ordering:
        is_kept = work.column.index == work.best.column and work.column.ordering == work.best.ordering
        if is_kept or work.column.index != index or work.column.ordering != MISSING_LAST:
            load_plain(work, index)
        if ordering == MISSING_FIRST:
            put_missing_first(work.column, work.node.size, work.table.columns[index].n_values)


@optional
def _load_levels(levels: Levels, work: Work, ordering: int) -> None:
    number_levels(levels, work)
    arrange_levels(levels, work, ordering)
