// One factor's map: what is painted on its canvas, and what lies under a pointer.
import { content, count } from "./content.js";
import { element } from "./dom.js";
import { paintDots, paintPaper } from "./dots.js";
import { EdgeInk } from "./edges.js";
import { alongGeodesic } from "./geometry.js";
import { FAR_OUT, fontOf, LINE, placeNames } from "./names.js";
import { state } from "./state.js";
import { theme } from "./theme.js";
import { BEHIND, View } from "./view.js";

const MOST_PIXELS = 2.2e6; // past this, a dense screen gets fewer than one for each of its own
const MOST_MARKED = 500; // of the chosen node's edges; the rest are drawn plain
const PIECES = 24;
const JOURNEY = 350; // milliseconds
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export class Panel {
  constructor(factor, onChange) {
    Object.assign(this, { onChange, view: new View(factor), names: [], lasso: null, journey: null });
    this.canvas = element("canvas", { tabIndex: 0, role: "application", ariaLabel: `Map ${factor.name}` });
    this.context = this.canvas.getContext("2d", { alpha: false, willReadFrequently: true });
    this.figure = element("figure", {}, this.canvas, element("figcaption", { hidden: !factor.name }, factor.name));
  }

  resize(width, height) {
    const ratio = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (width * height)));
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    Object.assign(this.canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
    Object.assign(this.view, { width, height, isStale: true });
    this.image = new ImageData(this.canvas.width, this.canvas.height);
    this.edgeInk = new EdgeInk(this.view, ratio, this.canvas.width, this.canvas.height);
    this.moved();
  }

  changed() {
    this.isDirty = true;
    this.onChange();
  }

  moved() {
    this.hasMoved = true;
    this.changed();
  }

  // Any move of the reader's ends a journey where it is.
  move(act) {
    this.journey = null;
    act(this.view);
    this.moved();
  }

  travel(node) {
    const way = this.view.journeyTo(node, content.isLaidOut ? this.view.fit : undefined);
    this.journey = { way, end: performance.now() + (reducedMotion.matches ? 0 : JOURNEY) };
    this.moved();
  }

  get isBusy() { return !this.figure.hidden && (this.isDirty || !this.edgeInk.isComplete); }

  draw(share) { // of a frame's time
    const { view, context, edgeInk } = this;
    if (this.journey) {
      const rest = Math.max(0, this.journey.end - performance.now()) / JOURNEY;
      this.journey.way(1 - rest * rest);
      this.hasMoved = true;
      if (!rest) this.journey = null;
    }
    view.project();
    if (this.hasMoved) edgeInk.restart();
    edgeInk.advance(this.isDirty ? share : 2 * share);
    if (this.isDirty) {
      this.visible = 0;
      for (let node = 0; node < count; node++) this.visible += view.isVisible(node);
      this.names = placeNames(context, view, this.visible);
    }
    const pixels = new Int32Array(this.image.data.buffer);
    paintPaper(pixels, view, edgeInk);
    paintDots(pixels, view, edgeInk, this.visible);
    context.putImageData(this.image, 0, 0);
    context.setTransform(edgeInk.ratio, 0, 0, edgeInk.ratio, 0, 0);
    if (view.sign) this.stroke(theme.line, 1, () => context.arc(view.width / 2, view.height / 2, view.scale, 0, 7));
    if (state.chosen >= 0) this.drawChoice();
    this.drawNames();
    if (this.lasso) this.stroke(theme.accent, 1.5, () => [...this.lasso, this.lasso[0]].forEach(at => context.lineTo(...at)));
    [this.hasMoved, this.isDirty] = [false, Boolean(this.journey)];
  }

  stroke(strokeStyle, lineWidth, trace) {
    Object.assign(this.context, { strokeStyle, lineWidth, lineJoin: "round" }).beginPath();
    trace();
    this.context.stroke();
  }

  traceEdge(a, b, hasArrow) {
    const { view, context } = this, ends = [view.point(a), view.point(b)];
    const at = piece => view.pixel(alongGeodesic(view.sign, ...ends, piece / PIECES));
    let wasVisible = false;
    for (let piece = 0; piece <= PIECES; piece += view.sign ? 1 : PIECES) {
      const [left, top, room] = at(piece);
      context[wasVisible && room > BEHIND ? "lineTo" : "moveTo"](left, top);
      wasVisible = room > BEHIND;
    }
    if (!hasArrow) return;
    const [x, y] = at(PIECES / 2 - 1), [left, top] = at(PIECES / 2), angle = Math.atan2(y - top, x - left);
    if (Math.hypot(x - left, y - top) < 1) return;
    for (const side of [-0.5, 0.5]) {
      context.moveTo(left, top);
      context.lineTo(left + 8 * Math.cos(angle + side), top + 8 * Math.sin(angle + side));
    }
  }

  drawChoice() {
    const { view, context } = this, { chosen, parents, path } = state;
    const others = (content.isDirected ? state.children : state.neighbors).slice(0, MOST_MARKED);
    context.globalAlpha = others.length > 30 ? 0.35 : 0.8;
    this.stroke(theme.link, 1, () => others.forEach(node => this.traceEdge(chosen, node)));
    context.globalAlpha = 1;
    this.stroke(theme.accent, content.isHierarchy ? 2 : 1, () => {
      for (const parent of parents.slice(0, MOST_MARKED)) this.traceEdge(chosen, parent, true);
      path.slice(1, MOST_MARKED).forEach((node, below) => this.traceEdge(path[below], node, true));
    });
    if (view.isVisible(chosen)) this.stroke(theme.ink, 2, () => context.arc(view.lefts[chosen], view.tops[chosen], 8, 0, 7));
  }

  drawNames() {
    const { context, names } = this;
    this.stroke(theme.muted, 0.5, () => {
      for (const { left, top, width, height, x, y } of names) {
        const near = [Math.min(Math.max(x, left), left + width), Math.min(Math.max(y, top), top + height)];
        if (Math.hypot(near[0] - x, near[1] - y) < 13) continue;
        context.moveTo(x, y);
        context.lineTo(...near);
      }
    });
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    for (const { lines, left, top, width, height, style } of names) {
      Object.assign(context, { fillStyle: theme.paper, globalAlpha: 0.72 }).fillRect(left, top, width, height);
      const fillStyle = { up: theme.accent, near: theme.link }[style] ?? theme.ink;
      Object.assign(context, { fillStyle, globalAlpha: 1, font: fontOf(style) });
      lines.forEach((line, row) => context.fillText(line, left + width / 2, top + LINE * (row + 0.5)));
    }
  }

  // What is marked wins over what is pale, and a node that is named over the crowd around it.
  nodeAt(point, within) {
    const { view } = this, [x, y] = point, { chosen, isSelected } = state;
    const written = this.names.find(({ node, left, top, width, height }) =>
      node >= 0 && x >= left && x < left + width && y >= top && y < top + height);
    const named = new Set(this.names.map(({ node }) => node));
    return [
      () => view.nodeNear(point, Math.min(within, 5), node => node === chosen),
      () => view.nodeNear(point, Math.min(within, 5), node => isSelected[node]),
      () => view.nodeNear(point, 4, node => named.has(node) || this.visible <= FAR_OUT),
      () => written?.node ?? -1,
      () => view.nodeNear(point, within),
    ].reduce((found, next) => found < 0 ? next() : found, -1);
  }
}
