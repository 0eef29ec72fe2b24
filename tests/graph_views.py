"""Plain views of a graph, to compare with expected values."""


def edges_of(graph):
    """Give each edge's length by its sorted pair of labels."""
    arcs = graph.adjacency.tocoo()
    return {
        tuple(sorted((graph.labels[row], graph.labels[column]))): length
        for row, column, length in zip(arcs.row, arcs.col, arcs.data.tolist(), strict=True)
    }
