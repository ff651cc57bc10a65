"""How a document gains a version, whoever writes it."""

import hashlib
from dataclasses import dataclass
from typing import Self

from django.utils import timezone

from artifactbridge.core.errors import Conflict
from artifactbridge.core.secrets import mask_tokens
from artifactbridge.core.text import checked_text
from artifactbridge.inbox import webhooks
from artifactbridge.workspaces.models import Member
from spaces.library import heavy, search
from spaces.library.content import MAX_SUMMARY, checked_content, checked_title
from spaces.library.models import Document, Version
from spaces.library.text.merge import Merged, merge
from spaces.library.text.terms import Analysis, fold


class MergeConflict(Conflict):
    """Nothing was written. `merged.text` holds both sides, to be settled on top of `head`."""

    code = "version_conflict"

    def __init__(self, merged: Merged, head: Version) -> None:
        super().__init__(f"Version {head.number} has since changed the same lines.")
        self.merged, self.head = merged, head


@dataclass(frozen=True)
class Draft:
    """A checked and analysed text, made before the transaction so that no lock waits on it."""

    title: str
    content: str
    summary: str
    agent_name: str
    analysis: Analysis

    @classmethod
    def of(
        cls, title: str, content: str, format: str, *, summary: str = "", agent_name: str = ""
    ) -> Self:
        if agent_name:
            title, content, summary = map(mask_tokens, (title, content, summary))
        title, content = checked_title(title), checked_content(content, format)
        analysis = search.analyse(title, content, format)
        return cls(title, content, checked_summary(summary), agent_name, analysis)


def checked_summary(summary: str) -> str:
    return checked_text(summary, "The summary", limit=MAX_SUMMARY, required=False)


def merged_onto(head: Version, base: Version, content: str) -> Merged:
    """What `content`, written from `base`, comes to on top of `head`."""
    if head.content in (base.content, content):
        return Merged(content, [])
    return heavy.comparing(merge, base.content, head.content, content)


def append_version(document: Document, draft: Draft, author: Member) -> Version:
    """Under the document's lock. The same title and text add nothing."""
    head = document.head
    if head and (head.title, head.content) == (draft.title, draft.content):
        return head
    encoded = draft.content.encode()
    version = Version.objects.create(
        document=document,
        number=head.number + 1 if head else 1,
        title=draft.title,
        author=author,
        agent_name=draft.agent_name,
        summary=draft.summary,
        content=draft.content,
        content_hash=hashlib.sha256(encoded).hexdigest(),
        size=len(encoded),
    )
    document.head, document.updated_at = version, timezone.now()
    document.title, document.folded_title = draft.title, fold(draft.title)
    document.save(update_fields=["head", "updated_at", "title", "folded_title"])
    search.index(document, draft.analysis)
    webhooks.emit(
        workspace_id=document.workspace_id,
        type="document.updated" if head else "document.created",
        data={"document_id": document.pk, "version_id": version.pk, "title": document.title},
        audience=document.audience_id,
    )
    return version
