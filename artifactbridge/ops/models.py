from django.db import models


class UsedKey(models.Model):
    """An encryption key that stored secrets may need, known by its fingerprint."""

    fingerprint = models.CharField(primary_key=True, max_length=16)


class UnfinishedRestore(models.Model):
    """Commits with restored rows, and goes once `backup_restored` has been acted on."""
