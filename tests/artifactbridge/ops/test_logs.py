import json
import logging
from uuid import uuid4

import pytest

from artifactbridge.core.logs import logging_as
from artifactbridge.ops.logs import Json, Text

SECRET = "q7Zk-" + "x3_R" * 9 + "wA"


def failure(message):
    error = ValueError(message)
    record = logging.LogRecord("any", logging.ERROR, "", 1, message, (), (ValueError, error, None))
    record.request = "<WSGIRequest: GET '/accounts/sso/callback?code=sign-in-code'>"
    return record


@pytest.mark.parametrize("formatter", [Json(), Text()])
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"Internal Server Error: /join/{SECRET}", SECRET),
        (f"Refused dlt_{SECRET}", SECRET),
        ("Cannot reach redis://:hunter2@redis:6379/0", "hunter2"),
        ("Cannot reach postgres://user:hunter@2@db/name", "hunter"),
    ],
)
def test_a_secret_is_masked_in_the_message_and_the_traceback(formatter, text, secret):
    line = formatter.format(failure(text))
    assert line.count("[redacted]") == 2
    assert secret not in line


def test_a_json_line_keeps_ids_and_leaves_the_request_out():
    path, delegation_id = f"/api/v1/rooms/{uuid4()}/messages", str(uuid4())
    with logging_as(delegation_id=delegation_id):
        line = json.loads(Json().format(failure(f"{path}\nforged")))
    assert line.pop("time")
    assert line == {
        "level": "ERROR",
        "logger": "any",
        "message": f"{path}\nforged",
        "exc_info": f"ValueError: {path}\nforged",
        "delegation_id": delegation_id,
    }
