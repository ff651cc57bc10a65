"""The package, installed in a clean environment and run outside the checkout.

INSTALL_PYTHON chooses the interpreter. It downloads the dependencies.
"""

import json
import os
import re
import subprocess
import sys

import httpx
import pytest

from tests.e2e import operating
from tests.faults.client import Client
from tests.peers.hermes import Hermes
from tests.processes import ROOT, Server


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_runs_the_first_task(source, tmp_path):
    def run(*arguments, **options):
        return subprocess.check_output(arguments, cwd=tmp_path, text=True, **options)

    run(os.environ.get("INSTALL_PYTHON", sys.executable), "-m", "venv", "venv")
    if source == "wheel":
        # This builds the wheel from the source archive, so both must be complete.
        run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
        [package] = tmp_path.glob("dist/*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    run(tmp_path / "venv/bin/pip", "install", "--quiet", "--no-compile", package)

    installed = tmp_path / "venv/bin/artifactbridge"
    server = Server(tmp_path)
    server.env.pop("PYTHONPATH", None)
    server.command = ["sh", "-c", 'cd / && exec "$0" "$@"', installed, *server.command[3:]]
    hermes = Hermes(operating.read_and_reply)
    with server, hermes, httpx.Client(base_url=server.url) as browser:
        operating.become_first_admin(browser, server)
        member = ["admin@example.com", "--workspace", "Example", "--admin", "--json"]
        token = json.loads(run(installed, "add-member", *member, env=server.env))["token"]
        admin = Client(server.url, token)
        admin.add_agent("Hermes", hermes)
        task = operating.runs_a_task(admin)

        page = browser.get(f"/rooms/{task['room_id']}").raise_for_status()
        assert task["result"] in page.text
        files = set(re.findall(r'"(/static/[^"]+)"', page.text))
        assert {browser.get(path).status_code for path in files} == {200}
        assert server.stop() == 0
    assert "Traceback" not in server.log.read_text()
