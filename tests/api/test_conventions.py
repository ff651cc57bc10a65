import subprocess
import sys

import pytest

from tests.processes import ROOT, clean_environment


def test_the_schema_generates_with_no_warning(tmp_path):
    # A process of its own, because each warning is given only once.
    command = [sys.executable, "manage.py", "spectacular", "--validate", "--fail-on-warn"]
    env = clean_environment(ARTIFACTBRIDGE_DATA_DIR=tmp_path)
    run = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/nothing", "", 404),
        ("POST", "/nothing", "{}", 404),
        ("GET", "", "", 404),
        ("GET", "/rooms/", "", 404),
        ("GET", "/rooms/not-an-id", "", 404),
        ("DELETE", "/rooms", "", 405),
        ("PUT", "/me", "{}", 405),
        ("POST", "/schema", "{}", 405),
        ("POST", "/rooms", "{", 400),
        ("POST", "/rooms", "[]", 400),
        ("GET", "/rooms?cursor=x", "", 400),
    ],
)
def test_every_error_has_one_shape(api, member, method, path, body, status):
    response = api(member).generic(method, f"/api/v1{path}", body, "application/json")
    assert response.status_code == status
    assert {name: set(error) for name, error in response.json().items()} == {
        "error": {"code", "message"}
    }
    assert status != 405 or "GET" in response["Allow"]
