// The paper, the edges' ink and the nodes, written straight into pixels: 100,000 calls of arc()
// would take a second.
import { content, count, entries, markers } from "./content.js";
import { state } from "./state.js";
import { channels, theme } from "./theme.js";
import { BEHIND } from "./view.js";

const SHADES = 64; // for each unit of ink
const DARKEST = 0.6;
const SOLID = 8; // units of ink

const pack = ([red, green, blue]) => 255 << 24 | blue << 16 | green << 8 | red;

function blend(under, color, weight) { // the weight is out of 256
  const outer = (under & 0xff00ff) * (256 - weight) + (color & 0xff00ff) * weight >>> 8 & 0xff00ff;
  return 255 << 24 | outer | (under & 0xff00) * (256 - weight) + (color & 0xff00) * weight >>> 8 & 0xff00;
}

export function paintPaper(pixels, view, { ink, ratio, width, height, strength }) {
  const [page, paper, muted] = [theme.page, theme.paper, theme.muted].map(hex => pack(channels(hex)));
  const shades = Int32Array.from({ length: SOLID * SHADES + 1 }, (_, level) =>
    blend(paper, muted, 256 * DARKEST * (1 - Math.exp(-level / SHADES)) | 0));
  const radius = view.sign ? view.scale * ratio : Infinity;
  const gain = SHADES * strength * (state.selected.length ? 0.4 : 1);
  pixels.fill(page);
  for (let row = 0; row < height; row++) {
    const half = Math.sqrt(radius ** 2 - (row + 0.5 - height / 2) ** 2);
    if (!(half > 0)) continue;
    const margin = Math.max(0, Math.round(width / 2 - half));
    for (let at = row * width + margin, end = (row + 1) * width - margin; at < end; at++) {
      pixels[at] = shades[Math.min(ink[at] * gain, SOLID * SHADES) | 0];
    }
  }
}

const sprites = new Map();

// Offsets and weights of the pixels of a circle, a square or a triangle.
function sprite(shape, halfPixels, width) {
  const key = `${shape} ${halfPixels} ${width}`, radius = halfPixels / 2;
  if (!sprites.has(key)) {
    const cells = [], far = Math.ceil(1.4 * radius);
    for (let y = -far; y <= far; y++) {
      for (let x = -far; x <= far; x++) {
        const outside = [Math.hypot(x, y) - radius, Math.max(Math.abs(x), Math.abs(y)) - 0.85 * radius,
          Math.max(y, 0.87 * Math.abs(x) - y / 2) - 0.7 * radius][shape];
        if (outside < 0.5) cells.push(y * width + x, 256 * Math.min(1, 0.5 - outside));
      }
    }
    sprites.set(key, Int32Array.from(cells));
  }
  return sprites.get(key);
}

export function usualRadius(view, visible) {
  const area = view.width * view.height / (visible + 1);
  return content.isLaidOut ? 5.5 : Math.min(4.5, Math.max(0.5, 0.36 * area ** 0.33));
}

export function paintDots(pixels, view, { ratio, width, height }, visible) {
  const { lefts, tops, rooms } = view, { selected, isSelected } = state;
  const colors = Int32Array.from(theme.palette, pack), usual = 2 * ratio * usualRadius(view, visible);
  const shrinks = content.isLaidOut, zoom = view.zoom, largest = Math.ceil(usual + 4 * ratio);
  const shapes = [0, 1, 2].map(shape => Array.from({ length: largest + 1 }, (_, size) => sprite(shape, size, width)));
  const stamp = (node, opacity, more) => {
    let size = shrinks ? usual * Math.min(1, 0.1 + Math.sqrt(Math.max(rooms[node], 0) * zoom)) : usual;
    if (markers[node] < 0) size *= 0.7;
    size = Math.max(1, size + more | 0);
    const x = lefts[node] * ratio, y = tops[node] * ratio, edge = 0.7 * size + 1;
    if (!(x >= edge && y >= edge && x < width - edge && y < height - edge)) return;
    const middle = (y | 0) * width + (x | 0), color = colors[entries[node]];
    const cells = shapes[size > 4 && markers[node] > 0 ? markers[node] : 0][size];
    if (rooms[node] < BEHIND) opacity >>= 3;
    for (let cell = 0; cell < cells.length; cell += 2) {
      const at = middle + cells[cell];
      pixels[at] = blend(pixels[at], color, cells[cell + 1] * opacity >> 8);
    }
  };
  const opacity = selected.length ? 40 : visible > 20_000 ? 170 : 240;
  for (let node = 0; node < count; node++) if (!isSelected[node]) stamp(node, opacity, 0);
  const more = selected.length > 2000 ? 0 : 3 * ratio;
  for (const node of selected) stamp(node, 256, more);
}
