from django.dispatch import Signal

# Sent with `seconds`, `tool` and `code`, which is empty unless the call was refused.
tool_call_served = Signal()
