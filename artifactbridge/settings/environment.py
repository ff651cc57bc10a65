"""The process environment and the data folder, which the other settings modules read."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_dir

from artifactbridge.ops.files import whole_file


class Environment(environ.Env):  # type: ignore[misc]
    """An empty variable counts as unset, and a bad value is refused by name."""

    def get_value(
        self, var: str, cast: Any = None, default: Any = environ.Env.NOTSET, **options: Any
    ) -> Any:
        if default is not self.NOTSET and not os.environ.get(var, "").strip():
            return default
        try:
            return super().get_value(var, cast, default, **options)
        except ValueError:
            wanted = "a whole number" if cast is int else "another value"
            raise ImproperlyConfigured(f"Set {var} to {wanted}, or unset it.") from None


env = Environment()

DATA_DIR = Path(env.str("ARTIFACTBRIDGE_DATA_DIR", "") or user_data_dir("artifactbridge"))
DATA_DIR = DATA_DIR.expanduser().resolve()
SECRET_FILES = {
    "ARTIFACTBRIDGE_SECRET_KEY": DATA_DIR / "secret-key",
    "ARTIFACTBRIDGE_ENCRYPTION_KEYS": DATA_DIR / "encryption-keys",
}


def _unusable_folder(error: OSError) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"Cannot use {error.filename} ({error.strerror}): give this user the data folder,"
        " or set ARTIFACTBRIDGE_DATA_DIR to one that it can write to."
    )


try:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=DATA_DIR).close()
except OSError as error:
    raise _unusable_folder(error) from None


def secret(variable: str, generate: Callable[[], str]) -> str:
    """The variable's value, else one generated once into the data folder (mode 0600)."""
    if value := os.environ.get(variable, "").strip():
        return value
    path = SECRET_FILES[variable]
    try:
        if not path.exists():
            # Roles that start together race here, and exactly one key wins.
            with suppress(FileExistsError), whole_file(path, replace=False) as file:
                file.write(generate().encode())
        if value := path.read_text().strip():
            return value
    except OSError as error:
        raise _unusable_folder(error) from None
    raise ImproperlyConfigured(f"{path} is empty: put it back from a backup, or set {variable}.")


def choice(variable: str, choices: list[str]) -> str:
    """One of the choices, in any case. The first is the default."""
    value = os.environ.get(variable, "").strip().lower() or choices[0]
    if value not in choices:
        raise ImproperlyConfigured(f"Set {variable} to one of: {', '.join(choices)}.")
    return value
