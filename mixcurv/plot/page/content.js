// The data that Python wrote into the page, and who is linked to whom.
import { $ } from "./dom.js";

export function decode(text, Kind) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Kind(bytes.buffer);
}

export const content = JSON.parse($("content").textContent);
export const labels = content.labels;
export const nodeNames = content.names ?? labels;
export const count = labels.length;
export const nameOrder = decode(content.nameOrder, Int32Array);
export const entries = decode(content.entries, Uint16Array); // of the palette
export const markers = decode(content.markers, Int8Array); // −1 where there is no value
export const codes = decode(content.codes, Int8Array);
export const edges = decode(content.edges, Int32Array); // in a hierarchy, child and then parent
export const isExtra = decode(content.isExtra, Uint8Array);
export const columns = content.columns.map(({ name, texts, codes }) => {
  const rows = decode(codes, Int32Array);
  return { name, at: node => texts[rows[node]] };
});

export const ranks = new Int32Array(count).fill(count); // `count` for a node without a name
nameOrder.forEach((node, rank) => { ranks[node] = rank; });
export const byRank = (a, b) => ranks[a] - ranks[b];

// For each node, the far ends of the edges that have it at the given end.
function partnersAt(end) {
  const starts = new Int32Array(count + 1), partners = new Int32Array(edges.length / 2);
  for (let at = end; at < edges.length; at += 2) starts[edges[at] + 1]++;
  for (let node = 0; node < count; node++) starts[node + 1] += starts[node];
  const next = starts.slice();
  for (let at = end; at < edges.length; at += 2) partners[next[edges[at]]++] = edges[at ^ 1];
  return node => Array.from(partners.subarray(starts[node], starts[node + 1]));
}

export const parentsOf = partnersAt(0);
export const childrenOf = partnersAt(1);

const hangsFrom = new Int32Array(count).fill(-1);
if (content.isHierarchy) {
  isExtra.forEach((extra, edge) => { if (!extra) hangsFrom[edges[2 * edge]] = edges[2 * edge + 1]; });
}

export function pathToRoot(node) {
  const path = [];
  while ((node = hangsFrom[node]) >= 0) path.push(node);
  return path;
}
