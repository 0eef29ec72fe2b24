import numpy as np
import pytest
from skipgram_checks import MIXED, check_against_reference

import mixcurv as mc


@pytest.mark.parametrize(
    ("space", "score", "tables", "n_negatives"),
    [
        (MIXED, "sum", 1, 2),
        (MIXED, "cosh", 2, 2),
        (mc.Space("H3"), "sum", 1, 23),
        (mc.Space("E5"), "dot", 2, 2),
        (mc.Space("E5"), "probability", 1, 2),
    ],
)
def test_gpu_steps_are_riemannian_gradient_steps(space, score, tables, n_negatives):
    check_against_reference("cuda", space, score, tables, n_negatives, [0, 1, 0, 2, -1, 5])


def test_several_blocks_train_every_pair_that_the_cpu_does(monkeypatch):
    monkeypatch.setattr("mixcurv._kernels.cuda.skipgram._FEWEST_WINDOWS", 4)
    options = {"subsample": None, "min_count": 1, "epochs": 1, "window": 2, "seed": 0, "threads": 1}
    text = ["a b c d e f", "b a d c"]
    on_cpu, on_gpu = (mc.words.train(text, "H2", device=d, **options) for d in ("cpu", "cuda"))
    assert on_gpu.info["device"] == "cuda"
    assert on_gpu.info["pairs"] == on_cpu.info["pairs"]
    np.testing.assert_allclose(on_gpu.history, on_cpu.history, rtol=0.01)
