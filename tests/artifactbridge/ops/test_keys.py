import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import TOTP
from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured

from artifactbridge.core.secrets import cipher
from artifactbridge.inbox.models import Webhook
from artifactbridge.ops import keys
from delegations.executors.models import Connection

OLD, NEW = (Fernet.generate_key().decode() for _ in range(2))


@pytest.fixture
def use(settings, monkeypatch):
    def set_keys(*chosen):
        monkeypatch.setenv(keys.VARIABLE, ",".join(chosen))
        settings.ENCRYPTION_KEYS = list(chosen)
        cipher.cache_clear()

    yield set_keys
    cipher.cache_clear()


@pytest.fixture
def stored(use, member, monkeypatch):
    monkeypatch.setattr(keys, "BATCH", 2)
    use(OLD)
    keys.check_and_record()
    for number in range(5):
        Connection.objects.create(url="https://a.invalid/", bearer=f"bearer {number}")
    Webhook.objects.create(
        workspace=member.workspace,
        url="https://b.invalid/",
        owner=member,
        secret="signing",
        events=["*"],
    )
    TOTP.activate(member.user, "totp-secret")


def test_the_old_key_is_needed_until_every_secret_has_moved(use, stored):
    use(NEW, OLD)
    keys.check_and_record()
    for too_few in [NEW, OLD]:
        use(too_few)
        with pytest.raises(ImproperlyConfigured, match="put that key back"):
            keys.check_and_record()

    use(NEW, OLD)
    assert keys.rotate(discard_unreadable=False) == (8, 0)

    use(NEW)
    keys.check_and_record()
    assert {row.bearer for row in Connection.objects.all()} == {f"bearer {n}" for n in range(5)}
    assert Webhook.objects.values_list("url", "secret").get() == ("https://b.invalid/", "signing")
    assert cipher().decrypt(Authenticator.objects.get().data["secret"]) == b"totp-secret"


def test_secrets_whose_key_is_lost_are_discarded_only_when_asked(use, stored):
    use(NEW)
    Connection.objects.create(url="https://c.invalid/", bearer="readable")
    with pytest.raises(ImproperlyConfigured, match="--discard-unreadable"):
        keys.rotate(discard_unreadable=False)

    assert keys.rotate(discard_unreadable=True) == (1, 8)

    keys.check_and_record()
    assert {row.bearer for row in Connection.objects.all()} == {"", "readable"}
    assert not Authenticator.objects.exists()
