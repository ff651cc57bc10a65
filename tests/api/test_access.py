"""Walks every /api/v1 route. Each test lists all the calls that break its rule."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from uuid import uuid4

from django.db import transaction
from django.urls import URLResolver, get_resolver, resolve
from rest_framework.test import APIClient

from artifactbridge.workspaces.models import ApiToken, Member
from tests.api.routes import ALWAYS_FORBIDDEN, CALLS, SLOT

SCOPES = {"read", "write", "admin"}
PUBLIC = {"api/v1/schema"}
ANY_IDS = defaultdict(lambda: str(uuid4()))


def attempt(call, client, values):
    with transaction.atomic():
        response = call.send(client, values)
        transaction.set_rollback(True)
    return response


def refusal(response):
    return response.status_code, response.status_code >= 400 and response.json()["error"]["code"]


def route_of(call):
    return resolve(f"/api/v1{call.fill(ANY_IDS)[0].partition('?')[0]}").route


def served(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from served(pattern.url_patterns, route)
        elif route.startswith("api/v1") and route not in PUBLIC:
            view = pattern.callback.cls()
            yield from ((m, route) for m in view.allowed_methods if m not in {"HEAD", "OPTIONS"})


def test_every_route_has_a_call_in_routes_py():
    assert set(served(get_resolver().url_patterns)) == {(c.method, route_of(c)) for c in CALLS}


def test_every_field_that_takes_an_id_is_in_a_call(openapi):
    def shape(route):
        return re.sub(r"<.*?>|\{.*?\}", "*", route).lstrip("/")

    sent = defaultdict(str)
    for call in CALLS:
        sent[call.method, shape(route_of(call))] += str(call)
    missing = []
    for path, operations in openapi["paths"].items():
        for method, operation in operations.items():
            content = operation.get("requestBody", {}).get("content", {})
            name = content.get("application/json", {}).get("schema", {}).get("$ref", "")
            body = openapi["components"]["schemas"].get(name.rpartition("/")[2], {})
            query = [p for p in operation.get("parameters", []) if p["in"] == "query"]
            fields = body.get("properties", {}) | {p["name"]: p["schema"] for p in query}
            missing += [
                (method, path, field)
                for field, schema in fields.items()
                if '"uuid"' in json.dumps(schema) and field not in sent[method.upper(), shape(path)]
            ]
    assert missing == []


def test_no_route_answers_without_a_token_or_without_its_scope(api, admin, make_member):
    demoted, removed = make_member(is_admin=True), make_member(is_admin=True)
    former_admin, former_member = api(demoted), api(removed)
    Member.objects.filter(pk=demoted.pk).update(is_admin=False)
    Member.objects.filter(pk=removed.pk).update(removed_at=removed.created_at)
    lacking = {}
    for scope in SCOPES:
        lacking[scope] = api(admin)
        ApiToken.objects.filter(pk=admin.api_tokens.latest("created_at").pk).update(
            scopes=list(SCOPES - {scope})
        )
    session = APIClient()
    session.force_login(admin.user)

    wrong = []
    for call in CALLS:
        expected = [
            (session, (401, "unauthorized")),
            (former_member, (401, "unauthorized")),
            (lacking[call.scope], (403, "scope_insufficient")),
            (lacking["read"], (403, "scope_insufficient")),
            *([(former_admin, (403, "admin_required"))] if call.scope == "admin" else []),
        ]
        for client, answer in expected:
            if (got := refusal(attempt(call, client, ANY_IDS))) != answer:
                wrong.append((str(call), got, answer))
    assert wrong == []


def with_one_foreign_slot(call):
    """The call, once for each of its slots, with that slot renamed `foreign`."""
    for part in "path", "body":
        text = getattr(call, part)
        for slot in SLOT.finditer(text):
            changed = f"{text[: slot.start()]}{{foreign}}{text[slot.end() :]}"
            yield slot[1], replace(call, **{part: changed})


def test_no_route_answers_across_workspaces(furnish, admin, outsider):
    ours, theirs = furnish(admin), furnish(outsider)
    wrong = []

    def check(call, values, *, must_refuse):
        response = attempt(call, ours.client, values)
        text, sent = response.content.decode(errors="replace"), str(call.fill(values))
        secrets = {theirs.word, *theirs.things.values()}
        if leaked := [secret for secret in secrets if secret in text and secret not in sent]:
            wrong.append(f"{call} shows {leaked}")
        if must_refuse and response.status_code not in {400, 404}:
            wrong.append(f"{call} answers {response.status_code}")
        return response.status_code, text

    for call in CALLS:
        # It works at home, so a refusal below is about the id and nothing else.
        status, text = check(call, ours.values, must_refuse=False)
        if status >= 300 and not (status == 403 and call.path.endswith(ALWAYS_FORBIDDEN)):
            wrong.append(f"{call} does not work at home: {text}")
        if SLOT.search(call.path.partition("?")[0]):
            check(call, theirs.values, must_refuse=True)
        for name, crossing in with_one_foreign_slot(call):
            if name in theirs.things:
                is_filter = call.method == "GET" and "={foreign}" in crossing.path
                foreign, absent = theirs.things[name], str(uuid4())
                hidden = check(
                    crossing, ours.values | {"foreign": foreign}, must_refuse=not is_filter
                )
                missing = check(crossing, ours.values | {"foreign": absent}, must_refuse=False)
                if (hidden[0], hidden[1].replace(foreign, absent)) != missing:
                    wrong.append(f"{crossing} tells hidden from missing: {hidden} {missing}")
    assert not wrong, "\n".join(wrong)
