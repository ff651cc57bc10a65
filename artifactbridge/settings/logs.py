"""Logging: JSON lines, or plain text on a terminal. Libraries report only their problems."""

import sys

from artifactbridge.settings.environment import choice

LOG_LEVEL = choice("ARTIFACTBRIDGE_LOG_LEVEL", ["warning", "debug", "info", "error"]).upper()
_format = choice(
    "ARTIFACTBRIDGE_LOG_FORMAT", ["text", "json"] if sys.stderr.isatty() else ["json", "text"]
)
_own_packages = ["agent_gateway", "artifactbridge", "delegations", "rooms", "spaces"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": f"artifactbridge.ops.logs.{_format.title()}"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen"}},
    "root": {"handlers": ["stderr"], "level": "ERROR" if LOG_LEVEL == "ERROR" else "WARNING"},
    "loggers": {
        **{package: {"level": LOG_LEVEL} for package in _own_packages},
        "django": {"handlers": [], "level": "ERROR"},
        # A stranger's bad request is answered with its cause, and is no fault of the server.
        "django.security": {"level": "CRITICAL"},
        # It warns that the in-process broker has no host name.
        "kombu.connection": {"level": "ERROR"},
    },
}
