// Points as complex numbers: in the Poincaré disk for sign −1, the plane for 0, and the sphere's
// stereographic plane for 1. Lists of them are packed as x, y, x, y, …
import { count, decode } from "./content.js";

export const times = ([a, b], [c, d]) => [a * c - b * d, a * d + b * c];
export const over = (z, [c, d]) => times(z, [c / (c * c + d * d), -d / (c * c + d * d)]);
export const scaled = ([a, b], factor) => [a * factor, b * factor];
export const unit = z => scaled(z, 1 / Math.hypot(...z));

// An isometry, as the place that it takes the origin to and how it turns there. No rounding of
// these four numbers can make it anything but an isometry.
export class Motion {
  constructor(sign, place = [0, 0], turn = [1, 0]) {
    Object.assign(this, { sign, place, turn: unit(turn) });
  }

  divisor([x, y]) {
    const [a, b] = this.place;
    return [1 - this.sign * (a * x + b * y), -this.sign * (a * y - b * x)];
  }

  apply(point) {
    const turned = times(this.turn, point);
    return over([turned[0] + this.place[0], turned[1] + this.place[1]], this.divisor(turned));
  }

  after(first) {
    const [x, y] = this.divisor(times(this.turn, first.place));
    const turn = times(times(this.turn, first.turn), over([x, -y], [x, y]));
    return new Motion(this.sign, this.apply(first.place), turn);
  }

  static toOrigin(sign, point) { return new Motion(sign, scaled(point, -1)); }

  // Along the geodesic between two points.
  static slide(sign, from, to) {
    const inward = Motion.toOrigin(sign, from);
    return new Motion(sign, from).after(new Motion(sign, inward.apply(to))).after(inward);
  }
}

// The point that lies a share of the way along a geodesic, though not at an even pace.
export function alongGeodesic(sign, [ax, ay], [bx, by], share) {
  const x = 1 + sign * (ax * bx + ay * by), y = sign * (ax * by - ay * bx), size = Math.hypot(x, y);
  const rest = (1 - share) / (size || 1);
  const [dx, dy] = over([share * (bx - ax), share * (by - ay)], [share + rest * x, rest * y]);
  return [ax + dx, ay + dy];
}

// Points that Python gave by their distance and direction from the centre.
export class Cloud {
  constructor({ sign, isCircle, coordinates }) {
    const local = decode(coordinates, Float64Array);
    const size = [r => Math.tanh(r / 2), r => r, r => Math.tan(r / 2)][sign + 1];
    this.plain = new Float64Array(2 * count);
    this.polar = new Float64Array(sign < 0 ? 3 * count : 0);
    for (let node = 0; node < count; node++) {
      const x = local[2 * node], y = local[2 * node + 1], radius = Math.hypot(x, y);
      const angle = isCircle ? x : Math.atan2(y, x), length = isCircle ? 1 : size(radius);
      this.plain.set([length * Math.cos(angle), length * Math.sin(angle)], 2 * node);
      if (sign < 0) this.polar.set([Math.exp(radius), Math.cos(angle / 2), Math.sin(angle / 2)], 3 * node);
    }
  }

  originSeenFrom(anchor) { return [-Math.hypot(...this.plain.subarray(2 * anchor, 2 * anchor + 2)), 0]; }

  // Half-angles keep the hyperbolic law of cosines from cancelling, however far out the anchor is.
  seenFrom(anchor, out) {
    if (anchor < 0) return out.set(this.plain);
    const { polar } = this, [own, ownCos, ownSin] = polar.subarray(3 * anchor);
    const ownSinh = (own - 1 / own) / 2, ownCosh = (own + 1 / own) / 2;
    for (let node = 0; node < count; node++) {
      const growth = polar[3 * node], cos = polar[3 * node + 1], sin = polar[3 * node + 2];
      const halfSin = sin * ownCos - cos * ownSin, halfCos = cos * ownCos + sin * ownSin;
      const across = (growth - 1 / growth) * halfSin, ratio = growth / own;
      const height = 1 + (ratio + 1 / ratio) / 2 + ownSinh * across * halfSin;
      out[2 * node] = ((ratio - 1 / ratio) / 2 - ownCosh * across * halfSin) / height;
      out[2 * node + 1] = across * halfCos / height;
    }
  }
}

// A tree that Python gave edge by edge, with parents first. A node's parent is straight behind it.
export class Tree {
  constructor({ tree }) {
    this.parents = decode(tree.parents, Int32Array);
    this.places = decode(tree.places, Int32Array);
    this.steps = decode(tree.lengths, Float64Array).map(length => Math.tanh(length / 2));
    const angles = decode(tree.angles, Float64Array);
    [this.cosines, this.sines] = [angles.map(Math.cos), angles.map(Math.sin)];
    this.frames = new Float64Array(4 * angles.length); // each node's place and turn
  }

  originSeenFrom() { return Array.from(this.frames.subarray(0, 2)); }

  seenFrom(anchor, out) {
    const { parents, places, steps, cosines, sines, frames } = this;
    const isDone = new Uint8Array(parents.length);
    let frame = new Motion(-1);
    for (let node = anchor < 0 ? 0 : places[anchor]; node >= 0; node = parents[node]) {
      frames.set([...frame.place, ...frame.turn], 4 * node);
      isDone[node] = 1;
      frame = frame.after(new Motion(-1, [-steps[node], 0], [cosines[node], -sines[node]]));
    }
    for (let node = 1; node < parents.length; node++) { // Motion.after, without its allocations
      if (isDone[node]) continue;
      const at = 4 * parents[node], x = frames[at], y = frames[at + 1];
      const c = frames[at + 2] * cosines[node] - frames[at + 3] * sines[node];
      const s = frames[at + 2] * sines[node] + frames[at + 3] * cosines[node];
      const dx = c * steps[node], dy = s * steps[node];
      const p = 1 + x * dx + y * dy, q = x * dy - y * dx, inverse = 1 / (p * p + q * q);
      const twistX = (p * p - q * q) * inverse, twistY = -2 * p * q * inverse;
      frames[4 * node] = ((x + dx) * p + (y + dy) * q) * inverse;
      frames[4 * node + 1] = ((y + dy) * p - (x + dx) * q) * inverse;
      frames[4 * node + 2] = c * twistX - s * twistY;
      frames[4 * node + 3] = c * twistY + s * twistX;
    }
    for (let node = 0; node < count; node++) {
      out[2 * node] = frames[4 * places[node]];
      out[2 * node + 1] = frames[4 * places[node] + 1];
    }
  }
}
