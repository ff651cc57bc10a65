"""The process environment and the data folder, which the other settings modules read."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_dir

env = environ.Env()

DATA_DIR = Path(env.str("ARTIFACTBRIDGE_DATA_DIR", "") or user_data_dir("artifactbridge"))
DATA_DIR = DATA_DIR.expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)


def secret(variable: str, filename: str, generate: Callable[[], str]) -> str:
    """The variable's value, else one generated once into the data folder (mode 0600)."""
    if value := os.environ.get(variable, "").strip():
        return value
    path = DATA_DIR / filename
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=DATA_DIR) as draft:
            draft.write(generate())
            draft.flush()
            os.fsync(draft.fileno())
            # Roles that start together race here; a link lets exactly one key win.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


def choice(variable: str, choices: list[str]) -> str:
    """One of the choices, in any case. The first is the default."""
    value = os.environ.get(variable, "").strip().lower() or choices[0]
    if value not in choices:
        raise ImproperlyConfigured(f"Set {variable} to one of: {', '.join(choices)}.")
    return value
