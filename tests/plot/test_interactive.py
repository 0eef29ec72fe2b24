"""The interactive page, in a real browser."""

import shutil

import numpy as np
import pytest

import mixcurv as mc

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.extra

SPACE = mc.Space("H2xS2xE2xS1")
HOSTILE = "</script><img src=x onerror='window.ran=1'><!-- {{content}}"
LABELS = [HOSTILE, *(f"node {row}" for row in range(1, 40))]
POINTS = mc.Embedding(SPACE, SPACE.random_points(40, scale=0.8, seed=0), LABELS)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, tmp_path):
    kinds = [HOSTILE] * 10 + ["plain"] * 30
    mc.plot.interactive(POINTS, color=kinds, title=HOSTILE).save(tmp_path / "page.html")
    page, errors, requests = browser.new_page(viewport={"width": 900, "height": 900}), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    yield page
    assert (errors, requests, page.evaluate("window.ran")) == ([], [page.url], None)


def places(page, panel):
    """Give each node's place in the window, once the panel is drawn."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box = page.locator("canvas").nth(panel).bounding_box()
    screen = np.reshape(page.evaluate(f"[...panels[{panel}].screen]"), (-1, 3))
    return screen[:, :2] + [box["x"], box["y"]]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


@pytest.mark.parametrize(("panel", "signature"), [(0, "H2"), (1, "S2"), (2, "E2")])
def test_dragging_carries_a_node_along_by_an_isometry(page, panel, signature):
    before = places(page, panel)
    node = np.linalg.norm(before - before.mean(axis=0), axis=1).argmin()
    drag(page, before[node], before[node] + [60, -35])
    np.testing.assert_allclose(places(page, panel)[node], before[node] + [60, -35], atol=2)
    moved = np.array(page.evaluate(f"labels.map((_, node) => panels[{panel}].point(node))"))
    space = mc.Space(signature)
    np.testing.assert_allclose(
        space.pairwise_distances(moved[:, :2] if signature == "E2" else moved[:, [2, 0, 1]]),
        space.pairwise_distances(SPACE.split(POINTS.points)[panel]),
        atol=1e-9,
    )


def test_the_wheel_zooms_about_the_pointer(page):
    before = places(page, 2)
    page.mouse.move(*before[5])
    page.mouse.wheel(0, -500)
    page.wait_for_timeout(100)
    np.testing.assert_allclose(places(page, 2) - before[5], (before - before[5]) * np.e, atol=4)


def test_hovering_the_legend_and_the_title_show_labels_as_text(page):
    page.mouse.move(*places(page, 2)[0])
    assert page.text_content("#tip") == f"{HOSTILE} ({HOSTILE})"
    assert page.text_content("#title") == page.text_content("#legend button") == HOSTILE


def test_a_search_selects_and_enter_centres_in_every_panel(page):
    page.fill("#search", "NODE 3")
    assert page.text_content("#count") == "11 selected"
    page.press("#search", "Enter")
    for panel in range(3):
        assert page.evaluate(f"panels[{panel}].point(3)") == pytest.approx([0, 0, 1], abs=1e-9)


def test_a_selection_in_one_panel_shows_in_the_others(page):
    where, other = places(page, 2), page.locator("canvas").first
    before = other.screenshot()
    low, high = where.min(axis=0) - 2, np.median(where, axis=0)
    page.keyboard.down("Shift")
    drag(page, low, high)
    assert page.evaluate("selected") == np.flatnonzero((where < high).all(axis=1)).tolist()
    assert other.screenshot() != before
    page.click("#legend button")
    assert page.evaluate("selected") == list(range(10))


def test_a_notebook_shows_the_page_in_a_frame(browser):
    page = browser.new_page()
    page.set_content(mc.plot.interactive(POINTS, color=np.linspace(0, 1, 40))._repr_html_())
    playwright.expect(page.frame_locator("iframe").locator("canvas")).to_have_count(4)
