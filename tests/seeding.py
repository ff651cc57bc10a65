"""A large library, made in bulk, and a call of each task tool on it. Benchmarks use these too."""

import base64
import hashlib
import random
from dataclasses import dataclass
from io import BytesIO
from uuid import UUID, uuid4

from django.db import connection, transaction
from PIL import Image

from artifactbridge.workspaces.models import Audience, Grant
from spaces.catalog.actions import create_space, register_skill
from spaces.library import search
from spaces.library.actions.documents import create_document
from spaces.library.actions.folders import create_folder
from spaces.library.models import Document, SearchEntry, Version
from spaces.library.text.terms import fold

WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("an", "el", "or", "ui") for c in "aeiouy"]
FOLDERS = 20


@dataclass(frozen=True)
class Library:
    space_id: UUID
    # Private, and reached only through the Space.
    document_id: UUID
    writable_document_id: UUID
    folder_ids: list[UUID]

    @property
    def scope(self):
        """For a task, in the fields of `POST /rooms/{id}/messages`."""
        writable = [str(self.writable_document_id)]
        return {"space_id": str(self.space_id), "writable_document_ids": writable}

    def calls(self):
        """Arguments with which each of the eleven tools succeeds, any number of times."""
        png = BytesIO()
        Image.new("RGB", (64, 64)).save(png, "PNG")
        image = base64.b64encode(png.getvalue()).decode()
        text = " ".join(WORDS)
        return {
            "read_brief": {},
            "read_room": {"limit": 20},
            "read_document": {"document_id": str(self.document_id)},
            "list_documents": {},
            "search_documents": {"query": f"{WORDS[0]} {WORDS[1]}"},
            "contribute": {"kind": "message", "body": "On it"},
            "upload_image": {"content_type": "image/png", "data_base64": image},
            "create_document": {"title": "Notes", "content_md": text},
            "propose_change": {"document_id": str(self.writable_document_id), "proposed_md": text},
            "read_space_context": {},
            "read_skill": {"slug": "skill-0", "version_policy": "current"},
        }


@transaction.atomic
def seed_library(owner, documents):
    """Every other document is private. Every other pair is in a folder that the Space reaches,
    some through a second Space. So the Space grows with the library, to half of it."""
    folders = [create_folder(owner=owner, name=f"Folder {n}")[0].pk for n in range(FOLDERS)]
    slugs = []
    for n in range(5):
        text, module = (create_document(owner=owner, title=f"Skill {n}", content=c) for c in "ab")
        slugs.append(register_skill(member=owner, document_id=text.pk, module_ids=[module.pk]).slug)
    reached = create_document(owner=owner, title="Plan", content="A plan", folder_id=folders[0])
    writable = create_document(owner=owner, title="Draft", content="A draft")
    add_documents(owner, range(documents), folders)
    inner = create_space(owner=owner, name="Inner", references={"folder_ids": folders[10:]})
    references = {"folder_ids": folders[:10], "skill_slugs": slugs, "space_ids": [inner.pk]}
    space = create_space(owner=owner, name="Outer", references=references)
    if connection.vendor == "postgresql":
        # Its background job would do this within a minute.
        connection.cursor().execute("ANALYZE")
    return Library(space.pk, reached.pk, writable.pk, folders)


def add_documents(owner, numbers, folders):
    chance = random.Random(numbers.start)
    audiences, documents, versions, entries, terms = [], [], [], [], []
    for n in numbers:
        title = f"{' '.join(chance.choices(WORDS, k=3)).capitalize()} {n}"
        content = " ".join(chance.choices(WORDS, k=200))
        audience = Audience(workspace_id=owner.workspace_id, everyone=n % 2 == 0)
        document = Document(
            workspace_id=owner.workspace_id,
            owner=owner,
            audience=audience,
            title=title,
            folded_title=fold(title),
            format="markdown",
            head_id=uuid4(),
            folder_id=chance.choice(folders) if n % 4 < 2 else None,
        )
        version = Version(
            id=document.head_id,
            document=document,
            number=1,
            title=title,
            author=owner,
            content=content,
            content_hash=hashlib.sha256(content.encode()).hexdigest(),
            size=len(content),
        )
        analysis = search.analyse(title, content, "markdown")
        audiences.append(audience)
        documents.append(document)
        versions.append(version)
        entries.append(SearchEntry(document=document, text=analysis.text))
        terms.append(analysis.terms)
    Audience.objects.bulk_create(audiences, 1000)
    Grant.objects.bulk_create([Grant(audience=each, member=owner) for each in audiences], 1000)
    Document.objects.bulk_create(documents, 1000)
    Version.objects.bulk_create(versions, 1000)
    SearchEntry.objects.bulk_create(entries, 1000)
    search.store_terms([(entry.pk, words) for entry, words in zip(entries, terms, strict=True)])
