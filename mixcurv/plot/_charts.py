"""The ways of putting one factor on the page.

Every chart starts from normal coordinates: each point's direction and distance from a centre. Above
two dimensions, it keeps the two directions along which the points spread most.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from mixcurv._types import FloatArray
from mixcurv.geometry import Factor, Space
from mixcurv.geometry._frames import row_norms, unit_coordinates
from mixcurv.geometry._mean import karcher_mean
from mixcurv.geometry._signature import SIGNS
from mixcurv.plot._figure import FAINT, INK, MUTED, PAPER, signed

View: TypeAlias = Literal["auto", "poincare", "equidistant"]
VIEWS = ("auto", "poincare", "equidistant")

_RIM = 3.5  # radii; a Poincaré disk squeezes everything further into its outer 6%
_CROWDED_SHARE = 0.25  # of the points, which may lie in that rim
_NEARLY_FLAT = {"H": 1.8, "S": 0.8}  # radii; a smaller cloud fills under half its disk or globe
_TILT = 0.45  # radians, so that a globe's parallels look round
_MARGIN = 1.05
_RING = "ring"  # marks the parts of a scale
_MARK_SIZE = 0.12  # the room that a ring's label wants, as a share of the map's radius
_SAMPLE = 4096  # points enough to find a centre or a clearing


@dataclass
class Chart:
    """A flat factor's plane, and what the other charts have in common."""

    factor: Factor
    center: FloatArray
    basis: FloatArray
    kept: float  # the share of the squared distances from the centre that the basis keeps
    reach: float  # the furthest point's distance from the centre, in the data's units
    clearing: complex = -1j  # a direction with few points, for writing the scale along

    description = "plane"
    projected = "about the centre"

    def place(self, points: FloatArray) -> FloatArray:
        """Give each point's x and y on the page, and a height that is negative when hidden."""
        local = unit_coordinates(SIGNS[self.factor.kind], self.center, points) @ self.basis
        out = np.zeros((len(points), 3))
        self._write(local, out)
        return out

    def bow(self, curves: FloatArray) -> None:
        """Bend edges, of shape (edges, samples, 3), that would otherwise hide each other."""

    def draw_frame(self, ax: Axes) -> None:
        ax.set_aspect("equal", adjustable="datalim")
        ax.set_box_aspect(1)
        ax.spines[:].set_color(FAINT)
        ax.tick_params(colors=MUTED, labelsize=8, length=2)
        ax.locator_params(nbins=5)

    def close_in(self, ax: Axes, places: FloatArray) -> None:
        """Shrink the frame to the points, for a picture whose scale means little."""
        low, high = places[:, :2].min(axis=0), places[:, :2].max(axis=0)
        if half := _MARGIN * (high - low).max() / 2:
            (x, y), limits = (low + high) / 2, np.array([-half, half])
            ax.set_adjustable("box")
            ax.set(xlim=x + limits, ylim=y + limits, xticks=[], yticks=[])
            for mark in [text for text in ax.texts if text.get_gid() == _RING]:
                mark.remove()
            for circle in list(ax.patches):  # what the frame would leave of them is only clutter
                circle.remove()

    @property
    def name(self) -> str:
        curvature = f", curvature {signed(self.factor.curvature)}" * (self.factor.kind != "E")
        return f"{self.factor.kind}{self.factor.dim}{curvature}"

    def draw_titles(self, ax: Axes, note: str = "") -> None:
        caption = self.description
        if self.factor.dim > 2:
            caption = f"2-D projection: {self.kept:.0%} of the variance\n{self.projected}"
        ax.set_title(self.name, fontsize=11, color=INK)
        ax.set_xlabel(caption + note, fontsize=8, color=MUTED)

    @property
    def _scale(self) -> float:
        return self.factor.radius if self.factor.curvature else 1.0

    def _write(self, local: FloatArray, out: FloatArray) -> None:
        out[:, : local.shape[1]] = local * self._scale


class Line(Chart):
    description = "line"

    def bow(self, curves: FloatArray) -> None:
        along = np.linspace(0, 1, curves.shape[1])
        curves[..., 1] = np.abs(curves[:, :1, 0] - curves[:, -1:, 0]) * along * (1 - along)

    def draw_frame(self, ax: Axes) -> None:
        super().draw_frame(ax)
        ax.axhline(0, color=FAINT, linewidth=1, zorder=0)
        ax.set_yticks([])


class _Round(Chart):
    def draw_frame(self, ax: Axes) -> None:
        self._draw_disk(ax, 1.0, MUTED)

    def _draw_disk(self, ax: Axes, radius: float, outline: str, fill: str = PAPER) -> None:
        limits = (-_MARGIN * radius, _MARGIN * radius)
        ax.set(xlim=limits, ylim=limits, xticks=[], yticks=[], aspect="equal")
        ax.spines[:].set_visible(False)
        ax.add_patch(Circle((0, 0), radius, facecolor=fill, edgecolor=outline, zorder=0))


class PoincareDisk(_Round):
    description = "Poincaré disk"
    projected = "about the centre, on a Poincaré disk"

    def _write(self, local: FloatArray, out: FloatArray) -> None:
        radii = row_norms(local)[:, None]
        out[:, :2] = local * (np.tanh(radii / 2) / np.where(radii, radii, 1))


@dataclass
class OpenedDisk(PoincareDisk):
    """Divides distances from the centre by `stretch`, which draws a crowd in from the rim."""

    stretch: float = 1.0

    description = "Poincaré disk, with its rim drawn inward"

    def _write(self, local: FloatArray, out: FloatArray) -> None:
        super()._write(local / self.stretch, out)


class EquidistantMap(_Round):
    description = "radius is the true distance from the centre"
    projected = "in the tangent space at the centre"

    def draw_frame(self, ax: Axes) -> None:
        outermost = _MARGIN * (self.reach or 1.0)
        self._draw_disk(ax, outermost, "none")
        for radius in _rings(self.reach):
            ax.add_patch(Circle((0, 0), radius, fill=False, color=FAINT, linewidth=0.7, zorder=0.5))
            place = radius * self.clearing
            mark = ax.text(place.real, place.imag, f"r = {radius:g}", color=MUTED, fontsize=7)
            halo = withStroke(linewidth=2.5, foreground=PAPER)
            mark.set(ha="center", va="center", zorder=1.5, path_effects=[halo], gid=_RING)


class Ring(_Round):
    description = "circle"

    def close_in(self, ax: Axes, places: FloatArray) -> None:
        """A circle stays whole."""

    def bow(self, curves: FloatArray) -> None:
        along = np.linspace(0, 1, curves.shape[1])
        chords = row_norms(curves[:, :1] - curves[:, -1:])
        curves *= (1 - chords * along * (1 - along))[..., None]

    def draw_frame(self, ax: Axes) -> None:
        self._draw_disk(ax, 1.0, MUTED, "none")

    def _write(self, local: FloatArray, out: FloatArray) -> None:
        out[:, 0], out[:, 1] = np.cos(local[:, 0]), np.sin(local[:, 0])


class Globe(_Round):
    description = "sphere; the far side is pale"

    def draw_frame(self, ax: Axes) -> None:
        super().draw_frame(ax)
        around, spaced = np.meshgrid(np.linspace(0, 2 * np.pi, 121), np.arange(6) * np.pi / 6)
        polar, east = np.vstack([spaced, around]), np.vstack([around, spaced + np.pi / 12])
        north, forward = np.cos(polar), np.sin(polar) * np.cos(east)
        up = north * np.cos(_TILT) - forward * np.sin(_TILT)
        lines = np.stack([np.sin(polar) * np.sin(east), up], axis=-1)
        lines[north * np.sin(_TILT) + forward * np.cos(_TILT) < 0] = np.nan
        ax.add_collection(LineCollection(list(lines), color=FAINT, linewidth=0.6, zorder=0.5))

    def close_in(self, ax: Axes, places: FloatArray) -> None:
        """A globe stays whole."""

    def _write(self, local: FloatArray, out: FloatArray) -> None:
        angles = row_norms(local)
        out[:, :2], out[:, 2] = local * np.sinc(angles / np.pi)[:, None], np.cos(angles)


def choose_chart(factor: Factor, points: FloatArray, center_row: int | None, view: View) -> Chart:
    """Suit a chart to one factor's points."""
    unit = Space(f"{factor.kind}{factor.dim}")
    center, sample = unit.origin, points[:: -(-len(points) // _SAMPLE)]
    if center_row is not None:
        center = points[center_row]
    elif factor.dim > 2 or (factor.dim == 2 and factor.kind != "E"):
        mean = karcher_mean(unit.layout, sample).point
        # A hyperbolic plane is drawn as it is, unless its points huddle to one side.
        spread, reach = (unit.distance(middle, sample).mean() for middle in (mean, center))
        center = mean if factor.dim > 2 or factor.kind == "S" or spread < 0.8 * reach else center
    local = unit_coordinates(SIGNS[factor.kind], center, points)
    basis, kept = np.eye(min(factor.dim, 2)), 1.0
    if factor.dim > 2:
        variances, directions = np.linalg.eigh(local.T @ local)
        basis = directions[:, [-1, -2]]
        kept = variances[-2:].sum() / variances.sum() if variances.any() else 1.0
    projected = local @ basis
    radii = row_norms(projected)
    kind = _chart_kind(factor, radii, view)
    chart = kind(factor, center, basis, kept, radii.max())
    chart.reach *= chart._scale
    if kind is EquidistantMap:
        chart.clearing = _clearing(projected * chart._scale, chart.reach)
    return chart


def layout_chart(factor: Factor, points: FloatArray, view: View) -> Chart:
    """Suit a chart to a hierarchy's layout, whose centre is the origin."""
    origin, radii = np.array([1.0, 0, 0]), np.sort(np.arcsinh(row_norms(points[:, 1:])))
    frame = factor, origin, np.eye(2), 1.0, radii[-1]
    # The 20 nearest come about half way in, if the furthest stays near the rim. As in page/view.js.
    stretch = min(radii[:20][-1] / 1.3, radii[-1] / 3)
    if view == "auto" and stretch > 1:
        return OpenedDisk(*frame, stretch=stretch)
    return EquidistantMap(*frame) if view == "equidistant" else PoincareDisk(*frame)


def _rings(reach: float) -> FloatArray:
    """Give round radii at which to mark an equidistant map."""
    outermost = _MARGIN * (reach or 1.0)
    rings = np.array(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, outermost))
    return rings[(rings > 0) & (rings <= outermost)]


def _clearing(places: FloatArray, reach: float) -> complex:
    """Look only up and down, where the rings' labels cannot run into each other."""
    directions = np.outer([-1j, 1j], np.exp(1j * np.linspace(-0.7, 0.7, 15))).ravel()
    nodes = places[:: -(-len(places) // _SAMPLE)] @ [1, 1j]
    gaps = np.abs(np.outer(directions, _rings(reach))[..., None] - nodes) / (reach or 1.0)
    return complex(directions[np.exp(-((gaps / _MARK_SIZE) ** 2)).sum(axis=(1, 2)).argmin()])


def _chart_kind(factor: Factor, radii: FloatArray, view: View) -> type[Chart]:
    if factor.dim == 1:
        return Ring if factor.kind == "S" else Line
    if factor.kind == "E":
        return Chart
    if (factor.kind, view) == ("H", "poincare"):
        return PoincareDisk
    if view == "equidistant" or radii.max() < _NEARLY_FLAT[factor.kind] or factor.dim > 2:
        return EquidistantMap
    if factor.kind == "S":
        return Globe
    return PoincareDisk if np.mean(radii > _RIM) <= _CROWDED_SHARE else EquidistantMap
