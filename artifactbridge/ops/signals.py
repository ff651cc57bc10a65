from django.dispatch import Signal

# Sent in a transaction, before any role runs on restored data. The installation that was backed
# up may have gone on working, so whatever the backup shows as still to do may have been done.
backup_restored = Signal()
