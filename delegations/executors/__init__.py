"""Agents, the places where their tasks run, and the transports to them."""
