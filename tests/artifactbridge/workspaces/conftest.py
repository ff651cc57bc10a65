import pytest


@pytest.fixture(autouse=True)
def quick_passwords(settings):
    """In this process only: servers hash as the product does."""
    slow = settings.PASSWORD_HASHERS
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *slow]
