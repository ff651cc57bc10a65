"""Spaces and skills."""
