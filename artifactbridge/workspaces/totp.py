"""Two-factor authentication, by allauth, with its secrets encrypted."""

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from django.db import transaction

from artifactbridge.core.secrets import cipher
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import current_members
from artifactbridge.workspaces.models import User

ENCRYPTED_KEYS = {"secret", "seed"}


class TotpAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return cipher().decrypt(encrypted_text).decode()


def is_on(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists())


@transaction.atomic
def turn_off(user: User) -> None:
    if Authenticator.objects.filter(user=user).delete()[0]:
        audit.record_command(current_members().filter(user=user), "account.totp_deactivated")


@transaction.atomic
def reencrypt_secrets() -> int:
    """Moves every secret to the first encryption key. Returns how many rows it changed."""
    authenticators = list(Authenticator.objects.select_for_update())
    for authenticator in authenticators:
        for key in ENCRYPTED_KEYS & authenticator.data.keys():
            authenticator.data[key] = cipher().rotate(authenticator.data[key]).decode()
        authenticator.save(update_fields=["data"])
    return len(authenticators)
