"""What a link model adds to its points and biases, from the data's arrows and features.

A pair's *signs* are its distance, its ends' degrees, and counts of paths and of votes
by look-alikes. Logistic regressions on hidden links say what each is worth. One is for the few
pairs of each node that have a high count, which are *listed*, and one for all the others.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import expit

from mixcurv._blas import one_blas_thread
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import spans
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._sources.edges import Edges, pattern
from mixcurv.models import Biases
from mixcurv.optimize._likeness import strongest, strongest_products

_HIDDEN_LINKS, _HIDDEN_NODES = 0.1, 0.03
_FEWEST_HIDDEN = 20  # fewer would teach only noise
_LISTED, _WIDTHS = 2**20, (24, 256)  # pairs for each count; the fewest for a node, and the most
_PRIOR_ARROWS = 0.2  # each way, so that no node is taken never to send or to receive
_EXAMPLES, _BLOCK_PAIRS = 2**17, 2**18
_RIDGE, _NEWTON_STEPS = 1.0, 30
_NODE_SIGNS = 8
_SENDER, _RECEIVER = slice(1, 1 + _NODE_SIGNS), slice(1 + _NODE_SIGNS, 1 + 2 * _NODE_SIGNS)


def _links(graph: Graph) -> csr_array:
    return (pattern(graph.adjacency) if graph.arrows is None else graph.arrows).astype(np.float32)


def hide_links(graph: Graph) -> tuple[Graph, csr_array, BoolArray]:
    """Give a graph without some of its links, those links, and the few nodes that lost all."""
    rng, links = np.random.default_rng(0), _links(graph)
    a, b = links.tocoo().coords
    if graph.arrows is None:
        a, b = a[a < b], b[a < b]
    is_hidden, is_new = rng.random(len(a)) < _HIDDEN_LINKS, np.zeros(graph.n_nodes, bool)
    if graph.features is not None:
        degrees = np.diff(graph.adjacency.indptr)
        is_small = degrees <= max(is_hidden.sum() / 100, np.median(degrees))  # lest one rule
        is_new = is_small & (rng.random(graph.n_nodes) < _HIDDEN_NODES)
        is_hidden |= is_new[a] | is_new[b]
    is_hidden[graph.adjacency[a, b].argmax()] = False  # a fit needs an edge
    hidden = csr_array((np.ones(is_hidden.sum(), bool), (a[is_hidden], b[is_hidden])), links.shape)
    hidden = hidden + hidden.T if graph.arrows is None else hidden
    kept = links > hidden
    rest = Graph(graph.labels, Edges(csr_array(graph.adjacency * (kept + kept.T))))
    rest.arrows = None if graph.arrows is None else kept
    rest.sides, rest.features = graph.sides, graph.features
    return rest, hidden, is_new


def _scaled(scales: FloatArray, table: Any) -> csr_array:
    return csr_array(diags_array(scales.astype(np.float32)) @ table)


def _holds(table: csr_array, a: IntArray, b: IntArray) -> BoolArray:
    return table[a, b] != 0 if len(a) else np.zeros(0, bool)


class Signs:
    """All that a graph and its points say of a link from one node to another."""

    def __init__(self, model: Biases, points: Embedding, graph: Graph) -> None:
        self.model, self.points, self.graph = model, points, graph
        self.links = links = _links(graph)
        self.width = width = int(np.clip(_LISTED // graph.n_nodes, *_WIDTHS))
        reverse, out, back = links.T.tocsr(), links.sum(axis=1), links.sum(axis=0)
        mutual = (links * reverse).sum(axis=1)
        degrees = out + back - mutual
        self.of_nodes = np.column_stack(
            [np.ones(len(out)), model.values, np.log1p(out), np.log1p(back), out == 0, back == 0,
             degrees == 0, np.log((mutual + 1) / (degrees + 2))]
        ).astype(np.float32)  # fmt: skip
        self.novelty = np.array([1 / (1 + out), degrees == 0, 1 / (1 + back)], np.float32)
        # Until hidden links say otherwise, a node's odds are shared between its two directions.
        self.priors = [
            model.values + np.log((x + _PRIOR_ARROWS) / (degrees + _PRIOR_ARROWS))
            + np.log(_HIDDEN_LINKS) / 2 for x in (out, back)
        ]  # fmt: skip

        def onward(table: Any, sizes: FloatArray) -> csr_array:  # a hub passes on only a few
            return strongest(_scaled(1 / np.maximum(sizes, 1), table), 4 * width)

        fellows = strongest_products(reverse, onward(links, np.sqrt(out)), width + 1)
        fellows = fellows - diags_array(fellows.diagonal())
        # Each count is the product of two tables, or is one.
        self.factors: list[tuple[Any, Any]] = [
            (links, onward(links, degrees)),  # paths of two steps
            (links, onward(fellows, np.sqrt(back))),  # out, back and out
            # Nearly all who point to one of a's partners point to b too.
            (links, onward(fellows, reverse @ np.maximum(out, 1) ** -0.5 + 0.5) ** 3),
        ]
        if (alike := model.look_alikes) is not None:
            votes = alike**4
            self.factors += [
                (alike, None),
                # Look-alikes of a point to b, and a points to look-alikes of b.
                (_scaled(1 / (votes.sum(axis=1) + 1e-3), votes), strongest(links, 4 * width)),
                (links, strongest(votes.T.tocsr(), width)),
            ]
        if graph.arrows is not None:
            edges = links.maximum(reverse)
            self.factors += [(edges, onward(edges, degrees)), (reverse, None)]

    def is_possible(self, a: IntArray, b: IntArray) -> BoolArray:
        sides = self.graph.sides
        return a != b if sides is None else sides[a] != sides[b]

    def listed(self, nodes: IntArray) -> Iterator[tuple[IntArray, IntArray, Any]]:
        """Give blocks of these nodes' listed pairs, and their counts."""
        for rows in (nodes[x] for x in spans(len(nodes), _BLOCK_PAIRS // self.width // 4)):
            own, counts = self.links[rows], []
            for left, right in self.factors:
                count = left[rows] if right is None else left[rows] @ right
                seen = count * own  # which would crowd out the open pairs
                counts.append(strongest(count - seen, self.width) + seen)
            keys = [np.ravel_multi_index(x.tocoo().coords, x.shape) for x in counts]
            pairs, places = np.unique(np.concatenate(keys), return_inverse=True)
            table = np.zeros((len(pairs), len(counts)), np.float32)
            columns = np.arange(len(counts)).repeat([x.nnz for x in counts])
            table[places, columns] = np.concatenate([x.data for x in counts])
            a, b = np.divmod(pairs, self.graph.n_nodes)
            kept = self.is_possible(rows[a], b)
            yield rows[a[kept]], b[kept], table[kept]

    def table(self, a: IntArray, b: IntArray, counts: FloatArray | None = None) -> FloatArray:
        """Give a row of signs for each pair. Those that every pair has come first."""
        apart = np.minimum(self.model.steepness * self.points.pair_distances(a, b), 1e6)
        parts = [apart[:, None], self.of_nodes[a], self.of_nodes[b]]
        if counts is not None:
            levels = np.hstack([counts > 0, np.log1p(100 * counts)], dtype=np.float32)
            # The fewer links a node has, the more or the less a count may mean.
            ends = zip(self.novelty, (a, a, b), strict=True)
            parts += [levels, np.log1p(counts), *(levels * x[end, None] for x, end in ends)]
            if self.graph.arrows is not None:  # whether an arrow is answered is its own question
                parts += [x * (counts[:, -1:] > 0) for x in parts[:3]]
        return np.hstack(parts, dtype=np.float32)

    def prior(self, a: IntArray, b: IntArray, table: FloatArray) -> FloatArray:
        return self.priors[0][a] + self.priors[1][b] - table[:, 0]


def logistic_fit(
    table: FloatArray, is_hidden: BoolArray, prior: FloatArray, rates: Any
) -> FloatArray:
    """Give the weights that best mend the prior log-odds. With few examples they stay near 0.

    Pairs that are not hidden links were drawn at these rates. The data is taken to lack as many
    links as were hidden, so even a sure pair is a hidden one only at even odds. A plain regression
    would blame its signs for that, and confuse the top of the ranking.
    """
    table, weights = table.astype(float), np.zeros(table.shape[1])

    def judged(weights: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        """Give the loss, each example's chance of being hidden, and the slope of its log-odds."""
        odds = prior + table @ weights
        seen = odds - np.logaddexp(0, odds) - np.log(rates)
        loss = np.logaddexp(0, seen).sum() - seen[is_hidden].sum()
        return loss + _RIDGE * (weights**2).sum() / 2, expit(seen), expit(-odds)

    with one_blas_thread():
        least, chances, slopes = judged(weights)
        for _ in range(_NEWTON_STEPS):
            slope = ((chances - is_hidden) * slopes) @ table + _RIDGE * weights
            scaled = table * (np.sqrt(chances * (1 - chances)) * slopes)[:, None]
            step = np.linalg.solve(scaled.T @ scaled + _RIDGE * np.eye(len(weights)), slope)
            if slope @ step < 0.1:
                break
            while (tried := judged(weights - step))[0] > least:
                step /= 2
            weights, (least, chances, slopes) = weights - step, tried
    return weights


def learn_worths(
    model: Biases, points: Embedding, graph: Graph, hidden: csr_array, is_new: BoolArray
) -> FloatArray:
    """Give the weights of an unlisted pair's signs, followed by those of a listed one's."""
    signs, rng, count = Signs(model, points, graph), np.random.default_rng(0), graph.n_nodes
    nodes = np.sort(rng.permutation(count)[: 2 * _LISTED // signs.width])
    a, b, counts = map(np.concatenate, zip(*signs.listed(nodes), strict=True))
    is_listed = csr_array((np.ones(len(a), bool), (a, b)), hidden.shape)

    def weights(a: IntArray, b: IntArray, rates: Any, counts: Any = None) -> FloatArray:
        """Every hidden link is an example, and other pairs are drawn at these rates."""
        if hidden.nnz < _FEWEST_HIDDEN:
            return np.zeros(signs.table(a, b, counts).shape[1])
        # Nodes that lost all are surer to miss links than real ones that have none. A column of
        # their own keeps that out of the other weights.
        table = np.c_[signs.table(a, b, counts), is_new[a] | is_new[b]]
        return logistic_fit(table, _holds(hidden, a, b), signs.prior(a, b, table), rates)[:-1]

    # The top of a ranking is decided among pairs with high counts, so more of those are drawn.
    rates = (counts / (counts.sum(axis=0) + 1e-9)).sum(axis=1) + counts.shape[1] / max(len(a), 1)
    rates = np.minimum(rates * _EXAMPLES / (rates.sum() or 1), 1)
    kept = (_holds(hidden, a, b) | (rng.random(len(a)) < rates)) & ~_holds(signs.links, a, b)
    of_listed = weights(a[kept], b[kept], rates[kept], counts[kept])

    shares = 1 + signs.links.sum(axis=0) / signs.links.sum(axis=0).mean()
    shares, size = shares.astype(float) / shares.sum(dtype=float), min(_EXAMPLES // 2, count**2)
    a, b = rng.choice(nodes, size), rng.choice(count, size, p=shares)
    is_other, (tails, heads) = ~_holds(hidden, a, b), hidden[nodes].tocoo().coords
    a, b = np.r_[a[is_other], nodes[tails]], np.r_[b[is_other], heads]
    kept = signs.is_possible(a, b) & ~_holds(is_listed, a, b) & ~_holds(signs.links, a, b)
    return np.r_[weights(a[kept], b[kept], size / len(nodes) * shares[b[kept]]), of_listed]


def _corrections(signs: Signs, nodes: IntArray, plain: FloatArray, listed: FloatArray) -> Any:
    """Give the ends of these nodes' links and best listed pairs, and what being listed adds."""
    parts: list[Any] = [(nodes[:0], nodes[:0], np.zeros(0))]
    for a, b, counts in signs.listed(nodes):
        table = signs.table(a, b, counts)
        gains, usual = (np.einsum("ni,i->n", table[:, : len(x)], x) for x in (listed, plain))
        # A pair that is dropped gets the usual score, so it must be unlikely by that too.
        odds = np.maximum(gains, usual) + signs.prior(a, b, table)
        odds[_holds(signs.links, a, b)] = -np.inf
        offsets = np.r_[np.unique(a, return_index=True)[1], len(a)]
        own = csr_array((odds, np.arange(len(a)), offsets), (len(offsets) - 1, len(a)))
        kept = np.union1d(strongest(own, 2 * signs.width).indices, np.flatnonzero(odds == -np.inf))
        parts.append((a[kept], b[kept], (gains - usual)[kept]))
    return map(np.concatenate, zip(*parts, strict=True))


def with_terms(model: Biases, points: Embedding, graph: Graph, old: Biases | None = None) -> Biases:
    """Turn the model's worths into its terms. The graph's nodes are the points, in their order.

    A node keeps its ``old`` corrections, unless the graph has changed beside it.
    """
    signs, (plain, listed) = Signs(model, points, graph), np.split(model.worths, [_RECEIVER.stop])
    plain = np.r_[
        min(plain[0], 0.99), plain[1:]
    ]  # so that nearer is likelier, as the bounds assume
    sending, receiving = (
        prior - model.values + (signs.of_nodes * plain[end]).sum(axis=1)
        for prior, end in zip(signs.priors, (_SENDER, _RECEIVER), strict=True)
    )
    gaps = (sending - receiving) / 2 * (graph.arrows is None)  # an edge has no first end
    sending, receiving, is_stale = sending - gaps, receiving + gaps, np.ones(graph.n_nodes, bool)
    if old is not None:
        is_stale = abs(sending - old.sending) + abs(receiving - old.receiving) > 1e-9
        if graph.arrows is not None and model.look_alikes is not None:
            is_stale |= signs.links @ (model.look_alikes.T @ old.is_added) > 0
    a, b, values = _corrections(signs, np.flatnonzero(is_stale), plain, listed)
    values += gaps[a] - gaps[b]
    if old is not None:
        cells = old.corrections.tocoo()
        columns = zip((a, b, values), (*cells.coords, cells.data), strict=True)
        a, b, values = (np.r_[new, former[~is_stale[cells.row]]] for new, former in columns)
    if graph.arrows is None:  # a pair has the mean of its scores in the orders that are listed
        a, b, values = np.r_[a, b], np.r_[b, a], np.tile(values, 2)
    ends, shape = (a.astype(np.int32), b.astype(np.int32)), signs.links.shape
    corrections = csr_array((values.astype(np.float32), ends), shape)
    corrections.data /= csr_array((np.ones(len(a), np.float32), ends), shape).data
    return replace(
        model,
        steepness=model.steepness * (1 - plain[0]),
        sending=sending,
        receiving=receiving,
        corrections=corrections,
    )
