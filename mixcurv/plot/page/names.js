// Which names are written, and where. None covers another or leaves the map.
import { codes, content, count, nameOrder, nodeNames, ranks } from "./content.js";
import { state } from "./state.js";

export const LINE = 14;
export const fontOf = style => `${style === "group" ? "bold 13" : style === "chosen" ? "bold 12" : 12}px system-ui, sans-serif`;

const CELL = 4; // pixels, of the grid on which taken places are marked
const DOT = 1, TAKEN = 2;
const WRAP = 26, MOST_LINES = 5;
export const FAR_OUT = 400; // visible nodes, past which groups are named and single nodes hardly
const MOST_TRIES = 400, MOST_RELATIVES = 120;
const SIDES = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];
const SPIRAL = Array.from({ length: 700 }, (_, turn) =>
  [13 * Math.sqrt(turn) * Math.cos(2.4 * turn), 10 * Math.sqrt(turn) * Math.sin(2.4 * turn)]);
const BINS = 14; // across the map, in which a group's thickest place is found
const GROUP_SAMPLE = 20_000;

const measured = new Map();

function measure(context, text, style) {
  const font = fontOf(style), key = font + text;
  if (!measured.has(key)) {
    const pieces = new RegExp(`\\S.{0,${WRAP - 1}}(?=\\s|$)|\\S.{${WRAP >> 1},${WRAP - 2}}[_/|-]|\\S.{${WRAP - 1}}`, "gu");
    const lines = text.slice(0, 2 * WRAP * MOST_LINES).replace(/\s+/g, " ").match(pieces) ?? [""];
    if (lines.length > MOST_LINES) lines.splice(MOST_LINES - 1, Infinity, `${lines[MOST_LINES - 1]}…`);
    context.font = font;
    const width = Math.max(...lines.map(line => context.measureText(line).width)) + 4;
    measured.set(key, { lines, width, height: LINE * lines.length });
  }
  return measured.get(key);
}

class Sheet {
  constructor(context, view) {
    Object.assign(this, { context, view, names: [], named: new Set() });
    this.columns = Math.ceil(view.width / CELL) + 1;
    this.grid = new Uint8Array(this.columns * (Math.ceil(view.height / CELL) + 1));
  }

  isFree(left, top, width, height, level) {
    if (left < 0 || top < 0 || left + width > this.view.width || top + height > this.view.height) return false;
    for (let row = top / CELL | 0; row * CELL < top + height; row++) {
      for (let column = left / CELL | 0; column * CELL < left + width; column++) {
        if (this.grid[row * this.columns + column] >= level) return false;
      }
    }
    return true;
  }

  mark(left, top, width, height, level) {
    for (let row = Math.max(0, top / CELL | 0); row * CELL < top + height; row++) {
      for (let column = Math.max(0, left / CELL | 0); column * CELL < left + width; column++) {
        this.grid[row * this.columns + column] |= level;
      }
    }
  }

  markDot(node, level) { this.mark(this.view.lefts[node] - 2, this.view.tops[node] - 2, 4, 4, level); }

  // Tries the shifts of the name's middle from a point: first those that hide no dot.
  write(text, style, node, [x, y], shifts) {
    const size = measure(this.context, text, style), { width, height } = size;
    for (const level of [DOT, TAKEN]) {
      for (const [dx, dy] of shifts(size)) {
        const left = x + dx - width / 2, top = y + dy - height / 2;
        if (!this.isFree(left, top, width, height, level)) continue;
        this.mark(left, top, width, height, TAKEN);
        this.names.push({ ...size, left, top, x, y, style, node });
        return true;
      }
    }
    return false;
  }

  nameNode(node, style, mayStray = false) {
    const { view } = this;
    if (this.named.has(node) || !view.isVisible(node) || ranks[node] === count && style !== "chosen") return false;
    const point = [view.lefts[node], view.tops[node]], outward = point[0] < view.width / 2 ? -1 : 1;
    const gap = style === "chosen" ? 12 : 9;
    const beside = ({ width, height }) => SIDES.map(([across, down]) =>
      [outward * across * (gap + width / 2), down * ((across ? 2 : gap) + height / 2)]);
    const isWritten = this.write(nodeNames[node], style, node, point, mayStray ? () => SPIRAL : beside);
    if (isWritten) {
      this.named.add(node);
      this.markDot(node, TAKEN);
    }
    return isWritten;
  }

  nameRelatives() {
    const { chosen, children, neighbors } = state, parents = content.isHierarchy ? state.parents : [];
    if (chosen < 0) return;
    const relatives = [
      [chosen, "chosen"], ...parents.map(node => [node, "up"]),
      ...(content.isHierarchy ? children : neighbors).slice(0, MOST_RELATIVES).map(node => [node, "near"]),
    ].filter(([node]) => this.view.isVisible(node));
    for (const [node] of relatives) this.markDot(node, TAKEN);
    const insisted = content.isLaidOut && children.length <= MOST_RELATIVES ? Infinity : 0;
    const first = relatives.slice(0, 1 + parents.length), rest = relatives.slice(first.length);
    for (const [node, style] of first) this.nameNode(node, style) || this.nameNode(node, style, true);
    for (const [node, style] of rest) this.nameNode(node, style);
    let failures = 0; // after a few, the map is full
    for (const [node, style] of relatives.slice(0, insisted)) {
      if (failures < 4 && ranks[node] < count && !this.named.has(node)) failures += !this.nameNode(node, style, true);
    }
    for (const node of state.path.slice(0, MOST_RELATIVES)) this.nameNode(node, "up");
  }

  nameGroups() {
    const { view } = this, bins = content.categories.map(() => new Float32Array(3 * BINS * BINS));
    const stride = Math.ceil(count / GROUP_SAMPLE), isNarrowed = state.selected.length > 0;
    for (let node = 0; node < count; node += stride) {
      if (codes[node] < 0 || !view.isVisible(node) || isNarrowed && !state.isSelected[node]) continue;
      const x = view.lefts[node], y = view.tops[node], own = bins[codes[node]];
      const at = 3 * ((y / view.height * BINS | 0) * BINS + (x / view.width * BINS | 0));
      own[at]++;
      own[at + 1] += x;
      own[at + 2] += y;
    }
    const thickest = bins.map((own, code) => {
      let best = 0;
      for (let at = 0; at < own.length; at += 3) if (own[at] > own[best]) best = at;
      return { code, size: own[best], point: [own[best + 1] / own[best], own[best + 2] / own[best]] };
    });
    for (const { code, size, point } of thickest.sort((a, b) => b.size - a.size)) {
      if (size) this.write(content.categories[code], "group", -1, point, () => SPIRAL.slice(0, 25));
    }
  }

  // In a layout the nodes near the middle come first, since the rim has no room for any.
  candidates() {
    const { view } = this, found = [], { selected, isSelected } = state;
    for (const node of nameOrder) {
      if (!view.isVisible(node) || selected.length && !isSelected[node]) continue;
      if (content.isLaidOut && !selected.length && view.rooms[node] * view.scale < 8) continue;
      if (found.push(node) === 20 * MOST_TRIES) break;
    }
    const merit = node => view.rooms[node] / (ranks[node] + 1) ** 0.25;
    return content.isLaidOut ? found.sort((a, b) => merit(b) - merit(a)) : found;
  }

  nameOthers(candidates, most, margin) {
    const { view } = this;
    let tries = MOST_TRIES;
    for (const node of candidates) {
      if (!this.isFree(view.lefts[node] - margin, view.tops[node] - margin, 2 * margin, 2 * margin, TAKEN)) continue;
      if (most <= 0 || !tries--) break;
      most -= this.nameNode(node, "plain");
    }
  }
}

export function placeNames(context, view, visible) {
  const sheet = new Sheet(context, view), candidates = sheet.candidates();
  const shown = content.isLaidOut || state.selected.length ? candidates.length : visible;
  const isFarOut = shown > FAR_OUT, room = view.width * view.height;
  for (const node of candidates.slice(0, isFarOut && !content.isLaidOut ? 0 : FAR_OUT)) sheet.markDot(node, DOT);
  sheet.nameRelatives();
  const hasGroups = isFarOut && content.categories.length > 0 && !content.isLaidOut;
  if (hasGroups) sheet.nameGroups();
  if (content.isLaidOut || !isFarOut) sheet.nameOthers(candidates, room / 7000, 0);
  else sheet.nameOthers(candidates, room / (hasGroups ? 80_000 : 25_000), 8);
  return sheet.names;
}
