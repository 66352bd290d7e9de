"""The first step at a node: its totals and impurity, and what each row adds to which statistic."""

from typing import Any

from bosco.engine.constants import BEYOND, TIE
from bosco.engine.criteria import SQUARED_DISTANCE, branch_gain, class_impurity
from bosco.engine.jit.compiling import inlined, optional, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import (
    WIDE,
    Vector,
    add_where,
    as_floats,
    largest,
    load,
    maximum,
    minimum,
    smallest,
    store,
    total,
    where,
    wide,
    wide_from,
    zero_of,
)
from bosco.engine.state import COUNT, FIRST_TARGET, WEIGHT, Histogram, Node, Sample, Settings, Work

_SMALLEST_UNIT = 1e-300


@inlined
def in_node(sample: Sample, node: Node, by_output: Any, output: int) -> Span:
    """The node's part of one of the sample's arrays."""
    return by_output[2 * output * sample.half + node.start :]


@inlined
def node_weights(sample: Sample, node: Node) -> Span:
    return sample.weights[node.start :]


@inlined
def target_amounts(
    amounts: Span | None, sample: Sample, node: Node, histogram: Histogram, target: int
) -> Span:
    """What each row adds to one target, valid until the next call. A classifier must have one output."""
    if amounts is not None:
        return amounts[target * sample.half :]
    weights, own = node_weights(sample, node), histogram.class_weights
    statistics = node.statistics
    offset = (FIRST_TARGET + target) * histogram.stride
    for at in range(0, node.size, WIDE):
        store(own, at, where(load(statistics, at) == offset, load(weights, at), 0))
    return own


@inlined
def load_padded(values: Span, at: int, size: int, padding: float) -> Vector:
    return where(wide_from(at) < size, load(values, at), padding)


@step
def summarise(work: Work) -> None:
    node, settings = work.node, work.settings
    _summarise_classes(work.sample.labels, work.sample.targets, work)
    _summarise_targets(work.sample.targets, work)
    node.totals[COUNT] = node.size
    node.n_statistics = FIRST_TARGET + node.n_targets * (1 + node.sums_signs_apart)
    node.gain_unit /= settings.n_outputs


@optional
def _summarise_classes(all_labels: Span, targets: Span | None, work: Work) -> None:
    """Give a statistic to each class that is present."""
    if targets is not None:
        return
    sample, node, settings = work.sample, work.node, work.settings
    node.n_targets = 0
    for output in range(settings.n_outputs):
        labels, statistics = (
            in_node(sample, node, all_labels, output),
            node.statistics[output * sample.half :],
        )
        _weigh_classes(node, labels, node_weights(sample, node), statistics, work.histogram.stride)
    n_targets = node.n_targets
    weight, impurity = node.totals[WEIGHT], 0.0
    node.pure = n_targets == settings.n_outputs
    is_symmetric = settings.divergence == SQUARED_DISTANCE and n_targets == 2 and settings.n_outputs == 1
    node.n_scored = 1 if is_symmetric else n_targets
    for target in range(0 if node.pure else node.n_scored):
        impurity += class_impurity(settings.divergence, node.totals[FIRST_TARGET + target], weight)
    node.impurity, node.gain_unit = impurity, settings.unit * (1 + is_symmetric)
    node.slack = TIE * impurity + settings.rounding * weight
    node.values[0] = node.totals[FIRST_TARGET] / weight if node.classes[0] == 0 else 0.0


@inlined
def _weigh_classes(node: Node, labels: Span, weights: Span, statistics: Span, stride: int) -> None:
    """One output's classes, in rising order. Most nodes have one, which takes one pass, or two."""
    size, first, lowest, highest, sums = (
        node.size,
        node.n_targets,
        wide(BEYOND),
        wide(0),
        wide(zero_of(weights)),
    )
    for at in range(0, size, WIDE):
        seen = load_padded(labels, at, size, labels[0])
        lowest, highest = minimum(lowest, seen), maximum(highest, seen)
        sums += load_padded(weights, at, size, 0)
        store(statistics, at, wide((FIRST_TARGET + first) * stride))
    label, last, last_weight, target, weight = smallest(lowest), largest(highest), total(sums), first, 0.0
    while label != last:
        sums, last_sums, later = wide(zero_of(weights)), wide(zero_of(weights)), wide(last)
        for at in range(0, size, WIDE):
            seen = load_padded(labels, at, size, BEYOND)
            sums = add_where(seen == label, sums, load(weights, at))
            last_sums = add_where(seen == last, last_sums, load(weights, at))
            later = minimum(later, where(seen > label, seen, BEYOND))
            store(statistics, at, load(statistics, at) + where(seen > label, stride, 0))
        node.classes[target], node.totals[FIRST_TARGET + target] = label, total(sums)
        weight += total(sums)
        label, last_weight, target = smallest(later), total(last_sums), target + 1
    node.classes[target], node.totals[FIRST_TARGET + target] = last, last_weight
    node.totals[WEIGHT], node.n_targets = weight + last_weight, target + 1


@optional
def _summarise_targets(targets: Span, work: Work) -> None:
    """Centre and scale the outputs, so that no offset or unit of y can cancel or underflow."""
    node, size, settings = work.node, work.node.size, work.settings
    weights, sums = node_weights(work.sample, node), wide(0.0)
    if size == 1:  # half of a full tree's nodes
        node.totals[WEIGHT], node.pure = weights[0], True
        for output in range(work.settings.n_outputs):
            node.values[output] = in_node(work.sample, node, targets, output)[0]
        return
    for at in range(0, size, WIDE):
        sums += load_padded(weights, at, size, 0.0)
    node.totals[WEIGHT] = total(sums)
    node.n_targets = node.n_scored = work.settings.n_outputs
    node.pure, node.unit, node.impurity = True, _SMALLEST_UNIT, 0.0
    for output in range(node.n_targets):
        _find_centre(in_node(work.sample, node, targets, output), settings, work.sample, node, output)
    if node.pure:
        return
    # Only bucket bounds need the two signs apart.
    has_buckets = size > work.settings.pair_limit and not work.settings.random_cuts
    node.sums_signs_apart = has_buckets and not settings.positive_targets
    for output in range(node.n_targets):
        _fill_amounts(node.amounts, in_node(work.sample, node, targets, output), work, output)
    node.gain_unit, node.slack = settings.unit, TIE * node.impurity
    for _ in range(settings.degree):
        node.gain_unit *= node.unit
    for output in range(node.n_targets if settings.rounding else 0):
        node.slack += settings.rounding * node.totals[FIRST_TARGET + output]


@inlined
def _find_centre(targets: Span, settings: Settings, sample: Sample, node: Node, output: int) -> None:
    size, weights = node.size, node_weights(sample, node)
    first, share = targets[0], 1.0 / node.totals[WEIGHT]
    shift, low, high = wide(0.0), wide(first), wide(first)
    for at in range(0, size, WIDE):
        y = load_padded(targets, at, size, first)
        shift += load_padded(weights, at, size, 0.0) * share * (y - first)
        low, high = minimum(low, y), maximum(high, y)
    lowest, highest = smallest(low), largest(high)
    node.values[output] = minimum(maximum(first + total(shift), lowest), highest)
    centre = 0.0 if settings.positive_targets else node.values[output]
    node.centres[output], node.rise[output], node.fall[output] = centre, highest - centre, centre - lowest
    node.unit = maximum(node.unit, maximum(highest - centre, centre - lowest))
    node.pure &= lowest == highest


@optional
def _fill_amounts(by_output: Span, targets: Span, work: Work, output: int) -> None:
    node, size, weights = work.node, work.node.size, node_weights(work.sample, work.node)
    amounts, statistics = by_output[output * work.sample.half :], node.statistics[output * work.sample.half :]
    centre, scale, statistic = node.centres[output], 1.0 / node.unit, FIRST_TARGET + output
    up = statistic * work.histogram.stride
    down = up + node.sums_signs_apart * node.n_targets * work.histogram.stride
    sums, falls, squares = wide(0.0), wide(0.0), wide(0.0)
    for at in range(0, size, WIDE):
        scaled = (load_padded(targets, at, size, centre) - centre) * scale
        amount = load_padded(weights, at, size, 0.0) * scaled
        store(amounts, at, amount)
        store(statistics, at, where(amount < 0.0, down, up))
        sums, falls, squares = sums + amount, falls + minimum(amount, 0.0), squares + amount * scaled
    node.totals[statistic] = total(sums)
    mean = node.totals[statistic] / node.totals[WEIGHT]
    if node.sums_signs_apart:
        node.totals[statistic + node.n_targets] = total(falls)
    node.rise[output] = node.unit / node.rise[output] if node.rise[output] > 0 else 0.0
    node.fall[output] = node.unit / node.fall[output] if node.fall[output] > 0 else 0.0
    if work.settings.divergence == SQUARED_DISTANCE:
        node.impurity += maximum(total(squares) - mean * node.totals[statistic], 0.0)
    elif work.medians is None:  # find_medians works out the impurity otherwise
        node.impurity += _total_divergence(work.settings.divergence, amounts, weights, size, mean)


@step
def _total_divergence(divergence: int, amounts: Span, weights: Span, size: int, mean: float) -> float:
    """A node's impurity times its weight is the gain of a branch for each row."""
    sums = wide(0.0)
    for at in range(0, size, WIDE):
        sums += branch_gain(
            divergence, load(amounts, at), as_floats(load_padded(weights, at, size, 0.0)), mean
        )
    return maximum(total(sums), 0.0)
