import numpy as np
import pytest
from skipgram_checks import MIXED, check_against_reference

import mixcurv as mc

EVERY_TOKEN = {"subsample": None, "min_count": 1, "seed": 0, "threads": 1}


@pytest.fixture(scope="module")
def topics():
    """Sentences that each keep to the words of one of four letters."""
    rng = np.random.default_rng(0)
    return [[f"{letter}{n}" for n in rng.integers(6, size=10)] for letter in "abcd" * 400]


@pytest.mark.parametrize(
    ("space", "score", "tables", "n_negatives"),
    [
        *[(MIXED, score, tables, 5) for score in ("sum", "cosh") for tables in (1, 2)],
        *[
            (mc.Space(s), score, 1, 2)
            for s in ("H2^25", "H50", "S10^5")
            for score in ("sum", "cosh")
        ],
        (mc.Space("E20"), "sum", 1, 17),
        (mc.Space("E50"), "dot", 2, 5),
        (mc.Space("E3xE4"), "dot", 1, 1),
        (mc.Space("E5"), "probability", 2, 5),
    ],
)
def test_steps_are_riemannian_gradient_steps(space, score, tables, n_negatives):
    tokens = [0, 1, 2, 1, 3, -1, 4, -1, -1, 5, 6, 0]
    check_against_reference("cpu", space, score, tables, n_negatives, tokens)


@pytest.mark.parametrize(
    ("signature", "options"),
    [
        ("H2^5", {}),
        ("H2^5", {"threads": 2}),
        ("H10", {"score": "cosh"}),
        ("H2xS4xE3", {"tables": 2}),
        ("S3^3", {"score": "cosh"}),
        ("E10", {"score": "dot"}),
        ("E10", {"score": "probability"}),
    ],
)
def test_words_of_one_topic_end_up_together(topics, signature, options):
    emb = mc.words.train(topics, signature, **EVERY_TOKEN | options)
    assert len(emb) == 24
    assert all(near[0] == word[0] for word in emb for near, _ in emb.nearest(word, k=5))
    assert emb.history[-1] < emb.history[0]


def test_a_seed_repeats_exactly_on_one_thread(topics):
    first, again, other = (
        mc.words.train(topics, "H2xS2", **EVERY_TOKEN | {"seed": seed}) for seed in (1, 1, 2)
    )
    assert np.array_equal(first.points, again.points)
    assert not np.array_equal(first.points, other.points)


def test_threads_leave_the_random_draws_alone(topics):
    one, two = (mc.words.train(topics, "H2", subsample=0.01, seed=0, threads=n) for n in (1, 2))
    assert one.info["pairs"] == two.info["pairs"]


def test_a_generator_trains_for_every_epoch(topics):
    emb = mc.words.train(iter(topics), "H2", window=1, epochs=3, **EVERY_TOKEN)
    assert emb.info["pairs"] == 3 * 2 * 9 * len(topics)


def test_every_token_of_a_long_line_is_used():
    line = " ".join(f"w{index % 997}" for index in range(20_000))
    emb = mc.words.train([line], "H2", window=1, epochs=1, **EVERY_TOKEN)
    assert emb.info["pairs"] == 2 * 19_999


def test_strings_train_as_their_tokens_do(topics):
    split = mc.words.train(topics[:50], "H2", **EVERY_TOKEN)
    joined = mc.words.train(map(" ".join, topics[:50]), "H2", **EVERY_TOKEN)
    assert np.array_equal(split.points, joined.points)


@pytest.mark.parametrize("score", ["sum", "cosh", "dot", "probability"])
@pytest.mark.parametrize("sentence", [["a", "b"], ["a", "a"]])
def test_fewer_words_than_negatives_stay_finite(score, sentence):
    emb = mc.words.train([sentence] * 100_000, "E4", score=score, epochs=1, **EVERY_TOKEN)
    assert np.abs(emb.points).max() < 100


@pytest.mark.parametrize("score", ["sum", "cosh"])
@pytest.mark.parametrize("rate", [1e-3, 1, 1e3])
def test_any_learning_rate_leaves_points_on_the_manifold(topics, score, rate):
    emb = mc.words.train(topics, MIXED, score=score, learning_rate=rate, epochs=1, **EVERY_TOKEN)
    assert MIXED.contains(emb.points).all()


def test_divergence_is_an_error_that_names_the_rate(topics):
    with pytest.raises(FloatingPointError, match="lower learning_rate"):
        mc.words.train(topics, "E8", score="dot", learning_rate=1e3, **EVERY_TOKEN)


def test_a_trained_embedding_survives_saving(topics, tmp_path):
    emb = mc.words.train(topics, "H2", window=np.int64(2), **EVERY_TOKEN)
    emb.save(tmp_path / "words.npz")
    loaded = mc.load(tmp_path / "words.npz")
    assert (loaded.labels, loaded.info) == (emb.labels, emb.info)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"signature": "H5", "score": "dot"}, 'flat signature such as "E5"'),
        ({"signature": mc.Space("H2", [-1e6])}, "curvatures must be between"),
        ({"score": "paper"}, "score must be one of"),
        ({"tables": 3}, "tables must be at most 2"),
        ({"window": 10**9}, "window must be at most 100"),
        ({"negatives": 0}, "negatives must be at least 1"),
        ({"epochs": 0}, "epochs must be at least 1"),
        ({"noise_exponent": 2}, "noise_exponent must be at most 1"),
        ({"subsample": -1}, "subsample must be positive"),
        ({"learning_rate": np.nan}, "learning_rate must be positive"),
    ],
)
def test_bad_options_are_refused_before_the_text_is_read(options, message):
    with pytest.raises(ValueError, match=message):
        mc.words.train("no such file", **options)


def test_a_text_too_small_for_min_count_says_so():
    with pytest.raises(ValueError, match="min_count=5 times; the commonest, 'a', occurs 2"):
        mc.words.train(["a b a"])


def test_a_flat_list_of_tokens_is_refused_with_the_reason():
    with pytest.raises(ValueError, match="Each item of an iterable is a whole sentence"):
        mc.words.train(["a", "b", "c"] * 10)


def test_the_progress_bar_can_be_forced(topics, capsys):
    mc.words.train(topics, "H2", progress=True)
    assert "Training" in capsys.readouterr().err


def test_real_text_gives_similarities_like_peoples(corpus_path, data_folder):
    corpus = mc.words.Corpus(corpus_path, max_tokens=1_000_000)
    emb = mc.words.train(corpus, min_count=15, epochs=2, seed=0, threads=1)
    assert mc.words.score_similarity(emb, "men").value > 0.4
