from django.conf import settings


def public_url(path: str) -> str:
    """An absolute link. It never trusts a request's Host header."""
    return f"{settings.PUBLIC_URL}{path}"
