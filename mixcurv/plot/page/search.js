// Finding nodes by name or id, whatever their case and accents, and stepping through the matches.
import { content, count, labels, nameOrder, nodeNames, ranks } from "./content.js";
import { $, counted, element } from "./dom.js";
import { goTo, nodesWhere, select } from "./state.js";

const LISTED = 50;
// Letters that Unicode does not take apart.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

function fold(text) {
  text = text.toLowerCase();
  if (/^[ -~]*$/.test(text)) return text;
  return text.normalize("NFKD").replace(/\p{Mn}/gu, "").replace(/[ßæœøłđıς]/g, letter => PLAIN[letter]);
}

const searchOrder = [...nameOrder, ...nodesWhere(node => ranks[node] === count)];
const keys = content.names ? [nodeNames, labels] : [labels];
const folded = keys.map(texts => searchOrder.map(node => fold(texts[node])));
const continuesWord = (text, at) => /[\p{L}\p{N}]/u.test(text[at] ?? "");

// As typed, then exact, then by first word, by beginning and anywhere; within each, by importance.
function find(typed) {
  const query = fold(typed), tiers = [[], [], [], [], []];
  folded.forEach((texts, key) => {
    for (let rank = 0; query && rank < count; rank++) {
      const text = texts[rank], at = text.indexOf(query), node = searchOrder[rank];
      if (at < 0) continue;
      if (at > 0) tiers[4].push(node);
      else if (text.length === query.length) tiers[keys[key][node] === typed ? 0 : 1].push(node);
      else tiers[tiers[2].length < LISTED && tiers[3].length < 2000 && !continuesWord(text, query.length) ? 2 : 3].push(node);
    }
  });
  const found = [].concat(...tiers);
  return content.names ? [...new Set(found)] : found;
}

let matches = [], current = -1;

function list(isOpen) {
  const first = Math.max(0, current - current % LISTED);
  const rows = matches.slice(first, first + LISTED).map((node, row) => element("div", {
    id: `match-${first + row}`, role: "option", ariaSelected: String(first + row === current),
    onmousedown: event => event.preventDefault(), // which would close the list before the click
    onclick: () => { visit(first + row); $("search").blur(); },
  }, nodeNames[node], ...labels[node] === nodeNames[node] ? [] : [" ", element("small", {}, labels[node])]));
  $("matches").replaceChildren(...rows);
  $("matches").hidden = !(isOpen && rows.length);
  $("search").ariaExpanded = String(!$("matches").hidden);
  $("search").setAttribute("aria-activedescendant", `match-${current}`);
  const marked = $(`match-${current}`);
  if (marked) $("matches").scrollTop = marked.offsetTop - $("matches").clientHeight / 2;
}

function visit(index, isOpen = false) {
  current = (index + matches.length) % matches.length;
  select([]);
  goTo(matches[current]);
  $("count").textContent = `${(current + 1).toLocaleString("en")} of ${counted(matches.length, "match", "matches")}`;
  list(isOpen);
}

export function clearSearch() {
  [$("search").value, matches, current] = ["", [], -1];
  list(false);
}

export function startSearch() {
  const search = $("search");
  if (content.names) search.placeholder = search.ariaLabel = "Search by name or id";
  search.oninput = () => {
    const typed = search.value.trim();
    [matches, current] = [find(typed), -1];
    select(matches);
    if (typed) $("count").textContent = matches.length ? counted(matches.length, "match", "matches") : "no match";
    list(true);
  };
  search.onkeydown = event => {
    const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !matches.length || event.isComposing) return;
    event.preventDefault();
    visit(current < 0 && step < 0 ? -1 : current + step, event.key !== "Enter");
  };
  search.onfocus = () => list(true);
  search.onblur = () => list(false);
}
