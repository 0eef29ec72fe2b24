import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array

import mixcurv as mc


@pytest.fixture(scope="module")
def text():
    rng = np.random.default_rng(0)
    return [[f"w{n}" for n in rng.zipf(1.4, rng.integers(30))] for _ in range(200)]


@pytest.mark.parametrize("window", [1, 2, 5])
def test_counts_equal_a_plain_loop_whatever_the_blocks(text, window, monkeypatch):
    monkeypatch.setattr("mixcurv.words._matrices._BLOCK_PAIRS", 64)
    counts, words = mc.words.cooccurrences(text, window=window, min_count=4)
    frequency = Counter(itertools.chain(*text))
    expected = np.zeros(counts.shape, int)
    for sentence in text:
        rows = [words.index(word) for word in sentence if frequency[word] >= 4]
        for i, j in itertools.permutations(range(len(rows)), 2):
            expected[rows[i], rows[j]] += abs(i - j) <= window
    assert np.array_equal(counts.toarray(), expected)


def test_the_slides_sentence_has_ten_pairs():
    counts, words = mc.words.cooccurrences(["the cat sat on the mat"], window=1, min_count=1)
    assert counts.sum() == 10
    assert mc.words.pmi(counts)[words.index("the"), 1] == pytest.approx(np.log(5 / 3))


@pytest.mark.parametrize("shift", [1, 1.5])
def test_pmi_follows_its_definition_and_is_zero_for_unseen_pairs(shift):
    counts = np.random.default_rng(0).poisson(1.0, (8, 11))
    ratios = counts * counts.sum() / (np.outer(counts.sum(axis=1), counts.sum(axis=0)) * shift)
    signed = np.log(np.where(counts > 0, ratios, 1))
    given = csr_array(counts, dtype=float)
    for form, expected in ("signed", signed), ("positive", signed.clip(0)), ("binary", signed > 0):
        np.testing.assert_allclose(mc.words.pmi(given, shift=shift, form=form).toarray(), expected)
    assert np.array_equal(given.toarray(), counts)


def test_independent_words_have_no_binary_pmi():
    assert mc.words.pmi(np.outer([1, 3, 7], [1, 3, 7]), form="binary").nnz == 0


@pytest.mark.parametrize("dim", [4, 30])
def test_vectors_are_u_root_sigma_even_with_negative_eigenvalues(dim):
    half = np.random.default_rng(0).normal(size=(30, 30))
    left, singular, _ = np.linalg.svd(half + half.T)
    points = mc.words.svd_vectors(csr_array(half + half.T), list(map(str, range(30))), dim).points
    np.testing.assert_allclose(abs(points), abs(left * singular**0.5)[:, :dim], atol=1e-8)


def test_the_graph_links_positive_pairs_without_loops():
    graph = mc.words.pmi_graph([[2, 1, -1], [1, 0, 0], [-1, 0, 3]], ["a", "b", "c"])
    assert graph.labels == ["a", "b", "c"]
    assert graph.adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mc.words.pmi([[1, -2]]), "cannot be negative"),
        (lambda: mc.words.pmi([[1, np.nan]]), "finite"),
        (lambda: mc.words.pmi((np.eye(2), ["a", "b"])), "unpack it"),
        (lambda: mc.words.svd_vectors(np.eye(2), ["a", "b"]), "dim must be at most 2"),
        (lambda: mc.words.svd_vectors(np.eye(2), ["a"], 1), "1 words for 2 rows"),
        (lambda: mc.words.svd_vectors(np.zeros((2, 2)), ["a", "b"], 1), "all zeros"),
        (lambda: mc.words.pmi_graph(np.ones((1, 2)), ["a"]), "square"),
    ],
)
def test_bad_matrices_are_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_the_published_matrix_has_its_known_mean_degree(data_folder):
    graph = mc.words.pmi_graph(*mc.words.text8_pmi())
    assert graph.n_nodes == 3446
    assert 2 * graph.n_edges / graph.n_nodes == pytest.approx(150.95, abs=0.01)
