"""The objectives, a module for each. book/objectives.md has their formulas."""

from typing import Any, Literal, TypeAlias

from mixcurv._checks import check_choice
from mixcurv._embedding import Embedding
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.optimize.objectives import distances, hierarchy, links, maps, measured, ranking
from mixcurv.optimize.objectives.base import Objective

ObjectiveName: TypeAlias = Literal[
    "distortion", "squared_ratio", "stress", "balanced", "neighbors", "map", "links", "hierarchy"
]
OBJECTIVES: dict[str, Objective] = {
    objective.name: objective
    for module in (distances, ranking, maps, links, hierarchy)
    for objective in module.OBJECTIVES
}


def read(data: GraphLike, name: str | None) -> tuple[Graph, Objective]:
    """Make a graph of the caller's data, and find the objective, which by default suits them."""
    if name is not None:
        check_choice("objective", name, OBJECTIVES)
    graph = as_graph(data) if name is None else OBJECTIVES[name].read(data)
    usual = distances.DISTORTION if graph.adjacency is None else ranking.BALANCED
    chosen = OBJECTIVES[name or usual.name]
    graph = measured.without_gaps(graph) if chosen in distances.OBJECTIVES else graph
    return graph, for_graph(graph, chosen.name)


def for_graph(graph: Graph, name: str) -> Objective:
    return measured.adapted(OBJECTIVES[name].suited_to(graph), graph)


def for_growth(embedding: Embedding, data: GraphLike) -> tuple[Any, int | None]:
    """Give the objective and ``neighbors`` that made an embedding, if they suit the new data."""
    model, own = embedding.model, OBJECTIVES.get(str(embedding.info.get("objective")))
    if model.name and not (own and type(model) is own.model):
        own = next(known for known in OBJECTIVES.values() if type(model) is known.model)
    if own is None or (measured.is_measured(data) and own not in distances.OBJECTIVES):
        return None, None
    return own.name, embedding.info.get("neighbors")
