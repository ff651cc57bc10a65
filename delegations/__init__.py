"""Handing work to agents."""
