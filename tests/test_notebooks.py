"""The notebooks that the book offers for download are plain Markdown, and need only pip."""

import importlib.util
import re
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.extra
BOOK = Path(__file__).parents[1] / "book"
CHAPTERS = [path for path in BOOK.glob("*.md") if "{code-cell}" in path.read_text("utf-8")]


@pytest.fixture(scope="module")
def standalone():
    pytest.importorskip("jupyter_book")
    spec = importlib.util.spec_from_file_location("notebooks", BOOK / "_ext" / "notebooks.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.standalone


def test_no_notebook_keeps_a_directive_a_role_or_a_link_into_the_book(standalone):
    myst = re.compile(r"(```|:::)\{|\{[\w:]+\}`|\]\((images/|[\w-]+\.md)")
    left = [
        (path.name, found[0])
        for path in CHAPTERS
        for cell in standalone(path).cells
        if cell.cell_type == "markdown" and (found := myst.search(cell.source))
    ]
    assert left == []


def test_a_notebook_says_what_to_install_folds_its_solutions_and_gives_credit(standalone):
    cells = standalone(BOOK / "choosing-a-signature.md").cells
    text = "\n".join(cell.source for cell in cells)
    folded = [cell for cell in cells if cell.metadata.get("jupyter", {}).get("source_hidden")]
    assert "pip install . pandas\n" in cells[0].source
    assert len(folded) == text.count("### Exercise") == 3
    assert "J. Burkardt" in text
    assert "Gu et al. (2019)" in cells[-1].source


def test_a_notebook_installs_from_an_address_only_if_it_is_given_one(standalone):
    chapter, address = BOOK / "hierarchies.md", "https://example.org/mixcurv"
    assert "git+" not in standalone(chapter).cells[0].source
    assert f'pip install "git+{address}" dendropy' in standalone(chapter, address).cells[0].source


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_a_notebook_installs_all_that_it_imports(standalone, chapter):
    at_hand = {"IPython", "matplotlib", "mixcurv", "networkx", "numpy", "scipy", "sklearn"}
    first, *cells = standalone(chapter).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    imported = set(re.findall(r"^ *(?:import|from) (\w+)", code, re.MULTILINE))
    installed = re.search(r"pip install \.(.*)", first.source)[1].split()
    assert imported - at_hand - sys.stdlib_module_names == set(installed)
