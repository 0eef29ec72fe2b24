// Where one factor is looked at from, and so where its nodes are on the screen.
//
// In hyperbolic space, rounding grows as e to the distance from the origin. So the points are
// worked out afresh from a node near the middle, the anchor, and only a short motion is added up.
import { content, count } from "./content.js";
import { Cloud, Motion, over, scaled, Tree } from "./geometry.js";

export const BEHIND = -0.05; // the height at which a point is round the back of a globe
const MOST_ZOOM = 1e4; // times that at which everything fits
const STRAY = 0.75; // of the disk's radius; an anchor beyond it gives way to a nearer node
const WILDERNESS = 1 - 1e-6; // the view stops where the nearest node is 14 radii away
const FILL = 0.48;

// The factor on a radius of the disk that divides its distance from the middle by `stretch`.
function opening(squared, stretch) {
  if (stretch === 1 || !squared) return 1;
  const radius = Math.sqrt(squared);
  return Math.tanh(Math.atanh(Math.min(radius, 1)) / stretch) / radius;
}

export class View {
  constructor(factor) {
    Object.assign(this, { sign: factor.sign, isCircle: factor.isCircle, width: 1, height: 1 });
    this.source = factor.tree ? new Tree(factor) : new Cloud(factor);
    this.anchored = new Float64Array(2 * count);
    this.points = new Float64Array(2 * count); // after the motion
    [this.lefts, this.tops, this.rooms] = [0, 1, 2].map(() => new Float32Array(count));
    this.reset();
  }

  reset() {
    this.anchor = this.source instanceof Tree ? content.center ?? -1 : -1;
    this.source.seenFrom(this.anchor, this.anchored);
    this.motion = new Motion(this.sign);
    let furthest = 0;
    const { anchored } = this;
    if (!this.sign && content.center === null) {
      const middle = axis => {
        const values = anchored.filter((_, at) => at % 2 === axis);
        return (values.reduce((a, b) => Math.min(a, b)) + values.reduce((a, b) => Math.max(a, b))) / 2;
      };
      this.motion = Motion.toOrigin(0, [middle(0), middle(1)]);
    }
    const [x, y] = this.motion.place;
    for (let at = 0; at < 2 * count; at += 2) {
      furthest = Math.max(furthest, Math.hypot(anchored[at] + x, anchored[at + 1] + y));
    }
    furthest *= this.sign > 0 ? 2 : 1;
    this.zoom = this.fit = this.sign && furthest > 0.8 ? 1 : 0.92 / (furthest || 1);
    this.stretch = this.suitedStretch();
    this.isStale = true;
  }

  // Draws a layout's crowd in from the rim, as layout_chart does for a still picture.
  suitedStretch() {
    if (!content.isLaidOut) return 1;
    const radii = Float64Array.from({ length: count }, (_, node) => Math.hypot(...this.anchoredPoint(node))).sort();
    const distance = rank => 2 * Math.atanh(Math.min(radii[Math.min(rank, count) - 1], 1 - 1e-12));
    return Math.max(1, Math.min(distance(20) / 1.3, distance(count) / 3));
  }

  get scale() { return FILL * Math.min(this.width, this.height) * this.zoom; }
  get zoomLimits() { return [this.sign ? 1 : this.fit / 2, this.fit * MOST_ZOOM]; }

  anchoredPoint(node) { return [this.anchored[2 * node], this.anchored[2 * node + 1]]; }
  point(node) { return this.motion.apply(this.anchoredPoint(node)); }

  // Also gives the room at the point: its height on a globe, and else the scale there, at most 1.
  pixel([x, y]) {
    const squared = x * x + y * y, size = this.scale * (this.sign > 0 ? 2 / (1 + squared) : opening(squared, this.stretch));
    const room = this.sign > 0 ? (1 - squared) / (1 + squared) : this.sign ? 1 - squared : 1;
    return [this.width / 2 + size * x, this.height / 2 - size * y, room];
  }

  pointAt([left, top]) {
    const flat = scaled([left - this.width / 2, this.height / 2 - top], 1 / this.scale);
    if (!this.sign) return flat;
    const radius = Math.hypot(...flat), kept = this.isCircle ? 1 : Math.min(radius, this.sign < 0 ? 0.98 : 1);
    const length = this.sign < 0 ? kept * opening(kept * kept, 1 / this.stretch) : kept / (1 + Math.sqrt(1 - kept * kept));
    return radius ? scaled(flat, length / radius) : [length, 0];
  }

  project() { // `point` and `pixel` for every node, without their allocations
    if (!this.isStale) return;
    const { sign, scale, stretch, anchored, points, lefts, tops, rooms } = this;
    const { place: [a, b], turn: [c, s] } = this.motion, left = this.width / 2, top = this.height / 2;
    for (let node = 0; node < count; node++) {
      const u = c * anchored[2 * node] - s * anchored[2 * node + 1];
      const v = s * anchored[2 * node] + c * anchored[2 * node + 1];
      const p = 1 - sign * (a * u + b * v), q = -sign * (a * v - b * u), inverse = 1 / (p * p + q * q);
      const x = ((u + a) * p + (v + b) * q) * inverse, y = ((v + b) * p - (u + a) * q) * inverse;
      const squared = x * x + y * y, shrink = sign > 0 ? 2 / (1 + squared) : opening(squared, stretch);
      points[2 * node] = x;
      points[2 * node + 1] = y;
      lefts[node] = left + scale * shrink * x;
      tops[node] = top - scale * shrink * y;
      rooms[node] = sign > 0 ? shrink - 1 : sign ? 1 - squared : 1;
    }
    this.isStale = false;
  }

  isVisible(node) {
    const left = this.lefts[node], top = this.tops[node];
    return left >= 0 && top >= 0 && left < this.width && top < this.height && this.rooms[node] > BEHIND;
  }

  nodeNear([left, top], within, isWanted = () => true) {
    this.project();
    const { lefts, tops, rooms } = this;
    let best = -1, least = within * within;
    for (let node = 0; node < count; node++) {
      const squared = (lefts[node] - left) ** 2 + (tops[node] - top) ** 2;
      if (squared < least && rooms[node] > BEHIND && isWanted(node)) [best, least] = [node, squared];
    }
    return best;
  }

  get middleNode() { return this.nodeNear([this.width / 2, this.height / 2], Infinity); }

  setMotion(motion) {
    if (Number.isFinite(motion.place[0] + motion.place[1] + motion.turn[0])) this.motion = motion;
    this.isStale = true;
  }

  // Seen from the old anchor and from the new, the geodesic between the two is straight.
  moveAnchor(node) {
    const ahead = this.anchoredPoint(node), old = this.anchor;
    if (Math.hypot(...ahead) < 0.1) return;
    this.source.seenFrom(this.anchor = node, this.anchored);
    const back = old < 0 ? this.source.originSeenFrom(node) : this.anchoredPoint(old);
    this.setMotion(this.motion.after(new Motion(-1, ahead, over(ahead, scaled(back, -1)))));
  }

  slide(from, to) {
    const before = this.motion;
    const step = this.isCircle ? new Motion(1, [0, 0], over(to, from)) : Motion.slide(this.sign, from, to);
    this.setMotion(step.after(before));
    if (this.sign >= 0 || Math.hypot(...this.motion.place) < STRAY) return;
    const nearest = this.nearestNode();
    const distance = Math.hypot(...this.point(nearest));
    if (!(distance < WILDERNESS)) this.setMotion(before);
    else if (distance < Math.hypot(...this.motion.place)) this.moveAnchor(nearest);
  }

  nearestNode() {
    this.project();
    const { rooms } = this;
    let best = 0;
    for (let node = 1; node < count; node++) if (rooms[node] > rooms[best]) best = node;
    return best;
  }

  drag(from, to) { this.slide(this.pointAt(from), this.pointAt(to)); }

  zoomBy(factor, pixel = [this.width / 2, this.height / 2]) {
    const held = this.pointAt(pixel), [least, most] = this.zoomLimits;
    this.zoom = Math.min(Math.max(this.zoom * factor, least), most);
    this.slide(held, this.pointAt(pixel));
  }

  // Gives the way there, as a function of the share travelled. At 1 the node is exactly central.
  journeyTo(node, zoom = this.zoom) {
    if (this.isCircle) return () => {};
    if (this.sign < 0) this.moveAnchor(node);
    const own = new Motion(this.sign, this.anchoredPoint(node));
    const inward = Motion.toOrigin(this.sign, own.place), { place, turn } = this.motion.after(own);
    const start = this.sign < 0 ? scaled(place, Math.min(1, 0.97 / Math.hypot(...place))) : place;
    const angle = Math.atan2(turn[1], turn[0]), zoomBefore = this.zoom;
    const stretchBefore = this.stretch, stretch = this.suitedStretch();
    return share => {
      const turned = content.isLaidOut ? angle * (1 - share) : angle; // parents end up on the left
      const outward = new Motion(this.sign, scaled(start, 1 - share), [Math.cos(turned), Math.sin(turned)]);
      this.zoom = zoomBefore * (zoom / zoomBefore) ** share;
      this.stretch = stretchBefore + (stretch - stretchBefore) * share;
      this.setMotion(outward.after(inward));
    };
  }
}
