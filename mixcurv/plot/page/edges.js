// All the edges, as an amount of ink on each pixel. The canvas's own lines are far too slow.
import { content, count, edges, isExtra } from "./content.js";
import { alongGeodesic } from "./geometry.js";
import { BEHIND } from "./view.js";

const PIXELS_A_FRAME = 500_000;
const EDGE_COST = 12; // in pixels, of fetching an edge's ends
const PIECE_COST = 25;

const WIDE_FAN = 40; // children

const fans = new Int32Array(content.isLaidOut ? count : 0);
for (let at = 1; content.isLaidOut && at < edges.length; at += 2) fans[edges[at]]++;

// In a layout an edge fades with the room at its ends, or fans and further parents would run solid.
const layoutInk = (room, extra, fan) =>
  extra ? 0.3 * room ** 0.75 : Math.min(1, 0.04 + 2 * Math.sqrt(room)) / Math.sqrt(1 + fan / WIDE_FAN);

export class EdgeInk {
  constructor(view, ratio, width, height) {
    Object.assign(this, { view, ratio, width, height, ink: new Float32Array(width * height) });
    this.restart();
  }

  restart() {
    this.ink.fill(0);
    this.drawn = this.total = 0;
  }

  get isComplete() { return this.drawn === edges.length / 2; }

  // Draws one frame's worth more. The edges come in random order, so any first few are a sample.
  advance(share) {
    const { sign, scale, zoom, points, lefts, tops, rooms } = this.view;
    this.budget = PIXELS_A_FRAME * share;
    for (; !this.isComplete && this.budget > 0; this.drawn++) {
      const a = edges[2 * this.drawn], b = edges[2 * this.drawn + 1];
      this.budget -= EDGE_COST;
      if (rooms[a] < BEHIND && rooms[b] < BEHIND) continue;
      const room = Math.min(1, zoom * Math.max(0, Math.min(rooms[a], rooms[b])));
      const amount = content.isLaidOut ? layoutInk(room, isExtra[this.drawn], fans[b]) : 1;
      const ax = points[2 * a], ay = points[2 * a + 1], bx = points[2 * b], by = points[2 * b + 1];
      const chord = Math.abs(lefts[a] - lefts[b]) + Math.abs(tops[a] - tops[b]);
      const bend = sign && Math.abs(Math.atan2(ax * by - ay * bx, 1 + sign * (ax * bx + ay * by)));
      const bulge = chord * (sign > 0 ? bend + chord / scale : bend) / 4;
      if (bulge < 0.5) this.line(lefts[a], tops[a], lefts[b], tops[b], amount);
      else this.curve([ax, ay], [bx, by], Math.min(Math.ceil(2 * Math.sqrt(bulge)), 48), amount);
    }
  }

  curve(start, end, pieces, amount) {
    const { view } = this;
    let last = view.pixel(start);
    for (let piece = 1; piece <= pieces; piece++) {
      const next = view.pixel(alongGeodesic(view.sign, start, end, piece / pieces));
      if (Math.min(last[2], next[2]) > BEHIND) this.line(last[0], last[1], next[0], next[1], amount);
      last = next;
    }
    this.budget -= PIECE_COST * pieces;
  }

  line(left, top, right, bottom, amount) {
    const { ink, ratio, width, height } = this;
    const x = left * ratio - 0.5, y = top * ratio - 0.5, dx = (right - left) * ratio || 1e-9, dy = (bottom - top) * ratio || 1e-9;
    const x0 = -x / dx, x1 = (width - 2 - x) / dx, y0 = -y / dy, y1 = (height - 2 - y) / dy;
    const from = Math.max(0, Math.min(x0, x1), Math.min(y0, y1)), to = Math.min(1, Math.max(x0, x1), Math.max(y0, y1));
    if (!(from < to)) return;
    const length = Math.sqrt(dx * dx + dy * dy) * (to - from), steps = Math.ceil(length), step = (to - from) / steps;
    const drop = amount * ratio * length / steps;
    for (let along = from + step / 2; along < to; along += step) {
      const u = x + along * dx, v = y + along * dy, column = u | 0, row = v | 0, at = row * width + column;
      const lower = drop * (v - row), upper = drop - lower, rightward = u - column;
      ink[at] += upper * (1 - rightward);
      ink[at + 1] += upper * rightward;
      ink[at + width] += lower * (1 - rightward);
      ink[at + width + 1] += lower * rightward;
    }
    this.budget -= steps;
    this.total += drop * steps;
  }

  // How much one line darkens the paper: less where there are many, so that they do not run solid.
  get strength() {
    const sampled = this.drawn / (edges.length / 2) || 1, cover = this.total / sampled / this.ink.length;
    const [usual, allowed] = content.isLaidOut ? [1.2, 0.3] : [0.8, 0.1];
    return Math.min(usual, Math.min(usual, allowed / cover ** 0.6) / sampled ** 0.7);
  }
}
