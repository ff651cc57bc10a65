"""Fixtures for tests that hand work to agents."""

import secrets
from contextlib import ExitStack
from uuid import uuid4

import pytest

from artifactbridge.core.secrets import hash_token, new_token
from artifactbridge.workspaces.audiences import create_audience
from delegations.executors.models import Agent, Connection, Executor
from delegations.executors.names import fold
from delegations.lifecycle.models import Delegation
from rooms.actions import create_room
from tests.peers.hermes import Hermes
from tests.processes import eventually


@pytest.fixture
def room(member):
    return create_room(member=member, title="Launch plan")


@pytest.fixture
def make_agent(admin):
    """An agent's rows alone, with no endpoint behind it. `agent.credential` is its key."""

    def make(name="Hermes", *, slots=4, kind="a2a", everyone=True):
        url, credential = f"https://{uuid4().hex}.invalid/", new_token("agw")
        executor = Executor.objects.create(
            workspace=admin.workspace,
            kind=kind,
            name=name,
            slots=slots,
            requests_per_minute=100_000,
            connection=Connection.objects.create(url=url, rpc_url=url, bearer=secrets.token_hex()),
        )
        agent = Agent.objects.create(
            workspace=admin.workspace,
            audience=create_audience(admin, everyone=everyone),
            name=name,
            name_key=fold(name),
            executor=executor,
            credential_hash=hash_token(credential),
        )
        agent.credential = credential
        return agent

    return make


@pytest.fixture
def running(workspace):
    """`running(Hermes())` starts a stand-in for this test. Afterwards nothing calls its port."""
    with ExitStack() as stack:
        yield stack.enter_context

        left_over = Delegation.objects.filter(workspace=workspace)
        left_over.update(
            state="canceled", stop="released", holds_slot=False, check_at=None, queue_rank=None
        )


@pytest.fixture
def connect(server, rest, admin, running):
    """`connect(Hermes())` starts a stand-in and adds it as an agent of `server`, over REST."""

    def add(peer, name="Hermes", *, via=None, **fields):
        running(peer)
        url = running(via(peer)).url if via else peer.url
        body = {"name": name, "url": url, "bearer_token": peer.token, **fields}
        response = rest(admin).post("/agents", json=body)
        assert response.status_code == 201, response.text
        peer.agent_id = response.json()["id"]
        peer.tools_url, peer.credential = server.tools_url, response.json()["credential"]
        return peer

    return add


@pytest.fixture
def hermes(connect):
    return connect(Hermes())


@pytest.fixture
def enrol(server, rest, admin, running):
    """`enrol(PoolRunner())` starts a stand-in and puts it in the pool of `server`, over REST."""
    runners = []

    def add(runner, *, consent=True, **fields):
        running(runner).rate_limit = 10_000
        body = {"name": f"Runner {len(runners)}", "url": runner.url, "bearer_token": runner.token}
        saved = rest(admin).post("/executors", json=body | {"requests_per_minute": 9000} | fields)
        runner.id = saved.json()["id"]
        runner.configure(runner.id, saved.json()["connection_revision"], server.tools_url)
        assert rest(admin).post(f"/executors/{runner.id}/check").json()["outcome"] == "passed"
        if consent:
            rest(admin).post(f"/executors/{runner.id}/consent").raise_for_status()
        runners.append(runner)
        return runner

    yield add
    assert [runner.control.malformed for runner in runners] == [[]] * len(runners)


@pytest.fixture
def pooled_agent(server, rest, admin):
    """`@Hermes` on `server`, pooled, with the Space "Handbook"."""
    space = rest(admin).post("/spaces", json={"name": "Handbook", "visibility": "workspace"}).json()
    agent = {"name": "Hermes", "kind": "pooled", "space_id": space["id"]}
    return rest(admin).post("/agents", json=agent).raise_for_status().json()


class Task:
    """A delegation, as a member sees it over REST."""

    def __init__(self, client, created):
        self.client, self.id, self.room_id = client, created["id"], created["room_id"]

    def get(self):
        return self.client.get(f"/delegations/{self.id}").json()

    def post(self, action, **body):
        return self.client.post(f"/delegations/{self.id}/{action}", json=body)

    def reaches(self, state, timeout=30, **fields):
        def check():
            task = self.get()
            assert {name: task[name] for name in ["state", *fields]} == {"state": state, **fields}
            return task

        return eventually(check, timeout)

    def events(self, type):
        events = self.client.get(f"/rooms/{self.room_id}/events?limit=500").json()["results"]
        return [e for e in events if e["type"] == type and e["delegation_id"] == self.id]

    def timeline(self):
        return self.client.get(f"/delegations/{self.id}/timeline?limit=200").json()["results"]


@pytest.fixture
def ask(rest, member, room):
    """`ask("@Hermes Sum up")` posts to `room` on `server` and returns its one Task."""

    def post(body="@Hermes Sum up the Room", *, sender=member, room=room, **scope):
        response = rest(sender).post(f"/rooms/{room.pk}/messages", json={"body": body, **scope})
        assert response.status_code == 201, response.text
        [created] = response.json()["delegations"]
        return Task(rest(sender), created)

    return post
