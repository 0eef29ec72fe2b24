// Puts the page together, and draws the maps that have changed once a frame.
import { content, count, edges } from "./content.js";
import { showNode, showSelection } from "./details.js";
import { $, counted, element } from "./dom.js";
import { isFramed, listen, ZOOM_STEP } from "./gestures.js";
import { markLegend, showLegend } from "./legend.js";
import { Panel } from "./panel.js";
import { clearSearch, startSearch } from "./search.js";
import { choose, events, select } from "./state.js";
import { darkMode, readTheme } from "./theme.js";
import { refreshTip } from "./tip.js";

const GAP = 4, CAPTION = 18; // as in the style sheet
const main = document.querySelector("main");
let frame = 0, drawnRatio = 0;

const requestDraw = () => { frame ||= requestAnimationFrame(draw); };
const panels = content.panels.map(factor => new Panel(factor, requestDraw));
let active = panels[0];

function draw() {
  if (devicePixelRatio !== drawnRatio) layOut();
  const busy = panels.filter(panel => panel.isBusy);
  for (const panel of busy) panel.draw(1 / busy.length);
  refreshTip();
  const unfinished = panels.find(panel => panel.isBusy && !panel.edgeInk.isComplete), total = edges.length / 2;
  const drawn = unfinished ? `${unfinished.edgeInk.drawn.toLocaleString("en")} of ` : "";
  const size = counted(count, "node") + (total ? `, ${drawn}${counted(total, "edge")}` : "");
  $("note").textContent = [size, ...content.notes].join(" · ");
  frame = 0;
  if (panels.some(panel => panel.isBusy)) requestDraw();
}

function layOut() {
  const shown = panels.filter(panel => !panel.figure.hidden), caption = content.panels[0].name ? CAPTION : 0;
  const sizes = shown.map((_, at) => {
    const columns = at + 1, rows = Math.ceil(shown.length / columns);
    const sides = [(main.clientWidth + GAP) / columns - GAP, (main.clientHeight + GAP) / rows - GAP - caption];
    return { columns, sides: sides.map(side => Math.max(Math.floor(side), 40)) };
  });
  const { columns, sides } = sizes.reduce((a, b) => Math.min(...b.sides) > Math.min(...a.sides) ? b : a);
  main.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
  drawnRatio = devicePixelRatio;
  for (const panel of shown) panel.resize(...sides);
  matchMedia(`(resolution: ${drawnRatio}dppx)`).onchange = requestDraw;
}

function repaint() { for (const panel of panels) panel.changed(); }

function reset() {
  clearSearch();
  for (const panel of panels) panel.move(view => view.reset());
  select([]);
  choose(content.isLaidOut ? content.center ?? -1 : -1);
}

function applyTheme() {
  readTheme();
  showLegend();
  repaint();
}

function offerFactors() {
  $("factor").hidden = panels.length < 2;
  $("factor").append(...content.panels.map(({ name }, at) => element("option", {}, `${at + 1}: ${name.split(",")[0].split(" ")[0]}`)));
  $("factor").onchange = () => {
    const only = $("factor").selectedIndex - 1;
    panels.forEach((panel, at) => { panel.figure.hidden = only >= 0 && at !== only; });
    active = panels[Math.max(only, 0)];
    layOut();
  };
}

document.title = content.title || document.title;
document.body.classList.toggle("framed", isFramed);
$("title").textContent = content.title;
for (const panel of panels) {
  main.append(panel.figure);
  listen(panel, { reset, onUse: used => { active = used; } });
}
events.addEventListener("choose", () => { showNode(); repaint(); });
events.addEventListener("select", () => { showSelection(); markLegend(); repaint(); });
events.addEventListener("travel", ({ detail: node }) => panels.forEach(panel => panel.travel(node)));
$("zoom-in").onclick = () => active.move(view => view.zoomBy(ZOOM_STEP));
$("zoom-out").onclick = () => active.move(view => view.zoomBy(1 / ZOOM_STEP));
$("lasso").onclick = () => { $("lasso").ariaPressed = String($("lasso").ariaPressed !== "true"); };
$("reset").onclick = reset;
document.onkeydown = event => {
  if (event.key === "Escape") {
    clearSearch();
    select([]);
    choose(-1);
  } else if (event.key === "/" && event.target !== $("search")) {
    event.preventDefault();
    $("search").select();
  }
};
darkMode.onchange = applyTheme;
offerFactors();
startSearch();
applyTheme();
layOut();
reset();
new ResizeObserver(() => { layOut(); cancelAnimationFrame(frame); draw(); }).observe(main);
