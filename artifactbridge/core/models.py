import uuid

from django.db import models
from django.utils import timezone


class Record(models.Model):
    """A row that users can name: it has a UUID and a creation time."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class Receipt(models.Model):
    """What a write with an idempotency key answered. It commits with the write."""

    digest = models.CharField(primary_key=True, max_length=64)
    fingerprint = models.CharField(max_length=64)
    answer = models.TextField()
    expires_at = models.DateTimeField(null=True, db_index=True)
