"""Follows links to every kind of page and checks it in light and dark, wide and narrow.

With SCREENSHOTS=<folder>, it also saves a picture of each.
"""

import os
import re
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.shortcuts import render
from django.urls import resolve
from playwright.sync_api import Route

from artifactbridge.ui.errors import server_error
from artifactbridge.workspaces import passwords
from delegations.executors.fleet.transport import REPLY_PATH
from delegations.executors.models import Executor
from spaces.library.actions.documents import create_document, edit_document
from spaces.library.actions.proposals import propose_change
from tests.artifactbridge.workspaces.helpers import PASSWORD, code_for, path_of
from tests.e2e.sample_workspace import agent_name, awkward, fill_workspace, ordinary
from tests.peers.fleet import FleetReceiver
from tests.processes import Server, free_port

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
    # The provider is asked nothing until its button is pressed.
    sso = {"ISSUER": f"http://127.0.0.1:{free_port()}", "CLIENT_ID": "a", "CLIENT_SECRET": "b"}
    with Server(tmp_path, **{f"ARTIFACTBRIDGE_OIDC_{k}": v for k, v in sso.items()}) as server:
        page = new_page(base_url=server.url)
        tour.visit(page, "/", "no admin yet")
        assert page.get_by_role("link", name="Continue with").is_visible()
        tour.visit(page, re.search(r"one-time link: (\S+)", server.log.read_text())[1], "set-up")
    assert tour.faults == []


@pytest.mark.slow
def test_the_account_pages(server, make_member, new_page, rf):
    tour, page = Tour(ordinary), new_page(base_url=server.url)
    user = make_member(password=PASSWORD).user

    def sign_in():
        page.goto("/accounts/login/")
        page.get_by_label("E-mail address").fill(user.email)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()

    tour.visit(page, path_of(passwords.reset_link_from_server(user)), "reset")
    sign_in()
    page.get_by_role("link", name="Inbox").wait_for()
    page.goto("/accounts/2fa/totp/activate/")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Confirm").click()
    page.get_by_role("img", name="QR code").wait_for()
    tour.check(page, "turn on two-factor")
    page.get_by_label("Code", exact=True).fill(code_for(page.locator("pre").inner_text().strip()))
    page.get_by_role("button", name="Turn on").click()
    page.get_by_role("heading", name="Recovery codes").wait_for()
    for path in ("recovery-codes", "recovery-codes/generate", "totp/deactivate", "reauthenticate"):
        tour.visit(page, f"/accounts/2fa/{path}/", path)
    page.context.clear_cookies()
    sign_in()
    page.get_by_text("or a recovery code").wait_for()
    tour.check(page, "second factor")

    # Provoking these would spoil the server for the other tests.
    request = rf.get("/")
    for name, response in {
        "500": server_error(request),
        "429": render(request, "429.html"),
    }.items():
        show = partial(Route.fulfill, body=response.text, content_type="text/html")
        page.route(f"**/{name}", lambda route, _, show=show: show(route))
        tour.visit(page, f"/{name}", name)
    assert tour.faults == []


@pytest.mark.slow
def test_conflicts_and_a_fleet_receiver(server, admin, member, connect, ask, page_for):
    tour, page = Tour(ordinary), page_for(admin)
    document = create_document(owner=admin, title="Plan", content="Launch in May")
    proposal = propose_change(member=admin, document_id=document.pk, content="Launch in August")
    page.goto(f"{document.get_absolute_url()}/edit")
    edit_document(member=admin, document_id=document.pk, base_version_id=None, content="In July")
    page.get_by_label("Markdown").fill("Launch in June")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("changed the same lines").wait_for()
    page.forgive("409")
    tour.check(page, "editor conflict")
    tour.visit(page, proposal.get_absolute_url(), "proposal conflict")
    tour.visit(page, f"/library{proposal.get_absolute_url()}/settle", "settle")

    receiver = connect(FleetReceiver(), "Coder", kind="fleet")
    receiver.configure(f"{server.url}{REPLY_PATH}", receiver.credential)
    executors = Executor.objects.filter(agent=receiver.agent_id)
    tour.visit(page, f"/settings/executors/{executors.get().pk}", "fleet executor")
    executors.update(handshake={"ready": True}, check_at=None)
    task = ask("@Coder Fix the failing build")
    receiver.next_turn().finish("Fixed: the lock file was out of date.")
    task.reaches("answered")
    tour.visit(page, f"/agents/{receiver.agent_id}", "fleet agent")
    tour.visit(page, f"/agents/conversations/{task.id}", "fleet conversation")
    assert tour.faults == []
