import numpy as np

import mixcurv as mc


def test_neighbours_match_the_cpu():
    space = mc.Space("H2xS2")
    emb = mc.Embedding(space, space.random_points(13, seed=0))
    expected, found = (
        mc.statistics.nearest_neighbors(emb, 3, sources=[4, 0], device=device)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_array_equal(found.rows, expected.rows)
    np.testing.assert_allclose(found.distances, expected.distances)
