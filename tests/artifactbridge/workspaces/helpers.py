import base64
import re
import time
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

PASSWORD = "a long enough phrase"
NEW_PASSWORD = "another good phrase"


def path_of(link):
    return urlsplit(link).path


def link_in(response):
    return re.search(r"/(join|reset)/[\w-]{43}", response.text).group()


def who(client):
    return client.session.get("_auth_user_id")


def sign_in(email, password=PASSWORD, **request):
    client = Client()
    client.response = client.post(
        "/accounts/login/", {"login": email, "password": password}, **request
    )
    return client


def code_for(secret):
    return TOTP(base64.b32decode(secret), 6, SHA1(), 30).generate(time.time()).decode()
