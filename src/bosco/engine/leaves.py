"""What one leaf answers, for kernels that look at leaves one by one."""

from bosco.engine.compiling import inlined
from bosco.engine.memory import Record, Span
from bosco.engine.nodes import MIXED, leaf_class, leaf_number
from bosco.engine.walking import VALUES, VOTES, Grove, Paths, add_votes


@inlined
def leaf_answer(grove: Grove, tree: Paths, leaf: Record, index: int, votes: Span) -> float:
    """What the leaf adds to one of a row's sums. `votes` is scratch, as long as those sums."""
    number = leaf_number(leaf)
    if grove.gathers == VALUES:
        return tree.leaf_values[number * grove.n_sums + index]
    if leaf_class(leaf) != MIXED:
        return 1.0 * (leaf_class(leaf) == index)
    if grove.gathers == VOTES:
        votes[index] = 0.0
        add_votes(grove, tree, number, votes)
        return votes[index]
    for entry in range(tree.leaf_starts[number], tree.leaf_starts[number + 1]):
        if tree.leaf_classes[entry] == index:
            return tree.leaf_values[entry]
    return 0.0
