"""Log formats. Both add the current ids and mask what looks like a secret.

Logging is set up before the apps load, so this module imports no model.
"""

import logging
import re
from typing import Any

from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.json import JsonFormatter

from artifactbridge.core.logs import log_context
from artifactbridge.core.secrets import mask_tokens

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# One-time links and webhook addresses keep their secret in a long segment of the path.
PATH_SECRET = re.compile(rf"(?<=/)(?!{UUID}(?![\w-]))[\w-]{{32,}}+(?!\.py)")
URL_PASSWORD = re.compile(r"(://[^\s/:@\"]*:)[^\s/\"]+@")


def masked(line: str) -> str:
    return URL_PASSWORD.sub(r"\1[redacted]@", PATH_SECRET.sub("[redacted]", mask_tokens(line)))


class Text(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        ids = "".join(f" {name}={value}" for name, value in log_context.get().items())
        return super().formatMessage(record) + ids

    def format(self, record: logging.LogRecord) -> str:
        return masked(super().format(record))


class Json(JsonFormatter):
    def __init__(self) -> None:
        super().__init__(
            ["levelname", "name", "message"],
            rename_fields={"levelname": "level", "name": "logger"},
            # Django attaches the request, whose query string may hold a sign-in code.
            reserved_attrs=[*RESERVED_ATTRS, "request", "color_message"],
            timestamp="time",
        )

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return {**log_data, **log_context.get()}

    def format(self, record: logging.LogRecord) -> str:
        return masked(super().format(record))
