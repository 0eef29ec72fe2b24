import numpy as np
import pytest

from mixcurv._kernels.pairs import listed_turn
from mixcurv._kernels.trainer import ListedPairs


@pytest.mark.parametrize("length", [0, 1, 16, 17, 31, 32, 33, 100])
def test_each_listed_pair_counts_once_a_step_on_average(length):
    listed, n_turns = ListedPairs(np.array([0, 5, 5 + length]), None, None, 1), max(length, 1)
    totals = np.zeros(5 + length)
    for turn in range(n_turns):
        begin, end, n_wrapped, share = listed_turn(listed, 1, turn)
        totals[np.r_[5 : 5 + n_wrapped, begin + n_wrapped : end]] += share
    assert totals == pytest.approx([0] * 5 + [n_turns] * length)
