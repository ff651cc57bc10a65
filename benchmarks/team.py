"""A workspace with agents and Rooms, made through the product's own actions."""

import random

import httpx
from django.conf import settings
from django.db import connection, transaction
from django.test import Client

from artifactbridge.workspaces import members, tokens
from delegations.executors.actions import add_dedicated_agent
from delegations.executors.models import Connection
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.starting import delegate
from delegations.triggers.messages import post_message
from rooms.actions import create_room
from tests.processes import eventually

WORDS = "launch plan budget review draft customer résumé 发布 quarter risk metric owner".split()  # noqa: SIM905
chance = random.Random(8)


def sentence():
    """Mostly a line, sometimes a few paragraphs."""
    return " ".join(chance.choices(WORDS, k=chance.choice([4, 8, 12, 20, 30, 160])))


class Team:
    def __init__(self, stage, *, agents, rooms, slots=10_000):
        self.agent_server = stage.serve("agent")
        self.workspace = members.create_workspace("Benchmark")
        self.admin = self.add_member(0, is_admin=True)
        scopes = ["read", "write", "admin"]
        _, token = tokens.create_token(member=self.admin, name="bench", scopes=scopes)
        self.bearer = {"Authorization": f"Bearer {token}"}
        url, self.credentials = self.agent_server.url, {}
        for number in range(agents):
            agent, credential = add_dedicated_agent(
                member=self.admin,
                name=f"Agent {number}",
                connection=Connection(url=url, rpc_url=url, bearer="benchmark"),
                max_concurrency=slots,
                requests_per_minute=10**8,
            )
            self.credentials[agent] = credential
        self.agents = list(self.credentials)
        self.rooms = [
            create_room(member=self.admin, title=f"Room {number}", private=number % 4 == 3)
            for number in range(rooms)
        ]

    def add_member(self, number, **options):
        email = f"member{number}@example.com"
        return members.add_member(workspace=self.workspace, email=email, **options)

    def cookie(self, member=None):
        client = Client()
        client.force_login((member or self.admin).user)
        return {"Cookie": f"sessionid={client.cookies[settings.SESSION_COOKIE_NAME].value}"}

    def fill_rooms(self, messages):
        for room in self.rooms:
            with transaction.atomic():
                for _ in range(messages):
                    post_message(member=self.admin, room_id=room.pk, body=sentence())

    def start_tasks(self, count, prefix="", **options):
        for number in range(count):
            delegate(
                member=self.admin,
                room_id=self.rooms[number % len(self.rooms)].pk,
                agent_id=self.agents[number % len(self.agents)].pk,
                task=prefix + sentence(),
                **options,
            )

    def hold_tasks(self, count, **options):
        """Starts tasks that never finish, and returns the headers of each for the gateway."""
        self.start_tasks(count, "HOLD ", **options)
        with httpx.Client(base_url=self.agent_server.url) as agent:
            eventually(lambda: len(agent.get("/held").json()) >= count, timeout=600, interval=0.5)
            held = agent.get("/held").json()
        return [
            {
                "Authorization": f"Bearer {self.credentials[task.agent]}",
                "X-ArtifactBridge-Delegation-Token": held[task.context_id],
            }
            for task in Delegation.objects.open().select_related("agent")
        ]


def database_connections():
    """The server's, on PostgreSQL. On SQLite each belongs to a thread, which is counted."""
    if connection.vendor != "postgresql":
        return None
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
        )
        return cursor.fetchone()[0] - 1
