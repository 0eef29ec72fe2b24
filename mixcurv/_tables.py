"""Labelled tables, as CSV and as a notebook's HTML. Labels stay text in both."""

import bz2
import contextlib
import csv
import gzip
import html
import io
import lzma
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from mixcurv._archive import replace_atomically
from mixcurv._checks import warn
from mixcurv._types import FilePath, Label

_FORMULA = re.compile(r"(?![+-][0-9.]+\Z)(\s*[=+\-@]|[\t\r])")  # a signed number is none
COMPRESSORS: dict[str, Callable[[Any], Any]] = {
    # With no name or time in its header, which would be those of the unfinished file.
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.open(file, "wb"),  # noqa: SIM115
    ".xz": lambda file: lzma.open(file, "wb"),  # noqa: SIM115
}
_LABELS_SHOWN = 6
_LONGEST_LABEL = 40


def _cell(label: Label) -> Label:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{label}" if isinstance(label, str) and _FORMULA.match(label) else label


def printable(label: Label) -> str:
    """Spell out the tabs, line ends and escape codes that a terminal would obey."""
    return "".join(x if x.isprintable() else repr(x)[1:-1] for x in str(label))


@contextlib.contextmanager
def write_text(path: FilePath) -> Iterator[TextIO]:
    """Write UTF-8, compressed if the file's name says so."""
    suffix = Path(path).suffix.lower()
    if suffix in (".zip", ".zst"):
        warn(f"{path} will hold plain text; to compress it, end its name in .gz, .bz2 or .xz")
    compress = COMPRESSORS.get(suffix, contextlib.nullcontext)
    with replace_atomically(path) as file, compress(file) as packed:
        text = io.TextIOWrapper(packed, encoding="utf-8", newline="")
        yield text
        text.detach()


def write_csv(path: FilePath, columns: Sequence[str], rows: Iterable[Iterable[Label]]) -> None:
    with write_text(path) as text:
        writer = csv.writer(text)
        writer.writerow(columns)
        writer.writerows(map(_cell, row) for row in rows)


def summary_html(title: str, facts: Mapping[str, object], labels: Sequence[Label]) -> str:
    """Show a result as a small table that ends in its first labels."""
    shown = [repr(label) for label in labels[:_LABELS_SHOWN]]
    shown = [text[:_LONGEST_LABEL] + "…" * (len(text) > _LONGEST_LABEL) for text in shown]
    rows = {**facts, "labels": ", ".join(shown + ["…"] * (len(labels) > _LABELS_SHOWN))}
    left = 'style="text-align: left"'
    # MathJax leaves <code> alone, so that a label between dollar signs is not typeset.
    code = '<code style="color: inherit; background: none">'
    body = "".join(
        f"<tr><th {left}>{html.escape(name)}</th>"
        f"<td {left}>{code}{html.escape(str(value))}</code></td></tr>"
        for name, value in rows.items()
    )
    head = f'<tr><th colspan="2" {left}>{html.escape(title)}</th></tr>'
    # Themes give pandas' class of table colours that suit both their light and dark modes.
    return f'<table class="dataframe"><thead>{head}</thead><tbody>{body}</tbody></table>'
