"""The interactive page, through a real browser's mouse, touch and key events."""

import csv
import itertools
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path

import mixcurv as mc

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.extra

SPACE = mc.Space("H2xS2xE2xS1")
HOSTILE = "</script><img src=x onerror='window.ran=1'><!-- {{content}} {{script}}"
LABELS = [HOSTILE, *(f"node {row}" for row in range(1, 40))]
POINTS = mc.Embedding(SPACE, SPACE.random_points(40, scale=0.8, seed=0), LABELS)
KINDS = [HOSTILE] * 10 + ["plain"] * 30
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


def line_of(names):
    return mc.Embedding(mc.Space("E2"), [[at, at % 3] for at in range(len(names))], names)


def random_tree(count, seed=0):
    rng = np.random.default_rng(seed)
    pairs = [(f"term {at}", f"term {rng.integers(max(at - 60, 0), at)}") for at in range(1, count)]
    return pairs, mc.hierarchies.as_hierarchy(pairs)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    opened, errors, requests = [], [], []

    def show(made, **options):
        made.save(tmp_path / "page.html")
        usual = {"viewport": {"width": 1100, "height": 800}, "reduced_motion": "reduce"}
        opened.append(page := browser.new_page(**usual | options))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        settle(page)
        return page

    yield show
    assert (errors, set(requests)) == ([], {page.url for page in opened})
    for page in opened:
        assert page.evaluate("window.ran") is None
        page.close()


@pytest.fixture
def page(show):
    return show(mc.plot.interactive(POINTS, color=KINDS, title=HOSTILE))


def settle(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.evaluate(
        "async () => { while (frame) await new Promise(done => requestAnimationFrame(done)) }"
    )


def places(page, panel=0):
    """Give each node's place in the window, once the panel is drawn."""
    settle(page)
    box = page.locator("canvas").nth(panel).bounding_box()
    screen = page.evaluate(f"[[...panels[{panel}].view.lefts], [...panels[{panel}].view.tops]]")
    return np.transpose(screen) + np.array([box["x"], box["y"]])


def seen(page, panel=0):
    settle(page)
    return np.reshape(page.evaluate(f"[...panels[{panel}].view.points]"), (-1, 2)) @ [1, 1j]


def distances(z, sign=-1):
    gaps = abs(z[:, None] - z)
    if sign > 0:
        return 2 * np.arctan2(gaps, abs(1 + z[:, None].conj() * z))
    room = np.sqrt(abs(1 - abs(z) ** 2))
    return 2 * np.arcsinh(gaps / room[:, None] / room) if sign else gaps


def drag(page, *corners, steps=4):
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner, steps=steps)
    page.mouse.up()


def find(page, text):
    page.fill("#search", text)
    page.keyboard.press("Enter")
    settle(page)


def names(page):
    settle(page)
    return page.evaluate("panels[0].names")


def listed(page, selector):
    return page.locator(selector).all_text_contents()


@pytest.mark.parametrize(("panel", "sign"), [(0, -1), (1, 1), (2, 0), (3, 1)])
def test_dragging_carries_a_node_along_by_an_isometry(page, panel, sign):
    before = places(page, panel)
    node = np.linalg.norm(before - before.mean(axis=0), axis=1).argmin()
    goal = before[node - 1] if panel == 3 else before[node] + [60, -35]
    drag(page, before[node], goal)
    np.testing.assert_allclose(places(page, panel)[node], goal, atol=2)
    space = mc.Space(SPACE.signature.split("x")[panel])
    true = space.pairwise_distances(SPACE.split(POINTS.points)[panel])
    np.testing.assert_allclose(distances(seen(page, panel), sign), true, atol=1e-9)


def far_clusters():
    """Give clusters of known shape, 20 radii from the origin, and the distances within each."""
    rng, plane = np.random.default_rng(0), mc.Space("H2")
    cluster = plane.random_points(12, scale=1.0, seed=0)
    boost = np.array([[np.cosh(20), np.sinh(20), 0], [np.sinh(20), np.cosh(20), 0], [0, 0, 1]])
    moved, parts = cluster @ boost, [cluster]
    for turn in np.exp(2j * np.pi * rng.random(5)):
        spatial = turn * (moved[:, 1] + 1j * moved[:, 2])
        parts.append(np.c_[moved[:, 0], spatial.real, spatial.imag])
    emb = mc.Embedding(plane, np.vstack(parts))
    return mc.plot.interactive(emb, center=0), emb.labels, plane.pairwise_distances(cluster)


def wander(page, labels, rng, moves):
    for kind in rng.integers(4, size=moves):
        start, end = rng.uniform([150, 100], [700, 700], (2, 2))
        if kind == 0:
            drag(page, start, end, steps=1)
        elif kind == 1:
            page.mouse.move(*start)
            page.mouse.wheel(0, rng.uniform(-300, 300))
        elif kind == 2:
            page.focus("canvas")
            page.keyboard.press(rng.choice(["ArrowLeft", "ArrowUp", "+", "-", "Enter"]))
        else:
            find(page, str(labels[rng.integers(len(labels))]))


def test_distances_hold_after_hundreds_of_random_moves_among_nodes_20_radii_out(show):
    made, labels, true = far_clusters()
    page, rng = show(made), np.random.default_rng(0)
    for first in range(0, 72, 12):
        wander(page, labels, rng, 40)
        find(page, str(first))
        points = seen(page)[first : first + 12]
        assert abs(points[0]) < 1e-12
        np.testing.assert_allclose(distances(points), true, atol=1e-5)


def test_a_construction_stays_exact_hundreds_of_radii_from_its_root(show):
    graph = nx.path_graph(400)
    graph.add_edges_from((node, 400 + node) for node in range(400))
    page = show(mc.plot.interactive(mc.constructions.tree(graph), graph))
    wander(page, list(graph), np.random.default_rng(1), 40)
    for node in (10, 390):
        find(page, str(node))
        apart = distances(seen(page)[[node, node - 1, node + 1, node + 400]])
        side = np.arccosh(np.cosh(apart[0, 1]) ** 2 + np.sinh(apart[0, 1]) ** 2 / 2)  # at 120°
        np.testing.assert_allclose(apart[0, 1:], apart[0, 1], rtol=1e-9)
        np.testing.assert_allclose(apart[[1, 1, 2], [2, 3, 3]], side, rtol=1e-9)


@pytest.mark.parametrize("kind", ["points", "tree"])
def test_the_picture_does_not_jump_when_a_long_drag_changes_its_anchor(show, kind):
    plane = mc.Space("H2")
    points = mc.Embedding(plane, plane.random_points(400, scale=3.0, seed=0))
    page = show(mc.plot.interactive(points if kind == "points" else random_tree(400)[1]))
    anchors, box = set(), page.locator("canvas").bounding_box()
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    for _ in range(8):
        before, scale = seen(page), page.evaluate("panels[0].view.scale")
        drag(page, middle + np.array([150, 0]), middle, steps=1)
        shift = np.tanh(np.arctanh(150 / scale) * page.evaluate("panels[0].view.stretch"))
        np.testing.assert_allclose(seen(page), (before - shift) / (1 - shift * before), atol=1e-5)
        anchors.add(page.evaluate("panels[0].view.anchor"))
    assert len(anchors) > 1


def test_the_wheel_zooms_about_the_pointer_within_limits(page):
    before = places(page, 2)
    page.mouse.move(*before[5])
    page.mouse.wheel(0, -500)
    page.wait_for_timeout(100)
    np.testing.assert_allclose(places(page, 2) - before[5], (before - before[5]) * np.e, atol=4)
    start = np.ptp(before, axis=0)
    for button, clicks, expected in [("in", 1, 1.5 * np.e), ("out", 8, 0.5), ("in", 30, 1e4)]:
        page.click(f"#zoom-{button}", click_count=clicks)
        np.testing.assert_allclose(np.ptp(places(page, 2), axis=0), expected * start, rtol=1e-3)


def test_labels_stay_text_in_the_tip_the_legend_the_title_and_the_panel(page):
    page.mouse.click(*places(page, 2)[0])
    assert page.text_content("#tip") == f"{HOSTILE} ({HOSTILE})"
    assert {page.text_content(x) for x in ("#title", "#legend span", "#node h2")} == {HOSTILE}


def test_the_tip_names_the_marked_node_of_a_crowd_and_follows_the_map(show):
    crowd = mc.Embedding(mc.Space("E2"), [[0, 0], [0.004, 0], [-1, -1], [1, 1]], [*"abcd"])
    page = show(mc.plot.interactive(crowd))
    page.fill("#search", "a")
    page.mouse.move(*places(page)[1])
    assert page.text_content("#tip") == "a"
    find(page, "d")
    assert page.text_content("#tip") == "d"


def test_a_click_hits_after_the_pixel_ratio_changes(page):
    metrics = {"width": 1100, "height": 800, "deviceScaleFactor": 2, "mobile": False}
    page.context.new_cdp_session(page).send("Emulation.setDeviceMetricsOverride", metrics)
    page.mouse.click(*places(page, 2)[7])
    assert page.text_content("#node h2") == "node 7"


def test_a_drag_that_ends_where_it_began_keeps_the_selection(page):
    page.click("#legend button")
    drag(page, (30, 500), (200, 600), (30, 500))
    assert page.text_content("#count") == "10 selected"


def test_a_search_ignores_case_and_accents_puts_exact_matches_first_and_steps(show):
    page = show(mc.plot.interactive(line_of(["New Zürich", "Zürichsee", "ZÜRICH", "Łódź", "Bern"])))
    page.click("#search")
    page.keyboard.type("zurich")
    assert listed(page, "#matches div") == ["ZÜRICH", "Zürichsee", "New Zürich"]
    for key, row in [("Enter", 2), ("Enter", 1), ("ArrowDown", 0), ("ArrowUp", 1)]:
        page.keyboard.press(key)
        assert abs(seen(page)[row]) < 1e-12
    find(page, "lodz")
    assert page.text_content("#node h2") == "Łódź"


def test_enter_centres_a_match_in_every_panel(page):
    find(page, "NODE 3")
    assert [abs(seen(page, panel)[3]) for panel in range(3)] == pytest.approx([0] * 3, abs=1e-9)


def test_a_lasso_selects_in_every_panel_what_it_surrounds(page):
    where, other = places(page, 2), page.locator("canvas").first
    before, (low, high) = other.screenshot(), (where.min(axis=0) - 3, where.max(axis=0) + 3)
    corners = [low, [high[0], low[1]], where.mean(axis=0), [low[0], high[1]]]
    page.keyboard.down("Shift")
    drag(page, *corners)
    inside = np.array(LABELS)[Path(corners).contains_points(where)].tolist()
    assert 5 < len(inside) < 35 and listed(page, "#selection .link") == inside
    assert other.screenshot() != before


def test_the_saved_selection_has_the_tables_values_and_no_formula(show):
    labels = ["=1+1", 'a "b", c\nd', "@x", "é", "-3"]
    table = pd.DataFrame({"=size": [5.5, None, -2, 1, 0], "note": [*"vwxy", "+z"]}, labels)
    page = show(mc.plot.interactive(line_of(labels), color=["k"] * 5, table=table[::-1]))
    page.click("#legend button")
    with page.expect_download() as download:
        page.click("#save")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["label", "group", "'=size", "note"],
            ["'=1+1", "k", "5.5", "v"],
            [labels[1], "k", "", "w"],
            ["'@x", "k", "-2.0", "x"],
            ["é", "k", "1.0", "y"],
            ["-3", "k", "0.0", "'+z"],
        ]


def test_the_panel_lists_values_and_neighbours_that_are_links(show):
    graph = nx.les_miserables_graph()
    emb = mc.Embedding(mc.Space("E2"), np.random.default_rng(0).random((77, 2)), list(graph))
    table = pd.DataFrame({"who": sorted(graph), "letters": map(len, sorted(graph))})
    page = show(mc.plot.interactive(emb, graph, table=table))
    find(page, "myriel")
    assert listed(page, "#node tr") == ["letters6"]
    assert set(listed(page, "#node .link")) == set(graph["Myriel"])
    page.click("#node .link >> text=Valjean")
    assert abs(seen(page)[emb.labels.index("Valjean")]) < 1e-12


def assert_apart_and_inside(page):
    written, size = names(page), page.locator("canvas").bounding_box()
    boxes = np.array(
        [[name[key] for key in ("left", "top", "width", "height")] for name in written]
    )
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    assert (low >= 0).all() and (high <= [size["width"], size["height"]]).all()
    assert ((low[:, None] < high) & (high[:, None] > low)).all(axis=2).sum() == len(boxes)


@pytest.mark.parametrize("device", [{}, PHONE])
def test_any_term_of_a_deep_hierarchy_shows_its_parents_and_children_by_name(show, device):
    pairs, _ = random_tree(1500)
    pairs += [(f"leaf {at}", "term 1400") for at in range(25)] + [("leaf 3", "term 1399")]
    terms, arcs = mc.hierarchies.as_hierarchy(pairs), nx.DiGraph(pairs)
    page = show(mc.plot.interactive(terms), **device)
    for term in ["term 1400", "leaf 3", "term 1399", "term 0", "term 777"]:
        find(page, term)
        written = {terms.labels[name["node"]] for name in names(page)}
        assert written >= {term, *arcs.successors(term), *arcs.predecessors(term)}
        assert_apart_and_inside(page)
    way_up = nx.shortest_path(arcs, "term 777", "term 0")
    assert listed(page, ".up .link") == [way_up[1], *way_up[1:]]
    page.focus("canvas")
    page.keyboard.press("u")
    assert page.text_content("#node h2") == way_up[1]


def test_the_page_draws_a_hierarchy_where_a_still_does(show):
    terms = random_tree(400)[1]
    page = show(mc.plot.interactive(terms))
    for center in ["term 0", "term 150"]:
        find(page, center)
        where = places(page) - places(page)[terms.labels.index(center)]
        disk = where * [1, -1] / page.evaluate("panels[0].view.scale")
        np.testing.assert_allclose(disk, mc.plot.coordinates(terms, center=center), atol=0.005)


def test_a_term_is_found_shown_and_saved_by_name_and_by_id(show):
    terms = mc.hierarchies.as_hierarchy([("X:2", "X:1"), ("X:3", "X:1")])
    terms.names = [{"X:1": "Seizure x", "X:2": HOSTILE, "X:3": ""}[x] for x in terms.labels]
    page = show(mc.plot.interactive(terms))
    assert {" ".join(name["lines"]) for name in names(page)} >= {"Seizure x", "X:3"}
    assert set(listed(page, "#node .link")) == {HOSTILE, "X:3"}
    for typed, shown in [
        ("x:2", [HOSTILE, "X:2"]),
        ("seiz", ["Seizure x", "X:1"]),
        ("X:3", ["X:3"]),
    ]:
        find(page, typed)
        assert listed(page, "#node h2, #node small") == shown
    page.fill("#search", "x")
    assert page.text_content("#count") == "3 matches"
    page.fill("#search", "x:1")
    page.locator("#search").blur()
    with page.expect_download() as download:
        page.click("#save")
    saved = download.value.path().read_text("utf-8-sig").splitlines()
    assert saved == ['"label","name"', '"X:1","Seizure x"']


def test_groups_are_named_far_out_and_nodes_close_up(show):
    rng, groups = np.random.default_rng(0), np.arange(5000) % 50
    points = np.c_[groups % 7, groups // 7] + rng.normal(0, 0.1, (5000, 2))
    color = [None, *(f"kind {49 - group}" for group in groups[1:])]
    page = show(mc.plot.interactive(mc.Embedding(mc.Space("E2"), points), color=color))
    assert sum(name["style"] == "group" for name in names(page)) == 50
    assert listed(page, "#legend span") == [*(f"kind {at}" for at in range(50)), "no value"]
    marks = page.locator("#legend i").evaluate_all("all => all.map(i => i.style.background)")
    assert len(set(marks)) == 51
    page.locator("#legend button").last.click()
    assert listed(page, "#selection .link") == ["0"]
    page.keyboard.press("Escape")
    for _ in range(7):
        page.click("#zoom-in")
        assert_apart_and_inside(page)
    assert {name["style"] for name in names(page)} == {"plain"}


def test_the_footer_says_what_is_drawn(show):
    space, graph = mc.Space("E2^14"), nx.gnm_random_graph(500, 40_000, seed=0)
    emb = mc.Embedding(space, space.random_points(500, seed=0))
    assert "the first 12 of 14 factors" in show(mc.plot.interactive(emb)).text_content("#note")
    page = show(mc.plot.interactive(emb, graph, factors=0))
    assert page.text_content("#note") == "500 nodes, 40,000 edges"
    assert page.evaluate("panels[0].edgeInk.drawn") == 40_000


def test_on_a_phone_a_tap_chooses_and_a_pinch_zooms(show):
    page = show(mc.plot.interactive(POINTS, color=KINDS, factors=2), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    before = places(page)
    page.touchscreen.tap(*before[7])
    assert page.text_content("#node h2") == "node 7"
    before, session = places(page), page.context.new_cdp_session(page)
    for kind, gaps in [("Start", [30]), ("Move", [45]), ("Move", [60]), ("End", [])]:
        fingers = [{"x": 180 + s * gap, "y": 250} for gap, s in itertools.product(gaps, (-1, 1))]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    np.testing.assert_allclose(places(page) - [180, 250], 2 * (before - [180, 250]), atol=2)
    assert page.text_content("#node h2") == "node 7"


def test_dark_mode_darkens_the_map(page):
    corner = "panels[2].context.getImageData(1, 1, 1, 1).data[0]"
    assert page.evaluate(corner) > 200
    page.emulate_media(color_scheme="dark")
    settle(page)
    assert page.evaluate(corner) < 50


def test_in_a_notebook_the_wheel_scrolls_until_the_map_is_clicked(browser):
    page, made = browser.new_page(), mc.plot.interactive(POINTS, color=np.linspace(0, 1, 40))
    page.set_content(made._repr_html_() + '<div style="height: 3000px"></div>')
    playwright.expect(page.frame_locator("iframe").locator("canvas")).to_have_count(4)
    page.mouse.move(200, 300)
    page.mouse.wheel(0, 50)
    page.wait_for_function("scrollY === 50")
    page.mouse.click(200, 200)
    zoom = page.frames[1].evaluate("panels[0].view.zoom")
    page.mouse.wheel(0, -40)
    page.wait_for_timeout(300)
    assert page.frames[1].evaluate("panels[0].view.zoom") > zoom
    assert page.evaluate("scrollY") == 50
