// The lists beside the map: the chosen node's values and relatives, and the selection.
import { columns, content, labels, nodeNames } from "./content.js";
import { saveCsv } from "./csv.js";
import { $, counted, element, naturalOrder } from "./dom.js";
import { goTo, state } from "./state.js";

const FIRST_LISTED = 100;

function follow(node) {
  const hadFocus = $("node").contains(document.activeElement);
  goTo(node);
  if (hadFocus) $("node").firstChild.focus({ preventScroll: true }); // the link that had it is gone
}

function links(nodes, className = "") {
  const box = element("div", { className });
  const extend = (start, end) => {
    box.append(...nodes.slice(start, end).map(node =>
      element("button", { className: "link", onclick: () => follow(node) }, nodeNames[node])));
    if (end >= nodes.length) return;
    const more = element("button", { onclick: () => { more.remove(); extend(end, end + 1000); } },
      `${(nodes.length - end).toLocaleString("en")} more`);
    box.append(more);
  };
  extend(0, FIRST_LISTED);
  return box;
}

const section = (title, nodes, className) => nodes.length ? [element("h3", {}, title), links(nodes, className)] : [];
const alphabetical = nodes => nodes.length > 5000 ? nodes : nodes.toSorted((a, b) => naturalOrder(nodeNames[a], nodeNames[b]));

function offerHelp() { $("help").hidden = state.chosen >= 0 || state.selected.length > 0; }

export function showNode() {
  const { chosen, parents, children, neighbors, path } = state;
  offerHelp();
  if (chosen < 0) return $("node").replaceChildren();
  const values = columns.filter(({ at }) => at(chosen)).map(({ name, at }) =>
    element("tr", {}, element("th", {}, name), element("td", {}, at(chosen))));
  const relatives = content.isHierarchy ? [
    ...section(counted(parents.length, "parent"), parents, "up"),
    ...section("Path to the root", path.length > 1 ? path : [], "up"),
    ...section(counted(children.length, "child", "children"), alphabetical(children)),
  ] : content.isDirected ? [
    ...section(`Points to ${parents.length.toLocaleString("en")}`, parents, "up"),
    ...section(`Pointed to by ${children.length.toLocaleString("en")}`, children),
  ] : section(counted(neighbors.length, "neighbour"), neighbors);
  const id = labels[chosen] === nodeNames[chosen] ? [] : [element("small", {}, labels[chosen])];
  $("node").replaceChildren(element("h2", { tabIndex: -1 }, nodeNames[chosen]), ...id, element("table", {}, ...values), ...relatives);
  $("details").scrollTop = 0;
}

export function showSelection() {
  const { selected } = state, title = `${selected.length.toLocaleString("en")} selected`;
  offerHelp();
  $("count").textContent = selected.length ? title : "";
  if (!selected.length) return $("selection").replaceChildren();
  const save = element("button", { id: "save", onclick: () => saveCsv(selected) }, "Save as CSV");
  $("selection").replaceChildren(element("h3", {}, title), save, links(selected));
  $("details").scrollTop += $("selection").getBoundingClientRect().top - $("details").getBoundingClientRect().top;
}
