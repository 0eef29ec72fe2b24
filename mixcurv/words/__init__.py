"""Word embeddings: skip-gram in product spaces, PMI matrices, and the usual tests of both."""

from mixcurv.words._corpus import Corpus
from mixcurv.words._evaluate import WordScore, score_analogies, score_similarity
from mixcurv.words._train import train

__all__ = ["Corpus", "WordScore", "score_analogies", "score_similarity", "train"]
