from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from drf_spectacular.generators import SchemaGenerator

from artifactbridge.core import addresses
from artifactbridge.core.links import public_url
from delegations.lifecycle.models import Delegation
from tests.api.routes import PIXEL
from tests.peers.fleet import FleetReceiver
from tests.peers.hermes import Hermes
from tests.peers.pool_listener import PoolRunner


@pytest.fixture(scope="session")
def openapi():
    return SchemaGenerator().get_schema(public=True)


@pytest.fixture
def start_peer(monkeypatch):
    """Starts a stand-in. Whatever a test sends, the product can call nothing but these."""
    ports, resolve = set(), addresses.resolve

    async def only_stand_ins(host, port):
        if host != "127.0.0.1" or port not in ports:
            raise OSError("not a stand-in")
        return await resolve(host, port)

    def start(peer):
        ports.add(urlsplit(stack.enter_context(peer).url).port)
        return peer

    monkeypatch.setattr(addresses, "resolve", only_stand_ins)
    with ExitStack() as stack:
        yield start


@pytest.fixture
def furnish(api, make_member, start_peer):
    """Gives an admin's workspace one of everything. Its texts all hold `word`."""

    def endpoint(peer):
        return {"url": start_peer(peer).url, "bearer_token": peer.token}

    def fill(admin):
        client, word, things = api(admin), f"w{uuid4().hex[:12]}", {}

        def post(path, body=None, by=client):
            response = by.post(f"/api/v1{path}", body)
            assert response.status_code < 300, (path, response.content)
            return response.json()

        def make(name, path, body):
            made = post(path, body)
            things[name] = made["id"]
            return made

        def first(path):
            return client.get(f"/api/v1{path}").json()["results"][0]["id"]

        colleague = make_member(word, workspace=admin.workspace)
        things |= {"admin": str(admin.pk), "colleague": str(colleague.pk)}
        shared = {"visibility": "workspace"}
        for name in "folder", "other_folder":
            make(name, "/folders", {"name": f"{word} {name}", **shared})
        text = {"title": word, "content": f"All about {word}", **shared}
        make("editable", "/documents/upsert", text | {"external_id": "file"})
        make("synced", "/documents", text | {"source_url": "https://example.com/"})
        document = make("document", "/documents", text | {"folder_id": things["folder"]})
        things["version"] = document["version_id"]
        make("proposal", f"/documents/{document['id']}/proposals", {"content": word})
        things["skill"] = post("/skills", {"document_id": things["editable"], "slug": word})["slug"]
        for name in "space", "other_space":
            make(name, "/spaces", {"name": word + name, "document_ids": [document["id"]], **shared})

        agent = make("agent", "/agents", {"name": "Helper", **endpoint(Hermes())})
        things["executor"] = agent["executor_id"]
        make("receiver", "/agents", {"name": word, "kind": "fleet", **endpoint(FleetReceiver())})
        runner = PoolRunner()
        saved = make("runner", "/executors", {"name": f"{word} runner", **endpoint(runner)})
        runner.rate_limit = 10_000
        runner.configure(
            saved["id"], saved["connection_revision"], public_url("/mcp/agent-gateway")
        )
        assert post(f"/executors/{saved['id']}/check")["outcome"] == "passed"

        private = {"visibility": "private", "member_ids": [things["colleague"]]}
        room = "/rooms/" + make("room", "/rooms", {"title": word, **private})["id"]
        mention = post(f"{room}/messages", {"body": f"@Admin @Outsider {word}"}, api(colleague))
        things |= {"event": mention["event"]["id"], "item": first("/inbox")}
        make("image", f"{room}/images", {"data_base64": PIXEL})
        trigger = {"name": word, "agent_id": agent["id"], "instructions": word}
        make("hook", f"{room}/webhooks", trigger)
        make("schedule", f"{room}/schedules", trigger | {"cron": "@daily", "time_zone": "UTC"})

        def task(name, agent_id, **state):
            body = {"room_id": things["room"], "agent_id": agent_id, "body": word}
            row = Delegation.objects.filter(pk=make(name, "/delegations", body)["id"])
            sent_at, connection = row.get().created_at, row.get().executor.connection
            row.update(queue_rank=None, sent_at=sent_at, connection=connection, **state)

        over = {"finished_at": admin.created_at, "stop": "requested", "holds_slot": True}
        things["context"] = uuid4().hex
        task("asking", agent["id"], state="needs_input", question=things["event"])
        task("canceled", agent["id"], state="canceled", **over)
        task("sent", things["receiver"], state="canceled", context_id=things["context"], **over)

        spare = endpoint(Hermes())
        make("webhook", "/webhooks", {"url": f"{spare['url']}/{word}"})
        post(f"/webhooks/{things['webhook']}/test")
        make("invitation", "/invitations", {"email": f"{word}@example.com"})
        things["token"] = first("/tokens")
        values = things | {"spare_url": spare["url"], "spare_token": spare["bearer_token"]}
        return SimpleNamespace(client=client, word=word, things=things, values=values)

    return fill
