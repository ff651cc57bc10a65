from django.dispatch import receiver

from delegations.pages.search import messages
from rooms.models import Event
from rooms.signals import event_erased


@receiver(event_erased)
def forget_erased_words(event: Event, **_: object) -> None:
    messages.forget(event)
