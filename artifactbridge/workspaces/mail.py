"""E-mail to one person."""

import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import transaction

logger = logging.getLogger(__name__)
_sender = ThreadPoolExecutor(1, thread_name_prefix="mail")


def send(*, to: str, subject: str, body: str) -> None:
    """Raises OSError if the mail server does not take it."""
    EmailMessage(subject, body, to=[to], headers={"Auto-Submitted": "auto-generated"}).send()


def send_link(*, to: str, subject: str, body: str) -> None:
    """One try after the commit, if mail is set up. A link is never stored, so it has no retry."""

    def attempt() -> None:
        try:
            send(to=to, subject=subject, body=body)
        except OSError as error:
            logger.warning("The mail server did not take a message: %s", error)

    if settings.EMAIL_IS_CONFIGURED:
        transaction.on_commit(partial(_sender.submit, attempt))
