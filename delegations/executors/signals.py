from django.dispatch import Signal

# Sent inside the removal's transaction, with `agent` and `actor`, before the agent is locked.
agent_removed = Signal()
