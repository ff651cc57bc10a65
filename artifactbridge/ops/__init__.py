"""Health, metrics, backup and key rotation."""
