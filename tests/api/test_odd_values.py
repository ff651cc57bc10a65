"""Every field of every REST call and page, given values that no form would send.

Each request is rolled back, so all of them meet the same objects.
"""

import base64
import json
import re
from functools import partial
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from django.db import transaction
from django.http import QueryDict
from django.urls import get_resolver

from spaces.catalog.models import Skill
from tests.api.routes import ALWAYS_FORBIDDEN, CALLS

TEXTS = ["a\0b", "", "-1", "9" * 30, "9" * 5000, "²", "0001-01-01T00:00+23:59", "[/{%'\"\r\n]"]
TEXTS.append(base64.b64encode(b"p=%00&o=" + b"9" * 30).decode())
JSON_VALUES = [
    *map(json.dumps, ["a\0b", "\ud800", ["a\0b"], {"a\0": 1}, None, 10**30]),
    "[" * 90 + "]" * 90,
    "[" * 930 + "]" * 930,
]


def faults_of(label, send):
    with transaction.atomic():
        try:
            status = send().status_code
        except Exception as error:
            status = repr(error)[:150]
        transaction.set_rollback(True)
    return [] if isinstance(status, int) and status < 500 else [f"{label[:200]}: {status}"]


def body_fields(openapi, route, method):
    path = "/" + re.sub(r"<(?:\w+:)?\w+>", "{}", route)
    for template, operations in openapi["paths"].items():
        if re.sub(r"\{\w+\}", "{}", template) == path:
            operation = operations[method.lower()]
            query = [
                each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"
            ]
            shape = re.search(r"schemas/(\w+)", json.dumps(operation.get("requestBody")))
            schema = openapi["components"]["schemas"][shape[1]] if shape else {}
            return query, list(schema.get("properties", ()))
    raise AssertionError(f"{route} is not in the schema")


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_no_value_in_a_rest_call_is_a_server_error(openapi, furnish, admin):
    home, faults, tried = furnish(admin), [], set()

    def send(call, path, body):
        url = f"/api/v1{path}"
        label = f"{call.method} {call.path} {path.partition('?')[2][-40:]} {body[:40]!r}"
        return faults_of(
            label, lambda: home.client.generic(call.method, url, body, "application/json")
        )

    for call in CALLS:
        path, body = call.fill(home.values)
        route = get_resolver().resolve(f"/api/v1{path.partition('?')[0]}").route
        if (route, call.method) in tried or route.endswith(ALWAYS_FORBIDDEN):
            continue
        tried.add((route, call.method))
        query, fields = body_fields(openapi, route, call.method)
        for name in query:
            for text in TEXTS:
                odd = f"{path}{'&' if '?' in path else '?'}{urlencode({name: text})}"
                faults += send(call, odd, body)
        for name in fields:
            working = json.dumps({name: None} | json.loads(body or "{}") | {name: "<odd>"})
            for value in JSON_VALUES:
                faults += send(call, path, working.replace('"<odd>"', value))
    assert len(tried) > 100
    assert not faults, "\n".join(faults)


def page_routes(patterns, prefix="/"):
    for entry in patterns:
        route = prefix + str(entry.pattern)
        if hasattr(entry, "url_patterns"):
            yield from page_routes(entry.url_patterns, route)
        elif not route.startswith(("/api/", "/^", "/accounts/logout")):
            yield route


def address_of(route, things):
    """The route with an object in each of its slots."""
    aliases = {"task": "asking", "trigger": "hook" if "webhooks" in route else "schedule"}
    aliases |= {"member": "colleague", "file": "image"}
    fixed = {"number": "1", "kind": "document", "secret": "a%00b"}

    def fill(slot):
        name = slot[1].removesuffix("_id")
        return fixed.get(name) or things.get(aliases.get(name, name), str(uuid4()))

    return re.sub(r"<(?:\w+:)?(\w+)>", fill, route)


@pytest.fixture
def fields_read(monkeypatch):
    """The names that views ask a form or a query string for."""
    names = set()

    def noting(method):
        def read(self, name, *rest, **options):
            names.add(name)
            return method(self, name, *rest, **options)

        return read

    for method in "__getitem__", "_getlist":
        monkeypatch.setattr(QueryDict, method, noting(getattr(QueryDict, method)))
    return names


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_no_value_in_a_form_or_an_address_is_a_server_error(furnish, admin, signed_in, fields_read):
    home, browser, faults, tried = furnish(admin), signed_in(admin), [], set()
    things = home.things | {"skill": str(Skill.objects.get().pk)}
    words = ["name", "title", "body", "content", "instructions", "slug", "q", "login", "password"]
    usual = dict.fromkeys(words, "ordinary-words") | {
        "agent_id": things["agent"],
        "document_id": things["document"],
        "base_version_id": things["version"],
        "url": home.values["spare_url"],
        "bearer_token": home.values["spare_token"],
        "email": "new@example.com",
        "scopes": "read",
        "repeat": "weekly",
        "time": "09:00",
        "weekday": "1",
        "zone": "UTC",
        "visibility": "private",
    }

    def send(method, path, fields):
        form = urlencode(fields)
        if method == "GET":
            return browser.get(f"{path}?{form}")
        kind = "application/x-www-form-urlencoded"
        return browser.post(path, form, kind, headers={"HX-Request": "true"})

    for route in page_routes(get_resolver().url_patterns):
        path = address_of(route, things)
        for method, working in ("GET", {}), ("GET", usual), ("POST", usual):
            fields_read.clear()
            faults += faults_of(f"{method} {route}", partial(send, method, path, working))
            # A view that copies the whole form hands it to a serializer, as REST does.
            for name in ["name"] if fields_read >= set(usual) else sorted(fields_read):
                if (method, route, name) in tried or name == "csrfmiddlewaretoken":
                    continue
                tried.add((method, route, name))
                for text in TEXTS:
                    label = f"{method} {route} {name}={text[:30]!r}"
                    faults += faults_of(label, partial(send, method, path, working | {name: text}))
    assert len(tried) > 150
    assert browser.get("/rooms").status_code == 200, "A request signed the browser out."
    assert not faults, "\n".join(faults)
