"""Real ArtifactBridge processes for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

ROOT = Path(__file__).parent.parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, timeout=30, interval=0.03):
    """Returns the check's first truthy value; it may also fail by assertion until then."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            value = check()
            assert value, f"still {value!r} after {timeout} s"
        except AssertionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(interval)
        else:
            return value


def clean_environment(**variables):
    """This process's environment without any ArtifactBridge setting, plus the given ones."""
    own = ("ARTIFACTBRIDGE_", "DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    inherited["ARTIFACTBRIDGE_LOG_FORMAT"] = "text"
    return inherited | {name: str(value) for name, value in variables.items()}


class Process:
    """One `artifactbridge …` command, which can be killed and started again."""

    def __init__(self, *arguments, env, log):
        self.command = [sys.executable, "-m", "artifactbridge", *map(str, arguments)]
        self.env = env
        self.log = Path(log)
        self.popen = None

    def start(self):
        with self.log.open("ab") as output:
            self.popen = subprocess.Popen(
                self.command, env=self.env, cwd=ROOT, stdout=output, stderr=subprocess.STDOUT
            )
        return self

    def stop(self, how=signal.SIGTERM):
        self.popen.send_signal(how)
        return self.popen.wait(30)

    def kill(self):
        self.stop(signal.SIGKILL)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()


class Server(Process):
    """`serve` (or `web`) on a free port. Keyword arguments are environment variables."""

    def __init__(self, data_dir, *options, role="serve", **variables):
        self.data_dir = Path(data_dir)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.tools_url = f"{self.url}/mcp/agent-gateway"
        env = clean_environment(ARTIFACTBRIDGE_DATA_DIR=data_dir, **variables)
        log = self.data_dir / f"{role}-{self.port}.log"
        super().__init__(role, "--port", self.port, *options, env=env, log=log)

    def start(self):
        super().start()
        eventually(self._is_up, timeout=120)
        return self

    def _is_up(self):
        if self.popen.poll() is not None:
            raise RuntimeError(f"The server exited:\n{self.log.read_text()}")
        try:
            return httpx.get(f"{self.url}/healthz", verify=False).status_code == 200
        except httpx.TransportError:
            return False

    def run(self, *arguments, **options):
        """Runs another command on this server's data and returns its output."""
        command = [sys.executable, "-m", "artifactbridge", *arguments]
        return subprocess.check_output(command, env=self.env, cwd=ROOT, text=True, **options)
