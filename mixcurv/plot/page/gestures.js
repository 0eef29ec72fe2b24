// What the mouse, fingers and keys do on a map.
import { content } from "./content.js";
import { $ } from "./dom.js";
import { choose, goTo, nodesWhere, select, state } from "./state.js";
import { hover } from "./tip.js";

export const isFramed = window.self !== window.top;
export const ZOOM_STEP = 1.5;
const KEY_STEP = 40; // pixels
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const midpoint = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

// Each row of pixels lists the sides that cross it, so a node is tested against only a few.
function nodesInside(view, corners) {
  const rows = Array.from({ length: Math.ceil(view.height) }, () => []);
  corners.forEach((a, at) => {
    const b = corners.at(at - 1), last = Math.min(Math.max(a[1], b[1]), rows.length - 1);
    for (let row = Math.max(0, Math.floor(Math.min(a[1], b[1]))); row <= last; row++) rows[row].push([...a, ...b]);
  });
  view.project();
  return nodesWhere(node => {
    if (!view.isVisible(node)) return false;
    const x = view.lefts[node], y = view.tops[node];
    let isInside = false;
    for (const [ax, ay, bx, by] of rows[y | 0]) {
      if (ay > y !== by > y && x < ax + (bx - ax) * (y - ay) / (by - ay)) isInside = !isInside;
    }
    return isInside;
  });
}

export function listen(panel, { reset, onUse }) {
  const { canvas } = panel, pointers = new Map();
  let start = null; // of what may still be a click
  const on = (name, act) => canvas.addEventListener(name, event => {
    const box = canvas.getBoundingClientRect();
    act(event, [event.clientX - box.left, event.clientY - box.top]);
  }, { passive: false });

  on("focus", () => onUse(panel));
  on("pointerdown", (event, at) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at);
    start = pointers.size === 1 ? at : null;
    panel.lasso = start && (event.shiftKey || $("lasso").ariaPressed === "true") ? [at] : null;
    onUse(panel);
    hover(null);
  });
  on("pointermove", (event, at) => {
    const last = pointers.get(event.pointerId);
    if (!last) return hover(event.pointerType === "touch" ? null : panel, at);
    if (start && apart(start, at) < (event.pointerType === "mouse" ? 4 : 9)) return;
    start = null;
    pointers.set(event.pointerId, at);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (panel.lasso) {
      panel.lasso.push(at);
      panel.changed();
    } else if (other) {
      panel.move(view => {
        view.drag(midpoint(last, other), midpoint(at, other));
        view.zoomBy(Math.max(apart(at, other), 1) / Math.max(apart(last, other), 1), midpoint(at, other));
      });
    } else panel.move(view => view.drag(last, at));
  });
  const release = event => {
    pointers.delete(event.pointerId);
    start = panel.lasso = null;
    panel.changed();
  };
  on("pointerup", (event, at) => {
    if (!pointers.has(event.pointerId)) return;
    canvas.focus({ preventScroll: true });
    if (start) {
      const node = panel.nodeAt(at, event.pointerType === "mouse" ? 10 : 20);
      if (node >= 0 && content.isLaidOut) goTo(node);
      else choose(node);
      if (node < 0) select([]);
    } else if (panel.lasso) {
      select(nodesInside(panel.view, panel.lasso));
      $("lasso").ariaPressed = "false";
    }
    release(event);
    if (event.pointerType !== "touch") hover(panel, at);
  });
  on("pointercancel", release);
  on("pointerleave", () => hover(null));
  on("dblclick", () => { if (state.chosen >= 0 && !content.isLaidOut) goTo(state.chosen); });
  on("wheel", (event, at) => {
    if (isFramed && !document.hasFocus()) return;
    event.preventDefault();
    onUse(panel);
    const rate = event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002; // Ctrl is a trackpad's pinch
    panel.move(view => view.zoomBy(Math.exp(-event.deltaY * rate), at));
  });
  on("keydown", event => {
    const { key } = event, { view } = panel;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS) {
      const from = [view.width / 2, view.height / 2 - (view.isCircle ? view.scale : 0)];
      panel.move(() => view.drag(from, from.map((value, axis) => value + KEY_STEP * ARROWS[key][axis])));
    } else if (["+", "=", "-"].includes(key)) panel.move(() => view.zoomBy(key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP));
    else if (key === "0") reset();
    else if (key === "Enter" && view.middleNode >= 0) goTo(view.middleNode);
    else if (key.toLowerCase() === "u" && state.path.length) goTo(state.path[0]);
    else return;
    event.preventDefault();
  });
}
