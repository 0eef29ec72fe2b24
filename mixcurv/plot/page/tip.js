// The name of the node under the mouse, which is looked up again whenever the map changes.
import { columns, content, nodeNames } from "./content.js";
import { $ } from "./dom.js";

let hovered = null;

export function hover(panel, point) {
  hovered = panel && { panel, point };
  refreshTip();
}

export function refreshTip() {
  const tip = $("tip"), node = hovered ? hovered.panel.nodeAt(hovered.point, 10) : -1;
  tip.hidden = node < 0;
  if (node < 0) return;
  const value = content.colorColumn === null ? "" : columns[content.colorColumn].at(node);
  tip.textContent = nodeNames[node].slice(0, 300) + (value ? ` (${value})` : "");
  const box = hovered.panel.canvas.getBoundingClientRect(), [x, y] = hovered.point;
  tip.style.left = `${Math.max(0, Math.min(box.left + x + 12, innerWidth - tip.offsetWidth))}px`;
  tip.style.top = `${Math.min(box.top + y + 14, innerHeight - tip.offsetHeight)}px`;
}
