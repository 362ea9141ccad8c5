"""Opens reports in headless Chromium, offline, and prints a line of JSON with what each one showed."""

import argparse
import json
import os
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 740}

UNFOLD = """() => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  document.querySelectorAll("button").forEach((more) => { while (!more.hidden) more.click(); });
}"""
DRAWN = """() => [...document.querySelectorAll(".chart")].every(
  (frame) => +frame.querySelector("svg")?.getAttribute("width") === frame.clientWidth)"""
# Shapes and labels are read from the SVG, so they are what was drawn and not what was asked for.
CHART = """(frame) => ({
  section: frame.closest("section").id,
  title: frame.parentElement.querySelector("strong").textContent,
  keys: [...frame.parentElement.querySelectorAll(".legend > span")].map((key) => key.textContent),
  labels: [...frame.querySelectorAll("text")].map((label) => label.textContent),
  series: echarts.getInstanceByDom(frame).getOption().series.map((series) => series.data),
  shapes: [...frame.querySelectorAll("svg > g path")].map((shape) => {
    const { x, y, width, height } = shape.getBoundingClientRect();
    return { fill: shape.getAttribute("fill"), stroke: shape.getAttribute("stroke"), x, y, width, height };
  }),
})"""
PAGE = """() => {
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  return {
    title: document.title,
    sections: Object.fromEntries(all("section", (section) => [section.id, section.textContent])),
    texts: all(".text", (text) => text.textContent),
    marks: all(".text mark", (mark) => mark.textContent),
    rows: all("tr", (row) => [...row.cells].map((cell) => cell.textContent)),
    tags: [...new Set(all("body *", (element) => element.localName))],
    scripts: document.scripts.length,
    ran: window.ran ?? null,
  };
}"""
# Were a text ever to become markup, the page's policy would have to stop it.
INJECT = """() => {
  document.body.append(Object.assign(document.createElement("script"), { textContent: "window.injected = 1" }));
  return "injected" in window;
}"""


def look(browser: Browser, report: Path, pictures: Path | None) -> dict[str, Any]:
    page = browser.new_page(offline=True, viewport=LAPTOP)
    errors: list[str] = []
    requests: list[str] = []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.resolve().as_uri())
    if errors:
        return {"errors": errors}
    page.evaluate(UNFOLD)
    overflows = []
    for name, size in [("phone", PHONE), ("laptop", LAPTOP)]:
        page.set_viewport_size(size)
        page.wait_for_function(DRAWN)
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            overflows.append(name)
        if pictures:
            page.screenshot(path=pictures / f"{report.parent.name}-{name}.png", full_page=True)
    charts = []
    for frame in page.locator(".chart").all():
        frame.hover()
        charts.append(frame.evaluate(CHART) | {"tip": frame.locator(".tip").text_content()})
    seen: dict[str, Any] = page.evaluate(PAGE)
    seen |= {"charts": charts, "errors": list(errors), "requests": requests[1:], "overflows": overflows}
    return seen | {"injected": page.evaluate(INJECT)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+")
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots, with everything unfolded")
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ["WHETSTONE_CHROMIUM"], args=FLAGS)
        for report in arguments.reports:
            print(json.dumps(look(browser, report, arguments.pictures)))


if __name__ == "__main__":
    main()
