from django.db import models

from rooms.models import Event, Room


class IndexedEvent(models.Model):
    """An event's place in the full-text index, whose keys are integers."""

    event = models.OneToOneField(Event, models.CASCADE, related_name="indexed")


class IndexedRoom(models.Model):
    """How far the index has read a Room's log."""

    room = models.OneToOneField(Room, models.CASCADE, primary_key=True, related_name="indexed")
    seq = models.PositiveBigIntegerField()
