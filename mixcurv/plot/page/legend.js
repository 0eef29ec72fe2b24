// The key to the colours. An entry selects its nodes.
import { codes, content, entries, markers } from "./content.js";
import { $, element } from "./dom.js";
import { nodesWhere, select, state } from "./state.js";
import { theme } from "./theme.js";

function groups() {
  const named = content.categories.map(name => ({ name, nodes: [] }));
  const blank = { name: "no value", nodes: nodesWhere(node => content.scale ? markers[node] < 0 : codes[node] < 0) };
  codes.forEach((code, node) => named[code]?.nodes.push(node));
  return [...named, blank].filter(({ nodes }) => nodes.length);
}

export function showLegend() {
  const buttons = groups().map(({ name, nodes }, group) => {
    const mark = element("i", { className: `shape-${markers[nodes[0]]}` });
    mark.style.background = `rgb(${theme.palette[entries[nodes[0]]]})`;
    const onclick = () => state.group === group ? select([]) : select(nodes, group);
    return element("button", { onclick }, element("small", {}, nodes.length.toLocaleString("en")), mark, element("span", {}, name));
  });
  $("legend").replaceChildren(...buttons);
  if (content.scale) {
    const bar = element("i", { className: "bar" }), [low, high] = content.scale.ends;
    bar.style.background = `linear-gradient(90deg, ${content.scale.stops})`;
    $("legend").prepend(bar, element("div", {}, element("small", {}, high), low));
  }
  markLegend();
}

export function markLegend() {
  $("legend").querySelectorAll("button").forEach((button, group) => { button.ariaPressed = String(state.group === group); });
}
