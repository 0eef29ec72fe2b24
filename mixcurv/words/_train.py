"""Skip-gram with negative sampling, in any product space."""

import math
from typing import Literal, TypeAlias

import numpy as np

from mixcurv._checks import check_choice, check_count, check_positive, check_up_to, require_memory
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import select_backend
from mixcurv._kernels.skipgram import SCORE_CODES, Batch, Model, Packing
from mixcurv._progress import progress_bar
from mixcurv._types import Device, FloatArray, IntArray, Seed
from mixcurv.geometry import Space
from mixcurv.geometry._space import as_space
from mixcurv.words._corpus import MAX_WINDOW, CorpusLike, Vocabulary
from mixcurv.words._packing import pack, plain_packing, product_packing, unpack

Score: TypeAlias = Literal["sum", "cosh", "dot", "probability"]

MAX_NEGATIVES = 100
_MAX_THETA = 100.0
_CURVATURE_RANGE = (1e-3, 1e3)  # float32 heights lose the geometry beyond
_LEARNING_RATES = {"sum": 0.025, "cosh": 0.0125, "dot": 0.05, "probability": 0.01}
_START_SPREAD = 0.01
_NOISE_SLOTS_PER_WORD = 32  # in the table that negatives are drawn from; rare words still get some
_PIECE = 1024  # tokens that stay together when the text is shuffled
_BATCH_WORK = 2**28  # tokens × pairs × columns: tens of milliseconds, for Ctrl-C's sake
_MAX_BATCH_PIECES = 64
_FEWEST_BATCHES = 16  # in an epoch, so that a small text still gives a history and uses threads
_HISTORY_LENGTH = 100


def train(
    corpus: CorpusLike,
    signature: str | Space = "H2^25",
    *,
    score: Score = "sum",
    tables: Literal[1, 2] | None = None,
    window: int = 5,
    negatives: int = 5,
    noise_exponent: float = 0.5,
    subsample: float | None = 1e-4,
    min_count: int = 5,
    epochs: int = 5,
    learning_rate: float | None = None,
    theta: float = 4.0,
    seed: Seed = None,
    device: Device = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> Embedding:
    """Learn a point for each word by skip-gram with negative sampling (Gu et al. 2019, §4.2).

    A model gives the chance σ(score) that two words occur together. Training raises it for the
    words in a window, and lowers it for words drawn at random.

    Parameters
    ----------
    corpus : path, iterable of sentences or Corpus
        Read once, as `Corpus` describes. Make one yourself to keep case and punctuation, to name an
        encoding, or to train several times.
    signature : str or Space
        Curvatures are not learned: they are a Space's own, or else ±1.
    score : {"sum", "cosh", "dot", "probability"}
        ``"cosh"`` is the paper's θ − cosh d. ``"sum"`` is faster: θ − 1 less the sum over factors
        of cosh d − 1 (H), 1 − cos d (S) or d²/2 (E). The others need a flat signature: ``"dot"`` is
        word2vec's, and ``"probability"`` takes the dot product itself as the chance, with no σ
        (Assylbekov and Jangeldin 2020).
    tables : {1, 2}, optional
        With 2, each word has a second point for its role as context, which is not returned. The
        default is 1 for distances and 2 for dot products.
    window : int
        Each centre looks between 1 and this many words to either side; at most 100.
    negatives : int
        Random words for each pair, at most 100. The pairs of one window share a draw.
    noise_exponent : float
        Negatives are drawn by their counts to this power, at most 1. word2vec takes 0.75; the
        default answered more analogies.
    subsample : float or None
        Words with more than about this share of the text are thinned out, as in word2vec.
    min_count : int
        Rarer words are left out.
    epochs : int
        Passes over the text, each in a new random order of pieces.
    learning_rate : float, optional
        It falls linearly to 0. The default suits the score.
    theta : float
        The θ of the two distance scores, at most 100.
    seed : int or numpy.random.Generator, optional
        With ``threads=1`` on the CPU a seed repeats exactly. More threads, or a GPU, update the
        points without locks: the random draws stay the same, but the points differ between runs.
    device : {"cpu", "cuda", "auto"}
    threads : int, optional
    progress : bool, optional

    Returns
    -------
    Embedding
        Its labels are the words, most frequent first, and its `history` is the loss of a pair.

    Examples
    --------
    >>> text = ["cats chase mice", "dogs chase cats", "rain falls on hills"] * 300
    >>> emb = mc.words.train(text, "H2^2", subsample=None, seed=0, threads=1)
    >>> emb.distance("cats", "mice") < emb.distance("cats", "rain")
    True
    """
    space = as_space(signature)
    check_choice("score", score, SCORE_CODES)
    packing = _choose_packing(space, score)
    if tables is None:
        tables = 1 if len(packing.groups) else 2
    check_up_to("tables", check_count("tables", tables), 2)
    check_up_to("window", check_count("window", window), MAX_WINDOW)
    check_up_to("negatives", check_count("negatives", negatives), MAX_NEGATIVES)
    check_up_to("noise_exponent", noise_exponent, 1)
    check_count("epochs", epochs)
    check_up_to("theta", theta, _MAX_THETA)
    rate = _LEARNING_RATES[score] if learning_rate is None else learning_rate
    rate = check_positive("learning_rate", rate)
    backend, rng = select_backend(device, threads), np.random.default_rng(seed)

    vocabulary = Vocabulary(corpus, min_count, subsample, progress)
    n_words, width = len(vocabulary.words), len(packing.singles)
    require_memory(
        n_words * tables * (8.0 * width + 32.0 * space.ambient_dim),
        f"{n_words:,} words in {space.signature}",
        "raise min_count, or use fewer dimensions",
    )
    model = Model(SCORE_CODES[score], np.float32(theta), n_words * (tables - 1))
    start = space.random_points(n_words * tables, scale=_START_SPREAD, seed=rng)
    trainer = backend.kernels("skipgram").Trainer(
        pack(space, packing, start), packing, model, window
    )
    work_per_piece = _PIECE * window * (negatives + 1) * width
    batch_pieces = np.clip(_BATCH_WORK // work_per_piece, 1, _MAX_BATCH_PIECES)
    sampler = _Sampler(vocabulary, window, negatives, noise_exponent)
    n_batches = max(-(-sampler.n_pieces // (batch_pieces * trainer.batch_scale)), _FEWEST_BATCHES)
    n_batches = min(n_batches, sampler.n_pieces)

    with progress_bar(epochs * n_batches, "Training", " batches", progress) as bar:

        def run(task: tuple[int, tuple[IntArray, int]]) -> tuple[float, int]:
            number, (pieces, batch_seed) = task
            first, last = (
                rate * (1 - done / (epochs * n_batches)) for done in (number, number + 1)
            )
            outcome = trainer.apply(sampler.draw(pieces, batch_seed, first, last))
            bar.update()
            return outcome

        outcomes = []
        for epoch in range(epochs):
            batches = np.array_split(rng.permutation(sampler.n_pieces), n_batches)
            tasks = zip(batches, rng.integers(2**63, size=n_batches), strict=True)
            outcomes += backend.map(run, enumerate(tasks, epoch * n_batches))

    losses, n_pairs = np.array(outcomes).T
    table = trainer.table()[:n_words]
    if not n_pairs.any():
        raise ValueError(
            "no two words were left in one sentence to train on. Each item of an iterable is a "
            "whole sentence; for a small corpus, pass subsample=None and a lower min_count"
        )
    if not (np.isfinite(table).all() and np.isfinite(losses).all()):
        raise FloatingPointError(f"training diverged; lower learning_rate from {rate:g}")
    info = {
        "score": score, "tables": int(tables), "window": int(window), "negatives": int(negatives),
        "subsample": float(subsample or 0), "min_count": int(min_count), "epochs": int(epochs),
        "learning_rate": rate, "theta": float(theta), "device": backend.device,
        "tokens": vocabulary.corpus.n_tokens, "pairs": int(n_pairs.sum()),
        "noise_exponent": float(noise_exponent),
    }  # fmt: skip
    points = unpack(space, packing, table)
    return Embedding(space, points, vocabulary.words, history=_history(losses, n_pairs), info=info)


def _choose_packing(space: Space, score: str) -> Packing:
    curvatures = [abs(curvature) for curvature in space.curvatures if curvature]
    if score in ("dot", "probability"):
        if curvatures:
            raise ValueError(
                f'score="{score}" takes dot products, so it needs a flat signature such as '
                f'"E{space.dim}", not {space.signature!r}'
            )
        return plain_packing(space.dim)
    least, most = _CURVATURE_RANGE
    if not all(least <= curvature <= most for curvature in curvatures):
        raise ValueError(f"curvatures must be between {least:g} and {most:g} in size, or 0 for E")
    return product_packing(space)


def _history(losses: FloatArray, n_pairs: FloatArray) -> FloatArray:
    """Give the mean loss of a pair with its negatives, over equal stretches of the run."""
    firsts = np.unique(np.linspace(0, len(losses), _HISTORY_LENGTH, endpoint=False, dtype=int))
    counts = np.add.reduceat(n_pairs, firsts)
    return np.add.reduceat(losses, firsts)[counts > 0] / counts[counts > 0]


class _Sampler:
    """Makes the random choices for pieces of the text, so that the kernels make none."""

    def __init__(
        self, vocabulary: Vocabulary, window: int, negatives: int, exponent: float
    ) -> None:
        self._vocabulary, self._window, self._negatives = vocabulary, window, negatives
        self.n_pieces = -(-vocabulary.corpus._length // _PIECE)
        weights = np.cumsum(vocabulary.counts ** float(exponent))
        n_slots = 2 ** math.ceil(math.log2(_NOISE_SLOTS_PER_WORD * len(weights)))
        slots = np.diff(np.rint(weights / weights[-1] * n_slots).astype(int), prepend=0)
        self._noise = np.repeat(np.arange(len(weights), dtype=np.int32), slots)

    def draw(self, pieces: IntArray, seed: int, first_rate: float, last_rate: float) -> Batch:
        rng = np.random.default_rng(seed)
        text = self._vocabulary.corpus._ids()
        # A margin on each side supplies context words; its last id stays 0, to end the sentence.
        margin = 2 * self._window
        ids = np.zeros((len(pieces), _PIECE + 2 * margin + 1), np.int32)
        for row, start in zip(ids, (pieces * _PIECE).tolist(), strict=True):
            part = text[max(start - margin, 0) : start + _PIECE + margin]
            row[max(margin - start, 0) :][: len(part)] = part
        kept, tokens = self._vocabulary.thin(ids.ravel(), rng)
        is_centre = np.zeros(ids.shape, bool)
        is_centre[:, margin : margin + _PIECE] = True
        reaches = rng.integers(1, self._window + 1, len(kept), np.int32) * is_centre.take(kept)
        draws = rng.integers(len(self._noise), size=(len(kept), self._negatives))
        rates = np.linspace(first_rate, last_rate, len(kept), endpoint=False, dtype=np.float32)
        return Batch(tokens, reaches, self._noise.take(draws), rates)
