"""A Room's schedules and inbound webhooks."""
