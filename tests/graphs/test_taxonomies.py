"""One small taxonomy, in the layouts in which people keep it."""

import io

import networkx as nx
import pandas as pd
import pytest

import mixcurv as mc

PARENTS = {
    "life": None, "animal": "life", "plant": "life", "sea bird": "animal", "fish": "animal",
    "tree": "plant", "gull": "sea bird", "tern": "sea bird", "cod": "fish", "oak": "tree",
    "elm": "tree",
}  # fmt: skip
LINKS = {(child, parent) for child, parent in PARENTS.items() if parent}
IDS = {name: 7 * row + 3 for row, name in enumerate(PARENTS)} | {None: ""}


def line(name):
    return [*line(PARENTS[name]), name] if name else []


def rows(header, row, names=PARENTS):
    return "\n".join([*filter(None, [header]), *(row(name, PARENTS[name]) for name in names)])


LEAVES = [name for name in PARENTS if name not in PARENTS.values()]
TABLES = {
    "by name": rows("id,name,parent", lambda a, b: f"{IDS[a]},{a},{b or ''}"),
    "by id": rows(
        "uuid,name,cat_id,Parent Cat ID", lambda a, b: f"k{IDS[a]},{a},{IDS[a]},{IDS[b]}"
    ),
    "with a count": rows("n_children,title,parent_id,id", lambda a, b: f"3,{a},{IDS[b]},{IDS[a]}"),
    "unknown names": rows("size,above,kind", lambda a, b: f"1.5,{b or ''},{a}"),
    "a relation": rows("subject,predicate,object", lambda a, b: f"{a},rdfs:subClassOf,{b or ''}"),
    "levels": rows("Domain,Kingdom,Class,Genus", lambda a, _: ",".join(line(a)), LEAVES),
    "levels upward": rows("n,l4,l3,l2,l1", lambda a, _: "2," + ",".join(line(a)[::-1]), LEAVES),
    "ragged levels": rows(
        "level 1,level 2,level 3,level 4", lambda a, _: ",".join([*line(a), "", "", ""][:4])
    ),
    "paths with ids": rows("id,path", lambda a, _: f"{IDS[a]},{' > '.join(line(a))}"),
    "items": rows(
        "Feature ID,Taxon,Confidence", lambda a, b: f"{a},{'|'.join(line(b))}|g__,0.9", LEAVES
    ),
}
FILES = TABLES | {
    "paths": rows("", lambda a, _: " > ".join(line(a))),
    "levels under a title": "Kinds,,,\n\n" + TABLES["levels"],
    "numbered paths": rows("# version 1", lambda a, _: f"{IDS[a]} - {' > '.join(line(a))}"),
    "paths under a header": rows("path", lambda a, _: "/".join(line(a)), LEAVES),
    "semicolons": rows("", lambda a, _: "; ".join(line(a)), LEAVES),
    "lineages": rows("", lambda a, b: f"{a}\t{';'.join(line(b))}", LEAVES),
    "lineages under a header": rows(
        "name\tlineage", lambda a, b: f"{a}\t{';'.join(line(b))}", LEAVES
    ),
}


def links_of(terms):
    return {(child, parent) for child in terms.labels for parent in terms.parents(child)}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "terms.txt").write_text(text)
        return mc.hierarchies.read(tmp_path / "terms.txt", **options)

    return read


@pytest.mark.parametrize("layout", FILES)
def test_every_layout_gives_the_same_hierarchy(layout, read):
    terms = read(FILES[layout], names=True)
    assert (links_of(terms), terms.roots) == (LINKS, ["life"])


@pytest.mark.parametrize("layout", TABLES)
def test_a_data_frame_is_read_as_its_file_is(layout):
    terms = mc.hierarchies.as_hierarchy(pd.read_csv(io.StringIO(TABLES[layout])))
    terms.label_by_name()
    assert (links_of(terms), terms.roots) == (LINKS, ["life"])


def test_an_ncbi_dump(read):
    terms = read(rows("", lambda a, b: f"{IDS[a]}\t|\t{IDS[b or a]}\t|\tno rank\t|\t\t|\t3\t|"))
    assert links_of(terms) == {(str(IDS[a]), str(IDS[b])) for a, b in LINKS}


def test_one_name_under_two_parents_is_two_nodes(read):
    assert read("Home > Other\nHome > Pans\nToys > Other").children("Toys") == ["Toys > Other"]


@pytest.mark.parametrize("cell", ["b|c", '"b, c"', "b;c", "\"['b', 'c']\"", "b c"])
def test_several_parents_in_a_cell(cell, read):
    assert read(f"id,parents\na,\nb,a\nc,a\nd,{cell}").parents("d") == ["b", "c"]


def test_several_parents_in_a_list():
    parents = {"a": [], "b": ["a"], "c": ["a"], "d": ["b", "c"]}
    table = pd.DataFrame({"parents": parents, "size": dict.fromkeys(parents, 1)})
    for data in (parents, table):
        assert mc.hierarchies.as_hierarchy(data).parents("d") == ["b", "c"]


def test_dotted_codes_keep_their_zeros(read):
    terms = read(
        "code,title\n01,crops\n01.1,rice\n01.10,beans\n01.1.1,wild rice\n02,wood\n02.1,logs"
    )
    assert links_of(terms) == {("01.1", "01"), ("01.10", "01"), ("01.1.1", "01.1"), ("02.1", "02")}


def test_relations_are_chosen(read):
    arcs = [("paw", "limb", "is_a"), ("toe", "paw", "part_of"), ("fin", "limb", "is_a")]
    text, network = "\n".join(map(",".join, [("from", "to", "type"), *arcs])), nx.MultiDiGraph(arcs)
    with pytest.warns(mc.MixcurvWarning, match="only is_a.*'part_of'"):
        assert read(text).labels == ["paw", "limb", "fin"]
    assert mc.hierarchies.as_hierarchy(network).parents("toe") == []
    both = "is_a", "part_of"
    for terms in (read(text, relations=both), mc.hierarchies.as_hierarchy(network, relations=both)):
        assert terms.ancestors("toe") == ["paw", "limb"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("key,word\na1,pans\na2,pots\na3,lids\na4,cups", "hardly parents.*columns="),
        ("name,colour,size\nann,red,big\nbo,red,small\ncy,blue,big\ndi,blue,small", "columns="),
        ("a,b,parent\nx,x,\ny,z,x\nz,y,x", "may refer to 'a' or to 'b'"),
        ("dog|mammal\ncat|mammal\nmammal|animal", "delimiter="),
        ("a,b,relation\nx,y,eats\ny,z,fears", "'eats', 'fears'.*relations="),
    ],
)
def test_what_the_evidence_does_not_settle_is_refused(text, message, read):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_two_spellings_of_a_level_are_pointed_out(read):
    with pytest.warns(mc.MixcurvWarning, match="'Life' became two nodes"):
        read(TABLES["levels"].replace("life", "Life", 1))


def test_an_edge_list_finds_its_children_by_the_same_evidence(tmp_path):
    (tmp_path / "a.csv").write_text(TABLES["by name"])
    assert set(mc.read_graph(tmp_path / "a.csv", weights="ignore").labels) == set(PARENTS)


def test_row_numbers_are_not_taken_for_the_children(read):
    table = pd.DataFrame({"child": [2, 3, 4, 5, 6, 7], "parent": [1, 1, 2, 2, 3, 3]})[::-1]
    true = set(zip(table.child, table.parent, strict=True))
    assert links_of(mc.hierarchies.as_hierarchy(table)) == true
    assert links_of(mc.hierarchies.as_hierarchy(table.set_axis(["x", "y"], axis=1))) == true
    assert links_of(read(table.to_csv())) == {(str(a), str(b)) for a, b in true}


@pytest.mark.parametrize(
    ("text", "child", "parents"),
    [
        ("parent_id,parent_name,id,name\n,,1,top\n1,top,2,low\n1,top,3,side", "low", ["top"]),
        ("id,parent\n/m/a,\n/m/b,/m/a\n/m/c,/m/a", "/m/b", ["/m/a"]),
        ("id,parent\n1.0,\n1.1,1.0\n2.0,\n2.1,2.0", "1.1", ["1.0"]),
        ("Home -> Kitchen\nHome -> Kitchen -> Pans", "Pans", ["Kitchen"]),
        ("continent,country,city\nNA,USA,Boston\nEU,Italy,Rome\nEU,Italy,Pisa", "USA", ["NA"]),
        ("category,subcategory,item\nA,B,x\nA,B,y\nA,Other,z\nOther,C,w", "w", ["C"]),
        ("category,subcategory,product,image\nA,B,x,i/1.png\nA,C,y,i/2.png", "y", ["C"]),
    ],
)
def test_values_that_resemble_another_layout(text, child, parents, read):
    assert read(text, names=True).parents(child) == parents


def test_a_series_gives_parents_by_its_index_or_pairs():
    pairs = [("b", "a"), ("c", "a"), ("d", "b"), ("d", "c")]
    for series in (pd.Series(pairs), pd.DataFrame(pairs).set_index(0)[1]):
        assert links_of(mc.hierarchies.as_hierarchy(series)) == set(pairs)


CODES = {
    "11": None, "111": "11", "1111": "111", "1112": "111", "31-33": None, "311": "31-33",
    "321": "31-33", "3211": "321",
}  # fmt: skip


@pytest.mark.parametrize("header", ["Code,Title", "2017 code,2017 title", "sic,description", ""])
def test_prefix_codes(header, read):
    text = "\n".join([*filter(None, [header]), *(f"{code},kind {code} " for code in CODES)])
    found = [read(text), read(text, columns=[0]), mc.hierarchies.as_hierarchy(list(CODES))]
    if header:
        found.append(mc.hierarchies.as_hierarchy(pd.read_csv(io.StringIO(text))))
        assert found[-1].names == found[1].names == [f"kind {code}" for code in CODES]
    for terms in found:
        assert links_of(terms) == {link for link in CODES.items() if link[1]}


@pytest.mark.parametrize(
    ("codes", "child", "parent"),
    [
        ([1, 11, 12, 111, 2, 21], 111, 11),
        (["01", "0101", "010121", "0102", "02", "0201"], "010121", "0101"),
        (["A", "A01", "A01A", "A02", "B", "B01"], "A01A", "A01"),
        (["1", "1.1", "1.11", "1.12", "1.13", "1.2", "1.21", "1.22"], "1.12", "1.1"),
        (["1", *(f"1.{n}" for n in range(1, 25))], "1.12", "1"),
    ],
)
def test_kinds_of_code(codes, child, parent):
    terms = mc.hierarchies.as_hierarchy(pd.DataFrame({"code": codes, "name": "x"}))
    assert terms.parents(child) == [parent]


@pytest.mark.parametrize("title", ["title", "Name", "description", "product_name"])
@pytest.mark.parametrize(
    "ids",
    [range(13), range(1, 500), range(100, 3000), range(1, 900, 2), [f"n{n}" for n in range(1, 40)]],
)
def test_serial_ids_with_titles_are_no_hierarchy(ids, title, read):
    table = pd.DataFrame({"id": ids, title: ["same", *(f"thing {x}" for x in ids)][:-1]})
    with pytest.raises(ValueError, match=r"holds names.*columns=\(0, 1\)"):
        read(table.to_csv(index=False))
    with pytest.raises(ValueError, match="holds names"):
        mc.hierarchies.as_hierarchy(table)


def test_names_may_be_parents(read):
    assert read("id,name\ndog,pet\ncat,pet", columns=(0, 1)).roots == ["pet"]
    assert read("id,name\ndog,pet\ncat,pet\npet,animal").roots == ["animal"]


@pytest.mark.parametrize(
    "kept", [["subTypeOf", "subTypes"], ["subTypes"], ["below"], ["label", "below"]]
)
def test_lists_of_children_are_not_taken_for_parents(kept, read):
    below = [", ".join(a for a in PARENTS if PARENTS[a] == b) for b in PARENTS]
    table = pd.DataFrame({"id": list(PARENTS), "subTypeOf": PARENTS.values(), "subTypes": below})
    table = table.assign(below=below, label=table.id.str.upper())[["id", *kept]]
    assert links_of(read(table.to_csv(index=False))) == LINKS
    assert links_of(mc.hierarchies.as_hierarchy(table)) == LINKS


def test_the_advice_on_arrows_works(read):
    text, options = "a,b,c\nx,p,1\nx,q,1\nx,r,1\nx,s,1", {"columns": ("a", "b")}
    with pytest.warns(mc.MixcurvWarning, match='arrows="down"'):
        read(text, **options)
    assert read(text, **options, arrows="down").roots == ["x"]


@pytest.mark.parametrize("mark", [" :: ", "::", " | ", " / ", " → ", "\\"])
def test_paths_with_spaces_in_their_steps(mark, read):
    paths = [mark.join(line(name)) for name in LEAVES]
    assert links_of(read("\n".join(paths))) == LINKS
    for data in (paths, iter(paths), pd.Series(paths)):
        assert links_of(mc.hierarchies.as_hierarchy(data)) == LINKS


def test_the_steps_of_a_path_are_kept_whole(read):
    terms = read("Tool :: Hex, No # 5\nTool :: 13\nTool :: 13 :: 13.0\nTool :: C#")
    assert terms.labels == ["Tool", "Hex, No # 5", "13", "13.0", "C#"]
    with pytest.raises(TypeError, match="pairs, paths"):
        mc.hierarchies.as_hierarchy(["dog", "cat"])


def test_a_bioportal_export(read):
    text = (
        "Class ID,Preferred Label,Obsolete,Parents,Citation\nt1,Data,FALSE,,\n"
        "t2,Citation,FALSE,t1,\nt3,Old,TRUE,t1,\nt4,Book,false,t2,\n"
    )
    terms = read(text, names=True)
    assert links_of(terms) == {("Citation", "Data"), ("Book", "Citation")}
    assert mc.hierarchies.as_hierarchy(pd.read_csv(io.StringIO(text))).labels == ["t1", "t2", "t4"]
    with pytest.warns(mc.MixcurvWarning, match="1 obsolete term.*'t3'"):
        assert set(read(text + "t5,Map,,t2|t3,").parents("t5")) == {"t2", "t3"}


def test_parents_from_another_ontology(read):
    terms = read("id,parents\nhttp://a/1,\nhttp://a/2,http://a/1|http://b/9")
    assert terms.parents("http://a/2") == ["http://a/1", "http://b/9"]


@pytest.mark.parametrize("delimiter", ",;\t ")
def test_cells_of_several_lines(delimiter, read, tmp_path):
    note = 'It has\n\n# many "long" lines\nof plain words\nand no mark\n% at all\n'
    table = pd.DataFrame({"id": ["a", "b", "c"], "parent": ["a", "a", "a"], "description": note})
    assert read(table.to_csv(index=False, sep=delimiter)).names == [note.strip()] * 3
    edges = pd.DataFrame({"note": note, "from": [*"abc"], "to": [*"bcd"], "length": [1, 2, 3]})
    edges.to_csv(path := tmp_path / "edges.csv", index=False, sep=delimiter)
    assert mc.read_graph(path, weights="length").distances(["a"]).tolist() == [[0, 1, 3, 6]]
    edges.assign(length=[1, 2, "far"]).to_csv(path, index=False, sep=delimiter)
    with pytest.raises(ValueError, match="line 16: 'far'"):
        mc.read_graph(path)
    items = pd.DataFrame({"id": [*"abcd"], "note": note, "x": [1, 4, 2, 8], "y": [5, 1, 7, 3]})
    items.to_csv(path, index=False, sep=delimiter)
    with pytest.warns(mc.MixcurvWarning, match="text column.*'note'"):
        assert mc.read_graph(path, format="features").labels == [*"abcd"]


def test_a_quote_within_a_cell_or_a_comment_opens_nothing(read):
    terms = read('# a "remark\nid,parent\nsay "hi,top\n5" nail,top\n')
    assert terms.children("top") == ['say "hi', '5" nail']


@pytest.mark.parametrize(
    ("index", "are_ids"),
    [([549322, 951, 7, 88, 12, 4000], True), (range(6), False), ([6, 2, 3, 1, 5, 4], False)],
)
def test_an_unnamed_column_of_ids(index, are_ids, read):
    lines = [line(name)[:3] for name in [*LEAVES, "cod"]]
    table = pd.DataFrame(lines, index, ["Kingdom", "Phylum", "Class"])
    for terms in (read(table.to_csv()), mc.hierarchies.as_hierarchy(table)):
        assert terms.n_nodes == 6 + 6 * are_ids
    assert mc.hierarchies.as_hierarchy(table.reset_index(drop=True).drop_duplicates()).n_nodes == 6


def test_na_among_codes_is_a_parent(read):
    text = "code,parent\nAD-02,AD\nAD-03,AD\nZW-MW,ZW\nNA-CA,NA"
    assert read(text).parents("NA-CA") == ["NA"]
    with pytest.warns(mc.MixcurvWarning, match="keep_default_na=False"):
        mc.hierarchies.as_hierarchy(pd.read_csv(io.StringIO(text)))
    with pytest.warns(mc.MixcurvWarning, match="'NA' was read as a code"):
        read(text.replace("NA-CA", "Zambezi"))
    with pytest.warns(mc.MixcurvWarning, match="'rock'; the parent 'NA' was read as none"):
        read("id,parent\ndog,pet\ncat,pet\nrock,NA")


def test_a_link_that_others_imply_is_dropped(read):
    assert read("id,parent\ndog,pet\npet,animal\ndog,animal").parents("dog") == ["pet"]
