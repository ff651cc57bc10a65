"""The embedded database backend."""
