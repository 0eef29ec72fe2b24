"""Counting words that occur together, pointwise mutual information, and vectors by SVD."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from mixcurv import datasets
from mixcurv._checks import check_choice, check_count, check_positive, check_up_to, require_memory
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import spans
from mixcurv._kernels.skipgram import BREAK
from mixcurv._labels import LabelIndex
from mixcurv._progress import progress_bar
from mixcurv._types import Seed
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.graphs._sources import Edges, symmetric_adjacency
from mixcurv.words._corpus import MAX_WINDOW, CorpusLike, Vocabulary

_BLOCK_PAIRS = 2**21
_BYTES_PER_ENTRY = 48.0  # the counts, their transpose and the sum of the two


def cooccurrences(
    corpus: CorpusLike,
    *,
    window: int = 2,
    min_count: int = 5,
    subsample: float | None = None,
    seed: Seed = None,
    progress: bool | None = None,
) -> tuple[csr_array, list[str]]:
    """Count how often each word stands within ``window`` places of each other word.

    Rare and sub-sampled words are removed first, so windows close over them. The arguments are
    those of `train`, but every pair in a window counts once.

    Returns
    -------
    counts : scipy.sparse.csr_array
        Symmetric.
    words : list of str
        The word of each row, most frequent first.

    Examples
    --------
    >>> counts, words = mc.words.cooccurrences(["the cat sat on the mat"], window=1, min_count=1)
    >>> words, counts.toarray()[0]
    (['the', 'cat', 'sat', 'on', 'mat'], array([0, 1, 0, 1, 1]))
    """
    check_up_to("window", check_count("window", window), MAX_WINDOW)
    rng = np.random.default_rng(seed)
    vocabulary = Vocabulary(corpus, min_count, subsample, progress)
    shape = (len(vocabulary.words),) * 2
    counts, tokens = csr_array(shape, dtype=np.int64), np.zeros(0, np.int32)
    with progress_bar(vocabulary.corpus._length, "Counting", " tokens", progress) as bar:
        for block in spans(vocabulary.corpus._length, _BLOCK_PAIRS // window):
            earlier = tokens[-window:]
            tokens = np.append(earlier, vocabulary.thin(vocabulary.corpus._ids()[block], rng)[1])
            sentences = np.cumsum(tokens == BREAK)
            lefts, rights = [], []
            for gap in range(1, window + 1):
                right = np.arange(max(len(earlier), gap), len(tokens))
                right = right[(sentences[right] == sentences[right - gap])]
                right = right[tokens[right - gap] != BREAK]
                lefts.append(tokens[right - gap])
                rights.append(tokens[right])
            pairs = np.concatenate(lefts), np.concatenate(rights)
            require_memory(_BYTES_PER_ENTRY * counts.nnz, "these counts", "raise min_count")
            counts = counts + csr_array((np.ones(len(pairs[0]), np.int64), pairs), shape)
            bar.update(block.stop - block.start)
    return counts + counts.T, vocabulary.words


def _as_matrix(name: str, matrix: Any, words: Sequence[str] | None = None) -> csr_array:
    if isinstance(matrix, tuple):
        raise TypeError(f"{name} must be a matrix, not a tuple; unpack it as `matrix, words = ...`")
    sparse = csr_array(matrix, dtype=np.float64, copy=True)
    if sparse.ndim != 2 or not np.isfinite(sparse.data).all():
        raise ValueError(f"{name} must be a matrix of finite numbers")
    if words is not None and len(words) != sparse.shape[0]:
        raise ValueError(f"there are {len(words):,} words for {sparse.shape[0]:,} rows")
    sparse.sum_duplicates()
    sparse.eliminate_zeros()
    return sparse


def pmi(
    counts: Any, *, shift: float = 1, form: Literal["signed", "positive", "binary"] = "signed"
) -> csr_array:
    """Give the pointwise mutual information, log p(i, j) / (p(i) p(j)) − log ``shift``.

    A pair that was never seen has PMI −∞, and is stored as 0 so that the matrix stays sparse.

    Parameters
    ----------
    counts : sparse or dense matrix
    shift : float
        Skip-gram with k negatives factorises the PMI with ``shift=k`` (Levy and Goldberg 2014).
    form : {"signed", "positive", "binary"}
        The values as they are; those above 0 alone; or 1 for each of those, which is BPMI.

    Examples
    --------
    >>> counts, words = mc.words.cooccurrences(["the cat sat on the mat"], window=1, min_count=1)
    >>> print(np.exp(mc.words.pmi(counts)[0, 1]).round(4))  # "the" with "cat"
    1.6667
    """
    check_choice("form", form, ("signed", "positive", "binary"))
    shift, matrix = check_positive("shift", shift), _as_matrix("counts", counts)
    if (matrix.data < 0).any():
        raise ValueError(f"counts cannot be negative, but one is {matrix.data.min():g}")
    by_row = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    by_chance = by_row * matrix.sum(axis=0)[matrix.indices] * shift
    values = np.log(matrix.data * matrix.sum() / by_chance)
    if form != "signed":
        values = np.maximum(values, 0) if form == "positive" else (values > 0).astype(np.float64)
    matrix.data = values
    matrix.eliminate_zeros()
    return matrix


def text8_pmi() -> tuple[csr_array, list[str]]:
    """Give the published PMI matrix of text8 and its 3,446 words, downloading it if need be.

    Its window is 2, and its minimum count 500; ``datasets.credit("text8-pmi")`` names its source.

    Examples
    --------
    >>> matrix, words = mc.words.text8_pmi()  # doctest: +SKIP
    """
    with np.load(datasets.path("text8-pmi")) as stored:
        parts = np.log(stored["data"], dtype=np.float64), stored["indices"], stored["indptr"]
        matrix = csr_array(parts, tuple(stored["shape"]))
    return matrix, datasets.path("text8-pmi-words").read_text(encoding="utf-8").split()


def pmi_graph(matrix: Any, words: Sequence[str]) -> Graph:
    """Link every two different words whose PMI is positive: the graph of the BPMI matrix.

    Examples
    --------
    >>> counts, words = mc.words.cooccurrences(["the cat sat on the mat"], window=1, min_count=1)
    >>> mc.words.pmi_graph(mc.words.pmi(counts), words)
    Graph(5 nodes, 5 edges)
    """
    values = _as_matrix("matrix", matrix, words)
    if values.shape[0] != values.shape[1]:
        raise ValueError(f"matrix must be square, not of shape {values.shape}")
    tails, heads = (values > 0).nonzero()
    adjacency = symmetric_adjacency(len(words), tails, heads, np.ones(len(tails)))
    return Graph(list(LabelIndex(words)), Edges(adjacency))


def svd_vectors(matrix: Any, words: Sequence[str], dim: int = 200) -> Embedding:
    """Give flat word vectors U Σ^½ from the ``dim`` largest singular values of a matrix U Σ Vᵀ.

    Parameters
    ----------
    matrix : sparse or dense matrix
        With a row for each word.
    words : sequence of str
    dim : int

    Examples
    --------
    >>> mc.words.svd_vectors(np.diag([9, 4, 1]), ["a", "b", "c"], dim=2).points
    array([[3., 0.],
           [0., 2.],
           [0., 0.]])
    """
    from scipy.sparse.linalg import svds

    values = _as_matrix("matrix", matrix, words)
    if check_count("dim", dim) > min(values.shape):
        raise ValueError(f"dim must be at most {min(values.shape):,} for this matrix, not {dim}")
    if not values.nnz:
        raise ValueError("the matrix is all zeros, so it has no singular vectors")
    space = Space(f"E{dim}")
    require_memory(48.0 * dim * sum(values.shape), f"an SVD of rank {dim}", "lower dim")
    if 2 * dim >= min(values.shape):
        left, singular, _ = np.linalg.svd(values.toarray(), full_matrices=False)
    else:
        start = np.random.default_rng(0).normal(size=min(values.shape))
        left, singular, _ = svds(values, dim, v0=start, return_singular_vectors="u")
    largest = np.argsort(-singular, kind="stable")[:dim]
    vectors = left[:, largest] * np.sqrt(singular[largest])
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(dim)])
    return Embedding(space, vectors * signs + 0.0, words)
