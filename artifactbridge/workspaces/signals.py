from django.dispatch import Signal

# Sent inside the removal's transaction, with `member`.
member_removed = Signal()
# Sent inside the set-up's transaction, with `member`. A receiver may return a URL to open first.
first_admin_created = Signal()
