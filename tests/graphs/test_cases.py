"""Small made-up files, each in the layout of the program that writes its kind.

expected.json gives each one's nodes, edges and total length, worked out without mixcurv.
"""

import contextlib
import json
from pathlib import Path

import pytest

import mixcurv as mc

FOLDER = Path(__file__).with_name("cases")
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


def summary(graph):
    if graph.adjacency is not None:
        return [graph.n_nodes, graph.n_edges, pytest.approx(graph.adjacency.sum() / 2)]
    return [graph.n_nodes, None, pytest.approx(graph.distances().sum() / 2)]


@pytest.mark.parametrize("name", CASES)
def test_each_file_gives_its_graph_or_names_the_cause(name, read):
    case, content = CASES[name], (FOLDER / name).read_bytes()
    is_known_by_name = name.endswith((".parquet", "no-banner.mtx", "targets.sif"))
    for saved_as in [name] if is_known_by_name else [name, "data.txt"]:
        if "error" in case:
            with pytest.raises(ValueError, match=f": .*{case['error']}"):
                read(content, saved_as, **case["options"])
            continue
        warned = pytest.warns(mc.MixcurvWarning, match=case.get("warning"))
        with warned if "warning" in case else contextlib.nullcontext():
            assert summary(read(content, saved_as, **case["options"])) == case["result"]


def test_a_zero_between_unlike_rows_is_pointed_out():
    with pytest.warns(mc.MixcurvWarning, match="'goat' and 'ewe' .*format=\"adjacency\""):
        mc.read_graph(FOLDER / "adjacency-counts.csv")


def test_a_table_is_read_under_the_extension_of_another_format(read):
    assert read("a\tb\nb\tc", "a.xls").n_edges == 2
    assert read("a pp b\nb pp c", "a.sif", columns=(0, 2)).labels == ["a", "b", "c"]
    assert read("a b\nb c", "a.lgl", format="edges").n_edges == 2
