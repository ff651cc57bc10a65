import json
import subprocess
import sys

import pytest

from tests.processes import ROOT, clean_environment


class Terminal:
    """Runs client commands as real processes."""

    def __init__(self, url, token):
        self.variables = {"ARTIFACTBRIDGE_URL": url, "ARTIFACTBRIDGE_TOKEN": token}
        self.started = []

    def start(self, *arguments, **variables):
        process = subprocess.Popen(
            [sys.executable, "-m", "artifactbridge", *map(str, arguments)],
            env=clean_environment(**self.variables | variables),
            cwd=ROOT,
            text=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )
        self.started.append(process)
        return process

    def finish(self, process, code=0, stdin=None):
        out, err = process.communicate(stdin, timeout=120)
        assert process.returncode == code, out + err
        assert "Traceback" not in err, err
        return out, err

    def run(self, *arguments, code=0, stdin=None, **variables):
        return self.finish(self.start(*arguments, **variables), code, stdin)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options)[0])

    def error(self, *arguments, **options):
        out, err = self.run(*arguments, code=1, **options)
        assert (out, err.count("\n")) == ("", 1), out + err
        return err


@pytest.fixture
def cli(server, token_for, member):
    terminal = Terminal(server.url, token_for(member))
    yield terminal
    for process in terminal.started:
        with process:
            process.kill()
