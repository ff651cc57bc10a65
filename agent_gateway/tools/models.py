from django.db import models

from delegations.lifecycle.models import Delegation
from spaces.library.models import Document, Version


class Reading(models.Model):
    """The version of a document that a task last saw, and so the base of what it proposes."""

    delegation = models.ForeignKey(Delegation, models.CASCADE, related_name="+", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["delegation", "document"], name="one_reading")
        ]
