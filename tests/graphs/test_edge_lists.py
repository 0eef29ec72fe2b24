import bz2
import gzip
import lzma
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graph_views import edges_of

import mixcurv as mc

CLEAN = "source,target,weight\nann,bob,1.5\nbob,cy,2\ncy,dee,0.25\n"
WEIGHTED = {("ann", "bob"): 1.5, ("bob", "cy"): 2, ("cy", "dee"): 0.25}
BODY = CLEAN.partition("\n")[2]

SAVED_AS = {
    "clean": CLEAN,
    "no header": BODY,
    "spaces": BODY.replace(",", " "),
    "aligned": "  ann   bob\t1.5 \n  bob   cy    2\n  cy    dee   0.25",
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "semicolons, decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces, decimal commas": BODY.replace(",", " ").replace(".", ","),
    "tabs, decimal commas": BODY.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'ann,bob,"1,5"\nbob,cy,2\ncy,dee,"0,25"',
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", '\n,,\n \n"","",""\n'),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.split()),
    "comments": "# a, b; c\n% d\n" + CLEAN.replace("2\n", "2\n  # more\n#remark\n"),
    "comments at line ends": "ann bob 1.5 # first\nbob cy 2\ncy dee 0.25 #",
    "title": "My network,,\nExported today\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "any order and case": "WEIGHT,To,FROM\n1.5,bob,ann\n2,cy,bob\n.25,dee,cy",
    "no-break spaces": BODY.replace(",", "\xa0"),
    "one no-break space": BODY.replace(",", " ").replace(" ", "\xa0", 1),
    "twins after other names": "kind,gene1,gene2,score\nx," + BODY.replace("\n", "\nx,")[:-2],
    "parents": "id,parent,length\nann,bob,1.5\nbob,cy,2\ncy,dee,.25\ndee,NA,\n",
    "header in a comment": "# weight src dst\n1.5 ann bob\n2 bob cy\n25e-2 cy dee",
    "unknown names": "Person,Friend,Years\n" + BODY,
    "a unit": "from_id,to_id,Distance (km)\n" + BODY,
    "twin names": "gene1,gene2,kind,score\nann,bob,x,1.5\nbob,cy,x,2\ncy,dee,y,.25",
    "Gephi": "Source,Target,Type,Id,Label,timeset,Weight\nann,bob,Directed,0,,,1.5\n"
    "bob,cy,Directed,1,,,2.0\ncy,dee,Directed,2,,,0.25\n",
    "R write.csv": '"","V1","V2","V3"\n"1","ann","bob",1.5\n"2","bob","cy",2\n"3","cy","dee",0.25',
    "R write.table": '"from" "to" "weight"\n"1" "ann" "bob" 1.5\n"2" "bob" "cy" 2\n'
    '"3" "cy" "dee" 0.25\n',
    "R, unquoted": "from to weight\n1 ann bob 1.5\n2 bob cy 2\n3 cy dee 0.25\n",
    "notes over lines": 'from,to,note,weight\nann,bob,"a\n\n""b"", c",1.5\nbob,cy,,2\ncy,dee,,.25',
    "semicolons in a note": "from,to,weight,tags\n" + BODY.replace("\n", ",x;y\n"),
    "KONECT with times": "% sym positive\n% 3 4 4\n" + BODY.replace(",", " ").replace("\n", " 9\n"),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_everyday_ways_of_saving_give_the_same_graph(read, text):
    graph = read(text, weights="length")
    assert edges_of(graph) == WEIGHTED
    assert graph.labels == ["ann", "bob", "cy", "dee"]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_files_are_unpacked_and_refused_when_cut_short(read, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert edges_of(read(packed, f"a.csv.{suffix}", weights="length")) == WEIGHTED
    for damaged in (packed[:-9], CLEAN.encode()):
        with pytest.raises(ValueError, match="damaged or cut short"):
            read(damaged, f"a.csv.{suffix}")


@pytest.mark.parametrize("columns", [["source", "target", "weight"], None])
@pytest.mark.parametrize("index", [False, True])
def test_pandas_output_is_read(tmp_path, columns, index):
    frame = pd.DataFrame([(*ends, length) for ends, length in WEIGHTED.items()], columns=columns)
    frame.to_csv(tmp_path / "a.csv", index=index)
    assert edges_of(mc.read_graph(tmp_path / "a.csv", weights="length")) == WEIGHTED


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_networkx_attribute_dictionaries_give_their_weights(tmp_path, delimiter):
    network = nx.Graph([("a", "b", {"color": "red", "weight": np.float64(2.5)}), ("b", "c")])
    nx.write_edgelist(network, tmp_path / "a", delimiter=delimiter)
    with pytest.warns(mc.MixcurvWarning, match="1 edge.* given weight 1"):
        graph = mc.read_graph(tmp_path / "a", weights="length")
    assert edges_of(graph) == {("a", "b"): 2.5, ("b", "c"): 1}


def test_networkx_attributes_are_chosen_like_columns(read):
    text = "a b {'km': 2, 'kind': 'road', 'lanes': 4}\nb c {'lanes': 1, 'km': 3}"
    with pytest.warns(mc.MixcurvWarning, match="'km', 'lanes' were left out"):
        read(text)
    graph = read(text, weights="length", columns=("source", "target", "km"))
    assert edges_of(graph) == {("a", "b"): 2, ("b", "c"): 3}
    with pytest.raises(ValueError, match=r"line 2: .* nan"):
        read("a b {'length': 2}\nb c {}")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("10 2\n2 1", ["10", "2", "1"]),
        ("1 1000000000", ["1", "1000000000"]),
        ("1 01\n01 1.1\n1.10 1e0\n1e0 1", ["1", "01", "1.1", "1.10", "1e0"]),
        ("1.0 2.0\n2.0 3.0", ["1.0", "2.0", "3.0"]),
        ("new york,los angeles\nlos angeles,NA\nNA,US", ["new york", "los angeles", "NA", "US"]),
        ('"new york" boston\nboston "a ""b"""', ["new york", "boston", 'a "b"']),
        ("Doe, J;Roe, R\nRoe, R;O'Neil, P", ["Doe, J", "Roe, R", "O'Neil, P"]),
        ("São\u00a0Paulo 東京\n東京 C#", ["São\u00a0Paulo", "東京", "C#"]),
        ("=1+1\t<b>x</b>\n<b>x</b>\t$a_$", ["=1+1", "<b>x</b>", "$a_$"]),
        ("(0, 0);(0, 1)\n(0, 1);(1, 1)", ["(0, 0)", "(0, 1)", "(1, 1)"]),
        ("v1 v2\nv2 v3", ["v1", "v2", "v3"]),
        ("u v\nv w", ["u", "v", "w"]),
        ("0 1\n1 2", ["0", "1", "2"]),
        ("root 1\nroot 2\n1 3\n2 4", ["root", "1", "2", "3", "4"]),
        ("0,0 0,1\n0,1 1,1\n1,1 1,0", ["0,0", "0,1", "1,1", "1,0"]),
        ("from,to\nfrom,here\nhere,to", ["from", "here", "to"]),
    ],
)
def test_labels_stay_as_typed_and_in_order(read, text, labels):
    assert read(text).labels == labels


@pytest.mark.parametrize(
    "text",
    [
        "node1 node2\nann bob\nbob cy",
        "u,v\nann,bob\nbob,cy",
        "0,1\nann,bob\nbob,cy",
        "who,whom\n1,2\n2,3",
        "My network\n1 2\n2 3",
        ":START_ID,:END_ID,:TYPE\nann,bob,KNOWS\nbob,cy,KNOWS",
    ],
)
def test_a_header_does_not_become_an_edge(read, text):
    assert read(text).n_nodes == 3


def test_a_lone_first_row_of_text_is_pointed_out(read):
    text = "Person,Friend\nann,bob\nbob,cy"
    with pytest.warns(mc.MixcurvWarning, match="'Person' and 'Friend' .* line 1.*header=True"):
        read(text)
    assert read(text, header=True).labels == ["ann", "bob", "cy"]


RING = "1 2\n2 3\n3 4\n4 5\n5 6\n6 1\n"


@pytest.mark.parametrize(
    ("text", "message", "options", "n_edges"),
    [
        ("a,b,x\nb,c,y", "line 1: the third cell, 'x'.*columns=", {"columns": (0, 1)}, 2),
        ("a 7 b 8\nb 9 c 1", "which of the 4 columns.*columns=", {"columns": [0, 2]}, 2),
        ("id,a,b\n1,5,6\n2,6,7", "'id', 'a', 'b'.*columns=", {"columns": ("A", "b")}, 2),
        ("from,to,cost,length\na,b,1,2", "'cost', 'length'.*columns=", {"weights": "ignore"}, 1),
        ("20 1 2\n20 2 3\n40 3 4\n40 4 5\n60 5 1", "columns=", {"columns": (1, 2)}, 5),
        ("7 7 6\n" + RING.replace("\n", " 1\n"), "line 1 may count", {"skip": 1}, 6),
        ("who,whom,age1,age2\na,b,7,8", "columns=", {"columns": (0, 1)}, 1),
        ("year,site1,site2\n2020,7,8", "columns=", {"columns": (1, 2)}, 1),
        ("year,seller,buyer\n2020,7,8", "columns=", {"columns": (1, 2)}, 1),
        (RING.replace(" ", " binds "), "columns=", {"columns": (0, 2)}, 6),
        ("4 4\n1 2\n2 3\n3 4\n4 1", "line 1 may count", {"skip": 1}, 4),
        ("Title\na,b\nb,c", "line 1 .*skip=1", {"skip": 1}, 2),
        ("My network\nsource target\na b", "line 2 .*skip=1", {"skip": 1}, 1),
        ("My network\n1 2 5\n2 3 5", "line 1 .*skip=1", {"skip": 1}, 2),
        ("6 6\n" + RING, "line 1 may count.*skip=1", {"skip": 1}, 6),
        ("6\n" + RING, "line 1 .*skip=1", {"skip": 1}, 6),
        ("Network 1\n" + RING, "line 1 .*header=True", {"header": True}, 6),
        ("a b\t1\nb c\t1", 'delimiter=" "', {"delimiter": " "}, 2),
        ("source,target\n1,2,5\n2,3,5", "line 1 has 2 .*skip=1", {"skip": 1}, 2),
        ("a|b\nb|c", "delimiter=", {"delimiter": "|"}, 2),
        ("a,b,x;y\nb,c,x;z", "delimiter=", {"delimiter": ",", "columns": (0, 1)}, 2),
        ("a,#x\n#x,b\na,b", 'line 2 .*comments=""', {"comments": ""}, 3),
        ("a b\n#b c\nb d", 'line 2 .*comments="#"', {"comments": "#"}, 2),
        ("#a,#b\n#b,#c", 'no data.*comments=""', {"comments": ""}, 2),
        ("source,target", "no edges.*header=False", {"header": False}, 1),
        ("0 1 5\n2 0 5\n1 3 0", 'format="edges"', {"format": "edges", "weights": "length"}, 3),
        ("é,b".encode("cp1252"), "line 1 is not utf-8.*encoding=", {"encoding": "cp1252"}, 1),
        ("a,b".encode("utf-16"), "not utf-8.*encoding=", {"encoding": "utf-16"}, 1),
        ("a,b".encode("utf-16-le"), "not utf-8.*encoding=", {"encoding": "utf-16-le"}, 1),
    ],
)
def test_an_ambiguous_file_names_the_option_that_reads_it(read, text, message, options, n_edges):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert read(text, **options).n_edges == n_edges


@pytest.mark.parametrize(
    ("text", "decimal", "length"),
    [
        ("a\tb\t1,234", ",", 1.234),
        ("a\tb\t1,234", ".", 1234),
        ("a;b;1.234", ",", 1234),
        ("a;b;1.234,5", ",", 1234.5),
        ('a,b,"1,234,567.5"', ".", 1234567.5),
    ],
)
def test_thousands_separators_need_the_decimal_option(read, text, decimal, length):
    with pytest.raises(ValueError, match=r"line 1: .*decimal="):
        read(text)
    assert edges_of(read(text, decimal=decimal)) == {("a", "b"): length}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,y,-1", "has weight -1.0"),
        ("x,y,nan", "has weight nan"),
        ("x,y,inf", "has weight inf"),
        ("x,y,far", "'far' is not a number"),
        ("x,y,1_0", "'1_0' is not a number"),
        ("x,y,", "missing"),
        ("x,,1", "an endpoint is empty"),
        (",y,1", "an endpoint is empty"),
        ("x,y,1,5", "has 4 cell"),
        ('"x,y,1', "quotation mark"),
        ('x,y,"1,5"', "decimal mark"),
    ],
)
@pytest.mark.parametrize("n_above", [3, 5000])
def test_a_bad_line_is_named_by_its_number(read, row, message, n_above):
    above = "# note\n\n" + "a,b,1.5\n" * n_above
    with pytest.raises(ValueError, match=rf"data\.txt: line {n_above + 3}\b.*{message}"):
        read(f"{above}{row}\nb,c,1\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no data"),
        (',"a\nb\nc\n",2,3,0', "which of the 5 columns"),
        ("(0, 1)\n(1, 2)", "line 1: the edge is in brackets"),
        ("a b far\nb c 1\nc d 1", "line 1: 'far' is not a number"),
        ("new york boston\nboston salem\nsalem lynn", "line 1 has 3 cell"),
        ("a,\na,b\nb,c", "line 1.*an endpoint is empty"),
        ("from,to\na,b\nfrom,to\nb,c", "line 3 repeats the header"),
        ("from,to,weight,weight\na,b,1,2", "several columns are called 'weight'"),
        ('a,"b\nc",1\nd,e,1', "line 1: .*several lines"),
    ],
)
def test_a_malformed_table_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_unequal_weights_draw_one_warning_that_names_the_choice(read):
    with pytest.warns(mc.MixcurvWarning, match='lengths.*weights="strength"') as caught:
        assert edges_of(read(CLEAN)) == WEIGHTED
    assert len(caught) == 1
    assert caught[0].filename.endswith("conftest.py")
    assert edges_of(read(CLEAN, weights="strength")) == {e: 1 / w for e, w in WEIGHTED.items()}
    assert edges_of(read(CLEAN + "dee,ed,n/a", weights="ignore"))["dee", "ed"] == 1


def test_numbers_under_an_unknown_name_are_neither_used_nor_dropped_in_silence(read):
    text = "source,target,miles\n" + BODY
    with pytest.warns(mc.MixcurvWarning, match="'miles' were left out.*columns="):
        assert set(edges_of(read(text)).values()) == {1}
    assert edges_of(read(text, weights="length")) == WEIGHTED


def test_a_row_of_totals_among_numbered_nodes_is_pointed_out(read):
    with pytest.warns(mc.MixcurvWarning, match="line 7: 'Total'"):
        read(RING + "Total 6")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("\u00e9", "e\u0301"),
        ("b c", "b\xa0c"),
        ("b", "\ufeffb"),
        ("2", "2.0"),
        ("bob", "BOB"),
        ("bob", "ｂｏｂ."),
    ],
)
def test_two_spellings_of_one_label_are_pointed_out(read, one, other):
    with pytest.warns(mc.MixcurvWarning, match="line 2: .*two nodes"):
        assert read(f"a,{one}\na,{other}").n_nodes == 3


@pytest.mark.parametrize(
    "text", ["7;100000.0\n100000;3.0", "7;1e+05\n100000;3", "7;100000,0\n100000;3"]
)
def test_ids_that_passed_through_floats_are_the_same_nodes(read, text):
    assert read(text).labels == ["7", "100000", "3"]


@pytest.mark.parametrize("gap", ["NA", "NULL", "nan", "\\N"])
def test_a_word_for_no_value_at_one_end_is_pointed_out(read, gap):
    with pytest.warns(mc.MixcurvWarning, match="line 2: .*missing value"):
        read(f"a,b\nb,{gap}\nc,b")


def test_a_header_in_a_comment_costs_no_edge(read):
    assert read("#source,target\na,b\nb,c", header=True).n_edges == 2
    assert read("#kind,who,whom\nx,a,b\nx,b,c", columns=("who", "whom")).labels == list("abc")


def test_loops_and_repeats_are_merged_and_said_once(read):
    with pytest.warns(mc.MixcurvWarning, match="1 self-loop.*2 repeated") as caught:
        graph = read("a b 1\nb a 3\na b 2\nb b 5")
    assert len(caught) == 1
    assert edges_of(graph) == {("a", "b"): 1}
    assert read("a b\nb a\nb c\nc b").n_edges == 2


def test_several_components_draw_one_warning_or_leave_the_largest(read):
    text = "a b\nx y\nb c"
    with pytest.warns(mc.MixcurvWarning, match="2 connected.*largest_component") as caught:
        assert read(text).n_nodes == 5
    assert len(caught) == 1
    assert read(text, largest_component=True).labels == ["a", "b", "c"]


def test_the_sides_of_a_bipartite_konect_graph_stay_apart(read):
    assert read("% bip unweighted\n1 1\n1 2").labels == ["left 1", "right 1", "right 2"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"weights": "near"}, ValueError, "weights must be one of"),
        ({"format": "xlsx"}, ValueError, "format must be one of"),
        ({"header": 0}, TypeError, "header must be True or False"),
        ({"columns": "ab"}, ValueError, "columns must give"),
        ({"columns": (0, -1)}, ValueError, "columns must give"),
        ({"columns": (0, 3)}, ValueError, "there is no 3"),
        ({"columns": (1, "Target")}, ValueError, "must differ"),
        ({"columns": ("source", "sink")}, ValueError, "no column is called 'sink'"),
        ({"delimiter": "::"}, ValueError, "one character"),
        ({"skip": -1}, ValueError, "skip must be at least 0"),
        ({"encoding": "klingon"}, ValueError, "no known text encoding"),
        ({"format": "gml", "header": False}, ValueError, "header is an option for plain tables"),
    ],
)
def test_a_bad_option_is_refused(read, options, error, message):
    with pytest.raises(error, match=message):
        read(CLEAN, **options)


@pytest.mark.parametrize("name", ["a.csv", "a.npy", "a.gexf", "a.mtx"])
def test_a_missing_file_is_reported_as_missing(tmp_path, name):
    with pytest.raises(FileNotFoundError, match=name):
        mc.read_graph(tmp_path / name)


def test_a_file_too_large_for_memory_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(2**41)  # a hole, which takes no disk
    with pytest.raises(MemoryError, match="GB of memory"):
        mc.read_graph(tmp_path / "huge.txt")


@pytest.mark.parametrize("name", ["a.txt.gz", "a.gexf.gz"])
def test_a_file_that_unpacks_past_the_memory_is_refused_from_its_start(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.write(gzip.compress(b" " * 2**25))
        file.truncate(2**28)  # a hole, in place of the rest: 200 GB at this rate
    tracemalloc.start()
    with pytest.raises(MemoryError, match="GB of memory"):
        mc.read_graph(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**26


def test_labels_stay_with_their_rows_through_saving_and_loading(read, tmp_path):
    graph = read("10,2\n2,1\n1,new york")
    mc.Embedding(mc.Space("E1"), [[0], [1], [2], [3]], graph.labels).save(tmp_path / "a.npz")
    loaded = mc.load(tmp_path / "a.npz")
    assert [loaded[label][0] for label in ("10", "2", "1", "new york")] == [0, 1, 2, 3]


def test_users_and_items_are_found_among_other_columns(read):
    graph = read("time,movieId,userId\n9,1,1\n8,1,2", bipartite=True, weights="ignore")
    assert graph.labels == [("userId", "1"), ("userId", "2"), ("movieId", "1")]


def test_counts_are_strengths(read):
    assert edges_of(read("from,to,count\na,b,4\nb,c,2")) == {("a", "b"): 0.25, ("b", "c"): 0.5}


@pytest.mark.parametrize("delimiter", " ,")
def test_a_long_row_and_a_short_one_do_not_cancel(read, delimiter):
    lines = [f"{n} {n + 1}" for n in range(9000)]
    lines[6000:6002] = "1 2 3", "4"
    with pytest.raises(ValueError, match="line 6001 has 3 cell"):
        read("\n".join(lines).replace(" ", delimiter))


@pytest.mark.parametrize("last", ["3", "03", "999999999999999999", "9" * 20])
@pytest.mark.parametrize("columns", [(0, 1), (1, 0)])
def test_numbered_nodes_keep_their_spelling_and_order(read, last, columns):
    rows = [("5", "0"), ("0", "2"), ("2", "1"), ("1", last)]
    graph = read("\n".join(map(" ".join, rows)), columns=columns)
    assert graph.labels == list(dict.fromkeys(row[at] for row in rows for at in columns))
    assert graph.distances(["5"])[0, graph.labels.index(last)] == 4
