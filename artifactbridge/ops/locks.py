"""Locks on the data folder. The system drops them when their process ends, however it ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.conf import settings
from django.core.files import locks

_held: list[IO[bytes]] = []


def hold(name: str, *, shared: bool = False) -> bool:
    """Takes a lock for the rest of this process's life, unless another process has it."""
    file = _open(name)
    if locks.lock(file, (locks.LOCK_SH if shared else locks.LOCK_EX) | locks.LOCK_NB):
        _held.append(file)
        return True
    file.close()
    return False


@contextmanager
def waiting_for(name: str) -> Iterator[None]:
    with _open(name) as file:
        locks.lock(file, locks.LOCK_EX)
        yield


def _open(name: str) -> IO[bytes]:
    file: IO[bytes] = (settings.DATA_DIR / f"{name}.lock").open("ab")
    return file
