"""A small A2A client, for protocol versions 1.0 and 0.3."""
