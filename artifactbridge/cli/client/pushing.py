"""Keeps a library folder in step with files. The server remembers what was pushed."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from artifactbridge.cli.client.errors import Problem
from artifactbridge.cli.client.server import Json, Server

SUFFIXES = {".md", ".markdown"}
# Four bytes for each character that a document may hold, and then some.
MAX_BYTES = 1_000_000
REFUSALS_OF_ONE_FILE = {400, 409, 413}


@dataclass(frozen=True)
class Pushed:
    path: str
    # created, updated, unchanged, archived or failed
    outcome: str
    id: str | None = None
    error: str | None = None


def markdown_files(root: Path) -> dict[str, Path]:
    """By path within the folder. Hidden files, and links that lead out of it, stay at home."""

    def unreadable(error: OSError) -> None:
        raise Problem(f"Cannot read {error.filename}: {error.strerror}.", "unreadable")

    found = {}
    for folder, subfolders, names in os.walk(root, onerror=unreadable):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name != "node_modules"]
        for path in (Path(folder, name) for name in names if name[0] != "."):
            is_inside = path.is_file() and path.resolve().is_relative_to(root)
            if path.suffix.lower() in SUFFIXES and is_inside:
                found[normalized(path.relative_to(root).as_posix())] = path
    return dict(sorted(found.items()))


def normalized(name: str) -> str:
    """macOS spells accents in file names its own way."""
    return unicodedata.normalize("NFC", name)


@dataclass
class Push:
    server: Server
    name: str
    visibility: str
    source_url: str | None
    overwrite: bool
    dry_run: bool
    _known: dict[str, Json] = field(default_factory=dict)
    _folders: dict[PurePosixPath, str] = field(default_factory=dict)

    def run(self, files: dict[str, Path], *, prune: bool) -> Iterator[Pushed]:
        prefix = f"{self.name}/"
        self._known = {
            row["external_id"].removeprefix(prefix): row
            for archived in ["true", "false"]
            for row in self.server.rows("/documents", external_id_prefix=prefix, archived=archived)
        }
        gone = [p for p, row in self._known.items() if p not in files and not row["archived_at"]]
        for path in [*files, *(gone if prune else [])]:
            try:
                yield self._send(path, files[path]) if path in files else self._archive(path)
            except OSError as error:
                yield Pushed(path, "failed", error=f"Cannot read it: {error.strerror}.")
            except Problem as problem:
                if problem.status not in REFUSALS_OF_ONE_FILE:
                    raise
                yield Pushed(path, "failed", error=problem.message)

    def _send(self, path: str, file: Path) -> Pushed:
        if file.stat().st_size > MAX_BYTES:
            return Pushed(path, "failed", error="It is larger than a document may be. Split it.")
        content, known = file.read_bytes(), self._known.get(path)
        source = (
            self.source_url and f"{self.source_url.rstrip('/')}/{quote(path, errors='replace')}"
        )
        if known:
            is_same = known["upload_digest"] == sha256(content).hexdigest()
            is_same &= source in {None, known["source_url"]}
            is_edited = known["edited_since_upload"]
            if is_same and not known["archived_at"] and not (is_edited and self.overwrite):
                return Pushed(path, "unchanged", known["id"])
            if is_edited and not is_same and not self.overwrite:
                return self._edited(path)
        if self.dry_run:
            return Pushed(path, "updated", known["id"]) if known else Pushed(path, "created")
        if known and known["archived_at"]:
            self.server.post(f"/documents/{known['id']}/unarchive")
            if is_same and not self.overwrite:
                return Pushed(path, "updated", known["id"])
        document = self.server.upload(
            "/documents/upload",
            content,
            filename=PurePosixPath(path).name,
            external_id=f"{self.name}/{path}",
            folder_id=None if known else self._folder(PurePosixPath(self.name, path).parent),
            visibility=self.visibility,
            source_url=source,
        )
        return Pushed(path, document["outcome"], document["id"])

    def _archive(self, path: str) -> Pushed:
        known = self._known[path]
        if known["edited_since_upload"] and not self.overwrite:
            return self._edited(path)
        if not self.dry_run:
            self.server.post(f"/documents/{known['id']}/archive")
        return Pushed(path, "archived", known["id"])

    def _edited(self, path: str) -> Pushed:
        known = self._known[path]
        fix = f"Take what you need from {known['url']}, then push with --overwrite."
        return Pushed(path, "failed", known["id"], f"It was edited in the library too. {fix}")

    def _folder(self, path: PurePosixPath) -> str:
        if path not in self._folders:
            parent_id = self._folder(path.parent) if path.parent.name else None
            body = {"name": path.name, "parent_id": parent_id, "visibility": self.visibility}
            self._folders[path] = self.server.post("/folders", body)["id"]
        return self._folders[path]
