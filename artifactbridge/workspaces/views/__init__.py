"""The Settings pages for people and workspaces."""
