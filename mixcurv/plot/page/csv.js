// Saving nodes with their values.
import { columns, content, labels } from "./content.js";
import { element } from "./dom.js";

const NUMBER = /^[+-][0-9.]+(e[+-]?[0-9]+)?$/i, FORMULA = /^(\s*[=+\-@]|[\t\r])/;

// As in Embedding.to_csv, an apostrophe keeps a spreadsheet from running text as a formula.
function cell(text) {
  if (FORMULA.test(text) && !NUMBER.test(text)) text = `'${text}`;
  return `"${text.replaceAll('"', '""')}"`;
}

export function saveCsv(nodes) {
  const named = content.names ? [{ name: "name", at: node => content.names[node] }] : [];
  const all = [{ name: "label", at: node => labels[node] }, ...named, ...columns];
  const rows = [all.map(({ name }) => name), ...nodes.map(node => all.map(({ at }) => at(node)))];
  // Without the byte-order mark, Excel garbles every accent.
  const file = new Blob(["\ufeff", ...rows.map(row => `${row.map(cell)}\r\n`)], { type: "text/csv" });
  const link = element("a", { href: URL.createObjectURL(file), download: "selection.csv" });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
