"""Reads a peer's Task or Message by its shape, whatever protocol version it claims."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any
from urllib.parse import quote

from artifactbridge.core.markup import code_block
from artifactbridge.core.text import UNSTORABLE, scrubbed
from delegations.executors.observations import Observation, ResultFile, Seen

QUESTION_MARKER = re.compile(r"\A\s*\[INPUT_REQUIRED\]", re.IGNORECASE)
MAX_ID_LENGTH = 500
MAX_FILES = 100
# Indenting multiplies the size of nested data, so large data stays compact.
MAX_INDENTED = 50_000
REPLY_TIMEOUT = "[agent did not reply in time]"
ORPHANED = "[task orphaned"
TURN_CAP = "Anti-loop protection"


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def dicts_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def id_in(value: Any) -> str:
    """An id that can be stored and sent back unchanged, or nothing."""
    usable = isinstance(value, str) and len(value) <= MAX_ID_LENGTH and not UNSTORABLE.search(value)
    return value if usable else ""


def state_of(task: dict[str, Any]) -> str:
    state = str(as_dict(task.get("status")).get("state", "")).lower().replace("-", "_")
    return state.removeprefix("task_state_").replace("cancelled", "canceled")


def _contents(part: dict[str, Any]) -> Iterator[str | ResultFile]:
    file = as_dict(part.get("file"))
    name = scrubbed(str(part.get("filename") or file.get("name") or "file"))
    if isinstance(text := part.get("text"), str):
        yield text
    elif part.get("data") is not None:
        compact = json.dumps(part["data"], ensure_ascii=False)
        is_small = len(compact) <= MAX_INDENTED
        shown = json.dumps(part["data"], indent=2, ensure_ascii=False) if is_small else compact
        yield code_block(shown, "json")
    elif isinstance(url := part.get("url") or file.get("uri"), str):
        yield f"{name}: <{quote(scrubbed(url), safe='%/:?#[]@!$&()*+,;=~')}>"
    elif isinstance(raw := part.get("raw") or file.get("bytes"), str):
        try:
            content = base64.urlsafe_b64decode(raw + "==")
        except ValueError:
            yield f"({name} could not be decoded.)"
            return
        if str(part.get("mediaType") or file.get("mimeType")).startswith("text/"):
            yield f"{name}:\n\n{code_block(content.decode(errors='replace'))}"
        else:
            yield ResultFile(name, content)


def _rejoined(parts: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A streamed text is stored as one part for each chunk, which brings its own spaces."""
    for is_text, run in groupby(parts, lambda part: isinstance(part.get("text"), str)):
        if not is_text:
            yield from run
            continue
        texts = [part["text"] for part in run]
        are_chunks = any(a.endswith(" ") or b.startswith(" ") for a, b in pairwise(texts))
        yield from ({"text": text} for text in (["".join(texts)] if are_chunks else texts))


def content_of(*holders: dict[str, Any]) -> tuple[str, tuple[ResultFile, ...]]:
    """The parts of messages or artifacts, as Markdown and files."""
    parts = [part for holder in holders for part in _rejoined(dicts_in(holder.get("parts")))]
    pieces = [piece for part in parts for piece in _contents(part)]
    text = "\n\n".join(piece for piece in pieces if isinstance(piece, str) and piece.strip())
    files = tuple(piece for piece in pieces if isinstance(piece, ResultFile))
    if (left_out := len(files) - MAX_FILES) > 0:
        text += f"\n\n({left_out:,} more files were left out: the limit is {MAX_FILES}.)"
    return scrubbed(text).strip("\r\n").rstrip(), files[:MAX_FILES]


def final_reply(text: str, files: tuple[ResultFile, ...] = ()) -> Observation:
    """The task text tells every agent to ask with the marker, but only Hermes acts on it."""
    if marker := QUESTION_MARKER.match(text):
        return Observation(Seen.QUESTION, text[marker.end() :].strip())
    if not text and not files:
        return Observation(Seen.RESULT, "The agent returned no text.", "no_text")
    looks_like_an_error = len(text) < 500 and text.startswith(("⚠️", "⏱️"))
    return Observation(
        Seen.RESULT, text, "possible_error" if looks_like_an_error else "", files=files
    )


def read_send_result(result: Any) -> Observation:
    outer = as_dict(result)
    if task := as_dict(outer.get("task")) or ("status" in outer and outer):
        return read_task(task)
    message = as_dict(outer.get("message")) or outer
    if isinstance(message.get("parts"), list):
        reply = final_reply(*content_of(message))
        return replace(reply, context_id=id_in(message.get("contextId")))
    return Observation(Seen.OUTCOME_UNKNOWN, "The answer held neither a task nor a message.")


def read_task(task: Any) -> Observation:
    task = as_dict(as_dict(task).get("task")) or as_dict(task)
    return replace(
        _read_status(task), task_id=id_in(task.get("id")), context_id=id_in(task.get("contextId"))
    )


def _read_status(task: dict[str, Any]) -> Observation:
    message = as_dict(as_dict(task.get("status")).get("message"))
    text, _ = content_of(message)
    match state := state_of(task):
        case "submitted" | "working":
            return Observation(Seen.WORKING)
        case "completed":
            return final_reply(*_result_of(task, message))
        case "input_required" | "auth_required":
            return Observation(
                Seen.QUESTION,
                QUESTION_MARKER.sub("", text, count=1).strip() or _result_of(task, {})[0],
                "auth_required" if state == "auth_required" else "",
                message_id=id_in(message.get("messageId")),
                resumable=True,
            )
        case "failed":
            return _failure(text)
        case "rejected":
            return Observation(Seen.FAILED, text, "rejected")
        case "canceled":
            return Observation(Seen.CANCELED, text)
    return Observation(Seen.OUTCOME_UNKNOWN, "The agent reported no state that A2A defines.")


def _result_of(task: dict[str, Any], message: dict[str, Any]) -> tuple[str, tuple[ResultFile, ...]]:
    """The artifacts, else the status message (Hermes repeats its text there), else history."""
    last = dicts_in(task.get("history"))[-1:]
    spoken = [entry for entry in last if "agent" in str(entry.get("role")).lower()]
    for holders in (dicts_in(task.get("artifacts")), [message], spoken):
        text, files = content_of(*holders)
        if text or files:
            return text, files
    return "", ()


def _failure(text: str) -> Observation:
    if text.startswith(REPLY_TIMEOUT):
        advice = (
            f"Hermes stopped waiting for its agent: {text}. If the task needs longer, raise "
            "A2A_REPLY_TIMEOUT in the serving profile and restart Hermes."
        )
        return Observation(Seen.FAILED, advice, "reply_timeout", may_be_running=True)
    return Observation(Seen.FAILED, text, "agent_failed", may_be_running=text.startswith(ORPHANED))
