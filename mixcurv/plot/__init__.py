"""Pictures of embeddings, of their training and of curvature.

Most functions return a matplotlib figure, which appears by itself in a notebook.
In a script, call its ``savefig`` or ``show``; pyplot does not hold on to it, so none needs closing.
"""

from mixcurv.plot._embedding import coordinates, embedding
from mixcurv.plot._interactive import Page, interactive
from mixcurv.plot._quality import distances, history
from mixcurv.plot._training import animation, stills
from mixcurv.plot._xi import xi_graph, xi_histogram

__all__ = [
    "Page",
    "animation",
    "coordinates",
    "distances",
    "embedding",
    "history",
    "interactive",
    "stills",
    "xi_graph",
    "xi_histogram",
]
