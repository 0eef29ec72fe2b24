import numpy as np
import pytest

from mixcurv._kernels.pairs import listed_turn
from mixcurv._kernels.trainer import LISTED_SAMPLES, ListedPairs


@pytest.mark.parametrize("length", [0, 1, 16, 17, 31, 32, 33, 100])
def test_each_listed_pair_counts_once_a_step_on_average(length):
    listed, n_turns = ListedPairs(np.array([0, 5, 5 + length]), None, None, 1), 2 * 3 * 7
    totals = np.zeros(5 + length)
    for turn in range(n_turns):
        begin, end, overlap, overlap_end, share = listed_turn(listed, 1, turn)
        assert end - begin == min(length, LISTED_SAMPLES)
        totals[begin:end] += [share / (1 + (overlap <= x < overlap_end)) for x in range(begin, end)]
    assert totals.tolist() == [0] * 5 + [n_turns] * length
