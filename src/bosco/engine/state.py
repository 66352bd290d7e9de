"""The memory in which one thread grows trees. It is linear in the rows and in the columns.

A *statistic* is a sum over a node's rows: their number, their weight, or one *target*, which is a class or
an output. A regression output may have a second statistic, for the rows below the node's mean. For each
output, each row adds one amount to one statistic.
"""

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.jit.memory import Span, Struct
from bosco.engine.ranking import RankedTable, SparseRanks

COUNT, WEIGHT, FIRST_TARGET = 0, 1, 2  # statistics
MISSING_LAST, MISSING_FIRST = 0, 1  # the orderings of a column with ordered values

UNRANKED, RANKED, WANTED = range(3)
N_NODES, N_LEAVES, N_SUBSETS = range(3)  # places in `GrowingTree.counts`

# What is known of a pending node: nothing yet, its best column, that it must be a leaf, or that it is the
# next branch of a multiway split.
UNSEARCHED, CHOSEN, LEAF, BRANCH = range(4)
PENDING = np.dtype(
    [
        *[(name, "i8") for name in ("start", "seed", "can_be_given")],
        *[(name, "f8") for name in ("floor", "ceiling", "gain")],
        *[
            (name, "i4")
            for name in ("size", "node", "depth", "n_constant", "status", "column", "branches", "block_start")
        ],
    ]
)
# A range of ranks that may hide a better cut than the best so far.
RANK_RANGE = np.dtype([("bound", "f8"), ("column", "i4"), ("ordering", "i4"), ("low", "i4"), ("high", "i4")])


class Settings(Struct):
    divergence: int  # these five as in `Criterion`
    unit: float
    degree: int
    rounding: float
    positive_targets: bool
    n_outputs: int
    max_depth: int
    max_leaves: int  # NONE grows depth first; a limit grows best first
    max_columns: int
    min_split_rows: int
    min_leaf_rows: int
    min_leaf_share: float
    min_decrease: float
    shuffles: bool  # whether columns are tried in random order, which also breaks ties
    random_cuts: bool
    multiway: bool
    gain_ratio: bool
    monotonic_cst: Span  # for each column, +1 or -1 if the first target may only rise or fall; or empty
    fork_share: float  # the children of a node with more of the tree's weight can grow on separate threads
    ignored: Span  # columns that are never tried
    # Switch points between ways of searching. They change the speed, and never the tree.
    tile_limit: int
    pair_limit: int
    sort_limit: int
    max_bins: int


class Sample(Struct):
    """The tree's rows. A split moves a node's rows from one half of each array to the other."""

    half: int
    rows: Span
    weights: Span
    labels: Span | None  # for each output: the class, or for absolute error the target's rank
    targets: Span | None  # for each output
    weight: float = 0.0


class Node(Struct):
    """The node that is being searched. Regression amounts are (y - centre) / unit, so they lie within 1."""

    totals: Span  # by statistic
    classes: Span  # by target
    statistics: Span  # by output and row, as offsets into the histogram
    amounts: Span | None  # by output and row; a classifier's amounts are the weights
    centres: Span  # these four by output
    values: Span
    rise: Span  # for bucket bounds: the least weight of rows that can add 1 to the target's sum,
    fall: Span  # and the least that can take 1 from it
    start: int = 0
    size: int = 0
    seed: int = 0
    block_start: int = NONE  # in `Presorted.blocks`, if it has a block
    n_targets: int = 0
    n_scored: int = 0  # two classes have the same squared gain, so one stands for both
    n_statistics: int = 0
    sums_signs_apart: bool = False
    constrained: bool = False
    pure: bool = False
    lacks_ranks: bool = False
    impurity: float = 0.0  # times the weight, summed over outputs, in the units of a gain
    unit: float = 1.0
    gain_unit: float = 1.0  # turns a gain into the user's units
    slack: float = 0.0  # gains that differ by no more than this are tied
    floor: float = 0.0  # monotonic limits on the node's value
    ceiling: float = 0.0


class LoadedColumn(Struct):
    """One column's ranks in the node. A sparse column holds only some rows: the rest have rank `common`."""

    ranks: Span
    places: Span  # in the node, of the rows that it holds
    index: int = NONE
    ordering: int = 0
    count: int = 0
    low: int = 0
    high: int = 0
    common: int = NONE


class Histogram(Struct):
    """Sums by statistic and bin. Bin 0 stands for all the rows below the ranks being scanned."""

    stride: int
    sums: Span  # all zero between scans
    left: Span  # running totals: the left side of a cut after each bin
    base: Span  # by statistic: what bin 0 holds
    scores: Span  # by bin
    bins: Span  # by row, where pairs of rows were compared
    tile: Span
    random_cuts: Span  # these two by a tile's lane
    thresholds: Span
    class_weights: Span  # by row, for one class of a tile
    chosen_ranks: Span  # the rows within a range of ranks
    chosen_places: Span
    every_place: Span  # 0, 1, 2, ...
    zeros: Span
    ones: Span
    ranges: Span
    rank_range_bases: Span
    n_ranges: int = 0


class Best(Struct):
    """The best split so far: the ranks up to `cut`, in one ordering of one column, go left."""

    gain: float = 0.0
    column: int = NONE
    ordering: int = 0
    cut: int = 0
    left_weight: float = 0.0
    middle: float = 0.0  # between the two sides' values, under a monotonic constraint
    orders_values: bool = True  # false for "is missing", which no monotonic constraint binds
    threshold: float = 0.0  # where cuts are random
    branches: int = 2
    split_info: float = 0.0  # C4.5's: the entropy of a multiway split's branch sizes


class ColumnDraw(Struct):
    """A permutation of the columns. Those known to be constant in the node come first."""

    columns: Span
    places: Span  # its inverse
    picks: Span  # the swaps made at this node
    constants: Span  # found at this node
    gains: Span  # by turn, for the gain ratio
    ratios: Span


class Presorted(Struct):
    """The rows of some nodes in the order of each column. See `splitting.presorted`."""

    blocks: Span  # of the current node and of pending ones
    waiting: Span  # a left child's block
    positions: Span  # by column: which of a block's columns it is
    new_places: Span  # by row, in its child
    lanes: Span  # these two by turn, for the drawn columns that vary
    starts: Span
    entries: Span
    spare: Span
    n_columns: int = 0  # in a block


class SparseNode(Struct):
    """Which rows and columns of a sparse table the current node has."""

    table: SparseRanks
    row_places: Span
    column_stamps: Span
    stamp: int = 0
    stamped: bool = False


class Orders(Struct):
    """A position for each level of each category, the same throughout one tree."""

    starts: Span  # by column; NONE for other columns
    positions: Span


class Levels(Struct):
    """The levels that one category has in the node. Missing is the last of them."""

    index_of: Span  # by code; NONE between uses
    codes: Span  # these three by index
    weights: Span
    sums: Span
    positions: Span
    entries: Span
    spare: Span
    count: int = 0


class Medians(Struct):
    """What absolute error needs: the node's rows in the order of each output."""

    by_target: Span
    target_places: Span  # its inverse
    centred: Span  # these two in that order
    weights: Span
    entries: Span
    spare: Span
    places: Span  # the rows in a column's order, as places in that order
    ranks: Span  # and their ranks
    links: Span  # these two for `deviations`
    fenwick: Span
    side_costs: Span
    costs: Span  # these two by cut
    left_weights: Span
    left_medians: Span  # by the number of rows on that side; or empty
    right_medians: Span


class GrowingTree(Struct):
    """The tree so far. See `nodes` for its layout."""

    nodes: Span
    flags: Span
    margins: Span  # a threshold can move by less than 2**margin and still split its rows alike
    leaf_rows: Span
    leaf_weights: Span
    leaf_values: Span  # a classifier's shares, or a regressor's outputs
    leaf_starts: Span  # of each leaf's shares
    leaf_classes: Span
    leaf_impurity: Span
    subset_starts: Span
    subset_levels: Span
    neighbours: Span  # by node, the ranks on both sides of its cut; or rows, if values are in the source
    node_values: Span  # these two only where they do not follow from the leaves
    node_impurity: Span
    counts: Span  # how many nodes, leaves and subsets there are


class Work(Struct):
    """All of the above. A function that needs few of the parts takes just those."""

    table: RankedTable
    settings: Settings
    sample: Sample
    node: Node
    column: LoadedColumn
    spare_column: LoadedColumn  # keeps the best column's ranks for the partition
    histogram: Histogram
    best: Best
    draw: ColumnDraw
    stack: Span  # of pending nodes
    frontier: Span  # a heap of them, when growing best first
    tree: GrowingTree
    stop: Span
    has_idle_thread: Span
    rank_status: Span  # by column: RANKED, UNRANKED or WANTED; empty if all are ranked
    sparse_node: SparseNode | None
    presorted: Presorted | None
    orders: Orders
    levels: Levels | None
    medians: Medians | None
    n_leaves: int = 0  # once the nodes on the stack are split
    stack_bottom: int = 0  # the nodes below it were given away
    stack_size: int = 0
    frontier_size: int = 0
