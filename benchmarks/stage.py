"""An empty installation with real processes. This process gets the ORM on the same database."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import django
import httpx

from tests.faults.stores import Postgres, Redis
from tests.processes import ROOT, Process, Server, eventually, free_port

CORES = sorted(os.sched_getaffinity(0))


class DurablePostgres(Postgres):
    durable = True


class Stage:
    def __init__(self, stack, folder, database):
        self.stack, self.folder, self.broker_url = stack, folder, "memory://"
        # The load is a loop by design, so the limits that stop loops are lifted.
        limits = ["TASKS_PER_MEMBER_HOUR", "TASKS_PER_TOKEN_HOUR", "WRITES_PER_TASK"]
        settings = {f"ARTIFACTBRIDGE_{name}": 10**9 for name in limits}
        if database == "sqlite":
            self.web = self.worker = stack.enter_context(Server(folder, **settings))
        else:
            self.broker_url = stack.enter_context(Redis()).url
            settings["DATABASE_URL"] = stack.enter_context(DurablePostgres()).url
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
