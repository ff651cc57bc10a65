from django.dispatch import Signal

# Sent inside the removal's transaction, with `member`.
member_removed = Signal()
