import numpy as np
import pytest

from bosco.engine.criteria import CRITERIA
from bosco.explaining.split_tables.impurities import FirstGroups, Groups, NodeTargets, Prefixes, Subsets
from oracle import mass
from tables import CLASSIFYING


@pytest.mark.parametrize("criterion", sorted({criterion.name for criterion in CRITERIA.values()}))
def test_every_kind_of_set_scores_as_its_rows_do(criterion):
    rng, classifies = np.random.default_rng(0), criterion in CLASSIFYING
    y = rng.choice([0, 2, 3, 7], (60, 2)) if classifies else rng.uniform(1, 9, (60, 2))
    weights, numbers = rng.uniform(0.1, 2, 60), rng.permutation(np.arange(60) % 5)
    rows = rng.permutation(60)
    groups = rng.permutation(5)
    members = np.array([[1, 0, 0, 1, 0], [0, 1, 1, 1, 0]]) > 0
    for sets, picks in [
        (Prefixes(rows, np.array([0, 30])), [rows[:1], rows[:31]]),
        (Groups(numbers), [numbers == group for group in range(5)]),
        (Subsets(numbers, members), members[:, numbers]),
        (FirstGroups(numbers, groups, np.array([3, 0])), [np.isin(numbers, groups[:n]) for n in (4, 1)]),
    ]:
        sides = NodeTargets(CRITERIA[criterion], y, weights).sides(sets)
        assert sides.rows.tolist() == [len(y[pick]) for pick in picks]
        assert sides.weight == pytest.approx([weights[pick].sum() for pick in picks])
        expected = [mass(criterion, y[pick], weights[pick]) / weights[pick].sum() for pick in picks]
        assert sides.impurity == pytest.approx(expected, abs=1e-12)
