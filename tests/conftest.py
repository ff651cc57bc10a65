"""Fixtures for every package.

A test that uses `server` shares one real `serve` process and its database with the others, in a
workspace of its own, and its rows are committed. Any other test is rolled back.
"""

import os
import shutil
import signal
from functools import partial
from uuid import uuid4

import httpx
import pytest
import trustme
from django.conf import settings
from django.db import connection
from django.test import Client
from rest_framework.test import APIClient

from artifactbridge.workspaces import members, tokens
from tests.processes import Server

pytest_plugins = ["tests.work"]
# A run in the background inherits an ignored Ctrl-C, and would pass that on to its processes.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    # A worker takes a file's tests together, but those that use `server` apart: see below.
    uses_server = "server" in item.fixturenames
    item.add_marker(pytest.mark.xdist_group(f"{item.path.stem}{'+server' * uses_server}"))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    # Last, so that the rows they commit never meet a test that expects empty tables.
    items.sort(key=lambda item: "server" in item.fixturenames)


@pytest.fixture(scope="session")
def django_db_setup(django_db_modify_db_settings, django_test_environment, django_db_blocker):
    """As pytest-django's, but also for runs in which every test uses `server`."""
    with django_db_blocker.unblock():
        name = connection.settings_dict["NAME"]
        connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
    yield
    with django_db_blocker.unblock():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                    " WHERE datname = current_database() AND pid <> pg_backend_pid()"
                )
        connection.creation.destroy_test_db(name, verbosity=0)


@pytest.fixture(scope="session")
def certificate_authority():
    """A private CA that `server` trusts."""
    return trustme.CA()


@pytest.fixture(scope="session")
def shared_server(django_db_setup, certificate_authority):
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        database_url = f"sqlite:///{name}"
    else:
        database_url = f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{name}"
    roots = settings.DATA_DIR / "roots.pem"
    certificate_authority.cert_pem.write_to_path(roots)
    variables = {"DATABASE_URL": database_url, "SSL_CERT_FILE": roots}
    if redis_url := os.environ.get("TEST_REDIS_URL"):
        worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
        variables["REDIS_URL"] = f"{redis_url}/{worker + 1}"
    with Server(settings.DATA_DIR, **variables) as running:
        yield running


@pytest.fixture
def server(shared_server, django_db_blocker):
    start = shared_server.log.stat().st_size
    with django_db_blocker.unblock():
        yield shared_server
    logged = shared_server.log.read_bytes()[start:].decode()
    assert "Traceback" not in logged, logged


@pytest.fixture
def workspace(request):
    on_server = "server" in request.fixturenames
    committed = "transactional_db" in request.fixturenames
    request.getfixturevalue("server" if on_server else "transactional_db" if committed else "db")
    return members.create_workspace("Example")


@pytest.fixture
def make_member(workspace):
    def make(name="Member", *, is_admin=False, workspace=workspace, password=None):
        email = f"{uuid4().hex[:12]}@example.com"
        return members.add_member(
            workspace=workspace, email=email, name=name, is_admin=is_admin, password=password
        )

    return make


@pytest.fixture
def admin(make_member):
    return make_member("Admin", is_admin=True)


@pytest.fixture
def member(make_member):
    return make_member("Member")


@pytest.fixture
def colleague(make_member):
    return make_member("Colleague")


@pytest.fixture
def outsider(make_member):
    """The admin of another workspace."""
    return make_member("Outsider", is_admin=True, workspace=members.create_workspace("Elsewhere"))


@pytest.fixture
def token_for():
    def mint(member, scopes=None):
        scopes = scopes or tokens.full_scopes(member)
        return tokens.create_token(member=member, name="test", scopes=scopes)[1]

    return mint


@pytest.fixture
def api(token_for):
    """`api(member).post("/api/v1/rooms", {...})`, in this process."""
    return lambda member, scopes=None: APIClient(
        HTTP_AUTHORIZATION=f"Bearer {token_for(member, scopes)}"
    )


@pytest.fixture
def rest(server, token_for):
    """`rest(member).post("/rooms", json={...})`, over a socket to `server`."""
    clients = {}

    def client_for(member):
        if member.pk not in clients:
            clients[member.pk] = httpx.Client(
                base_url=f"{server.url}/api/v1",
                headers={"Authorization": f"Bearer {token_for(member)}"},
                timeout=60,
                verify=False,
            )
        return clients[member.pk]

    yield client_for
    for client in clients.values():
        client.close()


@pytest.fixture
def signed_in():
    """`signed_in(member).get("/rooms")`: Django's test client with a session."""

    def client_for(member):
        client = Client()
        client.force_login(member.user)
        return client

    return client_for


@pytest.fixture(scope="module")
def launch_chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        if os.environ.get("CI"):
            pytest.fail("CI must run the browser tests: install chromium.")
        pytest.skip("Browser tests need Chromium on PATH (apt-get install chromium).")
    from playwright.sync_api import sync_playwright

    # Playwright runs an event loop on this thread, which Django takes for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield partial(playwright.chromium.launch, executable_path=path)


@pytest.fixture
def new_page(launch_chromium):
    """Opens a fresh browser profile. A console error or CSP violation fails the test.

    A test that provokes failed requests names them with `page.forgive(text)`.
    """
    browser, problems, forgiven = launch_chromium(), [], []

    def open_page(**options):
        context = browser.new_context(**options)
        context.on("console", lambda entry: entry.type == "error" and problems.append(entry.text))
        context.on(
            "weberror", lambda failure: problems.append(failure.error.stack or str(failure.error))
        )
        page = context.new_page()
        page.problems, page.forgive = problems, forgiven.append
        return page

    yield open_page
    # Closing one profile now and then never returns; a browser that will not close is killed.
    browser.close()
    assert [line for line in problems if not any(text in line for text in forgiven)] == []


@pytest.fixture
def page_for(server, new_page, signed_in):
    """`page_for(member).goto("/rooms")`: a browser signed in to `server`."""

    def open_page(member, **options):
        page = new_page(base_url=server.url, **options)
        session = signed_in(member).cookies[settings.SESSION_COOKIE_NAME]
        page.context.add_cookies([{"name": session.key, "value": session.value, "url": server.url}])
        return page

    return open_page
