"""The product's processes, in both of its shapes, and the ways to break them."""

import json
import time
from collections import Counter
from functools import partial

import httpx

from tests.faults.client import Client
from tests.faults.stores import Postgres, Redis
from tests.processes import Process, Server

OUTAGE_SECONDS = 2
DATABASE_IS_AWAY = "Error: Cannot open the database"
OUTAGE_ERRORS = ("django.db.utils.OperationalError", "django.db.utils.InterfaceError")
OUTAGE_ERRORS += ("redis.exceptions.", "kombu.exceptions.OperationalError", "Connection")


def admin_of(server, **options):
    arguments = ["admin@example.com", "--workspace", "Example", "--admin", "--json"]
    token = json.loads(server.run("add-member", *arguments))["token"]
    return Client(options.pop("url", server.url), token, **options)


class Installation:
    """`faults` maps a name to a function that breaks something and then mends it."""

    def __init__(self, server, others=()):
        self.processes = [server, *others]
        self.admin = admin_of(server)
        self.crashes = []

    def is_up(self):
        try:
            return httpx.get(f"{self.admin.url}/healthz", verify=False).is_success
        except httpx.TransportError:
            return False

    def supervise(self):
        """Starts again what could not reach the database, as systemd or Docker would."""
        for process in self.processes:
            if process.popen.poll() is not None:
                last_line = process.log.read_text().strip().rpartition("\n")[2]
                if not last_line.startswith(DATABASE_IS_AWAY):
                    self.crashes.append(f"{process.log.name} exited: {last_line[-300:]}")
                Process.start(process)

    def errors(self):
        """The exceptions in the logs that no outage explains, with their counts."""
        found = Counter()
        for process in self.processes:
            for line in process.log.read_text().splitlines():
                if line.startswith("{") and line.endswith("}"):
                    trace = json.loads(line).get("exc_info", "")
                    error = trace.rpartition("\n  ")[2].partition("\n")[2]
                    if trace and not any(outage in trace for outage in OUTAGE_ERRORS):
                        found[error[:200]] += 1
                elif line.startswith("Traceback"):
                    found[f"a traceback in {process.log.name}"] += 1
        return found


def _kill(process):
    process.kill()
    # Not waiting for it to be up lets the next fault strike while it starts.
    Process.start(process)


def _restart(store):
    store.stop()
    time.sleep(OUTAGE_SECONDS)
    store.start()


class Single(Installation):
    def __init__(self, stack, folder):
        server = stack.enter_context(Server(folder, ARTIFACTBRIDGE_LOG_FORMAT="json"))
        super().__init__(server)
        self.faults = {"kill -9 serve": lambda: (server.kill(), server.start())}


class Cluster(Installation):
    def __init__(self, stack, folder, workers):
        self.postgres = postgres = stack.enter_context(Postgres())
        redis = stack.enter_context(Redis())
        stores = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        web = Server(folder, role="web", ARTIFACTBRIDGE_LOG_FORMAT="json", **stores)
        env = web.env | {"ARTIFACTBRIDGE_PUBLIC_URL": web.url}
        others = {
            name: stack.enter_context(Process(name.split()[0], env=env, log=folder / f"{name}.log"))
            for name in ["scheduler", *(f"worker {number + 1}" for number in range(workers))]
        }
        super().__init__(stack.enter_context(web), others.values())
        self.faults = {
            "kill -9 web": partial(_kill, web),
            **{f"kill -9 {name}": partial(_kill, process) for name, process in others.items()},
            "flush Redis": partial(redis.execute, "FLUSHALL"),
            "restart Redis": partial(_restart, redis),
            "cut Redis connections": partial(redis.execute, "CLIENT", "KILL", "TYPE", "normal"),
            "restart PostgreSQL": partial(_restart, postgres),
            "cut PostgreSQL connections": postgres.cut_connections,
        }

    def errors(self):
        deadlocks = self.postgres.log.read_text().count("deadlock detected")
        return super().errors() + Counter({"a deadlock in PostgreSQL": deadlocks})
