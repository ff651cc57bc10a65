from django.dispatch import receiver

from delegations.pages.search import messages
from rooms.events import mark_changed
from rooms.models import Event, Room
from rooms.signals import event_erased


@receiver(event_erased)
def forget_erased_words(event: Event, **_: object) -> None:
    messages.forget(event)


@receiver(event_erased)
def redraw_cards_that_quote_it(room: Room, event: Event, **_: object) -> None:
    for card_id in room.delegations.filter(request=event).values_list("card", flat=True):
        mark_changed(room, card_id)
