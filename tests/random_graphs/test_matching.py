import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

import mixcurv as mc
from mixcurv.random_graphs import auction, match

SCORES = {
    "uniform": lambda rng, n: rng.random((n, n)),
    "ties": lambda rng, n: rng.integers(3, size=(n, n)),
    "constant": lambda rng, n: np.ones((n, n)),
    "rank one": lambda rng, n: np.outer(rng.random(n), rng.random(n)),
    "tiny and negative": lambda rng, n: -1e-200 * rng.random((n, n)),
    "far from zero": lambda rng, n: 10**12 + rng.integers(1000, size=(n, n)),
}


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("n_rows", [1, 2, 16, 101])
def test_the_auction_reaches_scipys_optimum(kind, n_rows, monkeypatch):
    monkeypatch.setattr("mixcurv.random_graphs._matching._SCORES_PER_CALL", 5000)
    scores = SCORES[kind](np.random.default_rng(n_rows), n_rows)
    rows, best = linear_sum_assignment(scores, maximize=True)
    found = auction(scores)
    assert sorted(found) == list(rows)
    assert (scores[rows, best] - scores[rows, found]).sum() <= 2e-10 * n_rows * np.ptp(scores)


def test_the_auction_takes_the_whole_range_of_floats():
    assert auction([[-1e308, 1e308], [1e308, -1e308]]).tolist() == [1, 0]


@pytest.mark.parametrize(("scores", "message"), [([[1, 2]], "square"), ([[np.inf]], "finite")])
def test_bad_scores_are_refused(scores, message):
    with pytest.raises(ValueError, match=message):
        auction(scores)


def test_a_relabelled_weighted_graph_is_matched_exactly():
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((70, 70)) * (rng.random((70, 70)) < 0.3), 1)
    order = rng.permutation(70)
    first, second = upper + upper.T, (upper + upper.T)[order][:, order]
    found = match(*(mc.as_graph(csr_array(m), weights="length") for m in (first, second)))
    assert np.array_equal(second[found][:, found], first)


def test_graphs_of_unequal_or_excessive_size_are_refused():
    with pytest.raises(ValueError, match="not 4 and 5"):
        match(mc.graphs.cycle(4), mc.graphs.cycle(5))
    with pytest.raises(ValueError, match="limit of 20,000"):
        match(mc.graphs.cycle(20_001), mc.graphs.cycle(20_001))
