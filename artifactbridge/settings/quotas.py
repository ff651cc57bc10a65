"""Limits that stop a loop. They are far above real use."""

from artifactbridge.settings.environment import env

TASKS_PER_MEMBER_HOUR: int = env.int("ARTIFACTBRIDGE_TASKS_PER_MEMBER_HOUR", 10_000)
TASKS_PER_TOKEN_HOUR: int = env.int("ARTIFACTBRIDGE_TASKS_PER_TOKEN_HOUR", 6_000)
TASKS_PER_WEBHOOK_HOUR: int = env.int("ARTIFACTBRIDGE_TASKS_PER_WEBHOOK_HOUR", 600)
WRITES_PER_TASK: int = env.int("ARTIFACTBRIDGE_WRITES_PER_TASK", 5_000)
