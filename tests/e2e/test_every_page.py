"""Follows links to every kind of page and checks it in light and dark, wide and narrow.

With SCREENSHOTS=<folder>, it also saves a picture of each.
"""

import os
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.urls import resolve

from tests.e2e.sample_workspace import agent_name, awkward, fill_workspace, ordinary
from tests.processes import Server

WIDE, NARROW = {"width": 1440, "height": 900}, {"width": 390, "height": 844}
SAME_PAGE = {"at", "cursor", "next"}
AXE = """async () => (await axe.run({ resultTypes: ["violations"], iframes: false })).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 160)}`)"""
SPILLS = """() => [...document.querySelectorAll(
        "html, .main, .page-header, .page-scroll, .feed-scroll, .panel, .rail, dialog[open]"
    )].filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => `${box.className || "the page"} is wider than its frame`)"""
DIALOGS = """() => [...document.querySelectorAll("[data-open]")]
    .map(({ dataset: { open } }) => [open, document.getElementById(`${open}-title`).textContent])"""
INJECTED = ".injected, a[href^='javascript' i]"


class Tour:
    def __init__(self, word):
        self.word, self.seen, self.faults = word, set(), []

    def crawl(self, page, waiting):
        while waiting:
            url = urlsplit(waiting.pop(0))
            route = resolve(url.path).route
            kind = " ".join([route, *sorted(parse_qs(url.query, True).keys() - SAME_PAGE)])
            path = f"{url.path}?{url.query}".rstrip("?")
            if kind in self.seen or route.startswith(("api/", "images/", "files/")):
                continue
            self.seen.add(kind)
            response = page.request.get(path)
            if not response.ok:
                self.faults.append(f"{path}: a link leads to error {response.status}")
            elif "html" in response.headers["content-type"] and "<main" in response.text():
                self.visit(page, path, kind)
                waiting += page.eval_on_selector_all(
                    "a[href]:not([download])",
                    "(links) => links.filter((a) => a.origin === origin).map((a) => a.href)",
                )

    def visit(self, page, path, name):
        page.goto(path)
        self.check(page, name)
        for dialog, title in page.evaluate(DIALOGS):
            if title in self.seen:
                continue
            self.seen.add(title)
            page.evaluate("(id) => document.getElementById(id).showModal()", dialog)
            self.check(page, f"{name} {dialog}")
            page.keyboard.press("Escape")

    def check(self, page, name):
        found = ["markup was injected"] * page.locator(INJECTED).count()
        uses_axe = self.word is ordinary
        if uses_axe and not page.evaluate("'axe' in window"):
            page.evaluate(AXE_SCRIPT)
        for size, scheme in ((NARROW, "light"), (NARROW, "dark"), (WIDE, "dark"), (WIDE, "light")):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            found += [f"at {size['width']}, {fault}" for fault in page.evaluate(SPILLS)]
            if uses_axe and (size is WIDE or scheme == "light"):
                found += page.evaluate(AXE)
            if folder := os.environ.get("SCREENSHOTS"):
                slug = re.sub(r"\W+", "-", re.sub(r"<\w+:|>", "", name)).strip("-")
                file = f"{self.word.__name__}-{slug}-{size['width']}-{scheme}.png"
                page.screenshot(path=Path(folder) / file)
        self.faults += [f"{name}: {fault}" for fault in dict.fromkeys(found)]


def tour_rooms(tour, page, sample):
    tour.visit(page, sample.room.get_absolute_url(), "room")
    tour.visit(page, sample.support.get_absolute_url(), "room with every state")
    page.get_by_role("textbox", name="Message").fill(f"@{agent_name('Analyst', tour.word)} Ask @")
    page.get_by_role("option").first.wait_for()
    page.get_by_text("This answers").wait_for()
    tour.check(page, "composer")
    page.keyboard.press("Control+k")
    page.get_by_role("combobox").fill("launch")
    page.get_by_role("group", name="Documents").wait_for()
    tour.check(page, "search")


@pytest.mark.parametrize("word", [ordinary, awkward])
def test_the_room(admin, member, connect, rest, page_for, word):
    tour = Tour(word)
    tour_rooms(tour, page_for(admin), fill_workspace(admin, member, connect, rest, word))
    assert tour.faults == []


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.parametrize("word", [ordinary, awkward])
def test_every_page(server, admin, member, outsider, connect, rest, page_for, new_page, word):
    sample = fill_workspace(admin, member, connect, rest, word)
    tour, page = Tour(word), page_for(admin)
    # First, since someone who is signed in is led past these pages.
    tour.crawl(new_page(base_url=server.url), ["/accounts/login/", sample.invitation])
    tour.crawl(page, ["/inbox"])
    for name, path in sample.variants.items():
        tour.visit(page, path, name)
    if word is ordinary:
        empty = page_for(outsider)
        for path in ("inbox", "rooms", "tasks", "tasks/overview", "agents", "library", "spaces"):
            tour.visit(empty, f"/{path}", f"empty {path}")
    tour.visit(page, "/no-such-page", "missing")
    tour.visit(page_for(member), "/settings/members", "not allowed")
    for status in (403, 404):
        page.forgive(f"status of {status}")
    assert len(tour.seen) > 25
    assert tour.faults == [], "\n".join(tour.faults)


@pytest.mark.slow
def test_the_first_run(tmp_path, new_page):
    tour = Tour(ordinary)
    with Server(tmp_path) as server:
        page = new_page(base_url=server.url)
        tour.visit(page, "/", "no admin yet")
        tour.visit(page, re.search(r"one-time link: (\S+)", server.log.read_text())[1], "set-up")
    assert tour.faults == []
