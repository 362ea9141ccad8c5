"""Uses reports as a reader would, in one offline Chromium, and prints a line of JSON with what each one showed."""

import argparse
import json
import os
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LAPTOP: ViewportSize = {"width": 1280, "height": 800}
PHONE: ViewportSize = {"width": 390, "height": 740}

UNFOLD = """() => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  document.querySelectorAll("button").forEach((more) => more.hidden || more.click());
}"""
DRAWN = """() => [...document.querySelectorAll(".chart")].every(
  (frame) => +frame.querySelector("svg")?.getAttribute("width") === frame.clientWidth)"""
# Shapes and labels are read from the SVG, so they are what was drawn and not what was asked for.
CHARTS = """() => [...document.querySelectorAll(".chart")].map((frame) => {
  const hex = (colour) => colour.replace(/^rgb\\((\\d+), (\\d+), (\\d+)\\)$/,
    (_all, ...parts) => `#${parts.slice(0, 3).map((part) => (+part).toString(16).padStart(2, "0")).join("")}`);
  const labels = [...frame.querySelectorAll("text")];
  return {
    title: frame.parentElement.querySelector("strong").textContent,
    paper: hex(getComputedStyle(document.body).backgroundColor),
    inks: [...new Set(labels.map((label) => hex(getComputedStyle(label).fill)))],
    keys: [...frame.parentElement.querySelectorAll(".legend > span")].map((key) => key.textContent),
    labels: labels.map((label) => label.textContent),
    series: echarts.getInstanceByDom(frame).getOption().series.map((series) => series.data),
    shapes: [...frame.querySelectorAll("svg > g path")].map((shape) => {
      const { x, y, width, height } = shape.getBoundingClientRect();
      const { fill, stroke, strokeWidth } = getComputedStyle(shape);
      return { fill: hex(fill), stroke: hex(stroke), thickness: parseFloat(strokeWidth), x, y, width, height };
    }),
  };
})"""
TIPS = """() => [...document.querySelectorAll(".tip")]
  .filter((tip) => tip.checkVisibility({ visibilityProperty: true, opacityProperty: true }))
  .map((tip) => [...tip.children].map((line) => line.textContent).join("; ")).join(" | ")"""
# Reads every value of a chart in one call, where a real key press for each would take seconds.
READINGS = """(frame) => {
  const press = (key) => {
    frame.dispatchEvent(new KeyboardEvent("keydown", { key }));
    return frame.nextElementSibling.textContent;
  };
  const said = [press("Home")];
  for (let next = press("ArrowRight"); next !== said.at(-1); next = press("ArrowRight")) said.push(next);
  return said;
}"""
LEAKS = """() => ({
  status: document.querySelector("#leaks [role=status]").textContent,
  visible: [...document.querySelectorAll("#leaks .card")].filter((card) => card.offsetHeight > 0).length,
  focused: [...document.querySelectorAll("#leaks .card")].indexOf(document.activeElement),
})"""
PAGE = """() => {
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  return {
    title: document.title,
    sections: Object.fromEntries(all("section", (section) => [section.id, section.textContent])),
    texts: all(".text", (text) => text.textContent),
    cards: all("#funnel .card", (card) => card.textContent),
    tiles: all("#headline .tile", (tile) => [...tile.children].map((part) => part.textContent).join(" | ")),
    steps: all("#funnel summary", (step) => step.textContent),
    footer: document.querySelector("footer > p").textContent,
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


def use_leaks(page: Page, searches: list[str]) -> dict[str, Any]:
    """The state of the list of leaks after each thing that a reader can do to it."""
    states = {"opened": page.evaluate(LEAKS)}
    page.emulate_media(media="print")
    states["printed"] = page.evaluate(LEAKS)
    page.emulate_media(media="screen")
    for words in [*searches, ""]:
        page.get_by_role("searchbox").first.fill(words)
        states[f"filtered {words}"] = page.evaluate(LEAKS)
    more = page.locator("#leaks button").first
    if more.is_visible():
        more.press("Enter")
        states["more"] = page.evaluate(LEAKS)
        # A link to a text reveals it in the same way as the browser's Find, which no script can open.
        last = page.locator("#leaks .card").last
        page.goto(f"{page.url}#:~:text={last.locator('code').text_content()}")
        page.wait_for_function("(card) => !card.hidden", arg=last.element_handle(), timeout=10_000)
        states["found"] = page.evaluate(LEAKS)
    return states


def use_charts(page: Page) -> list[dict[str, Any]]:
    """Each chart as it is drawn, and its tooltip under the mouse and the keyboard."""
    page.mouse.move(0, 0)
    charts: list[dict[str, Any]] = page.evaluate(CHARTS)
    for frame, chart in zip(page.locator(".chart").all(), charts, strict=True):
        frame.evaluate("(frame) => frame.scrollIntoView({ block: 'center' })")
        box = frame.bounding_box()
        assert box is not None
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 3)
        chart["tip"] = page.evaluate(TIPS)
        page.mouse.move(0, 0)
        frame.focus()
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Tab")
        chart["tabbed"] = page.evaluate(TIPS)
        page.keyboard.press("End")
        chart["last"] = page.evaluate(TIPS)
        if chart["title"] == "Pass rate":
            chart["readings"] = frame.evaluate(READINGS)
        page.keyboard.press("Escape")
        chart["escaped"] = page.evaluate(TIPS)
    return charts


def use_phone(page: Page) -> dict[str, Any]:
    """The charts on a phone in the dark, and a tooltip after a tap on its chart and one elsewhere."""
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    page.wait_for_function(DRAWN)
    seen = {"charts": page.evaluate(CHARTS)}
    frame = page.locator(".chart").first
    frame.tap(position={"x": 200, "y": 20})
    seen["tapped"] = page.evaluate(TIPS)
    # A touch that ends as a scroll gives no click, and moves no focus.
    page.locator("h2").first.dispatch_event("pointerdown")
    seen["touched elsewhere"] = page.evaluate(TIPS)
    frame.tap(position={"x": 200, "y": 20})
    page.locator("h2").first.tap()
    seen["tapped elsewhere"] = page.evaluate(TIPS)
    return seen


def look(browser: Browser, report: Path, searches: list[str], pictures: Path | None) -> dict[str, Any]:
    page = browser.new_page(offline=True, viewport=LAPTOP, has_touch=True)
    errors: list[str] = []
    requests: list[str] = []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.resolve().as_uri())
    if errors:
        return {"errors": errors}
    overflows = []

    def check_width(name: str) -> None:
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            overflows.append(name)
        if pictures:
            page.screenshot(path=pictures / f"{report.parent.name}-{name}.png", full_page=True)

    leaks = use_leaks(page, searches) if page.get_by_role("searchbox").count() else {}
    page.evaluate(UNFOLD)
    page.wait_for_function(DRAWN)
    check_width("laptop")
    seen: dict[str, Any] = page.evaluate(PAGE) | {"leaks": leaks, "charts": use_charts(page)}
    if page.locator("#training select").count():
        page.locator("#training select").select_option(index=2)
        page.wait_for_function(DRAWN)
        seen["chosen"] = {
            "text": page.locator("#training select + div").text_content(),
            "charts": page.evaluate(CHARTS),
        }
    seen["phone"] = use_phone(page)
    check_width("phone")
    seen |= {"errors": list(errors), "requests": requests[1:], "overflows": overflows}
    seen["injected"] = page.evaluate(INJECT)
    page.close()
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+")
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots, with everything unfolded")
    parser.add_argument("--search", action="append", default=[], help="words to type into the filter of leaks")
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ["WHETSTONE_CHROMIUM"], args=FLAGS)
        for report in arguments.reports:
            print(json.dumps(look(browser, report, arguments.search, arguments.pictures)))


if __name__ == "__main__":
    main()
