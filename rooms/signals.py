"""Each is sent inside the action's transaction, with the Room locked."""

from django.dispatch import Signal

room_closed = Signal()  # room, actor
room_access_lost = Signal()  # room, actor: someone may no longer be in its audience
event_erased = Signal()  # room, event, actor
