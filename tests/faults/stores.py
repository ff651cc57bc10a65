"""A private PostgreSQL and a private Redis, on free ports, that a test may crash."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
import redis

from tests.processes import eventually, free_port


def program(name):
    """Debian keeps PostgreSQL's server programs and nginx off a user's PATH."""
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ["PATH"], *map(str, versions), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders))


def require(*names):
    if missing := [name for name in names if program(name) is None]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Install {' and '.join(missing)}.")


class Daemon:
    """A server program with a folder and a port of its own."""

    user = None
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"artifactbridge-{type(self).__name__}-"))
        self.log = self.folder / "log"
        self.popen = None

    def command(self):
        raise NotImplementedError

    def answers(self):
        raise NotImplementedError

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command(), user=self.user, cwd=self.folder, stdout=log, stderr=log
            )
        eventually(self._is_up, timeout=120, interval=0.1)
        return self

    def _is_up(self):
        if self.popen.poll() is not None:
            raise RuntimeError(f"{type(self).__name__} exited:\n{self.log.read_text()}")
        return self.answers()

    def stop(self):
        self.popen.send_signal(self.stop_signal)
        self.popen.wait(60)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Daemon):
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    # An immediate shutdown: the next start recovers as from a crash.
    stop_signal = signal.SIGQUIT
    # Syncing matters only to timings here, since the machine itself never crashes.
    durable = False

    def __init__(self):
        super().__init__()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync"]
        subprocess.run(
            [program("initdb"), *options, "data"],
            user=self.user,
            cwd=self.folder,
            check=True,
            capture_output=True,
        )

    def command(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", "max_connections=200"]
        return [program("postgres"), "-D", "data", *options, "-c", f"fsync={self.durable}"]

    def answers(self):
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    def execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(statement)

    def create_database(self, name):
        self.execute(f"CREATE DATABASE {name}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def cut_connections(self):
        self.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )


class Redis(Daemon):
    def __init__(self):
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        return [program("redis-server"), *options]

    def answers(self):
        try:
            return self.execute("PING")
        except redis.ConnectionError:
            return False

    def execute(self, *command):
        with redis.Redis.from_url(self.url) as client:
            return client.execute_command(*command)
