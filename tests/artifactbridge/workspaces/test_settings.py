"""The variables for e-mail and single sign-on, as people write them."""

import runpy
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

import artifactbridge.settings


@pytest.fixture
def load(monkeypatch):
    def run(module, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"ARTIFACTBRIDGE_{name}", value)
        return runpy.run_path(Path(artifactbridge.settings.__file__).with_name(f"{module}.py"))

    return run


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (
            " smtp+tls://a%40example.com:p%2Fw@mail.example",
            ("a@example.com", "p/w", 587, True, False),
        ),
        ("smtp+ssl://mail.example", ("", "", 465, False, True)),
        ("smtp://mail.example:2525", ("", "", 2525, False, False)),
    ],
)
def test_a_mail_url(load, url, expected):
    found = load("mail", EMAIL_URL=url)
    names = ("HOST_USER", "HOST_PASSWORD", "PORT", "USE_TLS", "USE_SSL")
    assert tuple(found[f"EMAIL_{name}"] for name in names) == expected


def test_domains_are_read_as_typed(load):
    found = load("sign_in", OIDC_DOMAINS="Example.com, @example.org,", OIDC_TRUST_EMAIL="")
    assert found["OIDC_DOMAINS"] == ["example.com", "example.org"]


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        ("mail", "EMAIL_URL", "mail.example"),
        ("mail", "EMAIL_URL", "smtp://"),
        ("mail", "EMAIL_URL", "smtp+tls://user:p/w@mail.example"),
        ("sign_in", "OIDC_ISSUER", "https://id.example"),
        ("sign_in", "OIDC_WORKSPACE", "Example"),
    ],
)
def test_a_wrong_value_names_its_variable(load, module, name, value):
    with pytest.raises(ImproperlyConfigured, match=name):
        load(module, **{name: value})
