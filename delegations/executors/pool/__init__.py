"""Pooled cloud runners."""
