"""Rooms and their ordered events."""
