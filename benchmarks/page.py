"""Milliseconds a frame of the interactive page, in headless Chromium without a GPU.

    python benchmarks/page.py

The peer draws the same points and edges with the canvas's own calls. A frame runs from one
animation frame to the next, so it includes the handlers and the browser's painting, and is never
under 17 ms.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from quality import header, row
from scipy.sparse import coo_array

import mixcurv as mc

COUNT = 300_000
RECORD = """() => {
  window.gaps = [];
  let last = performance.now();
  const tick = () => {
    const now = performance.now();
    gaps.push(now - last);
    last = now;
    requestAnimationFrame(tick);
  };
  requestAnimationFrame(tick);
}"""
PLAIN_CANVAS = """() => {
  const { context, view: { lefts, tops } } = panels[0], start = performance.now();
  for (let at = 0; at < edges.length; at += 2) {
    context.beginPath();
    context.moveTo(lefts[edges[at]], tops[edges[at]]);
    context.lineTo(lefts[edges[at + 1]], tops[edges[at + 1]]);
    context.stroke();
  }
  for (let node = 0; node < count; node++) context.fillRect(lefts[node], tops[node], 2, 2);
  context.getImageData(0, 0, 1, 1);
  return performance.now() - start;
}"""


def pages():
    rng, names = np.random.default_rng(0), [f"node {number}" for number in range(COUNT)]
    groups, space = np.arange(COUNT) % 50, mc.Space("H2")
    flat = rng.normal(0, 1.0, (50, 2))[groups] + rng.normal(0, 0.15, (COUNT, 2))
    points = np.c_[np.hypot(1, np.hypot(*flat.T)), flat]
    tails = np.tile(np.arange(COUNT), 3)
    heads = (tails + 50 * rng.integers(1, 1000, len(tails)) + (tails % 101 == 0)) % COUNT
    links = mc.as_graph(coo_array((np.ones(len(tails)), (tails, heads))).tocsr().astype(bool))
    links = mc.Graph(names, links.source)
    color = [f"group {group}" for group in groups]
    yield "a map", mc.plot.interactive(mc.Embedding(space, points, names), links, color=color)
    parents = (rng.random(COUNT - 1) * np.arange(1, COUNT)).astype(int)
    tree = mc.hierarchies.as_hierarchy(zip(names[1:], (names[at] for at in parents), strict=True))
    yield "a hierarchy", mc.plot.interactive(tree)


def drag(page):
    page.mouse.move(600, 400)
    page.mouse.down()
    page.mouse.move(150, 250, steps=60)
    page.mouse.up()


def zoom(page):
    page.mouse.move(500, 400)
    for _ in range(30):
        page.mouse.wheel(0, -60)
        page.wait_for_timeout(20)


def type_names(page):
    for name in ["node 123456", "node 299999", "e 77"]:
        page.locator("#search").select_text()
        page.keyboard.type(name, delay=60)
        page.keyboard.press("Enter")


if __name__ == "__main__":
    header("median / 95th percentile", "dragging", "zooming", "typing", "plain canvas")
    with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for name, made in pages():
            made.save(path := Path(folder, "page.html"))
            page, cells = browser.new_page(viewport={"width": 1280, "height": 800}), []
            page.goto(path.as_uri())
            page.evaluate(RECORD)
            for act in (drag, zoom, type_names):
                page.click("#reset")
                page.wait_for_timeout(500)
                page.evaluate("gaps.length = 0")
                act(page)
                cells.append(
                    "{:.0f} / {:.0f}".format(*np.percentile(page.evaluate("gaps"), [50, 95]))
                )
            page.click("#reset")
            page.wait_for_timeout(500)
            row(name, *cells, f"{page.evaluate(PLAIN_CANVAS):.0f}")
            page.close()
