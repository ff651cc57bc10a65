"""An empty installation with real processes. This process gets the ORM on the same database."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import django
import httpx
from django.db import connection

from tests.faults.stores import Postgres, Redis, program
from tests.processes import ROOT, Process, Server, eventually, free_port

CORES = sorted(os.sched_getaffinity(0))
# The load is a loop by design, so the limits that stop loops are lifted.
LIFTED_LIMITS = {
    f"ARTIFACTBRIDGE_{name}": 10**9
    for name in ["TASKS_PER_MEMBER_HOUR", "TASKS_PER_TOKEN_HOUR", "WRITES_PER_TASK"]
}


class DurablePostgres(Postgres):
    durable = True


class Stage:
    def __init__(self, stack, folder, database):
        self.stack, self.folder, self.broker_url = stack, folder, "memory://"
        settings = dict(LIFTED_LIMITS)
        if database == "sqlite":
            self.web = self.worker = stack.enter_context(Server(folder, **settings))
        else:
            self.broker_url = stack.enter_context(Redis()).url
            self.postgres = stack.enter_context(DurablePostgres())
            settings["DATABASE_URL"] = self.postgres.create_database("bench")
            settings["REDIS_URL"] = self.broker_url
            self.web = stack.enter_context(Server(folder, role="web", **settings))
            env = self.web.env | {"ARTIFACTBRIDGE_PUBLIC_URL": self.web.url}
            self.worker, _ = (
                stack.enter_context(Process(role, env=env, log=folder / f"{role}.log"))
                for role in ["worker", "scheduler"]
            )
        os.environ.update(self.web.env, DJANGO_SETTINGS_MODULE="artifactbridge.settings")
        django.setup()
        self.port = self.web.port

    @contextmanager
    def copy(self):
        """A second web server, on a copy of the data as it is now."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for name in ("secret-key", "encryption-keys"):
            shutil.copy(self.folder / name, folder)
        if connection.vendor == "sqlite":
            connection.cursor().execute("VACUUM INTO %s", [str(folder / "artifactbridge.sqlite3")])
            server = Server(folder, **LIFTED_LIMITS)
        else:
            url = self.postgres.create_database(folder.name)
            dump = subprocess.check_output([program("pg_dump"), self.web.env["DATABASE_URL"]])
            subprocess.run([program("psql"), url], input=dump, check=True, capture_output=True)
            subprocess.run([program("psql"), url, "-qc", "VACUUM ANALYZE"], check=True)
            redis_url = self.broker_url.removesuffix("0") + "1"
            stores = {"DATABASE_URL": url, "REDIS_URL": redis_url}
            server = Server(folder, role="web", **stores, **LIFTED_LIMITS)
        with server:
            yield server

    def serve(self, app, **variables):
        """Starts one of benchmarks/others.py under the same uvicorn; returns its process."""
        port = free_port()
        options = ["--port", str(port), "--log-level", "error", "--backlog", "8192"]
        command = [sys.executable, "-m", "uvicorn", "--factory", f"benchmarks.others:{app}"]
        process = subprocess.Popen([*command, *options], cwd=ROOT, env=os.environ | variables)
        self.stack.callback(process.kill)
        process.port, process.url = port, f"http://127.0.0.1:{port}"

        def answers():
            try:
                return httpx.get(f"{process.url}/up", verify=False)
            except httpx.TransportError:
                return None

        eventually(answers, timeout=120)
        return process


def pin(pid, cores):
    for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
        os.sched_setaffinity(int(thread), cores)


def status_of(pid, field):
    """A number from /proc, such as VmRSS (in kB) or Threads."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


@contextmanager
def staged(database):
    with (
        tempfile.TemporaryDirectory(prefix="artifactbridge-bench-") as folder,
        ExitStack() as stack,
    ):
        yield Stage(stack, Path(folder), database)
        for log in Path(folder).glob("*.log"):
            assert "Traceback" not in log.read_text(), log.read_text()[-4000:]
