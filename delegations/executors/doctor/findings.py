from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from django.utils import timezone

from artifactbridge.core.errors import Invalid
from artifactbridge.core.text import iso_time
from delegations.executors.models import Connection


class Status(StrEnum):
    PASSED = "passed"
    WARNING = "warning"
    FAILED = "failed"
    WAITING = "waiting"


# In the order in which they are checked.
STEPS = {
    "url": "URL",
    "dns": "DNS",
    "guard": "Address guard",
    "connect": "Connection",
    "tls": "TLS",
    "card": "Agent Card",
    "origin": "Origin",
    "protocol": "Protocol",
    "bearer": "Bearer token",
    "capabilities": "Capabilities",
    "handshake": "Handshake",
    "tools": "Tools URL",
    "tasks": "Recent tasks",
}


@dataclass(frozen=True)
class Finding:
    step: str
    status: str
    text: str
    fix: str = ""

    @property
    def label(self) -> str:
        return STEPS[self.step]


class Fault(Exception):
    """Ends an examination at the first step that fails."""

    def __init__(self, step: str, text: str, fix: str) -> None:
        self.finding = Finding(step, Status.FAILED, text, fix)


@dataclass
class Examination:
    """What the doctor learnt. `connection` is unsaved, and complete only if nothing failed."""

    kind: str
    connection: Connection = field(default_factory=Connection)
    findings: list[Finding] = field(default_factory=list)
    proof: dict[str, Any] = field(default_factory=dict)

    def passed(self, step: str, text: str) -> None:
        self.findings.append(Finding(step, Status.PASSED, text))

    def warn(self, step: str, text: str, fix: str) -> None:
        self.findings.append(Finding(step, Status.WARNING, text, fix))

    @property
    def failure(self) -> Finding | None:
        return next((f for f in self.findings if f.status == Status.FAILED), None)

    def require_passed(self) -> None:
        if self.failure:
            raise CheckFailed(self.failure, self.findings)

    def diagnosis(self) -> dict[str, Any]:
        """The form that `Executor.diagnosis` stores."""
        return {
            "at": iso_time(timezone.now()),
            "outcome": Status.FAILED if self.failure else Status.PASSED,
            "findings": [asdict(finding) for finding in self.findings],
        }


class CheckFailed(Invalid):
    def __init__(self, failure: Finding, findings: list[Finding]) -> None:
        super().__init__(f"{failure.text} {failure.fix}", code=f"{failure.step}_check_failed")
        self.findings = findings


def flagged_findings(diagnosis: dict[str, Any]) -> list[Finding]:
    return [each for each in stored_findings(diagnosis) if each.status == Status.WARNING]


def stored_findings(diagnosis: dict[str, Any]) -> list[Finding]:
    return [Finding(**finding) for finding in diagnosis.get("findings", [])]
