"""Generated requests, valid and not, at real objects. Each is rolled back, so all meet them."""

import json
import os
from io import BytesIO
from urllib.parse import unquote, urlsplit

import pytest
import requests
import urllib3
from django.db import connection, transaction
from django.urls import resolve
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.api.routes import ALWAYS_FORBIDDEN, CALLS

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 30))
SEED = int(os.environ.get("FUZZ_SEED", 1))


class ThroughDjango(requests.adapters.HTTPAdapter):
    def __init__(self, client):
        super().__init__()
        self.client, self.statuses = client, set()

    def send(self, request, **_):
        headers = {
            name: request.headers[name] for name in ["Idempotency-Key"] & request.headers.keys()
        }
        with transaction.atomic():
            response = self.client.generic(
                request.method,
                request.path_url,
                request.body or "",
                request.headers.get("Content-Type"),
                headers=headers,
            )
            if request.method != "GET" and response.status_code < 300:
                # What a commit would check.
                connection.check_constraints()
            transaction.set_rollback(True)
        self.statuses.add(response.status_code)
        content = BytesIO(response.content)
        raw = urllib3.HTTPResponse(
            content, dict(response.headers), response.status_code, preload_content=False
        )
        return self.build_response(request, raw)


def mixed(data, working, generated):
    """Mostly a request that works, so that the generated parts get past the first check."""
    if not isinstance(generated, dict):
        return generated
    if data.draw(st.integers(0, 3)) == 3:
        return generated
    return working | {name: value for name, value in generated.items() if data.draw(st.booleans())}


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_no_request_causes_a_500_or_an_answer_outside_the_schema(openapi, furnish, admin):
    import schemathesis
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi import checks

    rules = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    home, schema = furnish(admin), schemathesis.openapi.from_dict(json.loads(json.dumps(openapi)))
    session, door = requests.Session(), ThroughDjango(home.client)
    session.mount("http://", door)
    session.trust_env = False

    def send(case):
        case.validate_response(case.call("http://testserver", session), checks=rules)

    def fuzz(call):
        path, body = call.fill(home.values)
        url = urlsplit(f"/api/v1{path}")
        ids = {name: str(value) for name, value in resolve(url.path).kwargs.items()}
        query = dict(map(unquote, pair.split("=")) for pair in url.query.split("&") if pair)
        operation = schema.find_operation_by_path(call.method, url.path)
        cases = [operation.as_strategy(mode) for mode in schemathesis.GenerationMode]

        @seed(SEED)
        @settings(
            max_examples=EXAMPLES if operation.body or operation.query else 4,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
            report_multiple_bugs=False,
        )
        @given(st.one_of(cases), st.data())
        def run(case, data):
            if data.draw(st.integers(0, 9)) < 9:
                case.path_parameters = ids
            case.query = mixed(data, query, case.query or {})
            case.body = mixed(data, json.loads(body or "{}"), case.body)
            if isinstance(case.body, dict) and "url" in case.body:
                case.body["url"] = home.values["spare_url"]
            send(case)

        door.statuses.clear()
        media_type = next((option.media_type for option in operation.body), None)
        working = json.loads(body or "{}") if media_type == "application/json" else body.encode()
        payload = {"body": working, "media_type": media_type} if media_type else {}
        send(operation.Case(path_parameters=ids, query=query, **payload))
        assert min(door.statuses) < 300, "The call in routes.py does not work."
        run()

    faults = []
    for call in CALLS:
        if (
            not call.path.endswith(ALWAYS_FORBIDDEN)
            and os.environ.get("FUZZ_ONLY", "") in call.path
        ):
            try:
                fuzz(call)
            except (Exception, BaseExceptionGroup) as fault:
                details = [
                    fault,
                    *getattr(fault, "exceptions", []),
                    *getattr(fault, "__notes__", []),
                ]
                faults.append(f"{call}\n" + "\n".join(repr(d)[:1500] for d in details))
    assert not faults, "\n\n".join(faults)
