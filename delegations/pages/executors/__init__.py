"""Agents for every member, and Settings → Executors for admins."""
