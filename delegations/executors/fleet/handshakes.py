"""The handshake that opens a Fleet receiver's queue.

It asks for no work, so unlike a task it is sent again until the receiver says that it is ready:
the first reply is usually lost, because the reply URL is configured only afterwards.
"""

import re
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.text import iso_time
from delegations.executors import health
from delegations.executors.locks import lock_executor
from delegations.executors.models import Executor
from delegations.executors.observations import Observation, Seen

CONTEXT_PREFIX = "handshake:"
TEXT = (
    "[A2A HANDSHAKE] This is ArtifactBridge, which will send you tasks from its members. Change "
    "nothing now. Reply with four short lines:\n"
    "Role: what you are\n"
    "Directory: your working directory\n"
    "Harness: your active skills, MCP servers and instruction files\n"
    "Ready: yes, or else no and the reason"
)
# Long enough for a script to give the receiver its reply token.
FIRST_WAIT = timedelta(seconds=1)
# Each try costs the receiver a model turn, so the waits double.
REPLY_WAIT = timedelta(seconds=10)
LONGEST_WAIT = timedelta(hours=1)
DELIVERY_RETRY = timedelta(seconds=10)
MAX_REPLY = 4000
MAX_FACT = 300
LABELS = {
    "role": "role",
    "directory": "(?:working |current )?directory|cwd|repo(?:sitory)?(?: path)?",
    "harness": "harness(?: inventory)?",
    "ready": "ready|readiness|status",
}
NEXT_LABEL = rf"[.,;]?\s+(?:{'|'.join(LABELS.values())})\s*[:=]|[.,;]\s+(?:not )?ready\b"
SAYS_READY = re.compile(r"\bready\s*[:=]\s*(yes|true)\b", re.IGNORECASE)
SAYS_NOT_READY = re.compile(
    r"(\bnot|n[’']t)[ _-](yet |quite )?ready\b|\bunready\b|\bread(y|iness)\W+(no|false|not)\s*\b",
    re.IGNORECASE,
)


def begin(executor: Executor) -> None:
    """Closes the queue until a new handshake is answered. The caller holds the executor's lock."""
    # A fresh context, so that a late reply to an earlier handshake proves nothing.
    executor.handshake = {"ready": False, "context_id": f"{CONTEXT_PREFIX}{uuid4().hex}"}
    executor.check_at = timezone.now() + FIRST_WAIT
    executor.save(update_fields=["handshake", "check_at"])


def book_next_try(executor: Executor) -> None:
    """Called before sending, with the executor locked, so that a crash needs no cleanup."""
    tries = executor.handshake.get("tries", 0)
    executor.handshake |= {"tries": tries + 1, "sent_at": iso_time(timezone.now())}
    executor.check_at = timezone.now() + min(REPLY_WAIT * 2 ** min(tries, 10), LONGEST_WAIT)
    executor.save(update_fields=["handshake", "check_at"])


@transaction.atomic
def note(executor_id: UUID, context_id: str, seen: Observation) -> None:
    """Stores what came of a send, or the reply that came by callback."""
    executor = lock_executor(executor_id)
    handshake = executor.handshake
    if handshake.get("context_id") != context_id or handshake["ready"] or executor.removed_at:
        return
    if seen.seen in {Seen.RESULT, Seen.QUESTION}:
        handshake.pop("problem", None)
        handshake |= read_answer(seen.text) | {"answered_at": iso_time(timezone.now())}
        health.note_contact(executor.pk, executor.connection_id)
    elif seen.code == health.UNREACHABLE:
        # This try cost nothing, and a receiver that is down is probably being configured.
        handshake |= {"problem": seen.text, "tries": 0}
        executor.check_at = timezone.now() + DELIVERY_RETRY
    elif seen.seen is Seen.WORKING:
        if not handshake.get("has_failed"):
            handshake.pop("problem", None)
    elif seen.code != health.RATE_LIMITED:
        is_reply = seen.seen is Seen.FAILED and seen.code not in {"unauthorized", "refused"}
        handshake |= {"problem": seen.text[:MAX_REPLY], "has_failed": is_reply}
    if handshake["ready"]:
        executor.check_at = None
    executor.save(update_fields=["handshake", "check_at"])


def read_answer(reply: str) -> dict[str, Any]:
    """The answer is prose. That it came proves the round trip, so only a refusal is not ready."""
    reply = reply[:MAX_REPLY]
    plain = re.sub(r'[*`"]', "", reply)
    facts = {name: _fact(plain, LABELS[name]) for name in ("role", "directory", "harness")}
    is_ready = bool(SAYS_READY.search(plain)) or not SAYS_NOT_READY.search(plain)
    return facts | {"ready": is_ready, "reply": reply}


def _fact(text: str, label: str) -> str:
    pattern = rf"\b(?:{label})(?:\s*[:=]| is )\s*(.+?)(?:{NEXT_LABEL}|[.,]?\s*$)"
    found = re.search(pattern, text, re.IGNORECASE | re.MULTILINE)
    return found[1][:MAX_FACT] if found else ""
