"""Outgoing e-mail, which is optional."""

DEFAULT_FROM_EMAIL = "artifactbridge@localhost"
