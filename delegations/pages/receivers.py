from django.dispatch import receiver
from rooms.models import Event
from rooms.signals import event_erased

from delegations.pages.search import messages


@receiver(event_erased)
def forget_erased_words(event: Event, **_: object) -> None:
    messages.forget(event)
