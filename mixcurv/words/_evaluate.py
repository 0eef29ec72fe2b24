"""Scoring word embeddings against human judgements of similarity, and on analogies."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from mixcurv import datasets
from mixcurv._checks import check_choice
from mixcurv._embedding import Embedding, check_embedding
from mixcurv._kernels.backend import spans
from mixcurv._types import BoolArray, FilePath, Float32Array, FloatArray, IntArray
from mixcurv.geometry import _frames
from mixcurv.words._packing import heights_and_spatial
from mixcurv.words._tokens import normalise

By: TypeAlias = Literal["cosine", "distance", "origin"]
Items: TypeAlias = FilePath | Iterable[Sequence[Any]]

_BLOCK_ENTRIES = 2**23  # of the questions × words matrix
_ROUNDING = 1e-5  # of a float32 product of rows, relative to their lengths


@dataclass(frozen=True)
class WordScore:
    """A score, with how much of the test the embedding's vocabulary covers.

    Attributes
    ----------
    value : float
        Spearman's ρ or the share of right answers, over the covered items alone.
    covered, total : int
        The items whose words are all known, and all items.
    """

    value: float
    covered: int
    total: int

    def __repr__(self) -> str:
        return f"WordScore({self.value:.3f} on {self.covered:,} of {self.total:,})"


def score_similarity(
    embedding: Embedding, pairs: Items = "ws353", *, by: By = "cosine"
) -> WordScore:
    """Give Spearman's rank correlation between human ratings of word pairs and the embedding's.

    Parameters
    ----------
    embedding : Embedding
    pairs : str, path or iterable
        ``"ws353"``, ``"ws353-similarity"``, ``"ws353-relatedness"``, ``"simlex999"`` or ``"men"``;
        a file with lines ``word word rating``; or a table of such triples. A word that the
        embedding lacks is tried in lower case, and failing that its pair is left out.
    by : {"cosine", "distance", "origin"}
        The cosine in the tangent space at the mean (`Embedding.similarity`); nearness; or the
        cosine at the origin, which is the usual one for flat vectors.

    Examples
    --------
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [1], [5]], ["cat", "dog", "car"])
    >>> pairs = [("cat", "dog", 9), ("dog", "car", 2), ("cat", "car", 1), ("cat", "emu", 5)]
    >>> mc.words.score_similarity(line, pairs, by="distance")
    WordScore(1.000 on 3 of 4)
    """
    from scipy.stats import spearmanr

    check_choice("by", by, get_args(By))
    items, ratings = [], []
    for place, item in _read_items(pairs, 3, "two words and a rating"):
        try:
            ratings.append(float(item[2]))
        except (TypeError, ValueError):
            ratings.append(math.nan)
        if not math.isfinite(ratings[-1]):
            raise ValueError(f"{place}: the rating {item[2]!r} is not a number")
        items.append(item[:2])
    known, (first, second) = _known_rows(embedding, items, at_least=2)
    if by != "distance":
        directions = _directions(embedding, by, embedding.points)
        predicted = (directions[first] * directions[second]).sum(axis=1)
    else:
        points = embedding.points
        predicted = -embedding.space.distance(
            points[first], points[second], metric=embedding.metric
        )
    rated = np.array(ratings)[known]
    if np.ptp(rated) == 0 or np.ptp(predicted) == 0:
        raise ValueError("the covered pairs all tie, in their ratings or in the embedding")
    correlation = spearmanr(predicted, rated).statistic
    return WordScore(float(correlation), len(first), len(items))


def score_analogies(
    embedding: Embedding, questions: Items = "analogies", *, by: By = "distance"
) -> WordScore:
    """Give the share of questions "a is to b as c is to d" that the embedding answers with d.

    The ideal point is a reflected through the midpoint of b and c (Gu et al. 2019). The answer is
    the word nearest to it in the whole vocabulary, other than a, b and c.

    Parameters
    ----------
    embedding : Embedding
    questions : str, path or iterable
        ``"analogies"`` for Google's 19,544; a file with lines ``a b c d``; or such quadruples.
        Words are looked up as in `score_similarity`.
    by : {"distance", "cosine", "origin"}
        What "nearest" means: as in `Embedding.analogy`, or in angle from the mean or the origin.

    Examples
    --------
    >>> words = ["man", "king", "woman", "queen", "pear"]
    >>> plane = mc.Embedding(mc.Space("E2"), [[0, 0], [0, 1], [2, 0], [2, 1], [5, 5]], words)
    >>> mc.words.score_analogies(plane, [("man", "king", "woman", "queen")])
    WordScore(1.000 on 1 of 1)
    """
    check_choice("by", by, get_args(By))
    items = [item for _, item in _read_items(questions, 4, "four words")]
    _, rows = _known_rows(embedding, items, at_least=1)
    if by == "distance" and embedding.metric != "l2":
        raise ValueError(f'by="distance" needs the metric "l2", not {embedding.metric!r}')
    judge = _DistanceJudge(embedding) if by == "distance" else _CosineJudge(embedding, by)
    answerable = rows[:, (rows[:3] != rows[3]).all(axis=0)]
    n_right = 0
    for block in spans(answerable.shape[1], _BLOCK_ENTRIES // len(embedding)):
        given, expected = answerable[:3, block], answerable[3, block]
        a, b, c = embedding.points[given]
        ideals = embedding.space.geodesic(a, embedding.space.geodesic(b, c, 0.5), 2.0)
        n_right += int(judge.is_right(ideals, given.T, expected).sum())
    return WordScore(n_right / rows.shape[1], rows.shape[1], len(items))


def _read_items(source: Items, length: int, expected: str) -> Iterator[tuple[str, Sequence[Any]]]:
    """Give each item with its place. Lines that start with # or : are comments and headings."""
    items: Iterable[tuple[str, Sequence[Any]]]
    if isinstance(source, str | os.PathLike):
        named = isinstance(source, str) and source in datasets.names()
        path = datasets.path(str(source)) if named else Path(source).expanduser()
        try:
            lines = enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1)
        except FileNotFoundError:
            raise FileNotFoundError(f"{source} is no file, nor one of datasets.names()") from None
        except UnicodeError:
            raise ValueError(f"{path} must be UTF-8 text") from None
        items = (
            (f"{path}, line {number}", line.split())
            for number, line in lines
            if line.strip() and line[0] not in "#:"
        )
    else:
        rows = source.to_numpy() if hasattr(source, "to_numpy") else source
        items = ((f"item {number}", item) for number, item in enumerate(rows))
    for place, item in items:
        if isinstance(item, str) or not hasattr(item, "__len__") or len(item) != length:
            raise ValueError(f"{place}: expected {expected}, not {item!r}")
        yield place, item


def _known_rows(
    embedding: Embedding, items: list[Sequence[str]], at_least: int
) -> tuple[BoolArray, IntArray]:
    """Tell which items have only known words, and give a row of their words' rows for each slot."""
    check_embedding(embedding)
    index = embedding.index
    rows = np.array(
        [[index.get(word, index.get(normalise(str(word)), -1)) for word in item] for item in items],
        ndmin=2,
    )
    known = np.all(rows >= 0, axis=1)[: len(items)]
    if known.sum() < at_least:
        raise ValueError(
            f"only {known.sum()} of the {len(items):,} items have all their words in the "
            "embedding, which is too few to score"
        )
    return known, rows[known].T


def _directions(embedding: Embedding, by: By, points: FloatArray) -> FloatArray:
    viewpoint = embedding.mean if by == "cosine" else embedding.space.origin
    vectors = _frames.normal_coordinates(embedding.space.layout, viewpoint, points)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


class _CosineJudge:
    def __init__(self, embedding: Embedding, by: By) -> None:
        self._embedding, self._by = embedding, by
        self._directions = _directions(embedding, by, embedding.points).astype(np.float32)

    def is_right(self, ideals: FloatArray, given: IntArray, expected: IntArray) -> BoolArray:
        directions = _directions(self._embedding, self._by, ideals).astype(np.float32)
        cosines = directions @ self._directions.T
        np.put_along_axis(cosines, given, -np.inf, axis=1)
        return cosines.argmax(axis=1) == expected


class _DistanceJudge:
    """Tells exactly whether the expected word is nearest, from few exact distances.

    The summed costs (1 − cos √K d)/K of all pairs are one matrix product. They are at most
    (cosh(√−K D) − 1)/−K for the whole distance D and the least curvature K, by convexity. So only
    words under that bound can be nearer than the expected one.
    """

    def __init__(self, embedding: Embedding) -> None:
        self._space, self._points = embedding.space, embedding.points
        self._root = math.sqrt(max(0.0, -min(self._space.curvatures)))
        spatial, heights = self._split(self._points)
        curvatures = np.array(self._space.curvatures)
        columns = [-spatial, 1 - curvatures * heights, heights.sum(axis=1, keepdims=True)]
        self._duals: Float32Array = np.hstack(columns, dtype=np.float32)
        self._longest = np.linalg.norm(self._duals, axis=1).max()

    def _split(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        heights, spatial = heights_and_spatial(self._space, points)
        return np.hstack(spatial), np.column_stack(heights)

    def is_right(self, ideals: FloatArray, given: IntArray, expected: IntArray) -> BoolArray:
        spatial, heights = self._split(ideals)
        queries = np.hstack([spatial, heights, np.ones((len(ideals), 1))], dtype=np.float32)
        costs = queries @ self._duals.T
        np.put_along_axis(costs, np.column_stack([given, expected]), np.inf, axis=1)
        distances = self._space.distance(ideals, self._points[expected])
        # Most wrong answers lose to the word of least cost, which spares a search.
        likeliest = self._space.distance(ideals, self._points[costs.argmin(axis=1)])
        right = (likeliest >= distances) | np.isinf(costs.min(axis=1))
        halves, root = distances / 2, self._root
        half_chords = np.sinh(root * halves) / root if root else halves
        bounds = 2 * half_chords**2 + _ROUNDING * self._longest * np.linalg.norm(queries, axis=1)
        for question in np.flatnonzero(right):
            rivals = self._points[costs[question] < bounds[question]]
            nearest = self._space.pairwise_distances(ideals[question], rivals, threads=1)
            right[question] = nearest.min(initial=np.inf) >= distances[question]
        return right
