"""Made-up graphs with two sides, arrows or features."""

import networkx as nx
import numpy as np
import pandas as pd

import mixcurv as mc


def likes(n_users=120, groups=4):
    """User u mostly likes the items of group u % 4. Both are numbered from 0."""
    rng = np.random.default_rng(0)
    users = np.arange(n_users).repeat(8)
    items = np.where(
        rng.random(len(users)) < 0.9, users % groups, rng.integers(groups, size=len(users))
    )
    items = items * 20 + rng.integers(20, size=len(users))
    return pd.DataFrame({"user": users, "item": items}).drop_duplicates()


def votes():
    """Within each of four groups, 0 to 119 point to 120 to 199, and a few point to each other."""
    arcs = [(user, 120 + item) for user, item in likes().to_numpy().tolist()]
    return nx.DiGraph([*arcs, *((a, a + 4) for a in range(0, 116, 3))])


def papers():
    """Give a graph of six groups, and texts whose words say the group."""
    graph, rng = nx.planted_partition_graph(6, 40, 0.08, 0.001, seed=0), np.random.default_rng(0)
    words = {
        node: " ".join(
            f"w{x}"
            for x in np.r_[node // 40 * 30 + rng.integers(30, size=10), rng.integers(180, size=6)]
        )
        for node in graph
    }
    return list(graph.edges), words


def programs():
    """Each of 30 families has 12 programs of like names, which need most of its 5 libraries."""
    rng = np.random.default_rng(0)

    def word():
        return "".join(rng.choice([*"abcdefghijklmnopqrstuvwxyz"], 8))

    arrows, texts = [], {}
    for family in range(30):
        name, apps = word(), [f"app {family} {x}" for x in range(12)]
        libraries = [f"lib {family} {x}" for x in range(5)]
        texts |= {app: f"{name} {word()[:3]}" for app in apps} | {x: word() for x in libraries}
        arrows += [(app, x) for app in apps for x in libraries if rng.random() < 0.9]
    return arrows, texts


GRAPHS = {
    "sides": lambda: mc.as_graph(likes(), bipartite=True),
    "arrows": lambda: mc.as_graph(votes()),
    "both": lambda: mc.as_graph(likes(), bipartite=True, directed=True),
    "features": lambda: mc.as_graph(papers()[0], features=papers()[1]),
    "sides and features": lambda: mc.as_graph(
        likes(), bipartite=True, features={("item", x): f"kind{x // 20}" for x in range(80)}
    ),
    "all": lambda: mc.as_graph(papers()[0], directed=True, features=papers()[1]),
}
