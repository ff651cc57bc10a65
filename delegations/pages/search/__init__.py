"""Ctrl-K: jumping to places, and searching messages."""
