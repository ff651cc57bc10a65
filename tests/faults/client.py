"""An admin's REST client that rides out outages, as a careful script would."""

import time
from uuid import uuid4

import httpx

PATIENCE_SECONDS = 180


class Client:
    def __init__(self, url, token, verify=True):
        headers = {"Authorization": f"Bearer {token}"}
        self.url, self.token = url, token
        self.http = httpx.Client(
            base_url=f"{url}/api/v1", headers=headers, timeout=60, verify=verify
        )

    def get(self, path):
        return self._call("GET", path)

    def post(self, path, **body):
        return self._call("POST", path, json=body, headers={"Idempotency-Key": uuid4().hex})

    def all(self, path):
        rows, path = [], f"{path}{'&' if '?' in path else '?'}limit=200"
        while path:
            page = self.get(path)
            rows += page["results"]
            path = page["results"] and page["next"]
        return rows

    def add_agent(self, name, peer, *, url=None, **fields):
        agent = self.post(
            "/agents", name=name, url=url or peer.url, bearer_token=peer.token, **fields
        )
        peer.tools_url, peer.credential = f"{self.url}/mcp/agent-gateway", agent["credential"]
        return agent

    def ask(self, room_id, body):
        """Returns the id of the one task that the message starts."""
        [task] = self.post(f"/rooms/{room_id}/messages", body=body)["delegations"]
        return task["id"]

    def _call(self, method, path, **options):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                response = self.http.request(method, path, **options)
            except httpx.TransportError as error:
                outage = repr(error)
            else:
                outage = f"{method} {path}: {response.status_code} {response.text[:500]}"
                if response.status_code < 500:
                    assert response.is_success, outage
                    return response.json()
            assert time.monotonic() < deadline, outage
            time.sleep(0.2)
