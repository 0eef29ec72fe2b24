"""Labelled tables, as CSV and as a notebook's HTML. Labels stay text in both."""

import csv
import html
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from mixcurv._archive import replace_atomically
from mixcurv._types import FilePath, Label

_FORMULA = re.compile(r"(?![+-][0-9.]+\Z)(\s*[=+\-@]|[\t\r])")  # a signed number is none
_LABELS_SHOWN = 6
_LONGEST_LABEL = 40


def _cell(label: Label) -> Label:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{label}" if isinstance(label, str) and _FORMULA.match(label) else label


def write_csv(path: FilePath, columns: Sequence[str], rows: Iterable[Iterable[Label]]) -> None:
    with replace_atomically(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        writer = csv.writer(text)
        writer.writerow(columns)
        writer.writerows(map(_cell, row) for row in rows)
        text.detach()


def summary_html(title: str, facts: Mapping[str, object], labels: Sequence[Label]) -> str:
    """Show a result as a small table that ends in its first labels."""
    shown = [repr(label) for label in labels[:_LABELS_SHOWN]]
    shown = [text[:_LONGEST_LABEL] + "…" * (len(text) > _LONGEST_LABEL) for text in shown]
    rows = {**facts, "labels": ", ".join(shown + ["…"] * (len(labels) > _LABELS_SHOWN))}
    left = 'style="text-align: left"'
    # MathJax leaves <code> alone, so that a label between dollar signs is not typeset.
    body = "".join(
        f"<tr><th {left}>{html.escape(name)}</th>"
        f"<td {left}><code>{html.escape(str(value))}</code></td></tr>"
        for name, value in rows.items()
    )
    head = f'<tr><th colspan="2" {left}>{html.escape(title)}</th></tr>'
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
