"""What the pool listener keeps across restarts: a record of each assignment, and its reports."""

import hashlib
import secrets
import threading
from dataclasses import dataclass, field
from datetime import datetime

from .pool_control import Unavailable
from .pool_wire import ASSIGNMENT, Refused, same_json
from .wire import TERMINAL, render_task

REPORTS_PER_PASS = 8


def _digest(credential):
    return hashlib.sha256(credential.encode()).digest()


@dataclass(eq=False)
class Record:
    journal_id: str
    envelope: dict
    context_id: str
    grant: bytes
    task_id: str = field(default_factory=lambda: f"task-{secrets.token_hex(8)}")
    state: str = "SUBMITTED"
    text: str = ""
    metadata: dict = field(default_factory=dict)
    launched: bool = False
    last_sequence: int = 0
    silenced: bool = False
    control_credential: str | None = None  # agx_; a restart forgets it
    task_credential: str | None = None  # dlc_
    expires_at: datetime | None = None
    starting: threading.Lock = field(default_factory=threading.Lock)

    @property
    def assignment(self):
        return {**self.envelope, "startJournalId": self.journal_id}

    @property
    def delegation_id(self):
        return self.envelope["binding"]["delegationId"]

    @property
    def ended(self):
        return self.state in TERMINAL

    def render(self):
        task = render_task(self.task_id, self.context_id, self.state, self.text)
        return {"artifacts": [], **task, "metadata": {ASSIGNMENT: self.assignment, **self.metadata}}


class Journal:
    def __init__(self, control):
        self._control = control
        self.records = {}
        self.unsent = []  # (record, sequence, kind, outcome), oldest first
        self.lock = threading.RLock()
        self._flushing = threading.Lock()

    def find(self, journal_id, credential):
        """The record, if the credential is its own. Presenting it lets reports flow again."""
        record = self.records.get(journal_id)
        if record is None or record.grant != _digest(credential):
            return None
        record.control_credential = credential
        return record

    def admit(self, journal_id, credential, envelope, context_id):
        """The record of an identical earlier send, or else a new one."""
        with self.lock:
            if journal_id not in self.records:
                self._refuse_conflicts(envelope, context_id)
                context_id = context_id or f"ctx-{secrets.token_hex(8)}"
                record = Record(journal_id, envelope, context_id, _digest(credential))
                self.records[journal_id] = record
            record = self.records[journal_id]
            if not same_json(record.envelope, envelope):
                raise Refused("tuple_mismatch")
            if not self.find(journal_id, credential):
                raise Refused("grant_mismatch")
            if context_id and context_id != record.context_id:
                raise Refused("context_mismatch")
            return record

    def _refuse_conflicts(self, envelope, context_id):
        others = self.records.values()
        if any(other.delegation_id == envelope["binding"]["delegationId"] for other in others):
            raise Refused("continuation_unsupported")
        if any(other.envelope["dispatchId"] == envelope["dispatchId"] for other in others):
            raise Refused("tuple_mismatch")
        if any(other.context_id == context_id for other in others):
            raise Refused("context_bound_to_other_delegation")

    def update(self, record, state, text="", *, report=None, metadata=None):
        """Store a state and queue its report, a (kind, outcome). The first ending stands."""
        with self.lock:
            if record.ended:
                return
            record.text, record.metadata, record.state = text, metadata or {}, state
            if report:
                record.last_sequence += 1
                self.unsent.append((record, record.last_sequence, *report))

    def crash(self):
        with self.lock:
            for record in self.records.values():
                record.control_credential = None
                if record.launched:
                    text = "[agent restarted during the turn]"
                    self.update(record, "FAILED", text, report=("stopped", "crashed"))

    def flush(self, *, wait=True):
        """One pass over the queue. No timer retries it, and an unavailable report ends the pass."""
        if not self._flushing.acquire(blocking=wait):
            return
        try:
            with self.lock:
                due = [
                    (record, *report)
                    for record, *report in self.unsent
                    if record.control_credential and not record.silenced
                ]
            for record, *report in due[:REPORTS_PER_PASS]:
                try:
                    if not record.silenced:
                        self._control.report(record, *report)
                        self.unsent.remove((record, *report))
                except Refused:
                    record.silenced = True
                except Unavailable:
                    return
        finally:
            self._flushing.release()
