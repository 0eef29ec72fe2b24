"""Word embeddings: skip-gram in product spaces, PMI matrices, and the usual tests of both."""

from mixcurv.words._corpus import Corpus
from mixcurv.words._evaluate import WordScore, score_analogies, score_similarity
from mixcurv.words._export import save_word2vec
from mixcurv.words._matrices import cooccurrences, pmi, pmi_graph, svd_vectors, text8_pmi
from mixcurv.words._train import train

__all__ = [
    "Corpus",
    "WordScore",
    "cooccurrences",
    "pmi",
    "pmi_graph",
    "save_word2vec",
    "score_analogies",
    "score_similarity",
    "svd_vectors",
    "text8_pmi",
    "train",
]
