"""Which version a proposal was written from. The plugin does not say, so the server remembers."""

from collections.abc import Mapping
from uuid import UUID

from agent_gateway.tools.models import Reading
from delegations.lifecycle.models import Delegation
from spaces.library.models import Version


def remember(delegation: Delegation, versions: Mapping[UUID, UUID]) -> None:
    """Takes version ids by document. Other documents' reads stay free of any write."""
    proposable = {*delegation.writable_document_ids, *delegation.created_document_ids}
    readings = [
        Reading(delegation=delegation, document_id=document_id, version_id=version_id)
        for document_id, version_id in sorted(versions.items())
        if str(document_id) in proposable
    ]
    Reading.objects.bulk_create(
        readings,
        update_conflicts=True,
        unique_fields=["delegation", "document"],
        update_fields=["version"],
    )


def base_version_id(delegation: Delegation, document_id: UUID) -> UUID | None:
    """A follow-up may work from its memory of the earlier task, and any task from pasted text.

    The older guess is the safe one: what changed since is merged, not silently undone.
    """
    tasks = [delegation.pk, delegation.follows_id]
    readings = Reading.objects.filter(delegation__in=tasks, document=document_id)
    read = dict(readings.values_list("delegation", "version"))
    when_asked = Version.objects.filter(document=document_id, created_at__lte=delegation.created_at)
    return (
        next((read[pk] for pk in tasks if pk in read), None)
        or when_asked.order_by("-number").values_list("pk", flat=True).first()
    )
