// What the reader has chosen, which every map and list shares.
import { byRank, childrenOf, content, count, parentsOf, pathToRoot } from "./content.js";

export const state = {
  chosen: -1, parents: [], children: [], neighbors: [], path: [],
  selected: [], isSelected: new Uint8Array(count), group: null,
};
export const events = new EventTarget();
const announce = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

export function choose(node) {
  const [parents, children] = node < 0 ? [[], []] : [parentsOf(node), childrenOf(node)];
  const neighbors = [...new Set([...parents, ...children])].sort(byRank), path = node < 0 ? [] : pathToRoot(node);
  Object.assign(state, { chosen: node, neighbors, path });
  if (content.isDirected) Object.assign(state, { parents: parents.sort(byRank), children: children.sort(byRank) });
  announce("choose");
}

export function goTo(node) {
  choose(node);
  announce("travel", node);
}

export function select(nodes, group = null) {
  state.isSelected.fill(0);
  for (const node of nodes) state.isSelected[node] = 1;
  Object.assign(state, { selected: nodes, group });
  announce("select");
}

export function nodesWhere(isWanted) {
  const nodes = [];
  for (let node = 0; node < count; node++) if (isWanted(node)) nodes.push(node);
  return nodes;
}
