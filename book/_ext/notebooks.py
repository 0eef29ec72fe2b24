"""Credit each chapter's data, and offer the chapter as a notebook that stands alone.

Jupyter shows plain Markdown and dollar mathematics, so everything else of MyST is rewritten.
"""

import itertools
import os
import re
from pathlib import Path
from typing import Any

import nbformat
from myst_nb.core.read import is_myst_markdown_notebook, read_myst_markdown_notebook
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pybtex.database import Entry, parse_file
from sphinx.application import Sphinx

import mixcurv as mc

_NEEDS_THE_BOOK = {"benchmarks"}  # it draws timings that are stored beside it
_SYNTHETIC = {"cycle", "tree", "ring-of-trees"}
_IMPLIED_DATA = {"corpus()": "text8", "text8_pmi()": "text8-pmi", "score_analogies(": "analogies"}
_NOT_INSTALLED_WITH_MIXCURV = ("anndata", "dendropy", "distributed", "pandas")

_DIRECTIVE = re.compile(
    r"^(?P<fence>`{3,}|:{3,})\{(?P<name>[\w-]+)\}(?P<title>.*)\n"
    r"(?::[\w-]+:.*\n)*(?P<body>(?:.*\n)*?)(?P=fence)$",
    re.MULTILINE,
)
_ROLE = re.compile(r"\{(?P<name>[\w:]+)\}`(?P<text>[^`<]+?)(?:\s*<[^`]*>)?`")
_LINK_IN_THE_BOOK = re.compile(r"\[([^\]]+)\]\([\w-]+\.md(?:#[\w-]+)?\)")
_IMAGE_IN_THE_BOOK = re.compile(r"^!\[[^\]]*\]\(images/.*\)$", re.MULTILINE)


def _code(notebook: Any) -> str:
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def _data_sets(code: str) -> list[str]:
    implied = {name for call, name in _IMPLIED_DATA.items() if call in code}
    used = [name for name in mc.datasets.names() if f'"{name}"' in code or name in implied]
    return [name for name in used if name not in _SYNTHETIC]


def _with_credits(text: str) -> str:
    names = _data_sets(_code(read_myst_markdown_notebook(text)))
    credits = "".join(f"- `{name}`: {mc.datasets.credit(name)}\n" for name in names)
    if "text8" in names:
        credits += "- A page that is built with `MIXCURV_CORPUS` uses that text in text8's place.\n"
    return f"{text}\n## Data on this page\n\n{credits}" if names else text


def _how_to_run(code: str, repository: str) -> str:
    extras = "".join(
        f" {package}"
        for package in _NOT_INSTALLED_WITH_MIXCURV
        if re.search(rf"^(import|from) {package}\b", code, re.MULTILINE)
    )
    remote = f'Or, with no checkout:\n\n```console\npip install "git+{repository}"{extras}\n```\n\n'
    return (
        "**To run this notebook**, install mixcurv with Python 3.11 or later. In the top folder "
        f"of a checkout of its repository:\n\n```console\npip install .{extras}\n```\n\n"
        f"{remote if repository else ''}"
        "The first run compiles kernels, which are then kept on disk. Data sets that are not "
        "built in are downloaded once."
    )


def _surnames(entry: Entry) -> str:
    first, *others = (" ".join(person.last_names) for person in entry.persons["author"])
    return f"{first} et al." if len(others) > 1 else " and ".join([first, *others])


class _Rewriter:
    """Turns one chapter's MyST into Markdown, cell by cell."""

    def __init__(self, entries: dict[str, Entry]) -> None:
        self.entries, self.cited = entries, set()
        self.exercises, self.in_solution = itertools.count(1), False

    def markdown(self, text: str) -> str:
        text = _ROLE.sub(self._role, _DIRECTIVE.sub(self._directive, text))
        return _LINK_IN_THE_BOOK.sub(r"\1", _IMAGE_IN_THE_BOOK.sub("", text)).strip()

    def references(self) -> str:
        lines = []
        for entry in (self.entries[key] for key in sorted(self.cited)):
            title = re.sub("[{}]", "", entry.fields["title"])
            lines.append(f"- {_surnames(entry)} ({entry.fields['year']}). *{title}*.")
        return "## References\n\n" + "\n".join(lines)

    def _directive(self, match: re.Match[str]) -> str:
        name, title, body = match["name"], match["title"].strip(), match["body"].strip()
        if name == "exercise":
            return f"### Exercise {next(self.exercises)}. {title}\n\n{body}"
        if name in ("solution-start", "solution-end"):
            self.in_solution = name == "solution-start"
            return "#### Solution" if self.in_solution else ""
        return f"**{title or name.capitalize()}.** {body}"

    def _role(self, match: re.Match[str]) -> str:
        if not match["name"].startswith("cite"):
            return match["text"]
        self.cited.add(match["text"])
        entry = self.entries[match["text"]]
        authors, year = _surnames(entry), entry.fields["year"]
        return f"{authors} ({year})" if match["name"] == "cite:t" else f"({authors}, {year})"


def standalone(chapter: Path, repository: str = "") -> Any:
    """Give a chapter as a notebook without outputs, whose first cell says what to install."""
    source = read_myst_markdown_notebook(_with_credits(chapter.read_text("utf-8")))
    rewriter = _Rewriter(parse_file(chapter.with_name("references.bib")).entries)
    cells = [new_markdown_cell(_how_to_run(_code(source), repository))]
    for cell in source.cells:
        if cell.cell_type == "code":
            folded = {"jupyter": {"source_hidden": True}} if rewriter.in_solution else {}
            cells.append(new_code_cell(cell.source, metadata=folded))
        elif text := rewriter.markdown(cell.source):
            cells.append(new_markdown_cell(text))
    if rewriter.cited:
        cells.append(new_markdown_cell(rewriter.references()))
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


def _credit_data(app: Sphinx, page: str, source: list[str]) -> None:
    if is_myst_markdown_notebook(source[0]):
        source[0] = _with_credits(source[0])


def _offer_notebook(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    if doctree is None or page in _NEEDS_THE_BOOK:
        return
    chapter = Path(app.env.doc2path(page))
    if is_myst_markdown_notebook(chapter.read_text("utf-8")):
        context["ipynb_source"] = f"{page}.ipynb"  # the theme lists this under Download
        target = Path(app.outdir, "_sources", context["ipynb_source"])
        target.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(standalone(chapter, app.config.mixcurv_repository), target)


def setup(app: Sphinx) -> dict[str, bool]:
    # Output on stderr fails the build, and whether a bar appears depends on the machine's speed.
    os.environ["TQDM_DISABLE"] = "1"
    app.add_config_value("mixcurv_repository", "", "html")
    app.connect("source-read", _credit_data)
    app.connect("html-page-context", _offer_notebook, priority=400)  # before the theme's buttons
    return {"parallel_read_safe": True, "parallel_write_safe": True}
