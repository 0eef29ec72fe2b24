"""From what a reader found to the `Graph` that the caller asked for."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from mixcurv._checks import warn
from mixcurv.graphs._descriptions import with_features
from mixcurv.graphs._edges import EdgeList, Weights, check_options, graph_from_edges
from mixcurv.graphs._files.features import read_descriptions
from mixcurv.graphs._graph import Graph, require_edges


@dataclass(frozen=True)
class Wishes:
    """The options that `read_graph` and `as_graph` share."""

    weights: Weights = None
    largest_component: bool = False
    bipartite: bool | None = None
    directed: bool | None = None
    features: Any = None

    def __post_init__(self) -> None:
        check_options(self.weights, self.bipartite, self.directed)

    def build(self, found: EdgeList | Graph) -> Graph:
        if isinstance(found, EdgeList):
            found = graph_from_edges(found, self.weights, self.bipartite, self.directed)
        if self.bipartite or self.directed:
            require_edges(found, "bipartite=True" if self.bipartite else "directed=True")
        return found

    def settle(self, graph: Graph, doubt: str | None = "") -> Graph:
        """Add the features. Unless ``doubt`` is None, warn of several components, and add that."""
        graph = describe(graph, self.features)
        sizes = np.bincount(graph.source.components)
        if len(sizes) > 1 and self.largest_component:
            return graph.subgraph(np.flatnonzero(graph.source.components == sizes.argmax()))
        if len(sizes) > 1 and doubt is not None and graph.features is None:
            warn(
                f"the graph has {len(sizes):,} connected components, the largest with "
                f"{sizes.max():,} of its {graph.n_nodes:,} nodes. Pairs with no path stay out of "
                "the loss and the scores; to keep the largest alone, read the graph with "
                "largest_component=True" + (doubt and f". {doubt}")
            )
        return graph


def describe(graph: Any, features: Any) -> Any:
    if isinstance(features, str | os.PathLike):
        try:
            return with_features(graph, read_descriptions(features, graph))
        except ValueError as error:
            raise ValueError(f"{features}: {error}") from None
    return graph if features is None else with_features(graph, features)
