"""``mixcurv words``: train word embeddings on a text, and score them."""

import argparse
from pathlib import Path
from typing import Any

import mixcurv as mc
from mixcurv._archive import check_writable
from mixcurv.cli._options import add_compute_arguments

_TRAINING_OPTIONS: dict[str, dict[str, Any]] = {
    "score": {"choices": ("sum", "cosh", "dot", "probability"), "help": "(default: sum)"},
    "tables": {"type": int, "choices": (1, 2), "help": "(default: 1, or 2 for dot products)"},
    "window": {"type": int, "metavar": "N", "help": "words to either side (default: 5)"},
    "negatives": {"type": int, "metavar": "N", "help": "random words a pair (default: 5)"},
    "noise_exponent": {"type": float, "metavar": "X", "help": "for drawing those (default: 0.5)"},
    "subsample": {"type": float, "metavar": "X", "help": "0 keeps every token (default: 1e-4)"},
    "min_count": {"type": int, "metavar": "N", "help": "leave out rarer words (default: 5)"},
    "epochs": {"type": int, "metavar": "N", "help": "passes over the text (default: 5)"},
    "learning_rate": {"type": float, "metavar": "X", "help": "(default: to suit the score)"},
}
_SIMILARITY_SETS = ("ws353", "simlex999", "men")


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "words",
        help="train word embeddings on a text",
        description="Train skip-gram word embeddings in a product space. A seed repeats exactly "
        "with --threads 1.",
    )
    parser.add_argument(
        "corpus", metavar="CORPUS", help="a text file: plain, .gz, .bz2, .xz or .zip"
    )
    parser.add_argument("--signature", metavar="S", default="H2^25", help="(default: H2^25)")
    parser.add_argument("--output", metavar="FILE", help="save the embedding, for mixcurv.load")
    parser.add_argument("--word2vec", metavar="FILE", help="save vectors in word2vec's text format")
    parser.add_argument(
        "--evaluate",
        action="store_true",
        help="score English words on WS-353, SimLex-999, MEN and analogies (downloaded once)",
    )
    reading = parser.add_argument_group("reading CORPUS")
    reading.add_argument(
        "--tokenized", action="store_true", help="only split at spaces: keep case and punctuation"
    )
    reading.add_argument("--encoding", metavar="NAME", default="utf-8-sig", help="(default: UTF-8)")
    reading.add_argument("--max-tokens", type=int, metavar="N", help="read only so many")
    training = parser.add_argument_group("training")
    for name, settings in _TRAINING_OPTIONS.items():
        training.add_argument(f"--{name.replace('_', '-')}", **settings)
    add_compute_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    space = mc.Space(arguments.signature)
    outputs = [check_writable(path) for path in (arguments.output, arguments.word2vec) if path]
    if not (outputs or arguments.evaluate):
        raise ValueError("nothing would be kept; pass --output, --word2vec or --evaluate")
    if len({*outputs, Path(arguments.corpus).expanduser().resolve()}) <= len(outputs):
        raise ValueError("CORPUS, --output and --word2vec must be different files")
    corpus = mc.words.Corpus(
        arguments.corpus,
        tokenized=arguments.tokenized,
        encoding=arguments.encoding,
        max_tokens=arguments.max_tokens,
    )
    print(f"Read {corpus.n_tokens:,} tokens of {len(corpus.words):,} distinct words")
    names = (*_TRAINING_OPTIONS, "seed", "device", "threads")
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    embedding = mc.words.train(corpus, space, **given)
    print(f"Trained {len(embedding):,} words in {space.signature}")
    if arguments.output:
        embedding.save(arguments.output)
        print(f"Wrote {arguments.output}")
    if arguments.word2vec:
        mc.words.save_word2vec(embedding, arguments.word2vec)
        print(f"Wrote {arguments.word2vec}")
    if arguments.evaluate:
        _print_scores(embedding)


def _print_scores(embedding: mc.Embedding) -> None:
    print(f"{'':10} {'cosine':>7} {'distance':>9}  covered")
    for name in (*_SIMILARITY_SETS, "analogies"):
        score = mc.words.score_analogies if name == "analogies" else mc.words.score_similarity
        cosine, distance = (score(embedding, name, by=by) for by in ("cosine", "distance"))
        coverage = f"{cosine.covered:,} of {cosine.total:,}"
        print(f"{name:10} {cosine.value:7.3f} {distance.value:9.3f}  {coverage}")
