"""What a link model adds to its points and biases, from the data's arrows and features."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from mixcurv._embedding import Embedding
from mixcurv._types import BoolArray, FloatArray
from mixcurv.graphs import Graph
from mixcurv.models import Biases
from mixcurv.models.links import products
from mixcurv.optimize._likeness import sample_cosines

_PRIOR_ARROWS = 0.2  # each way, so that no node is taken never to send or to receive
_COSINE_SHARE = 1.5  # of its weight alone, so that features lead where a node has few edges
_MOST_EXAMPLES = 100_000


def logistic_fit(table: FloatArray, is_true: BoolArray) -> tuple[FloatArray, float]:
    """Give a logistic regression's weights and intercept."""
    from sklearn.linear_model import LogisticRegression

    if is_true.all() or not is_true.any():
        return np.zeros(table.shape[1]), np.log((is_true.sum() + 0.5) / ((~is_true).sum() + 0.5))
    rarest = np.argsort(is_true != (is_true.mean() < 0.5), kind="stable")[:1]
    rows = np.r_[0 : len(table) : 1 + len(table) // _MOST_EXAMPLES, rarest]
    middle, spread = table.mean(axis=0), table.std(axis=0) + 1e-9
    fit = LogisticRegression().fit((table[rows] - middle) / spread, is_true[rows])
    weights = fit.coef_[0] / spread
    return weights, float(fit.intercept_[0] - weights @ middle)


def with_terms(model: Biases, points: Embedding, graph: Graph) -> Biases:
    """The graph's nodes are the points, in their order."""
    model = replace(model, sides=graph.sides)
    if graph.features is not None:
        model = _with_likeness(model, graph)
    return model if graph.arrows is None else _with_arrows(model, points, graph.arrows)


def _with_likeness(model: Biases, graph: Graph) -> Biases:
    linked, others = sample_cosines(graph, 1)
    cosines = np.r_[linked, others]
    weight = (
        logistic_fit(cosines[:, None], np.arange(len(cosines)) < len(linked))[0][0]
        if len(linked)
        else 0
    )
    weight = _COSINE_SHARE * max(weight, 0)
    # Centred on a usual edge, so that the odds stay of about the right size.
    offsets = np.full(graph.n_nodes, -weight * np.median(linked) / 2 if weight else 0.0)
    features = graph.features * np.float32(np.sqrt(weight))
    return replace(model, features=features, sending=offsets, receiving=offsets)


def _with_arrows(model: Biases, points: Embedding, arrows: Any) -> Biases:
    """Share each node's odds between its two directions, and learn which arrows are answered."""
    arrows = arrows.astype(np.float32)
    out, back = arrows.sum(axis=1), arrows.sum(axis=0)
    mutual = (arrows * arrows.T).sum(axis=1)
    degrees = out + back - mutual + 2 * _PRIOR_ARROWS
    base = 0 if model.sending is None else model.sending
    sending, receiving = (base + np.log((x + _PRIOR_ARROWS) / degrees) for x in (out, back))
    model = replace(model, sending=sending, receiving=receiving)

    a, b = arrows.tocoo().coords  # and the question is whether b points to a
    odds = model.pair_scores(b, a, points.pair_distances(a, b))
    answered = arrows[b, a]
    rate = (answered.sum() + 1) / (len(a) + 2)

    def habit(node: Any, total: FloatArray) -> FloatArray:  # each count leaves this pair out
        yes = mutual[node] - answered
        return np.log((yes + 2 * rate) / (total[node] - 1 - yes + 2 * (1 - rate)))

    edges = arrows.maximum(arrows.T)
    shared = products((edges @ diags_array(degrees**-0.5)).astype(np.float32), a, b)
    counts = out[b] - answered + 1, back[a] - answered + 1, out[a], back[b], shared + 0.01
    undirected = odds - sending[b] - receiving[a]
    table = np.column_stack([undirected, habit(b, back), habit(a, out), *map(np.log, counts)])
    weights, intercept = logistic_fit(table, answered > 0)
    corrections = csr_array((table @ weights + intercept - odds, (b, a)), arrows.shape)
    return replace(model, corrections=corrections)
