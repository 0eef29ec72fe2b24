"""What every objective is asked. The answers here are those of a fit of distances."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import Backend
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.geometry import Space
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.models import Model
from mixcurv.optimize._diagnostics import other_units, warn_of_trouble
from mixcurv.optimize._driver import measure_loss
from mixcurv.optimize._init import part_twins
from mixcurv.optimize._landmarks import SAMPLED_SIZE
from mixcurv.optimize._loss import DistanceLoss, Loss
from mixcurv.optimize._multistart import MultiStart
from mixcurv.optimize._packing import pack_components
from mixcurv.optimize._placing import trilaterate
from mixcurv.optimize._settings import USUAL_STEPS, Settings
from mixcurv.optimize._spreading import from_landmarks, start_settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets

_POOR_FIT = 0.25
_SMALL_NODES, _SMALL_STEPS = 1000, 12_000  # below this size steps are cheap, so a fit takes more


class Objective(Loss):
    model: ClassVar[type[Model]] = Model
    data: ClassVar[type[Graph]] = Graph
    takes_neighbors = False
    learns_curvature = True
    radii = 0.5, 0.5, 0.5  # of hyperbolic factors, spheres and circles, in mean distances
    refining_work: float = 2**25  # steps times nodes, after a fit of a sample
    refining_steps = 500, 3000  # the least and the most
    # A search's short fits and its last, as shares of a plain fit: of a small graph, and a large.
    search_shares = (0.5, 1.0), (0.75, 3.0)
    continues_winner = False

    def __init__(self, name: str, distance: DistanceLoss) -> None:
        super().__init__(distance)
        self.name = name

    def read(self, data: GraphLike) -> Graph:
        """Make a graph of the caller's data, or refuse them."""
        return as_graph(data)

    def grown(self, old: Embedding, data: GraphLike) -> GraphLike:
        """Give the data from which to add nodes to a result, or refuse them."""
        return data

    def suited_to(self, graph: Graph) -> "Objective":
        """Give its form for this kind of source."""
        return self

    def working_graph(self, backend: Backend, graph: Graph) -> Graph:
        """Give the graph that the engine fits, of the same nodes."""
        return graph

    def contents(self, graph: Graph) -> list[tuple[Any, ...]]:
        """Give the arrays of the data on which a fit depends."""
        return [graph.source.contents()]

    def signature(self, dim: int | None) -> str:
        """Give the space for a caller who names none."""
        return "auto"

    def search_dim(self, graph: Graph) -> int:
        return 10

    def steps(self, n_nodes: int, largest: int) -> int:
        """``largest`` is the size of the largest component, if it is to start from landmarks."""
        if largest > SAMPLED_SIZE:
            return int(np.clip(round(self.refining_work / n_nodes, -1), *self.refining_steps))
        steps = round(USUAL_STEPS * _SMALL_NODES / n_nodes, -3)
        return int(np.clip(steps, USUAL_STEPS, _SMALL_STEPS))

    def rate_share(self, n_nodes: int) -> float:
        """Give its share of the optimiser's usual learning rate."""
        return 1.0

    def shaping(self, targets: Targets, settings: Settings) -> Settings:
        """Give the settings of the fits that find the overall shape."""
        return start_settings(targets, settings)

    def shape(self, trials: MultiStart, space: Space, radii: FloatArray | None) -> Start:
        """Place one component's landmarks, at these radii or at any."""
        return trials.best(space, radii)

    def spread(self, targets: Targets, settings: Settings, landmarks: Start) -> Start:
        """Extend a start of the largest component's landmarks to every node."""
        return from_landmarks(targets, self.shaping(targets, settings), landmarks, self.shape)

    def start(
        self, targets: Targets, settings: Settings, space: Space, radii: FloatArray, is_given: bool
    ) -> Start:
        """Place every node. Radii that the caller did not give are only a suggestion."""
        shaping = self.shaping(targets, settings)
        fixed = radii if is_given or not shaping.learn_curvature else None
        landmarks = self.shape(MultiStart(targets, shaping, space.ambient_dim), space, fixed)
        return self.spread(targets, settings, landmarks)

    def start_new_nodes(self, targets: Targets, draw: Callable[[], Start]) -> Start:
        """Choose among random starts beside the old nodes."""
        return draw()

    def place(
        self, targets: Targets, last: Snapshot, is_held: BoolArray | None
    ) -> tuple[Space, FloatArray]:
        """Give a fit's space and points, in the result's units."""
        space, points = part_twins(targets, last).in_units(targets.unit)
        return space, pack_components(targets.graph, targets.unit, space, points, is_held)

    def place_rows(
        self, fitted: Embedding, graph: Graph, rows: IntArray, lengths: FloatArray
    ) -> FloatArray:
        """Give points to new rows, from the ``rows`` of ``graph`` nearest to each."""
        return trilaterate(fitted, graph, rows, lengths, self.distance.power)

    def learned(self, targets: Targets, placed: Embedding, thresholds: FloatArray) -> Model:
        """Make the result's model of the trainer's thresholds."""
        return Model()

    def completed(self, result: Embedding, graph: Graph) -> Model:
        """Add to a result's model what it keeps of the data, whose nodes are the result's."""
        return result.model

    def thresholds(self, values: FloatArray, unit: float) -> FloatArray:
        """Turn the values of such a model back into thresholds."""
        return values

    def score(self, targets: Targets, last: Snapshot, result: Callable[[], Embedding]) -> float:
        """Compare finished fits; lower is better."""
        return measure_loss(targets, last)

    def entrants(self, ranked: list[Space]) -> list[Space]:
        """Order products for fits of the whole graph, given how well they fit some distances."""
        return ranked

    def check(self, targets: Targets, last: Snapshot) -> None:
        """Warn of a bad result."""
        warn_of_trouble(targets, last)

    def check_growth(self, old: Embedding, grown: Graph, placed: Embedding) -> str | None:
        """Say what is wrong with the data from which new nodes were placed."""
        is_like = len(old.history) and old.model.keeps_distances
        usual = min(old.history[-1], _POOR_FIT) if is_like else 0.0
        return other_units(old, grown, placed, usual)


def varied(ranked: list[Space]) -> list[Space]:
    """Put the best of each number of factors first, for a loss of which distances say little."""
    leaders = {len(space.factors): space for space in reversed(ranked)}
    return sorted(ranked, key=lambda space: space not in leaders.values())
