"""The records of what a forest remembers of its training rows: each tree's bag, and the quantiles."""

from collections.abc import Sequence

import numpy as np

from bosco.data import Schema
from bosco.engine.analysis.quantiles import LeafTargets
from bosco.fitting.bagging import Bag
from bosco.fitting.samplers import SAMPLERS, Sampler
from bosco.model import Model, Regression
from bosco.model.intervals import Calibration
from bosco.model.quantiles import Quantiles
from bosco.storage.records.fields import Codec, Fields, Record, regrouped, starts_of
from bosco.storage.records.tree_reading import read_trees
from bosco.storage.records.tree_writing import write_trees


def write_bags(bags: Sequence[Bag | None]) -> Record:
    """The trees of one fit share a table, and differ in their seeds. A tree may have no bag."""
    numbers, tables, each = dict[tuple[int, ...], int](), list[Record](), list[Record | None]()
    for bag in bags:
        if bag is None:
            each.append(None)
            continue
        key = bag.n_given, id(bag.rows), id(bag.sampler), bag.fingerprint
        if key not in numbers:
            numbers[key] = len(tables)
            tables.append(_write_table(bag))
        each.append({"table": numbers[key], "seed": int(bag.seed)})
    return {"tables": tables, "each": each}


def _write_table(bag: Bag) -> Record:
    record: Record = {"rows": int(bag.n_given), "fingerprint": bag.fingerprint}
    if bag.rows is not None:
        record["counted"] = np.zeros(bag.n_given, bool)
        record["counted"][bag.rows] = True
    if bag.sampler is not None:
        record |= {"draw": bag.sampler.name} | bag.sampler.record()
    return record


def read_bags(fields: Fields, n_trees: int) -> list[Bag | None]:
    tables = list(map(_read_table, fields.parts("tables")))
    each = fields.get("each", list)
    bags = list[Bag | None]()
    fields.check(len(each) == n_trees, "each", f"does not have {n_trees} entries")
    for record in each:
        if record is None:
            bags.append(None)
            continue
        own = Fields(record, f"{fields.path}each.")
        n_given, rows, sampler, fingerprint = tables[own.integer("table", 0, len(tables) - 1)]
        bags.append(Bag(n_given, rows, sampler, own.integer("seed"), fingerprint))
    return bags


def _read_table(fields: Fields) -> tuple[int, np.ndarray | None, Sampler | None, int]:
    n_given, sampler = fields.integer("rows", 1), None
    rows = np.flatnonzero(fields.array("counted", np.bool_, n_given)) if "counted" in fields else None
    n_rows = n_given if rows is None else len(rows)
    fields.check(n_rows, "counted", "has no row")
    if "draw" in fields:
        sampler = SAMPLERS[fields.choice("draw", SAMPLERS)].from_record(fields, n_rows)
    return n_given, rows, sampler, fields.integer("fingerprint", 0, 2**32 - 1)


def write_quantiles(
    quantiles: Quantiles, schema: Schema, leaves: list[np.ndarray | slice], codec: Codec
) -> Record:
    """`leaves` is as `write_trees` gives it."""
    held = quantiles.held
    by_tree = np.split(held.heads, held.first_leaves[1:-1])
    heads = np.concatenate([own[order] for own, order in zip(by_tree, leaves, strict=True)])
    is_list, counts = heads < 0, np.ones(len(heads), np.int32)
    counts[is_list], entries = regrouped(held.starts, ~heads[is_list])
    record: Record = {
        "targets": held.targets,
        "leaf_target_count": counts,
        "only_target": heads[~is_list],
        "listed_target": held.ranks[entries],
        "listed_share": held.shares[entries],
    }
    if quantiles.calibration is not None:
        record["calibration"] = _write_calibration(quantiles.calibration, schema, codec)
    return record


def read_quantiles(fields: Fields, model: Model, bags: Sequence[Bag | None], codec: Codec) -> Quantiles:
    is_suited = None not in bags and model.task.is_like(Regression(1))
    fields.check(is_suited, "targets", "belong to no forest with bags and one numeric output")
    targets = fields.array("targets", np.float64, None, -np.inf)
    fields.check(len(targets) and (targets[1:] > targets[:-1]).all(), "targets", "do not rise")
    first_leaves = starts_of([len(tree.arrays.leaf_rows) for tree in model.trees])
    counts = fields.array("leaf_target_count", np.int32, first_leaves[-1], 0)
    is_list, heads, last = counts != 1, np.empty(len(counts), np.int32), len(targets) - 1
    starts = starts_of(counts[is_list])
    heads[is_list] = ~np.arange(len(starts) - 1)
    heads[~is_list] = fields.array("only_target", np.int32, len(counts) - len(starts) + 1, 0, last)
    ranks = fields.array("listed_target", np.int32, starts[-1], 0, last)
    shares = fields.array("listed_share", np.float32, starts[-1], 0, 1.001)
    held = LeafTargets(targets, first_leaves, heads, starts, ranks, shares)
    calibration = (
        _read_calibration(fields.part("calibration"), model.schema, codec)
        if "calibration" in fields
        else None
    )
    return Quantiles(model.trees, held, calibration)


def _write_calibration(calibration: Calibration, schema: Schema, codec: Codec) -> Record:
    return {
        "band_spread": calibration.spreads,
        "band_scale": calibration.scales,
        "noise_trees": write_trees(Model(schema, Regression(1), calibration.noise_trees), codec, 1)[0],
        "errors": calibration.errors,
    }


def _read_calibration(fields: Fields, schema: Schema, codec: Codec) -> Calibration:
    spreads = fields.array("band_spread", np.float64, None)
    fields.check(len(spreads), "band_spread", "is empty")
    scales = fields.array("band_scale", np.float64, len(spreads))
    errors = fields.array("errors", np.float64, None)
    return Calibration(
        spreads, scales, read_trees(fields.part("noise_trees"), schema, Regression(1), codec, 1), errors
    )
