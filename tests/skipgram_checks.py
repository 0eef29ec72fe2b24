"""The comparison of a device's skip-gram kernel with the reference."""

import numpy as np
import pytest
import reference_skipgram

import mixcurv as mc
from mixcurv._kernels.backend import select_backend
from mixcurv._kernels.skipgram import SCORE_CODES, Batch, Model
from mixcurv.words._packing import pack, unpack
from mixcurv.words._train import _choose_packing

MIXED = mc.Space("H2^2xE2xS2xH3xS1", [-1, -0.25, 0, 2, -3, 1])


def check_against_reference(device, space, score, tables, n_negatives, tokens):
    rng, n_words, reach = np.random.default_rng(0), 7, 3
    start = space.random_points(n_words * tables, scale=1 / np.sqrt(space.dim), seed=rng)
    batch = Batch(
        np.array(tokens, np.int32),
        rng.integers(1, reach + 1, len(tokens), np.int32),
        rng.integers(0, n_words, (len(tokens), n_negatives), np.int32),
        np.linspace(5e-4, 2e-4, len(tokens), dtype=np.float32),
    )
    packing, offset = _choose_packing(space, score), n_words * (tables - 1)
    model = Model(SCORE_CODES[score], np.float32(3), offset)
    kernels = select_backend(device).kernels("skipgram")
    trainer = kernels.Trainer(pack(space, packing, start), packing, model, reach)
    loss, n_pairs = trainer.apply(batch)

    factors = [(factor.curvature, factor.dim) for factor in space.factors]
    expected = reference_skipgram.train(factors, start, score, 3, offset, *batch)
    error = unpack(space, packing, trainer.table()) - expected[0]
    relative_error = np.linalg.norm(error) / np.linalg.norm(expected[0] - start)
    assert relative_error < 0.01, relative_error
    assert loss == pytest.approx(expected[1], rel=3e-3)
    assert n_pairs == expected[2]
