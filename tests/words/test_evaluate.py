import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import mixcurv as mc

SPACES = [mc.Space("H2^6"), mc.Space("H2xS2xE2xH3", [-3, 0.5, 0, -0.2]), mc.Space("E5xS3")]


def random_words(space, count=150, scale=0.7):
    points = space.random_points(count, scale=scale, seed=0)
    return mc.Embedding(space, points, [f"w{row}" for row in range(count)])


def random_items(emb, count, length):
    rng = np.random.default_rng(1)
    return [rng.choice(emb.labels, length, replace=False).tolist() for _ in range(count)]


@pytest.mark.parametrize("space", SPACES)
def test_similarity_is_spearmans_rho_of_the_embeddings_own_measures(space):
    emb = random_words(space)
    pairs, ratings = random_items(emb, 60, 2), np.random.default_rng(2).integers(5, size=60)
    items = [(*pair, rating) for pair, rating in zip(pairs, ratings, strict=True)]
    for by, measure in ("cosine", emb.similarity), ("distance", lambda *w: -emb.distance(*w)):
        expected = spearmanr([measure(*pair) for pair in pairs], ratings).statistic
        assert mc.words.score_similarity(emb, items, by=by).value == pytest.approx(expected)
    assert mc.words.score_similarity(emb, pd.DataFrame(items)).covered == 60


def test_the_cosine_at_the_origin_ignores_the_mean():
    emb = mc.Embedding(mc.Space("E2"), [[1, 0], [9, 1], [1, 1], [0, 1]], list("abcd"))
    pairs = [("a", "b", 3), ("a", "c", 2), ("a", "d", 1)]
    assert mc.words.score_similarity(emb, pairs, by="origin").value == pytest.approx(1)
    assert mc.words.score_similarity(emb, pairs, by="cosine").value < 0


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("scale", [0.01, 1.2])
def test_only_the_exactly_nearest_word_answers_an_analogy(space, scale):
    emb = random_words(space, scale=scale)
    given = random_items(emb, 80, 3)
    answers = [emb.analogy(*words, k=2) for words in given]
    for rank, accuracy in (0, 1.0), (1, 0.0):
        questions = [(*words, found[rank][0]) for words, found in zip(given, answers, strict=True)]
        assert mc.words.score_analogies(emb, questions).value == accuracy


def test_flat_analogies_by_cosine_are_vector_arithmetic():
    emb = random_words(mc.Space("E6"))
    centred = emb.points - emb.points.mean(axis=0)
    questions = []
    for words in random_items(emb, 50, 3):
        a, b, c = (emb.labels.index(word) for word in words)
        cosines = centred @ (centred[b] + centred[c] - centred[a]) / np.linalg.norm(centred, axis=1)
        cosines[[a, b, c]] = -np.inf
        questions += [(*words, emb.labels[row]) for row in np.argsort(cosines)[-2:]]
    assert mc.words.score_analogies(emb, questions[1::2], by="cosine").value == 1
    assert mc.words.score_analogies(emb, questions[::2], by="cosine").value == 0


@pytest.mark.parametrize("by", ["distance", "cosine"])
def test_a_word_of_the_question_is_never_the_answer(by):
    emb = random_words(SPACES[0], 4)
    questions = [("w0", "w0", "w1", "w1"), ("w0", "w1", "w2", "w3")]
    assert mc.words.score_analogies(emb, questions, by=by) == mc.words.WordScore(0.5, 2, 2)


def test_a_file_may_have_comments_capitals_and_unknown_words(tmp_path):
    text = "# rated\r\nW0\tw1\t1\r\n\r\nw0 w2 2\r\nw0 emu 3\r\n"
    (tmp_path / "pairs").write_bytes(text.encode("utf-8-sig"))
    score = mc.words.score_similarity(random_words(SPACES[0]), tmp_path / "pairs")
    assert (score.covered, score.total) == (2, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("w0 w1 1\nw0,w2,2\n", "line 2: expected two words and a rating"),
        ("w0 w1 high\n", "line 1: the rating 'high' is not a number"),
        ("x y 1\nw0 w1 2\n", "only 1 of the 2 items"),
        ("w0 w1 1\nw0 w2 1\n", "all tie"),
        ("", "only 0 of the 0 items"),
    ],
)
def test_a_bad_test_file_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "pairs").write_text(text)
    with pytest.raises(ValueError, match=message):
        mc.words.score_similarity(random_words(SPACES[0]), tmp_path / "pairs")


def test_published_tests_have_their_published_sizes(data_folder):
    words = mc.words.text8_pmi()[1]
    emb = mc.Embedding(SPACES[0], SPACES[0].random_points(len(words), seed=0), words)
    ws353 = mc.words.score_similarity(emb)
    assert (ws353.covered, ws353.total) == (164, 353)
    assert mc.words.score_analogies(emb).total == 19_544
