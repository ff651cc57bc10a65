"""Runs slow work on text in a subprocess: a busy thread would slow every other request."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from artifactbridge.core.errors import Refusal

T = TypeVar("T")
SECONDS = 10.0
_PACKAGES = Path(__file__).parents[2]
_slots = threading.BoundedSemaphore(2)


class TooSlow(Refusal):
    status = 422
    code = "too_complex"


def apart(function: Callable[..., T], *arguments: object) -> T:
    """Calls a function of `spaces.library.text`, or raises TooSlow."""
    if not _slots.acquire(timeout=SECONDS):
        raise TooSlow("The server is busy with other large documents. Try again shortly.")
    try:
        finished = subprocess.run(
            [sys.executable, "-S", "-m", "spaces.library.text"],
            input=pickle.dumps((function, arguments)),
            stdout=subprocess.PIPE,
            cwd=_PACKAGES,
            timeout=SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise TooSlow(f"This text could not be processed within {SECONDS:g} seconds.") from None
    finally:
        _slots.release()
    result: T = pickle.loads(finished.stdout)
    return result


def comparing(function: Callable[..., T], *texts: str) -> T:
    """Comparing lines can take cubic time, so only short texts are compared in this thread."""
    if all(len(text) < 4000 and text.count("\n") < 60 for text in texts):
        return function(*texts)
    return apart(function, *texts)
