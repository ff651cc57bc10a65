"""What starts a task: mentions, schedules and inbound webhooks."""
